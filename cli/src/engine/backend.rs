//! Reading and writing states through their backends.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::Result;
use serde_json::json;
use terrane_common::state::Backend;

use super::{
    init, local_state, program,
    state::State,
    workdir::{CommandOutput, SCRATCH_CONFIG, Workdir},
};
use crate::support::{
    exit::{Refusal, refuse},
    files,
    process::OnInterrupt,
};

/// Reads the state in `backend`, which need not be this stack's.
pub fn read_state(workdir: &Workdir, backend: &Backend) -> Result<State> {
    // Only the engine can read a file that it has encrypted.
    if let Some(state) = backend.local_path().and_then(|file| State::read(file.as_ref()).ok()) {
        return Ok(state);
    }
    let pull = |mut command: Command| {
        command.args(["state", "pull"]);
        workdir.capture(command, OnInterrupt::Finish)
    };
    State::parse(with_backend(workdir, backend, pull)?.stdout)
}

/// Writes the state in `file` to `backend`, unless the engine finds a newer or unrelated one there.
pub fn write_state(workdir: &Workdir, backend: &Backend, file: &Path) -> Result<()> {
    let push = || with_backend(workdir, backend, |command| run_push(workdir, command, file));
    local_state::keeping_private(backend, push).map(drop)
}

/// Writes the state in `file` from the stack's own folder, which must be initialised. Any state encryption that the
/// stack's HCL configures applies.
pub fn push_state(workdir: &Workdir, file: &Path) -> Result<()> {
    let push = || run_push(workdir, workdir.command(&[]), file)?.success();
    local_state::keeping_private(&workdir.backend()?, push).map(drop)
}

pub fn pull_state(workdir: &Workdir) -> Result<State> {
    init::with_backend(workdir)?;
    State::parse(workdir.output(&["state", "pull"])?)
}

/// Like [`pull_state`], but avoids `init` where it can.
pub fn read_own_state(workdir: &Workdir) -> Result<State> {
    match read_state(workdir, &workdir.backend()?) {
        // The stack's HCL may configure state encryption, which only applies in its own folder.
        Err(_) if workdir.entry.check_plan => pull_state(workdir),
        read => read,
    }
}

/// Refuses to continue if the last apply could not save the state, or left a local state empty.
pub fn check_state_was_saved(workdir: &Workdir) -> Result<()> {
    keep_unsaved_state(workdir)?;
    let unsaved = workdir.unsaved_state_file();
    if unsaved.exists() {
        let file = files::display(&unsaved);
        refuse!("an apply could not save its state, which is now in {file}. Run `terrane restore {}`", workdir.stack);
    }
    // A file that cannot be parsed here, such as an encrypted one, is left for the engine to check.
    match workdir.backend()?.local_path().map(|file| State::read(file.as_ref())) {
        Some(Err(error)) if error.is::<Refusal>() => Err(error),
        _ => Ok(()),
    }
}

/// Moves `errored.tfstate` to the private folder. The engine writes that file when it cannot reach its backend. It is
/// the only up-to-date state, and users delete the output folder.
pub fn keep_unsaved_state(workdir: &Workdir) -> Result<()> {
    // An earlier release ran the engine of an HCL stack in the stack's own folder.
    for folder in [&workdir.engine.fleet.out.join(&workdir.stack), &workdir.dir] {
        let unsaved = folder.join("errored.tfstate");
        if let Some(state) = files::read_optional(&unsaved)? {
            files::write_private(&workdir.unsaved_state_file(), state)?;
            files::remove(&unsaved)?;
        }
    }
    Ok(())
}

fn run_push(workdir: &Workdir, mut command: Command, file: &Path) -> Result<CommandOutput> {
    command.args(["state", "push", "-no-color", workdir.engine.lock_timeout()]).arg(file);
    // If this process is killed, the engine's copy of the lock keeps other runs out until the push ends.
    if let Some(lock) = workdir.engine.fleet.lock_handle()? {
        command.stdin(lock);
    }
    workdir.capture(command, OnInterrupt::Finish)
}

/// Calls `run` with an engine command in a scratch folder that has only `backend`: no resources, variables or providers.
fn with_backend(
    workdir: &Workdir,
    backend: &Backend,
    run: impl FnOnce(Command) -> Result<CommandOutput>,
) -> Result<CommandOutput> {
    let scratch = workdir.scratch()?;
    let settings = match backend.kind.as_str() {
        "cloud" => json!({ "cloud": backend.arguments }),
        kind => json!({ "backend": { kind: backend.arguments } }),
    };
    files::write(&scratch.path().join(SCRATCH_CONFIG), json!({ "terraform": settings }).to_string())?;
    fs::create_dir(scratch.path().join("no-providers"))?;
    let command = || {
        let mut command = program::command(&workdir.engine.program);
        command.current_dir(scratch.path()).stdin(Stdio::null());
        command
    };
    // `init` sets up the backend and then fails to find the state's providers, so it does not download them.
    let mut init = command();
    init.args(["init", "-input=false", "-no-color", "-plugin-dir=no-providers"]);
    let init = workdir.capture(init, OnInterrupt::Stop)?;
    let finished = run(command())?;
    if finished.stderr.contains("Backend initialization required") {
        init.success()?;
    }
    finished.success()
}
