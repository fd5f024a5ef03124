//! `terrane migrate`.

use anyhow::{Context, Result, ensure};
use terrane_common::Selector;

use crate::{
    engine::{EngineArgs, Outcome, State, Status, backend, metadata, stored_metadata},
    operations::{forget::forget_states, moves::state_edits},
    project::Project,
    support::{
        exit::{Exit, refuse},
        files,
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Stacks whose `[terrane.backend]` has changed
    #[arg(value_name = "SELECTOR", required = true)]
    selectors: Vec<Selector>,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    forget_states(project, &args.selectors, &args.engine, "migrate", |workdir, old| {
        let (stack, from, to) = (&workdir.stack, old.location, &workdir.entry.state);
        let Some(new) = &old.new else {
            refuse!("the stack was deleted, so there is no new backend to copy its state to. See `terrane forget`")
        };
        let state = old.read(workdir)?;
        if state.is_empty() {
            return Ok(Outcome::because(Status::Ok, format!("{from} is empty, so there was nothing to copy")));
        }
        let copy_of = |state: &State| stored_metadata::moves_in(state).remove(metadata::WHOLE_STATE);
        let (scratch, present) = (workdir.scratch()?, backend::read_state(workdir, new)?);
        let file = scratch.path().join("migrated.tfstate");
        if let Some(other) = copy_of(&state).filter(|other| other != to.as_str()) {
            refuse!("{from} has been migrated to {other} already. Update your checkout");
        }
        // The new location may have the copy from an earlier try, or the state that an earlier migration left behind.
        if present.is_empty() || (copy_of(&present).is_some() && copy_of(&state).is_none()) {
            files::write_private(&file, state_edits::migrated(&state, None, &present)?)?;
            backend::write_state(workdir, new, &file)?;
        } else if present.resources != state.resources {
            refuse!("{to} holds another state. If that is a later copy of {from}, run `terrane forget {stack}`");
        }
        let (copy, now) = (backend::read_state(workdir, new)?, old.read(workdir)?);
        ensure!(state.missing_from(&copy).is_empty(), "{to} does not hold what was written to it");
        ensure!(now.serial == state.serial, "{from} changed while it was copied. Delete {to}, and run this again");
        files::write_private(&file, state_edits::migrated(&state, Some(to.as_str()), &state)?)?;
        old.write(workdir, &file).with_context(|| {
            format!(
                "{from} has been copied, but it could not be marked as migrated, so other checkouts may still use it. \
                 Run this again, or `terrane forget {stack}` to continue without the mark"
            )
        })?;
        Ok(Outcome::because(
            Status::Ok,
            format!("copied {from} to {to}. Commit stacks.lock, then delete the old state"),
        ))
    })
}
