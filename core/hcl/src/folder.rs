//! The files of a module's folder.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use crate::{Place, Result};

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The files of `folder`, by name.
pub(crate) fn list(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|error| Place::whole(folder).error(format!("cannot read the folder: {error}")))?;
    // A link that leads nowhere is listed, so that reading it fails. A hidden one is an editor's lock.
    let is_file = |path: &PathBuf| path.is_file() || (!path.exists() && !name_of(path).starts_with('.'));
    let files = entries.into_iter().map(|entry| entry.path()).filter(is_file);
    Ok(files.map(|path| (name_of(&path), path)).collect())
}
