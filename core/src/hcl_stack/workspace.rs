//! `terraform.workspace`, which is `default` in every stack.

use terrane_hcl::{Edit, Tree};

use super::{folder::HclFolder, root::Root};
use crate::Error;

const REFERENCE: &str = "terraform.workspace";

/// Writes the name in its place. A folder that asks would otherwise name things alike in all environments.
pub(super) fn replace(root: &mut Root<'_>) {
    for (module, edits) in root.read.tree.modules.iter().zip(&mut root.edits) {
        for (index, file) in module.files.iter().enumerate() {
            for bytes in file.references(REFERENCE) {
                let is_plain = |name: &&String| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
                let Some(name) = root.folder.settings.workspace.as_ref().filter(is_plain) else {
                    let error = Error::at(root.folder.location(&file.place(bytes.start)), "a stack has no workspace");
                    let help = "set `terrane.hcl.workspace` to the name, of letters, digits, `-`, `_` and `.`, that this stands for";
                    return root.stack.report(error.help(help));
                };
                let quote = if file.is_json() { "\\\"" } else { "\"" };
                // Alone in an interpolation or as a key, it must still be an expression.
                edits.push(Edit { file: index, bytes, text: format!("({quote}{name}{quote})") });
            }
        }
    }
}

/// An error for each use in a module that the engine downloads, where synth cannot write the name.
pub(super) fn remote_workspaces(folder: &HclFolder, own: &Tree, whole: &Tree) -> Vec<Error> {
    let Some(name) = folder.settings.workspace.as_ref().filter(|name| *name != "default") else { return Vec::new() };
    let remote = whole.modules.iter().filter(|module| own.modules.iter().all(|own| own.folder != module.folder));
    let uses = remote
        .flat_map(|module| &module.files)
        .filter_map(|file| Some(file.place(file.references(REFERENCE).first()?.start)));
    let message = format!("this remote module reads `{REFERENCE}`, which is `default` there and not `{name}`");
    let help = "copy the module into the project, and call it by its path";
    let unseen = whole.modules.iter().flat_map(|module| module.calls.values()).filter(|call| call.module.is_none());
    let unseen = unseen.map(|call| {
        let message = format!("this module is not installed, so synth cannot tell whether it reads `{REFERENCE}`");
        Error::at(folder.location(&call.place), message).help("give the engine's data folder as `--data-dir`")
    });
    uses.map(|place| Error::at(folder.location(&place), &message).help(help)).chain(unseen).collect()
}
