//! `terrane apply`.

use anyhow::Result;

use super::args::{ChangeArgs, Target};
use crate::{operations::plan::planner::Reuse, project::Project, report::Report, support::exit::Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Ask nothing. This approves no deletion or replacement
    #[arg(long, short)]
    yes: bool,
    /// Apply only what an earlier `terrane plan` saved, and make no plan
    #[arg(long, conflicts_with = "replan")]
    saved_only: bool,
    /// Make new plans even where there are saved ones
    #[arg(long)]
    replan: bool,
    #[command(flatten)]
    target: Target,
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
        let rollout = args.change.rollout(engine, args.yes, (!args.yes).then(|| "--yes".to_owned()))?;
        Report::of(engine, &rollout.apply(&stacks, reuse)?).deliver(&args.change.report)
    })
}
