//! `terrane drift`.

use anyhow::Result;

use super::args::PlanningArgs;
use crate::{
    engine::Outcomes,
    operations::plan::planner::{PlanMode, Planner},
    project::{Project, selection::Shard},
    report::Report,
    support::exit::Exit,
};

pub(super) fn run(project: &Project, args: PlanningArgs) -> Result<Exit> {
    args.target.with_engine(project, "drift", |engine, selected| {
        let details = args.report.details.then(|| args.report.printer());
        let planner = Planner::new(engine, PlanMode::Drift).showing_details(details);
        let outcomes = planner.plan(&Shard::part(args.shard, &selected), &Outcomes::new())?;
        Report::of(engine, &outcomes).listing_changes().print(&args.report)
    })
}
