//! `terrane forget`.

use anyhow::{Context, Result};
use terrane_common::Selector;

use crate::{
    engine::{EngineArgs, Outcome, Status, backend, stored_metadata},
    operations::forget::forget_states,
    project::Project,
    support::{
        exit::{Exit, refuse},
        files,
        text::{counted, short_list},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Stacks in stacks.lock that were deleted, or whose state location has changed
    #[arg(value_name = "SELECTOR", required = true)]
    selectors: Vec<Selector>,
    /// Forget a state even if it has resources or cannot be read. Those resources are no longer managed
    #[arg(long)]
    abandon: bool,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    forget_states(project, &args.selectors, &args.engine, "forget", |workdir, old| {
        let (stack, location) = (&workdir.stack, old.location);
        if args.abandon {
            return Ok(Outcome::because(Status::Ok, format!("abandoned {location}, and any resources in it")));
        }
        let state = match old.read(workdir) {
            Ok(state) => state,
            Err(error) => {
                refuse!("{error}\nIf nothing was ever applied there, or nothing there matters, pass --abandon")
            }
        };
        let new = old.new.as_ref().filter(|_| state.managed().next().is_some());
        let left =
            state.missing_from(&new.map(|new| backend::read_state(workdir, new)).transpose()?.unwrap_or_default());
        if !left.is_empty() {
            let keep = match old.new {
                Some(_) => format!("To copy them to the stack's new state, run `terrane migrate {stack}`"),
                None => format!("To destroy them, bring the stack back and run `terrane retire {stack}`"),
            };
            let (count, names) = (counted(left.len(), "resource"), short_list(&left));
            refuse!("{location} holds {count}: {names}. {keep}. To leave them unmanaged, pass --abandon");
        }
        if old.new.is_none() && !state.text.is_empty() && !stored_metadata::is_retired(&state) {
            let scratch = workdir.scratch()?;
            let file = scratch.path().join("retired.tfstate");
            files::write_private(&file, stored_metadata::retired(&state)?)?;
            old.write(workdir, &file).with_context(|| {
                format!("{location} is empty, but it cannot be marked as retired. To forget it anyway, pass --abandon")
            })?;
        }
        let why = if new.is_some() { "has been copied" } else { "is empty" };
        Ok(Outcome::because(Status::Ok, format!("forgot {location}, which {why}")))
    })
}
