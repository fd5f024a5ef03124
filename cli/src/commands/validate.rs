//! `terrane validate`.

use anyhow::Result;
use serde_json::Value;

use super::args::StackArgs;
use crate::{
    engine::{Outcome, Status, Workdir, init, runner, workdir::parse_output},
    project::Project,
    report::{Report, ReportArgs},
    support::{exit::Exit, process::OnInterrupt},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: StackArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    args.target.with_engine(project, "validate", |engine, stacks| {
        let outcomes = runner::each(engine, "validate", &stacks, validate);
        Report::of(engine, &outcomes).print(&ReportArgs::only_json(args.json))
    })
}

fn validate(workdir: &mut Workdir) -> Result<Outcome> {
    init::without_backend(workdir)?;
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
