//! `terrane retire`.

use std::process::Stdio;

use anyhow::{Result, ensure};

use super::ChangeArgs;
use crate::{
    console,
    engine::{Engine, EngineArgs},
    exit::{Exit, refuse},
    fleet::{self, Fleet, Stacks},
    guard, outcome,
    project::Project,
    report::Report,
    text::{indent, some_of},
};

#[derive(clap::Args)]
pub struct Args {
    /// The whole path of each stack
    #[arg(value_name = "STACK", required = true)]
    stacks: Vec<String>,
    /// Ask nothing. Each stack must then be named with --allow-destroy-stack
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    project.check_lock_may_change()?;
    let stacks = Stacks::from_iter(args.stacks.iter().cloned());
    let exit = destroy(project, &stacks, &args)?;
    if exit != Exit::Success {
        console::note("No stack was forgotten.");
        return Ok(exit);
    }
    let flags: Vec<_> = stacks.iter().map(|stack| format!("--retired={stack}")).collect();
    let flags: Vec<_> = flags.iter().map(String::as_str).chain([fleet::KEEP_GOING]).collect();
    let output = project.query(&flags, Stdio::null())?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the resources are destroyed, and synth could not forget the stacks:\n{errors}");
    let steps = format!("{}commit stacks.lock with those changes", String::from_utf8_lossy(&output.stdout));
    args.change.report.printer()(format!("Retired {}. To finish:\n{}", args.stacks.join(", "), indent(&steps, "  ")));
    Ok(Exit::Success)
}

/// Destroys `stacks` as their code is now, and makes sure that their states are empty.
fn destroy(project: &Project, stacks: &Stacks, args: &Args) -> Result<Exit> {
    let fleet = Fleet::lock(project)?;
    stacks.iter().try_for_each(|stack| fleet.find(stack).map(drop))?;
    fleet.check_whole(stacks)?;
    guard::states::check(&fleet, stacks)?;
    for stack in stacks {
        if let Some(reader) = fleet.readers(stack).difference(stacks).next() {
            refuse!("{reader} imports from {stack}. Take that import out and apply it, or retire both");
        }
    }
    let engine = Engine::new(&fleet, &args.engine, "retire")?;
    let mut outcomes = args.change.rollout(&engine, args.yes, None)?.destroy(stacks)?;
    if outcome::exit(&outcomes) == Exit::Success {
        let (_, checked) = engine.gather("check", stacks, |workdir| {
            let left: Vec<_> = workdir.pull_state()?.managed().map(|resource| resource.address()).collect();
            ensure!(left.is_empty(), "its state still holds {}", some_of(&left));
            Ok(())
        });
        outcomes.extend(checked.into_iter().filter(|(_, outcome)| !outcome.status.is_success()));
    }
    Report::of(&engine, &outcomes).deliver(&args.change.report)
}
