//! The files of the folder that its configuration reads. They keep their paths, since a state may hold those.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value as Json;
use terrane_hcl::{
    Place, Result,
    syntax::{Block, Expression, Kind, Part},
    value,
};
use walkdir::WalkDir;

use crate::{
    job::Job,
    source::{Source, walk},
};

/// What a path may start with.
#[derive(Default)]
struct Starts {
    names: Vec<String>,
    /// The starts of names whose rest is computed.
    prefixes: Vec<String>,
}

/// The entries of the folder that a path may name, by their names.
pub fn find(source: &Source, job: &Job) -> Result<BTreeMap<String, PathBuf>> {
    let mut starts = Starts::default();
    for item in &source.items {
        walk::each_argument(&item.block, &mut |name, expression| {
            let is_source = item.block.kind == "module" && name == "source";
            if !is_source && name != "description" && !is_written(&item.block, name) {
                starts.add_expression(expression);
            }
        });
    }
    job.values.iter().flat_map(|values| values.values()).for_each(|value| starts.add_value(value));

    let folder = &source.root().folder;
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let place = Place { file: folder.as_path().into(), line: 0 };
    let entries = entries.map_err(|error| place.error(format!("cannot read the folder: {error}")))?;
    let paths = entries.iter().map(|entry| entry.path()).chain(job.extra_files.iter().cloned());
    let mut found = BTreeMap::from_iter(paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path))));
    found.retain(|name, path| {
        let is_guessed = || {
            let is_module = source.tree.modules.iter().any(|module| module.folder.starts_with(&path));
            !name.starts_with('.') && !is_module && starts.prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        (starts.names.contains(name) || is_guessed())
            && !is_terraforms(name)
            && !job.root.starts_with(&path)
            && has_file(path)
    });
    Ok(found)
}

/// Whether the `argument` of `block` is the path of a file that it writes.
pub fn is_written(block: &Block, argument: &str) -> bool {
    match (&*block.kind, block.labels.first().map_or("", String::as_str)) {
        ("resource", "local_file" | "local_sensitive_file") => argument == "filename",
        ("resource" | "data", "archive_file") => argument == "output_path",
        _ => false,
    }
}

/// The file that `path` names in the folder, if it is not there. It is then no asset, although a build may make it.
pub fn missing(path: &Expression, source: &Source, job: &Job) -> Option<String> {
    let text = match &path.kind {
        Kind::Text(text) => text.clone(),
        Kind::Template(parts) => match &parts[..] {
            [Part::Interpolation(start), Part::Literal(rest)] if is_folder(start) => rest.strip_prefix('/')?.to_owned(),
            _ => return None,
        },
        _ => {
            let name = value::dotted(path)?.strip_prefix("var.")?.to_owned();
            let given = job.values.iter().rev().find_map(|values| values.get(&name));
            given.or(source.root().variables.get(&name)?.default_value.as_ref())?.as_str()?.to_owned()
        }
    };
    let is_there =
        source.root().folder.join(&text).exists() || job.extra_files.iter().any(|file| file.ends_with(&text));
    (!is_there && !job.is_sample && !text.starts_with(['/', '~'])).then_some(text)
}

/// Whether it is `path.module`, `path.root` or `path.cwd`.
pub fn is_folder(expression: &Expression) -> bool {
    matches!(expression.kind, Kind::Traversal(..))
        && value::dotted(expression).is_some_and(|name| name.starts_with("path."))
}

impl Starts {
    fn add_expression(&mut self, expression: &Expression) {
        match &expression.kind {
            Kind::Text(text) => self.add_text(text, false),
            Kind::Template(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    match (part, parts.get(index + 1)) {
                        (Part::Literal(text), _) if index > 0 || !text.is_empty() => {
                            let is_path =
                                index == 0 || matches!(&parts[index - 1], Part::Interpolation(own) if is_folder(own));
                            self.add_text(
                                text,
                                index + 1 < parts.len() && is_path && (index > 0 || text.starts_with("./")),
                            );
                        }
                        (Part::Interpolation(own), Some(Part::Literal(_))) if is_folder(own) => {}
                        (Part::Interpolation(own) | Part::Directive(Some(own), _), _) => self.add_expression(own),
                        _ => {}
                    }
                }
            }
            Kind::Call(call) if call.name == "basename" => {}
            // Anything may be joined to it, or it is read whole.
            _ if is_folder(expression) => self.prefixes.push(String::new()),
            _ => expression.for_each_child(&mut |child| self.add_expression(child)),
        }
    }

    fn add_value(&mut self, value: &Json) {
        match value {
            Json::String(text) => self.add_text(text, false),
            Json::Array(members) => members.iter().for_each(|member| self.add_value(member)),
            Json::Object(members) => members.values().for_each(|member| self.add_value(member)),
            _ => {}
        }
    }

    /// A command may have a path in any of its words.
    fn add_text(&mut self, text: &str, is_continued: bool) {
        let first = |path: &str| path.split('/').find(|step| !matches!(*step, "" | ".")).unwrap_or_default().to_owned();
        if is_continued && !text.trim_start_matches(['.', '/']).contains('/') && !text.contains("..") {
            self.prefixes.push(first(text));
        }
        self.names.extend(text.split([' ', '\n', '"', '\'', '=', '@']).chain([text]).map(first));
    }
}

fn is_terraforms(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let is_own = [".tf", ".tofu", ".tfvars", ".tfbackend", "tfplan"].iter().any(|ending| stem.ends_with(ending));
    is_own
        || name.contains(".tfstate")
        || name.starts_with(".terra")
        || terrane_common::credentials::is_secrets_file(name)
}

fn has_file(path: &Path) -> bool {
    // What cannot be read is left for synth to report.
    WalkDir::new(path).into_iter().any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir()))
}
