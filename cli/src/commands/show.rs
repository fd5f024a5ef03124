//! `terrane show`.

use anyhow::{Context, Result, ensure};

use super::args::StackArgs;
use crate::{
    engine::outcome,
    operations::plan::details,
    project::{Project, Stacks},
    report::terminal,
    support::{console, exit::Exit},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: StackArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let _queue = project.queue_for_output()?;
    args.target.with_engine(project, "show", |engine, selected| {
        let mut stacks = Stacks::new();
        for stack in selected {
            let is_saved = details::is_saved(engine.fleet, &stack).with_context(|| stack.clone())?;
            stacks.extend(is_saved.then_some(stack));
        }
        ensure!(!stacks.is_empty(), "no selected stack has a saved plan. Run `terrane plan`");
        let failures = details::show(engine, &stacks, console::print);
        console::note(terminal::problems(&failures));
        Ok(outcome::exit(&failures))
    })
}
