//! `terrane retire`.

use std::process::Stdio;

use anyhow::{Result, ensure};
use terrane_common::StackPath;

use super::args::ChangeArgs;
use crate::{
    engine::{Engine, EngineArgs, backend, outcome, runner, stored_metadata},
    operations::guards::{lost_state, missing_state},
    project::{Fleet, Project, Stacks, fleet, secret_files},
    report::Report,
    support::{
        console,
        exit::{Exit, refuse},
        git::Repository,
        text::{indent, short_list},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// The full path of each stack
    #[arg(value_name = "STACK", required = true)]
    stacks: Vec<String>,
    /// Do not prompt. Each stack must then be named with --allow-destroy-stack
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    project.check_lock_may_change()?;
    let fleet = Fleet::lock(project)?;
    let stacks = args.stacks.iter().map(|stack| fleet.find(stack)).collect::<Result<Stacks>>()?;
    let exit = destroy(&fleet, &stacks, &args)?;
    let keys = keys_to_delete(&fleet, &stacks);
    drop(fleet);
    if exit != Exit::Success {
        console::note("No stack was forgotten.");
        return Ok(exit);
    }
    let flags: Vec<_> = stacks.iter().map(|stack| format!("--retired={stack}")).collect();
    let flags: Vec<_> = flags.iter().map(String::as_str).chain([fleet::KEEP_GOING]).collect();
    let output = project.query(&flags, Stdio::null())?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "the resources are destroyed, but synth could not remove the stacks from stacks.lock:\n{errors}"
    );
    let steps = format!("{}{keys}commit stacks.lock with those changes", String::from_utf8_lossy(&output.stdout));
    args.change.report.printer()(format!("Retired {}. To finish:\n{}", args.stacks.join(", "), indent(&steps, "  ")));
    Ok(Exit::Success)
}

/// A line of advice for each variable that no other stack of the same environment has.
fn keys_to_delete(fleet: &Fleet, stacks: &Stacks) -> String {
    let has = |stack: &StackPath, name: &str| fleet.entry(stack).variables.iter().any(|variable| variable.name == name);
    let steps = stacks.iter().flat_map(|stack| {
        let is_neighbour =
            move |other: &&StackPath| !stacks.contains(*other) && other.environment() == stack.environment();
        let own = fleet
            .entry(stack)
            .variables
            .iter()
            .filter(move |it| !fleet.paths().filter(is_neighbour).any(|other| has(other, &it.name)));
        let has_file = secret_files::files_of(&fleet.live, stack).iter().any(|file| file.exists());
        own.filter(move |_| has_file)
            .map(|variable| format!("delete `{}` from each _secrets.toml where no other stack has it\n", variable.name))
    });
    std::collections::BTreeSet::from_iter(steps).into_iter().collect()
}

/// Destroys `stacks` as their code is now, makes sure that their states are empty, and marks those as retired.
fn destroy(fleet: &Fleet, stacks: &Stacks, args: &Args) -> Result<Exit> {
    fleet.check_synth_errors(stacks)?;
    lost_state::check(fleet, stacks)?;
    let repository = Repository::find(&fleet.home)?;
    for stack in stacks {
        let state = &fleet.entry(stack).state;
        if let Some(Err(uncertainty)) =
            repository.as_ref().map(|it| missing_state::check_other_clones(fleet, it, state))
        {
            refuse!(
                "{uncertainty}. Retire {stack} there. If it was never applied, delete its files and run \
                 `terrane forget {stack} --abandon`"
            );
        }
        if let Some(dependent) = fleet.dependents(stack).difference(stacks).next() {
            refuse!("{dependent} imports from {stack}. Remove that import and apply the change, or retire both stacks");
        }
    }
    let engine = Engine::new(fleet, &args.engine, "retire")?;
    let mut outcomes = args.change.applier(&engine, args.yes, None)?.destroy(stacks)?;
    if outcome::exit(&outcomes) == Exit::Success {
        let (_, checked) = runner::collect(&engine, "check", stacks, |workdir| {
            let state = backend::pull_state(workdir)?;
            let left: Vec<_> = state.managed().map(|resource| resource.address()).collect();
            ensure!(left.is_empty(), "its state still holds {}", short_list(&left));
            stored_metadata::push(workdir, &stored_metadata::retired(&state)?)
        });
        outcomes.extend(checked.into_iter().filter(|(_, outcome)| !outcome.status.is_success()));
    }
    Report::of(&engine, &outcomes).print(&args.change.report)
}
