//! Where a project takes Terrane from, and so where Terrane's other crates are.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use terrane_common::paths::{clean, portable, relative};
use toml_edit::{InlineTable, Item};

use super::manifest::Manifest;
use crate::support::files;

/// The keys of a dependency that say where it is, besides `path`.
const KEYS: [&str; 6] = ["version", "registry", "git", "branch", "tag", "rev"];

/// The source of one dependency.
#[derive(Clone)]
pub enum Origin {
    /// A folder, and whether the manifest gives it as an absolute path.
    Path(PathBuf, bool),
    /// A registry or a git repository, each of which has all of Terrane's crates.
    Remote(InlineTable),
}

impl Origin {
    /// The source that `declaration` gives in a manifest in `folder`.
    pub fn of(declaration: &Item, folder: &Path) -> Self {
        if let Some(path) = declaration.get("path").and_then(Item::as_str) {
            return Self::Path(clean(folder.join(path)), Path::new(path).is_absolute());
        }
        let keys = KEYS.into_iter().filter_map(|key| Some((key, declaration.get(key)?.as_str()?)));
        Self::Remote(keys.chain(declaration.as_str().map(|version| ("version", version))).collect())
    }

    /// The source of Terrane's crate `package`, given that this is the source of `terrane`.
    pub fn sibling(&self, package: &str) -> Result<Self> {
        let Self::Path(core, is_absolute) = self else { return Ok(self.clone()) };
        // Unpacked packages lie side by side. A checkout has the bindings further in.
        let parent = core.parent().unwrap_or(core);
        let folders = [parent.to_owned(), parent.join("providers-gen/bindings")].into_iter().flat_map(fs::read_dir);
        let mut folders: Vec<_> = folders.flatten().flatten().map(|entry| entry.path()).collect();
        folders.sort();
        let is_it = |folder: &PathBuf| Manifest::read(folder).is_ok_and(|manifest| manifest.package() == Some(package));
        let found = folders.into_iter().find(is_it).map(|folder| Self::Path(folder, *is_absolute));
        found.with_context(|| format!("cannot find the crate `{package}` beside {}", files::display(core)))
    }

    /// The declaration for a manifest in `folder`.
    pub fn declaration(&self, folder: &Path) -> InlineTable {
        match self {
            Self::Remote(keys) => keys.clone(),
            Self::Path(path, is_absolute) => {
                let path = if *is_absolute { path.clone() } else { relative(path, folder) };
                InlineTable::from_iter([("path", portable(&path))])
            }
        }
    }

    /// The `SOURCE` of the `[patch.SOURCE]` that replaces crates from here.
    pub fn patch_key(&self) -> String {
        match self {
            Self::Remote(keys) => {
                ["git", "registry"].iter().find_map(|key| keys.get(key)?.as_str()).unwrap_or("crates-io").to_owned()
            }
            Self::Path(path, _) => {
                let path = portable(path).replace('%', "%25").replace('#', "%23");
                format!("file:///{}", path.trim_start_matches('/'))
            }
        }
    }
}
