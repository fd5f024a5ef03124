//! The output folder. Files are staged as stacks finish, and moved into place only if everything succeeded.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Component, Path, PathBuf},
};

use terrane_common::{StackPath, paths::with_folders};

use crate::{
    Error,
    files::{Content, Paths},
    manifest::{self, JOURNAL_FILE, LOCK_FILE, MANIFEST_FILE, METADATA_FILE, Manifest, SOURCE_MAP_FILE, StackEntry},
    write,
};

const STAGING: &str = ".terrane-staging";

pub(super) struct Output<'a> {
    paths: &'a Paths,
    staging: PathBuf,
    /// What the last synth left.
    pub previous: Manifest,
    /// The files that earlier runs wrote.
    owned: BTreeSet<String>,
    /// The outermost folder that this run had to create. There is nothing in it to compare with.
    created: Option<PathBuf>,
    created_lock: bool,
    was_interrupted: bool,
    committed: bool,
    lock: fs::File,
}

impl<'a> Output<'a> {
    pub fn open(paths: &'a Paths) -> Result<Self, Error> {
        let (out, shown) = (&paths.out, paths.shown(&paths.out));
        let created = out.ancestors().take_while(|folder| !folder.exists()).last().map(Path::to_owned);
        fs::create_dir_all(out).map_err(|error| Error::io("create", shown, &error))?;
        let created_lock = !out.join(LOCK_FILE).exists();
        let lock = manifest::lock_output(out).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => {
                Error::without_location(format!("{} is in use by another synth or by `terrane`", shown.display()))
                    .help("wait for it to finish")
            }
            _ => Error::io("lock", shown, &error),
        })?;
        let mut output = Self {
            paths,
            staging: out.join(STAGING),
            previous: Manifest::default(),
            owned: BTreeSet::new(),
            // Another synth may have filled the folder before this one got the lock.
            created: created.filter(|_| fs::read_dir(out).is_ok_and(|entries| entries.count() == 1)),
            created_lock,
            was_interrupted: out.join(JOURNAL_FILE).exists(),
            committed: false,
            lock,
        };
        match Manifest::read_as_left(out) {
            Ok(previous) => {
                output.owned = files_of(&previous);
                output.previous = previous;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                let error = Error::io("use", &shown.join(MANIFEST_FILE), &error);
                return Err(error.help("if synth wrote this folder, delete it; if not, choose another `--out`"));
            }
        }
        if output.was_interrupted {
            // Without its list, a file that the interrupted run put in place would stay in its stack for ever.
            let listed = fs::read(out.join(JOURNAL_FILE)).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            let listed: Vec<String> = listed.map_err(|error| {
                Error::io("use", &shown.join(JOURNAL_FILE), &error)
                    .help("delete the output folder, and run synth again")
            })?;
            output.owned.extend(listed);
        }
        output.owned.retain(|file| Path::new(file).components().all(|step| matches!(step, Component::Normal(_))));
        _ = fs::remove_dir_all(&output.staging);
        fs::create_dir(&output.staging).map_err(|error| Error::io("write in", shown, &error))?;
        Ok(output)
    }

    /// Stages `content` for `file`, unless that is what it holds already. Says whether it did.
    pub fn stage(&self, file: &str, content: &Content) -> Result<bool, Error> {
        let path = self.paths.out.join(file);
        if self.created.is_none() {
            match Content::read(&path) {
                // What is found through a link of the last synth goes when that link does.
                Ok(_) if with_folders(file).skip(1).any(|folder| self.owned.contains(folder)) => {}
                Ok(existing) if existing.serves_as(content) => return Ok(false),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                existing if self.owns(file, existing.as_ref().ok()) => {}
                _ => {
                    let message =
                        format!("{} is in the way, and synth did not write it", self.paths.shown(&path).display());
                    return Err(Error::without_location(message).help("move it, or choose another `--out`"));
                }
            }
        }
        let staged = self.staging.join(file);
        let written =
            fs::create_dir_all(staged.parent().unwrap_or(&self.staging)).and_then(|()| content.create(&staged));
        written.map(|()| true).map_err(|error| Error::io("write", self.paths.shown(&path), &error))
    }

    /// Takes back what was staged for the stack at `path`.
    pub fn unstage(&self, path: &str) -> Result<(), Error> {
        let staged = self.staging.join(path);
        let removed = if staged.exists() { fs::remove_dir_all(&staged) } else { Ok(()) };
        removed.map_err(|error| Error::io("remove", self.paths.shown(&staged), &error))
    }

    /// Whether the last synth wrote `file` whole, and it is still there.
    pub fn has(&self, file: &str) -> bool {
        !self.was_interrupted && self.paths.out.join(file).is_file()
    }

    /// What the last synth wrote in `file`.
    pub fn previous_text(&self, file: &str) -> String {
        fs::read_to_string(self.paths.out.join(file)).unwrap_or_default()
    }

    /// Replaces the lock file with `lock`, removes files that `manifest` no longer has, and moves in the staged ones.
    pub fn commit(mut self, manifest: &Manifest, lock: Option<String>) -> Result<(), Error> {
        let (out, shown) = (&self.paths.out, self.paths.shown(&self.paths.out));
        let files = files_of(manifest);
        let stale: Vec<_> = self.owned.difference(&files).collect();
        let has_changes =
            !stale.is_empty() || fs::read_dir(&self.staging).is_ok_and(|mut entries| entries.next().is_some());
        let journal = out.join(JOURNAL_FILE);
        if has_changes {
            let listed = serde_json::to_vec(&self.owned.union(&files).collect::<Vec<_>>()).unwrap_or_default();
            let staged = self.staging.join(JOURNAL_FILE);
            fs::write(staged, listed).map_err(|error| Error::io("write in", shown, &error))?;
        }
        if let Some(text) = lock {
            replace(&self.paths.lock, &text)
                .map_err(|error| Error::io("write", self.paths.shown(&self.paths.lock), &error))?;
        }
        self.committed = true;
        let apply = || {
            if has_changes {
                fs::rename(self.staging.join(JOURNAL_FILE), &journal)?;
                stale.into_iter().try_for_each(|file| self.remove(file))?;
                move_into(&self.staging, out)?;
            }
            fs::remove_file(&journal)
                .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
        };
        apply().map_err(|error| Error::io("update", shown, &error).help("run synth again"))
    }

    /// A stack's generated configuration says itself that it is synth's. Anything else must have been listed.
    fn owns(&self, file: &str, existing: Option<&Content>) -> bool {
        let is_generated = matches!(existing, Some(Content::File { bytes, .. }) if write::is_generated(bytes));
        // The `terrane` command writes this too.
        if file.rsplit('/').next() == Some(METADATA_FILE) && matches!(existing, Some(Content::File { .. })) {
            return true;
        }
        let is_workdir = |stack: &str| {
            stack.parse::<StackPath>().is_ok()
                && self.previous.stacks.get(stack).is_none_or(|entry| entry.workdir.is_empty())
        };
        if let Some((stack, name)) = file.rsplit_once('/').filter(|(stack, _)| is_workdir(stack)) {
            let was_config = self.previous.stacks.get(stack).is_some_and(|entry| entry.config_file() == name);
            if is_generated || was_config || name == StackEntry::default().config_file() {
                return is_generated;
            }
        }
        let mut folders = with_folders(file).skip(1);
        if folders.any(|folder| !self.owned.contains(folder) && self.paths.out.join(folder).is_symlink()) {
            return false;
        }
        // An asset's file may have become a folder, or its folder a file.
        let folder = format!("{file}/");
        with_folders(file).any(|outer| self.owned.contains(outer))
            || self.owned.range(folder.clone()..).next().is_some_and(|inner| inner.starts_with(&folder))
    }

    /// Removes one of synth's files, and the folders that this leaves empty.
    fn remove(&self, file: &str) -> io::Result<()> {
        let path = self.paths.out.join(file);
        let folders = || path.ancestors().skip(1).take_while(|folder| *folder != self.paths.out);
        let existing = match Content::read(&path) {
            // The engine would go on reading it.
            Err(error) if path.is_file() => return Err(error),
            read => read.ok(),
        };
        if existing.is_some() && self.owns(file, existing.as_ref()) && !folders().any(Path::is_symlink) {
            fs::remove_file(&path)?;
            _ = folders().try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.staging);
        if self.created_lock && !self.committed {
            _ = fs::remove_file(self.paths.out.join(LOCK_FILE));
        }
        if let Some(outermost) = self.created.as_ref().filter(|_| !self.committed) {
            _ = self
                .paths
                .out
                .ancestors()
                .take_while(|folder| folder.starts_with(outermost))
                .try_for_each(fs::remove_dir);
        }
        // Closing is not enough while a process that another thread is starting holds a copy of the handle.
        _ = self.lock.unlock();
    }
}

fn files_of(manifest: &Manifest) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    files.extend(manifest.files.iter().cloned().chain([MANIFEST_FILE, SOURCE_MAP_FILE].map(str::to_owned)));
    for (path, entry) in &manifest.stacks {
        files.extend(
            entry.files.iter().map(String::as_str).chain([entry.config_file()]).map(|file| entry.path_of(path, file)),
        );
    }
    files
}

/// Moves everything in `from` into `to`, a whole folder at a time where it is new.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && target.is_dir() {
            move_into(&entry.path(), &target)?
        } else {
            fs::rename(entry.path(), target)?
        }
    }
    Ok(())
}

/// Replaces one file so that a reader, or a crash, finds either the old text or the new.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
    let written = fs::write(&temporary, text).and_then(|()| fs::rename(&temporary, path));
    written.inspect_err(|_| drop(fs::remove_file(&temporary)))
}
