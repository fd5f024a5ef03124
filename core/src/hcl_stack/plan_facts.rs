//! What a plan leaves out of an HCL stack's modules.

use std::path::Path;

use terrane_hcl::{Installed, Tree};

use super::{folder::HclFolder, workspace::remote_workspaces};
use crate::{
    Error,
    plan_check::{Needed, SourceFacts},
};

/// An engine that ran in the folder `stack` has put remote modules in `data`.
pub(crate) fn source_facts(folder: &HclFolder, stack: &Path, data: &Path) -> SourceFacts {
    let with_remote = || {
        let installed = Installed::list(data).into_iter().map(|module| (module.key, stack.join(module.dir)));
        Tree::read(&folder.settings.folder, &folder.settings.files, &installed.collect())
    };
    let mut facts = SourceFacts::default();
    let whole = match folder.tree().filter(|tree| !tree.is_whole()).map(|own| (own, with_remote())) {
        Some((own, Ok(whole))) => {
            facts.errors = remote_workspaces(folder, own, &whole);
            Some(whole)
        }
        Some((_, Err(error))) => {
            let message = format!("policies cannot see into a remote module: {}", error.message);
            let help = "if the engine's copy is damaged, run `init` again; if not, call another version";
            facts.errors.push(Error::at(folder.location(&error.place), message).help(help));
            None
        }
        None => None,
    };
    if let Some(tree) = whole.as_ref().or(folder.tree()) {
        facts.dynamic.extend(tree.dynamic_blocks());
        tree.locals().into_iter().for_each(|(local, reference)| facts.add_reference(local, &reference));
        add_lookups(folder, tree, &mut facts);
    }
    facts
}

/// A path that only the apply has cannot be checked, and the copy may lack what it names.
fn add_lookups(folder: &HclFolder, tree: &Tree, facts: &mut SourceFacts) {
    let lookups = match tree.lookups() {
        Ok(lookups) => lookups,
        Err(error) => return facts.errors.push(Error::at(folder.location(&error.place), error.message)),
    };
    let own = || folder.tree().into_iter().flat_map(|tree| &tree.modules).flat_map(|module| &module.files);
    // A remote module often asks whether a file that it builds itself is there yet.
    for lookup in lookups.into_iter().filter(|it| it.is_listing || own().any(|file| file.path == it.place.file)) {
        for (address, attribute) in lookup.sources {
            if folder.settings.include_for.contains_key(&address) {
                continue;
            }
            let message = format!(
                "this path comes from `{address}`, which is read only at apply, so synth cannot tell what to copy"
            );
            let help =
                format!("list the files or folders that it may name: `terrane.hcl.include_for.{address:?} = […]`");
            let error = Error::at(folder.location(&lookup.place), message).help(help);
            facts.needed.push(Needed { address, attribute, error });
        }
    }
}
