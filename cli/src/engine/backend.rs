//! Reading and writing any state with only its backend: no code, no variables and no providers.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;
use terrane_common::state::Backend;

use super::{OnInterrupt, State, Workdir, workdir::Finished};
use crate::files;

/// The name of a configuration that the command writes for its own use, in a scratch folder.
pub const SCRATCH_CONFIG: &str = "main.tf.json";

impl Workdir<'_> {
    /// The state in `backend`. It need not be this stack's.
    pub fn read_state(&self, backend: &Backend) -> Result<State> {
        // Only the engine can read a file that it has encrypted.
        match backend.local_path().and_then(|file| State::read(file.as_ref()).ok()) {
            Some(state) => Ok(state),
            None => State::parse(self.with_backend(backend, &["state", "pull"])?.stdout),
        }
    }

    /// Writes the state in `file` to `backend`, unless the engine finds a newer or unrelated one there.
    pub fn write_state(&self, backend: &Backend, file: &Path) -> Result<()> {
        let file = file.to_string_lossy();
        let push = || self.with_backend(backend, &["state", "push", "-no-color", self.engine.lock_timeout(), &file]);
        keeping_private(backend, push).map(drop)
    }

    fn with_backend(&self, backend: &Backend, args: &[&str]) -> Result<Finished> {
        let scratch: TempDir = self.scratch()?;
        let settings = match backend.kind.as_str() {
            "cloud" => json!({ "cloud": backend.arguments }),
            kind => json!({ "backend": { kind: backend.arguments } }),
        };
        files::write(&scratch.path().join(SCRATCH_CONFIG), json!({ "terraform": settings }).to_string())?;
        fs::create_dir(scratch.path().join("no-providers"))?;
        let run = |args: &[&str], on_interrupt| {
            let mut command = super::command(&self.engine.program);
            command.args(args).current_dir(scratch.path()).stdin(std::process::Stdio::null());
            self.capture(command, on_interrupt)
        };
        // `init` sets up the backend, and then fails to find the state's providers, which spares their download.
        let init = run(&["init", "-input=false", "-no-color", "-plugin-dir=no-providers"], OnInterrupt::Stop)?;
        let finished = run(args, OnInterrupt::Finish)?;
        if finished.stderr.contains("Backend initialization required") {
            init.success()?;
        }
        finished.success()
    }
}

/// Sees to it that only its owner can read a local state. Returns its file and that of its backup.
pub(super) fn make_private(backend: &Backend) -> Result<Option<[PathBuf; 2]>> {
    let Some(file) = backend.local_path().map(PathBuf::from) else { return Ok(None) };
    files::create_private_dir(file.parent().context("a state is in a folder")?)?;
    let both = [file.clone(), format!("{}.backup", file.display()).into()];
    both.iter().filter(|file| file.exists()).try_for_each(|file| files::restrict(file))?;
    Ok(Some(both))
}

/// Runs `write`, and keeps a local state private. Engines keep a file's mode, and let anybody read one that they create.
pub fn keeping_private<T>(backend: &Backend, write: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some([file, backup]) = make_private(backend)? else { return write() };
    if !file.exists() && !backup.exists() {
        files::write_private(&file, "")?;
    }
    let result = write();
    make_private(backend).and(result)
}
