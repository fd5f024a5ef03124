//! The state that a folder had before it was a stack, and the local states that it reads.

use std::{fs, path::Path};

use serde_json::Value;
use terrane_common::{
    credentials,
    paths::{clean, portable, relative},
    state::id,
};
use terrane_hcl::{Backend, Edit};

use super::root::Root;
use crate::{Error, live::StackSettings};

/// An error if the folder says where its state is and no stack uses that, since every resource would be made again.
///
/// Any stack will do: other environments that run the folder have states of their own.
pub(super) fn abandoned_state(Root { folder, read, stack, others, .. }: &Root<'_>) -> Option<Error> {
    let (root, settings) = (read.tree.root(), stack.settings());
    let is_used = |has_it: &dyn Fn(&StackSettings) -> bool| {
        has_it(settings) || *folder.is_state_used.get_or_init(|| (others.any)(has_it))
    };
    let arguments = root.backend.as_ref().map_or(Value::Null, |backend| known_arguments(backend, &root.folder));
    let is_meant = |kind: &str, StackSettings { state, .. }: &StackSettings| {
        id::may_mean((kind, &arguments), (&state.backend.kind, &state.backend.arguments))
    };
    let (found, taken_over, otherwise) = match root.backend.as_ref().filter(|backend| backend.kind != "local") {
        Some(backend) if is_used(&|other| is_meant(&backend.kind, other)) => return None,
        Some(backend) => {
            let told = id::state_arguments(&backend.kind).iter().chain(&["workspaces.prefix"]);
            let told = told.filter_map(|name| Some(format!(", {name} `{}`", id::argument(&arguments, name).as_str()?)));
            (
                format!("in the backend `{}`{}", backend.kind, String::from_iter(told)),
                "give the same under `[terrane.backend]` in its file".to_owned(),
                "remove the folder's block, or replace it from an `_override.tf` in `terrane.hcl.files`",
            )
        }
        None => {
            let file = id::local_file(&arguments, folder.settings.workspace.as_deref());
            let file = clean(root.folder.join(file));
            let has_state = |file: &Path| fs::metadata(file).is_ok_and(|metadata| metadata.len() > 0);
            // The folder may use no workspace but the default one, whatever name it is given here.
            let default = || clean(root.folder.join(id::local_file(&arguments, None)));
            let file = if has_state(&file) { file } else { default() };
            let name = |stack: &StackSettings| stack.site.config.hcl.as_ref().map(|hcl| hcl.folder.clone());
            // A stack of this folder that has a local state has most likely been given a copy.
            let has_it = |other: &StackSettings| {
                let own = other.state.location.local_file(&folder.paths.home);
                own.is_some_and(|own| own == file || (name(other) == name(settings) && has_state(&own)))
            };
            if !has_state(&file) || is_used(&has_it) {
                return None;
            }
            let key = portable(&relative(&file, &folder.paths.home));
            (
                format!("in `{}`", folder.shown(&file)),
                format!("set `terrane.backend.key = {key:?}` in its file"),
                "take that file away",
            )
        }
    };
    let help = format!(
        "for the one stack that is to take those resources over, {taken_over}; if they are gone, or another state has \
             them now, {otherwise}"
    );
    let message =
        format!("the folder keeps its state {found}, which no stack uses; this one's is {}", settings.state.location);
    let error = Error::at(settings.location_of("terrane.backend"), message).help(help);
    Some(match &root.backend {
        Some(backend) => error.see(folder.location(&backend.place), "the folder's backend"),
        None => error,
    })
}

/// Makes each relative path to another local state lead from the copy back to the folder, since a state is never copied.
pub(super) fn read_in_place(root: &mut Root<'_>) {
    let tree = &root.read.tree;
    for (module, edits) in tree.modules.iter().zip(&mut root.edits) {
        for (index, file) in module.files.iter().enumerate() {
            for (bytes, base) in file.state_paths(module, tree.root()) {
                let way =
                    portable(&clean(relative(&tree.root().folder, base).join(root.stack.project_path(base)))) + "/";
                // It goes into a string, which is a template in either syntax.
                let quoted = |text: &str| Value::from(text.replace("${", "$${").replace("%{", "%%{")).to_string();
                let mut insert = |at: usize, text: String| edits.push(Edit { file: index, bytes: at..at, text });
                if bytes.is_empty() {
                    insert(bytes.start, quoted(&way).trim_matches('"').to_owned());
                } else {
                    insert(bytes.start, "replace(".to_owned());
                    insert(bytes.end, format!(", \"/^([^/])/\", {})", quoted(&(way.replace('$', "$$") + "$1"))));
                }
            }
        }
    }
}

/// The arguments that the block gives, and those that `init` was last given in `folder`, without any credential.
fn known_arguments(backend: &Backend, folder: &Path) -> Value {
    // The engine's own record is only a further hint, and a fresh checkout has none.
    let record = fs::read(folder.join(".terraform/terraform.tfstate")).unwrap_or_default();
    let record: Value = serde_json::from_slice(&record).unwrap_or_default();
    let initialised = &record["backend"]["config"];
    let is_same = record["backend"]["type"] == *backend.kind;
    let names = initialised.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
    let names = names.chain(["workspaces.name", "workspaces.prefix"]).filter(|_| is_same);
    let initialised = names.filter_map(|name| Some((name, id::argument(initialised, name).as_str()?)));
    let all = initialised.chain(backend.arguments.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    let mut known = serde_json::json!({});
    for (name, text) in all.filter(|(name, text)| !credentials::is_in_argument(name, text)) {
        match name.split_once('.') {
            Some((block, inner)) if !known[block].is_string() => known[block][inner] = text.into(),
            _ => known[name] = text.into(),
        }
    }
    known
}
