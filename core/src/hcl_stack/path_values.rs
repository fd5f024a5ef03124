//! The strings from outside a folder's code that may be paths: in settings, in data files and in a plan.

use std::path::{Path, PathBuf};

use serde_json::Value;
use terrane_hcl::{Place, Reach};

use super::root::Root;
use crate::{
    files::Content,
    live::{Setting, Shape},
    plan_check::Input,
};

/// The extensions of the files that a list of paths is likely to be kept in. A file of one line counts too.
const DATA_FILES: [&str; 8] = ["csv", "env", "ini", "json", "toml", "txt", "yaml", "yml"];

pub(super) struct PathValue {
    /// The last name of each reference that may lead to it.
    pub names: Vec<String>,
    pub text: String,
    place: Place,
}

/// The values of the variables in the live tree and in `.tfvars` files.
pub(super) fn of_variables(root: &Root<'_>) -> Vec<PathValue> {
    let (settings, mut found) = (root.stack.settings().merged(Some(&root.read.schema)), Vec::new());
    settings.entries().for_each(|(name, setting)| collect(&[name], setting, &mut found));
    for (name, given) in root.read.given.iter().filter(|(name, _)| settings.get(name).is_none()) {
        // In text that is not made of literals, every other piece is a string.
        let value = given.value.clone().unwrap_or_else(|| Value::from_iter(given.text.split('"')));
        collect(&[name], &Setting::from_json(&value, &root.folder.location(&given.place)), &mut found);
    }
    found
}

/// The values that variables and data sources have in a plan. One may be a document, such as JSON.
pub(super) fn of_plan(inputs: &[Input<'_>]) -> Vec<PathValue> {
    let mut found = Vec::new();
    for Input { name, value, location } in inputs {
        collect(&[name], &Setting::from_json(value, location), &mut found);
    }
    let inner = found.iter().flat_map(|value| in_document(&value.text, |_| value.place.clone()));
    let inner = Vec::from_iter(inner);
    found.extend(inner);
    found
}

/// The paths with `..` in the file at `path`, if it holds data.
pub(super) fn of_file(path: &Path, content: &Content) -> Vec<PathValue> {
    let Content::File { bytes, .. } = content else { return Vec::new() };
    let Ok(text) = std::str::from_utf8(bytes) else { return Vec::new() };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_data = path.extension().is_some_and(|own| DATA_FILES.iter().any(|data| own == *data));
    let is_code = name.split('.').skip(1).any(|part| part == "tf" || part == "tofu");
    match !name.starts_with('.') && !is_code && (is_data || text.trim().lines().nth(1).is_none()) {
        true => in_document(text, |line| Place { file: path.into(), line }),
        false => Vec::new(),
    }
}

/// What those of `values` that have `..` in them name, if they start from any of the folders `bases`.
pub(super) fn reaches(values: &[PathValue], bases: &[&Path]) -> Vec<Reach> {
    let leaving = values.iter().filter(|value| value.text.contains(".."));
    leaving
        .flat_map(|value| bases.iter().filter_map(|base| Reach::of_value(&value.text, base, value.place.clone())))
        .collect()
}

fn collect(names: &[&str], setting: &Setting, found: &mut Vec<PathValue>) {
    match &setting.shape {
        Shape::List(members) => members.iter().for_each(|member| collect(names, member, found)),
        Shape::Table(entries) => {
            for (key, entry) in entries {
                // A string in a map is also reached by the map's name and a computed key.
                let both = [key, names[0]];
                collect(if entry.as_text().is_some() { &both } else { &both[..1] }, entry, found);
            }
        }
        Shape::Scalar(value) => found.extend(value.as_str().filter(|text| !text.is_empty()).map(|text| PathValue {
            names: names.iter().map(|&name| name.to_owned()).collect(),
            text: text.to_owned(),
            place: Place { file: PathBuf::from(&*setting.location.file).into(), line: setting.location.line },
        })),
    }
}

/// The pieces of `text` that have `..` in them, between the punctuation of JSON, YAML and the like. `place` is given
/// the number of each one's line.
fn in_document(text: &str, place: impl Fn(u32) -> Place) -> Vec<PathValue> {
    let mut found = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| line.contains("..")) {
        let pieces = line.split(['"', '\'', ',', '=', ':', '[', ']', '{', '}', '#']);
        for piece in pieces.map(|piece| piece.trim().trim_start_matches("- ")).filter(|piece| piece.contains("..")) {
            found.push(PathValue { names: Vec::new(), text: piece.to_owned(), place: place(number) });
        }
    }
    found
}
