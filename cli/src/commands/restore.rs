//! `terrane restore`.

use anyhow::{Context, Result, bail};

use crate::{
    engine::{Engine, EngineArgs, Workdir, backend},
    operations::guards::unsaved_state,
    project::{
        Fleet, Project, Stacks,
        key::{self, Key},
    },
    support::{
        console,
        exit::Exit,
        files,
        git::{Remote, Repository},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack's path
    stack: String,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(project: &Project, Args { stack, engine }: Args) -> Result<Exit> {
    let fleet = Fleet::lock(project)?;
    let stack = fleet.find(&stack)?;
    fleet.check_synth_errors(&Stacks::from([stack.clone()]))?;
    let engine = Engine::new(&fleet, &engine, "restore")?;
    let workdir = Workdir::open(&engine, &stack)?;
    backend::keep_unsaved_state(&workdir)?;
    let (file, branch) = (workdir.unsaved_state_file(), unsaved_state::branch(&stack, &workdir.entry.state));

    let repository = Repository::find(&project.working_dir)?;
    let remote = repository.as_ref().map(Remote::of).transpose()?.flatten();
    let commit = match remote.as_ref().map(|remote| remote.branches(&[&branch])).transpose() {
        Ok(branches) => branches.and_then(|mut branches| branches.commits.remove(&branch)),
        // The state is on disk, so the remote is not needed. If a branch has it too, running this again deletes that
        // branch.
        Err(_) if file.exists() => None,
        Err(error) => return Err(error.context("cannot ask the git remote for the state")),
    };
    let pushed = remote.zip(commit);
    match &pushed {
        _ if file.exists() => {}
        None => bail!("no state of {stack} is waiting to be restored, here or in the git remote"),
        Some((remote, commit)) => {
            let key =
                Key::shared()?.with_context(|| format!("set {} to the key that the pipeline has", key::VARIABLE))?;
            let state = key.decrypt(&remote.get(&branch, commit)?);
            files::write_private(&file, state.with_context(|| format!("cannot read the state in {branch}"))?)?;
        }
    }

    let written = backend::write_state(&workdir, &workdir.backend()?, &file);
    written.with_context(|| {
        let file = files::display(&file);
        format!("cannot restore the state, which is kept in {file}. If somebody else has restored it, delete that file")
    })?;
    files::remove(&file)?;
    if let Some((remote, _)) = pushed {
        let left =
            || format!("the state is restored. Delete the branch {branch}, which stops every apply of the stack");
        remote.delete(&branch).with_context(left)?;
    }
    console::print(format!("Restored the state of {stack}.\nNext: terrane plan {stack}"));
    Ok(Exit::Success)
}
