//! `terrane destroy`.

use anyhow::Result;

use super::args::{ChangeArgs, StackArgs};
use crate::{project::Project, report::Report, support::exit::Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Do not prompt. Each stack must then be named with --allow-destroy-stack
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    target: StackArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    args.target.with_engine(project, "destroy", |engine, stacks| {
        // Naming each stack is all the confirmation that is needed.
        let outcomes = args.change.applier(engine, args.yes, None)?.destroy(&stacks)?;
        Report::of(engine, &outcomes).print(&args.change.report)
    })
}
