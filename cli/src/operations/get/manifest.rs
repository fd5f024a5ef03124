//! Reading a `Cargo.toml` in a form that can be edited.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use toml_edit::{DocumentMut, Item};

use crate::support::files;

/// A `Cargo.toml`.
pub struct Manifest {
    pub path: PathBuf,
    pub document: DocumentMut,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("Cargo.toml");
        let document =
            files::read_text(&path)?.parse().map_err(|error| anyhow!("{}: {error}", files::display(&path)))?;
        Ok(Self { path, document })
    }

    pub fn package(&self) -> Option<&str> {
        self.table(&["package", "name"])?.as_str()
    }

    pub fn table(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// The key and value of the dependency on `package`, in the table that `keys` lead to.
    pub fn declaration(&self, keys: &[&str], package: &str) -> Option<(&str, &Item)> {
        self.table(keys)?.as_table_like()?.iter().find(|(key, own)| is_for(package, key, own))
    }
}

/// Whether the dependency `key` is on `package`, perhaps under another name.
pub fn is_for(package: &str, key: &str, declaration: &Item) -> bool {
    declaration.get("package").and_then(Item::as_str).unwrap_or(key) == package
}
