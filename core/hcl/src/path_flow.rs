//! Follows a folder's path through variables and locals, to the `fileset` or archive that lists it.
//!
//! A value goes by its last name alone, so `var.site.folder` can be anything in the tree that is called `folder`.

use std::collections::{HashMap, HashSet};

use crate::{
    Module, Reach, Tree,
    paths::{Base, Listing, PathText, Start},
};

impl Tree {
    /// Each folder that a listing may be of, if its path starts with a variable or a local. `given` has the strings
    /// that come from outside the code, each with its name.
    pub fn possible_listings(&self, given: &mut dyn Iterator<Item = (&str, &str)>) -> Vec<Reach> {
        let files = || self.modules.iter().flat_map(|module| module.files.iter().map(move |file| (module, file)));
        if files().all(|(_, file)| file.paths.computed_listings.is_empty()) {
            return Vec::new();
        }
        let given = Vec::from_iter(given.map(|(name, text)| (name.to_owned(), Start::Folder(Base::Root, text.into()))));
        let own = files().flat_map(|(module, file)| file.paths.named.iter().map(move |named| (module, named)));
        let mut named: HashMap<&str, Vec<(&Module, &Start)>> = HashMap::new();
        for (module, (name, start)) in own.chain(given.iter().map(|named| (self.root(), named))) {
            named.entry(name).or_default().push((module, start));
        }
        let mut reaches = Vec::new();
        for (module, file) in files() {
            for Listing { at, folder, pattern, excludes } in &file.paths.computed_listings {
                let (mut open, mut seen) = (vec![(module, folder, format!("/{pattern}"))], HashSet::new());
                while let Some((module, start, rest)) = open.pop() {
                    match start {
                        Start::Named(name, own) if seen.insert(name) => {
                            let values = named.get(name.as_str()).into_iter().flatten();
                            open.extend(values.map(|&(module, start)| (module, start, format!("{own}{rest}"))));
                        }
                        Start::Folder(base, own) if !own.starts_with('/') => {
                            let path = PathText::listing(*at, *base, format!("{own}{rest}"), excludes.clone());
                            let from = if *base == Base::Module { module } else { self.root() };
                            reaches.extend(Reach::new(&path, &from.folder, file.place(*at)));
                        }
                        _ => {}
                    }
                }
            }
        }
        reaches
    }
}
