//! `terrane exec`.

use std::{
    io::{self, IsTerminal},
    process::Stdio,
};

use anyhow::{Context, Result};
use terrane_common::StackPath;

use super::args::StackArgs;
use crate::{
    engine::{Engine, Workdir, backend, init, local_state, outcome, runner, stored_metadata, stored_secrets},
    operations::guards::missing_state,
    project::{Project, Stacks},
    report::terminal,
    support::{
        console,
        exit::{Exit, refuse},
        interrupt,
        process::{self, OnInterrupt},
        text::indent,
    },
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: StackArgs,
    /// The engine's arguments, after `--`
    #[arg(last = true, required = true, value_name = "ARGUMENT", help_heading = None)]
    arguments: Vec<String>,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let arguments: Vec<&str> = args.arguments.iter().map(String::as_str).collect();
    match words(&arguments)[..] {
        [command @ ("apply" | "destroy"), ..] => {
            refuse!("running it through `exec` would skip every safety check. Use `terrane {command}`")
        }
        ["refresh", ..] => {
            refuse!(
                "it is an apply with no approval, and would publish this checkout's outputs. `terrane apply` refreshes too"
            )
        }
        // The engine would keep using that workspace in later runs.
        ["workspace" | "env", "new" | "select", ..] => {
            refuse!(
                "workspaces are not supported: later runs would use a different state from the one in stacks.lock. Add an environment instead"
            )
        }
        _ => {}
    }
    args.target.with_engine(project, "exec", |engine, stacks| {
        // The state that it starts would hide from every later command that the real one is missing.
        if is_import(&arguments)
            && let Some((stack, missing)) = missing_state::find(engine.fleet, &stacks)?.first_key_value()
        {
            refuse!("{stack}: {}. {}", missing.problem(), missing.remedy());
        }
        match stacks.first() {
            Some(stack) if stacks.len() == 1 => attached(engine, stack, &arguments),
            _ => captured(engine, &stacks, &arguments),
        }
    })
}

/// One stack gets the terminal, so that `console`, prompts and pipes work.
fn attached(engine: &Engine, stack: &StackPath, arguments: &[&str]) -> Result<Exit> {
    let mut workdir = Workdir::open(engine, stack)?;
    prepare(&mut workdir, arguments)?;
    let on_interrupt = if io::stdin().is_terminal() { OnInterrupt::SharesTerminal } else { OnInterrupt::Stop };
    let run = || process::supervise(workdir.command(arguments).stdin(Stdio::inherit()), on_interrupt, |_| {});
    let status = keeping_outputs(&workdir, arguments, run)?;
    if status.success() {
        return Ok(Exit::Success);
    }
    interrupt::check()?;
    Ok(Exit::of_child(status))
}

fn captured(engine: &Engine, stacks: &Stacks, arguments: &[&str]) -> Result<Exit> {
    let (printed, outcomes) = runner::collect(engine, "exec", stacks, |workdir| {
        prepare(workdir, arguments)?;
        stored_secrets::try_hide(workdir);
        let run = || workdir.capture(workdir.command(arguments), OnInterrupt::Stop);
        let mut finished = keeping_outputs(workdir, arguments, run)?;
        let printed = workdir.redact(&finished.stdout) + &finished.stderr;
        finished.stderr.clone_from(&printed);
        finished.success().map(|_| printed)
    });
    printed.iter().for_each(|(stack, text)| console::print(format!("{stack}\n{}", indent(text, "  "))));
    console::note(terminal::problems(&outcomes));
    Ok(outcome::exit(&outcomes))
}

fn prepare(workdir: &mut Workdir, arguments: &[&str]) -> Result<()> {
    workdir.may_use_host = false;
    // Looking at a state or unlocking it must not depend on having the secrets.
    let loaded = workdir.load_variables();
    if matches!(words(arguments)[..], ["plan" | "import" | "console" | "test", ..]) {
        loaded?;
    }
    init::with_backend(workdir)
}

/// Calls `run`. An import also writes the outputs of the present code, which only an apply may do.
fn keeping_outputs<T>(workdir: &Workdir, arguments: &[&str], run: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = is_import(arguments).then(|| backend::read_own_state(workdir)).transpose()?;
    let result = local_state::keeping_private(&workdir.backend()?, run);
    if let Some(before) = before {
        let restored = interrupt::ignoring(|| stored_metadata::restore(workdir, &before, |_| true));
        restored.context("the engine changed the outputs in the state, and they cannot be put back")?;
    }
    result
}

fn is_import(arguments: &[&str]) -> bool {
    words(arguments).first() == Some(&"import")
}

/// The arguments that are not options.
fn words<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    arguments.iter().copied().filter(|argument| !argument.starts_with('-')).collect()
}
