//! Changes to the project's files, which can be undone together.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::manifest::Manifest;
use crate::support::{console, files, interrupt};

#[derive(Default)]
pub struct Edits {
    /// What each file held, if it existed.
    originals: BTreeMap<PathBuf, Option<Vec<u8>>>,
    created: Vec<PathBuf>,
}

impl Edits {
    /// Runs `work` on the Cargo project in `root`. If it fails or is interrupted, every change is undone.
    pub fn or_undo<T>(root: &Path, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut edits = Self::default();
        let result = edits.remember(&root.join("Cargo.lock")).and_then(|()| work(&mut edits));
        result.and_then(|value| interrupt::check().map(|()| value)).map_err(|error| {
            edits.undo();
            error.context("no file of the project was changed")
        })
    }

    /// Changes the manifest in `folder`, which keeps its comments.
    pub fn edit_manifest(&mut self, folder: &Path, change: impl FnOnce(&mut Manifest)) -> Result<()> {
        let mut manifest = Manifest::read(folder)?;
        let before = manifest.document.to_string();
        change(&mut manifest);
        let text = manifest.document.to_string();
        if text == before { Ok(()) } else { self.rewrite(&manifest.path, &text) }
    }

    /// Gives a file of the user's new text. It keeps its line ends and byte order mark, and a link stays one.
    pub fn rewrite(&mut self, path: &Path, text: &str) -> Result<()> {
        let Some(old) = files::read_optional(path)? else { return self.write(path, text.as_bytes()) };
        let old = String::from_utf8(old)?;
        let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let text = text.replace("\r\n", "\n").replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
        self.write(&path.canonicalize()?, format!("{mark}{text}").as_bytes())
    }

    /// A file that would not change is left alone, so that Cargo has nothing to build again.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        if files::read_optional(path)?.is_some_and(|present| present == bytes) {
            return Ok(());
        }
        self.remember(path)?;
        self.created.extend(path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
        files::write(path, bytes)
    }

    /// Notes what a file holds, before another program changes it.
    pub fn remember(&mut self, path: &Path) -> Result<()> {
        self.originals.entry(path.to_owned()).or_insert(files::read_optional(path)?);
        Ok(())
    }

    fn undo(mut self) {
        for (path, original) in self.originals {
            if let Err(error) = original.map_or_else(|| files::remove(&path), |bytes| files::write(&path, bytes)) {
                console::note(format!("warning: {error:#}"));
            }
        }
        self.created.sort();
        self.created.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
