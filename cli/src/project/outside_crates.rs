//! The Cargo path dependencies that are outside the git repository. No commit has their code.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use terrane_common::paths;
use toml::de::{DeTable, DeValue};
use walkdir::{DirEntry, WalkDir};

use crate::support::files;

const MANIFEST: &str = "Cargo.toml";

pub struct OutsideCrates {
    /// The top of the repository.
    top: PathBuf,
    /// Their folders, and the manifests of the workspaces that they may inherit from.
    paths: BTreeSet<PathBuf>,
}

impl OutsideCrates {
    /// Those of a commit of the repository at `top`, whose files have been `exported` to `tree`.
    pub fn of(exported: &[PathBuf], tree: &Path, top: &Path) -> Self {
        let own = exported.iter().filter(|file| file.ends_with(MANIFEST));
        // Each manifest to read, and the place that its paths start from.
        let mut open = Vec::from_iter(own.filter_map(|it| Some((it.clone(), top.join(it.strip_prefix(tree).ok()?)))));
        let mut found = BTreeSet::new();
        while let Some((manifest, place)) = open.pop() {
            // If Cargo needs a manifest that cannot be read, it reports that itself.
            let text = fs::read_to_string(&manifest).unwrap_or_default();
            let Ok(table) = DeTable::parse(&text) else { continue };
            for path in paths_in(table.get_ref()) {
                let target = paths::clean(place.with_file_name(path));
                // A symbolic link in the repository can lead out of it too.
                let target = if target.starts_with(top) { paths::resolve(&target) } else { target };
                if !target.starts_with(top) && found.insert(target.clone()) {
                    let manifests = folders_apart(&target, top).map(|folder| folder.join(MANIFEST));
                    let new = manifests.filter(|file| file.is_file() && found.insert(file.clone()));
                    open.extend(new.map(|file| (file.clone(), file)));
                }
            }
        }
        Self { top: top.to_owned(), paths: found }
    }

    /// Adds symbolic links, so that they resolve from an exported commit as they do from the real repository. `mirror`
    /// stands for the root of the file system, which is `file_system`.
    pub fn link(&self, mirror: &Path, file_system: &Path) -> Result<()> {
        // The outermost folder is linked, since a crate may inherit from a workspace around it.
        for folder in self.paths.iter().filter_map(|path| folders_apart(path, &self.top).last()) {
            let Ok(way) = folder.strip_prefix(file_system) else { continue };
            if !mirror.join(way).is_symlink() {
                files::link_dir(folder, &mirror.join(way))?;
            }
        }
        Ok(())
    }

    /// One of their files or folders that has changed at or after `time`, which is in seconds since 1970.
    pub fn changed_since(&self, time: i64) -> Result<Option<PathBuf>> {
        let is_source = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            // Cargo marks its target folder so.
            let is_built = entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !(is_hidden || is_built || entry.path() == self.top)
        };
        for path in self.paths.iter().filter(|path| path.exists()) {
            for entry in WalkDir::new(path).into_iter().filter_entry(is_source) {
                let entry = entry?;
                // A folder's own time tells of a file that was deleted.
                if last_change(&fs::symlink_metadata(entry.path())?) >= time {
                    return Ok(Some(entry.into_path()));
                }
            }
        }
        Ok(None)
    }
}

/// `path` and the folders around it, up to the first that it shares with `top`.
fn folders_apart<'a>(path: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    path.ancestors().take_while(|folder| !top.starts_with(folder))
}

/// Copying or unpacking a file can keep its older time of modification, but not this time.
#[cfg(unix)]
fn last_change(file: &fs::Metadata) -> i64 {
    std::os::unix::fs::MetadataExt::ctime(file)
}

#[cfg(not(unix))]
fn last_change(file: &fs::Metadata) -> i64 {
    let since = file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.and_then(|since| since.as_secs().try_into().ok()).unwrap_or(i64::MAX)
}

/// Each `path` of a Cargo manifest.
fn paths_in<'a>(table: &'a DeTable) -> Vec<&'a str> {
    let within = table.iter().map(|(key, value)| match value.get_ref() {
        DeValue::String(path) if key.get_ref() == "path" => vec![path.as_ref()],
        DeValue::Table(inner) => paths_in(inner),
        _ => Vec::new(),
    });
    within.flatten().collect()
}
