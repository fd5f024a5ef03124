//! The version of the crate that defines each blueprint.

use std::{collections::HashMap, fs, path::Path};

use super::{fleet::Fleet, program::Registration};

/// Versions by the name of a blueprint's type.
pub(super) struct Versions(HashMap<&'static str, Option<String>>);

impl Versions {
    pub fn new(fleet: &Fleet) -> Self {
        let root = &fleet.paths.root;
        let lock = fs::read_to_string(root.join("Cargo.lock")).unwrap_or_default();
        let mut versions = HashMap::new();
        for blueprint in fleet
            .stacks
            .iter()
            .filter_map(|spec| spec.blueprint.as_deref())
            .filter(|blueprint| blueprint.version.is_empty() && !blueprint.type_name.is_empty())
        {
            versions.entry(blueprint.type_name).or_insert_with(|| {
                let name = blueprint.type_name.split("::").next().unwrap_or_default();
                // The crate of a binary is named after the binary, so its package is found from its file.
                let mut found = locked(&lock, name);
                if found.is_empty() {
                    found = locked(&lock, &package_of(&root.join(blueprint.call.file()))?);
                }
                (found.len() == 1).then(|| found[0].to_owned())
            });
        }
        Self(versions)
    }

    pub fn of<'a>(&'a self, blueprint: &'a Registration) -> Option<&'a str> {
        Some(blueprint.version)
            .filter(|version| !version.is_empty())
            .or_else(|| self.0.get(blueprint.type_name)?.as_deref())
    }
}

/// The versions of one package. Cargo writes each on the line after the name, and parsing the whole file would take
/// longer than a small synth does.
fn locked<'a>(lock: &'a str, name: &str) -> Vec<&'a str> {
    let mut spellings = vec![name.to_owned(), name.replace('_', "-")];
    spellings.dedup();
    let after_names =
        spellings.iter().flat_map(|name| lock.split(&format!("\nname = \"{name}\"")).skip(1).collect::<Vec<_>>());
    after_names.filter_map(|rest| rest.split('"').nth(1)).collect()
}

fn package_of(file: &Path) -> Option<String> {
    let manifest = file.ancestors().find_map(|folder| fs::read_to_string(folder.join("Cargo.toml")).ok())?;
    let package = crate::live::parse_toml(&manifest, &"Cargo.toml".into()).ok()?;
    Some(package.get("package")?.get("name")?.to_json().as_str()?.to_owned())
}
