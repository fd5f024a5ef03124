//! Follows a folder's path through variables and locals, to the `fileset` or archive that lists it.
//!
//! A value goes by its last name alone, so `var.site.folder` can be anything in the tree that is called `folder`.

use std::collections::{HashMap, HashSet};

use crate::{
    Module, Reach, Tree,
    paths::{Base, Listing, PathText, Start},
    patterns::Piece,
};

impl Tree {
    /// Each folder that a listing may be of, if a variable or a local gives its path or its pattern. `given` has the strings
    /// that come from outside the code, each with its name.
    pub fn possible_listings(&self, given: &mut dyn Iterator<Item = (&str, &str)>) -> Vec<Reach> {
        let files = || self.modules.iter().flat_map(|module| module.files.iter().map(move |file| (module, file)));
        if files().all(|(_, file)| file.paths.computed_listings.is_empty()) {
            return Vec::new();
        }
        let both = |(name, text): (&str, &str)| {
            ((name.to_owned(), Start::Folder(Base::Root, text.into())), (name.to_owned(), Piece::Text(text.into())))
        };
        let (given, given_texts): (Vec<_>, Vec<_>) = given.map(both).unzip();
        let mut texts: HashMap<&str, Vec<&Piece>> = HashMap::new();
        for (name, text) in files().flat_map(|(_, file)| &file.paths.texts).chain(&given_texts) {
            texts.entry(name).or_default().push(text);
        }
        let own = files().flat_map(|(module, file)| file.paths.named.iter().map(move |named| (module, named)));
        let mut named: HashMap<&str, Vec<(&Module, &Start)>> = HashMap::new();
        for (module, (name, start)) in own.chain(given.iter().map(|named| (self.root(), named))) {
            named.entry(name).or_default().push((module, start));
        }
        let mut reaches = Vec::new();
        for (module, file) in files() {
            let listings = file.paths.computed_listings.iter();
            let listings = listings.flat_map(|it| it.pattern.patterns(&texts).into_iter().map(move |text| (it, text)));
            for (Listing { at, folder, excludes, .. }, pattern) in listings {
                let is_by_pattern = pattern.split('/').any(|step| step == "..");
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
                            let mut reach = Reach::new(&path, &from.folder, file.place(*at));
                            reach.iter_mut().for_each(|reach| reach.is_by_pattern = is_by_pattern);
                            reaches.extend(reach);
                        }
                        _ => {}
                    }
                }
            }
        }
        reaches
    }
}
