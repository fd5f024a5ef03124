//! `terrane validate`.

use anyhow::Result;
use serde_json::Value;

use super::Target;
use crate::{
    engine::{OnInterrupt, Workdir, parse_output},
    exit::Exit,
    outcome::{Outcome, Status},
    project::Project,
    report::{Report, ReportArgs},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    args.target.with_engine(project, "validate", |engine, stacks| {
        let outcomes = engine.each("validate", &stacks, validate);
        Report::of(engine, &outcomes).deliver(&ReportArgs::only_json(args.json))
    })
}

fn validate(workdir: &mut Workdir) -> Result<Outcome> {
    workdir.init_without_backend()?;
    let mut finished = workdir.capture(workdir.command(&["validate", "-json"]), OnInterrupt::Stop)?;
    let result: Value = match parse_output(&finished.stdout, "validate") {
        Ok(result) => result,
        Err(error) => return finished.success().and(Err(error)),
    };
    let diagnostics = result["diagnostics"].as_array().into_iter().flatten();
    finished.diagnostics = diagnostics.map(|json| workdir.diagnostic(json)).collect();
    finished.diagnostics.iter().for_each(|diagnostic| workdir.log(&diagnostic.to_string()));
    Ok(Outcome { diagnostics: finished.success()?.diagnostics, ..Status::Ok.into() })
}
