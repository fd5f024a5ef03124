//! `terrane apply`.

use anyhow::Result;

use super::args::{ChangeArgs, StackArgs};
use crate::{operations::plan::planner::Reuse, project::Project, report::Report, support::exit::Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Do not prompt. Deleting or replacing a resource still needs --allow-destroy
    #[arg(long, short)]
    yes: bool,
    /// Apply only the plans that `terrane plan` saved, and create no new ones
    #[arg(long, conflicts_with = "replan")]
    saved_only: bool,
    /// Create new plans, even for stacks that have a saved one
    #[arg(long)]
    replan: bool,
    #[command(flatten)]
    target: StackArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let reuse = match (args.saved_only, args.replan) {
        (true, _) => Reuse::SavedOnly,
        (_, true) => Reuse::Replan,
        _ => Reuse::IfSaved,
    };
    args.target.with_engine(project, "apply", |engine, stacks| {
        let applier = args.change.applier(engine, args.yes, (!args.yes).then(|| "--yes".to_owned()))?;
        Report::of(engine, &applier.apply(&stacks, reuse)?).print(&args.change.report)
    })
}
