//! What a plan leaves out of an HCL stack's modules.

use std::path::Path;

use terrane_hcl::{Installed, Tree};

use super::{folder::HclFolder, workspace::remote_workspaces};
use crate::{Error, plan_check::SourceFacts};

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
    }
    facts
}
