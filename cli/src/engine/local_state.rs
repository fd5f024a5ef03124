//! Keeps the files of a local state readable only by their owner.

use std::path::PathBuf;

use anyhow::{Context, Result};
use terrane_common::state::{Backend, local};

use crate::support::files;

/// Makes a local state readable only by its owner. Returns the paths of the state and its backup.
pub(super) fn make_private(backend: &Backend) -> Result<Option<[PathBuf; 2]>> {
    let Some(file) = backend.local_path().map(PathBuf::from) else { return Ok(None) };
    files::create_private_dir(file.parent().context("a state is in a folder")?)?;
    let both = [file.clone(), format!("{}.backup", file.display()).into()];
    both.iter().filter(|file| file.exists()).try_for_each(|file| files::restrict(file))?;
    Ok(Some(both))
}

/// Runs `write`, and keeps a local state private. The engines keep the mode of an existing file, but create a new one
/// readable by everyone.
pub fn keeping_private<T>(backend: &Backend, write: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some([file, backup]) = make_private(backend)? else { return write() };
    if !file.exists() && !backup.exists() {
        files::write_private(&file, "")?;
    }
    let result = write();
    if local::is_missing(&file) {
        files::remove(&file)?;
    }
    make_private(backend).and(result)
}
