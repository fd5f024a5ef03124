//! A private copy of a stack's folder, for a command that adds to its configuration.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::workdir::{Scratch, Workdir};
use crate::support::files;

pub fn of_stack(workdir: &Workdir) -> Result<Scratch> {
    let scratch = workdir.scratch()?;
    copy_folder(&workdir.engine.fleet.out.join(&workdir.stack), scratch.top())?;
    Ok(scratch)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let entries = WalkDir::new(from).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".terraform") {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        let copied = if entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else if entry.path_is_symlink() {
            copy_link(entry.path(), &target)
        } else {
            fs::copy(entry.path(), &target).map(drop)
        };
        copied.with_context(|| format!("cannot copy {}", files::display(entry.path())))?;
    }
    Ok(())
}

/// A link stays one, since `../` in a linked module starts from its real folder.
fn copy_link(link: &Path, to: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::{symlink as symlink_dir, symlink as symlink_file};
    #[cfg(windows)]
    use std::os::windows::fs::{symlink_dir, symlink_file};
    // The scratch folder starts with the files that choose the engine's version.
    if to.is_file() {
        fs::remove_file(to)?;
    }
    let text = fs::read_link(link)?;
    if link.is_dir() { symlink_dir(text, to) } else { symlink_file(text, to) }
}
