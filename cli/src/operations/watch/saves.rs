//! Waits for files to be saved.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use anyhow::{Context, Result};
use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, ModifyKind},
};
use walkdir::WalkDir;

use crate::support::files;

/// An editor saves in several steps. They count as one save unless they are this far apart.
const QUIET: Duration = Duration::from_millis(4);

pub struct Saves {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The folders that are watched with all that is in them.
    roots: BTreeSet<PathBuf>,
    out: PathBuf,
}

impl Saves {
    /// Nothing in the folder `out` counts.
    pub fn new(out: PathBuf) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).context("cannot watch files")?;
        Ok(Self { watcher, events, roots: BTreeSet::new(), out })
    }

    /// Watches `folder` too.
    pub fn watch(&mut self, folder: &Path) -> Result<()> {
        let is_new = !self.roots.iter().any(|root| folder.starts_with(root)) && self.roots.insert(folder.to_owned());
        if is_new { self.add(folder) } else { Ok(()) }
    }

    /// Waits for a save, and returns the paths that it changed. If events were lost, that is every watched folder.
    pub fn next(&mut self) -> Result<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::new();
        loop {
            let event = match changed.is_empty() {
                true => self.events.recv().context("the watcher has stopped")?,
                false => match self.events.recv_timeout(QUIET) {
                    Ok(event) => event,
                    Err(_) => break,
                },
            };
            let event = event.context("cannot watch files")?;
            let is_written = EventKind::Access(AccessKind::Close(AccessMode::Write)) == event.kind;
            // Synth sets the permissions of its folders in every run.
            let is_folders_own =
                |path: &Path| matches!(event.kind, EventKind::Modify(ModifyKind::Metadata(_))) && path.is_dir();
            if event.need_rescan() {
                changed.extend(self.roots.clone());
            } else if is_written || !event.kind.is_access() {
                changed
                    .extend(event.paths.iter().filter(|path| !self.is_ignored(path) && !is_folders_own(path)).cloned());
            }
        }
        changed.iter().filter(|path| path.is_dir()).try_for_each(|folder| self.add(folder))?;
        Ok(changed)
    }

    /// Each folder is watched by itself, so that Cargo's thousands are left out.
    fn add(&mut self, top: &Path) -> Result<()> {
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.file_type().is_dir() && (entry.depth() == 0 || !self.is_ignored(entry.path()))
        };
        for folder in Vec::from_iter(WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_wanted).flatten())
        {
            let watched = self.watcher.watch(folder.path(), RecursiveMode::NonRecursive);
            if folder.path().exists() {
                watched.with_context(|| format!("cannot watch {}", files::display(folder.path())))?;
            }
        }
        Ok(())
    }

    /// What programs write for themselves: editors, git, Cargo, synth and the engines.
    fn is_ignored(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_hidden_at_top = name.starts_with('.') && path.parent().is_some_and(|folder| self.roots.contains(folder));
        (is_hidden_at_top && !path.is_file())
            || [".git", ".terraform", ".terrane", "node_modules", "terrane.state"].contains(&&*name)
            || ["#", ".#"].iter().any(|start| name.starts_with(start))
            || ["~", ".swp", ".swx", ".tmp"].iter().any(|end| name.ends_with(end))
            || name.contains(".tfstate")
            || path.starts_with(&self.out)
            || path.join("CACHEDIR.TAG").exists()
    }
}
