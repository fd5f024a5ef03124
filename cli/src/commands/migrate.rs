//! `terrane migrate`.

use anyhow::{Result, ensure};
use terrane::Selector;

use crate::{
    engine::EngineArgs,
    exit::{Exit, refuse},
    files, lost,
    outcome::{Outcome, Status},
    project::Project,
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
    lost::forget(project, &args.selectors, &args.engine, "migrate", |workdir, old| {
        let (stack, from, to) = (&workdir.stack, old.location, &workdir.entry.state);
        let Some(new) = &old.new else {
            refuse!("the stack is gone, so its state has nowhere to go. See `terrane forget`")
        };
        workdir.check_state_is_whole()?;
        let state = old.read(workdir)?;
        if state.is_empty() {
            return Ok(Outcome::because(Status::Ok, format!("{from} is empty, so there was nothing to copy")));
        }
        // An earlier try may have copied it.
        let present = workdir.read_state(new)?;
        if present.is_empty() {
            let scratch = workdir.scratch()?;
            let file = scratch.path().join("migrated.tfstate");
            files::write_private(&file, &state.text)?;
            workdir.write_state(new, &file)?;
        } else if present.resources != state.resources {
            refuse!("{to} holds another state. If that is a later copy of {from}, run `terrane forget {stack}`");
        }
        let (copy, now) = (workdir.read_state(new)?, old.read(workdir)?);
        ensure!(state.missing_from(&copy).is_empty(), "{to} does not hold what was written to it");
        ensure!(now.serial == state.serial, "{from} changed while it was copied. Delete {to}, and run this again");
        Ok(Outcome::because(
            Status::Ok,
            format!("copied {from} to {to}. Commit stacks.lock, then delete the old state"),
        ))
    })
}
