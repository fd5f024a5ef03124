//! `terrane plan`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::args::PlanningArgs;
use crate::{
    engine::{Outcomes, Status, outcome},
    operations::plan::{
        details,
        planner::{PlanMode, Planner},
        reviewed,
    },
    project::{Project, fleet, promotion, selection::Shard},
    report::Report,
    support::exit::Exit,
};

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 3 if any stack has changes or is waiting
    #[arg(long)]
    detailed_exitcode: bool,
    /// Do not lock the states, so that read access is enough. Apply still refuses a plan if its state has changed
    #[arg(long)]
    no_state_lock: bool,
    /// Write a record of each plan to this folder, without secrets, for `promote --reviewed`
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Plan only the stacks of this promotion stage
    #[arg(long)]
    stage: Option<u32>,
    /// Plan only the stacks at this depth of the stage's dependency graph, counting from 0
    #[arg(long, requires = "stage")]
    wave: Option<usize>,
    #[command(flatten)]
    planning: PlanningArgs,
}

pub fn run(
    project: &Project,
    Args { detailed_exitcode, no_state_lock, record, stage, wave, planning: args }: Args,
) -> Result<Exit> {
    args.target.with_engine(project, "plan", |engine, mut selected| {
        if let Some(stage) = stage {
            let stacks = promotion::stages(engine.fleet).remove(&stage);
            let stacks = stacks.with_context(|| format!("no environment has stage {stage}"))?;
            selected = &selected & &promotion::wave(engine.fleet, &stacks, wave);
        }
        let stacks = Shard::part(args.shard, &selected);
        let other_shards =
            &(&fleet::reachable(&stacks, |stack| engine.fleet.dependencies(stack)) & &selected) - &stacks;
        let planner =
            Planner::new(engine, PlanMode::Review).with_other_shards(other_shards).locking_state(!no_state_lock);
        let mut outcomes = planner.plan(&stacks, &Outcomes::new())?;
        let planned = outcome::with_status(&outcomes, Status::Planned);
        let print_details = args.report.details.then(|| args.report.printer());
        match (&record, print_details) {
            (Some(dir), _) => reviewed::record(dir, engine, &planner, &mut outcomes, print_details)?,
            (None, Some(print)) => outcomes.extend(details::show(engine, &planned, print)),
            (None, None) => {}
        }
        Ok(match Report::of(engine, &outcomes).listing_changes().print(&args.report)? {
            Exit::Success if planned.is_empty() => Exit::Success,
            Exit::Success | Exit::Waiting if detailed_exitcode => Exit::Changes,
            Exit::Waiting => Exit::Success,
            other => other,
        })
    })
}
