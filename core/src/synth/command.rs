//! The command line of a `synth` binary.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use lexopt::{Arg, ValueExt};
use terrane_common::text::counted;

use crate::{App, Error, Errors, Selector, Summary};

const USAGE: &str = "\
Writes each stack as Terraform JSON.

Usage: synth [SELECTOR…] [OPTIONS]

  SELECTOR           Stacks to write, by path or glob: `staging/dev`, `*/*/orders`. All by default
  --out DIR          The output folder. `terrane.out` by default
  --live DIR         The live tree. `live` by default
  --lock FILE        The lock file. `stacks.lock` beside the live tree by default
  --locked           Fail if the lock file would change
  --forget SELECTOR  Let these stacks vanish, or their state change place, if that state is local and empty.
                     `terrane forget` can look at any state
  --abandon SELECTOR The same, whatever the state holds. Its resources are left unmanaged
  --keep-going       Leave out stacks that have errors and those that read from them, and write the rest
  -q, --quiet        Print only errors
  -h, --help         Print this

What `terrane forget`, `migrate` and `retire` ask of synth:

  --pretend          Leave the lock file alone, and list in the manifest the states that would be forgotten
  --partial          With --keep-going, leave out other stacks that are gone or whose state would change place
  --retired STACK    Forget this stack, whose state is empty, and print what is left to delete

What `terrane explain` and `terrane plan` ask of synth. These write nothing:

  --explain STACK    Print, as JSON, where each of a stack's settings comes from
  --check-plan STACK FILE
                     Hold the plan in FILE (from `show -json`; `-` is standard input) to the policies
  --data-dir DIR     For that, where the engine has installed modules. `.terraform` in the stack's folder by default
";

#[derive(Default)]
pub(crate) struct Options {
    pub selectors: Vec<Selector>,
    pub out: Option<PathBuf>,
    pub live: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    pub data_dir: Option<PathBuf>,
    pub locked: bool,
    pub forget: Vec<Selector>,
    pub abandon: Vec<Selector>,
    pub retired: Vec<String>,
    pub pretend: bool,
    pub partial: bool,
    pub keep_going: bool,
    /// Whether the process ends with the synth.
    pub is_last: bool,
    quiet: bool,
    task: Task,
}

#[derive(Default)]
enum Task {
    #[default]
    Synthesize,
    Explain(String),
    CheckPlan(String, PathBuf),
    Help,
}

impl Options {
    fn parse(arguments: Vec<OsString>) -> Result<Self, lexopt::Error> {
        let mut options = Self::default();
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Value(selector) => options.selectors.push(selector.parse()?),
                Arg::Long("out") => options.out = Some(parser.value()?.into()),
                Arg::Long("live") => options.live = Some(parser.value()?.into()),
                Arg::Long("lock") => options.lock = Some(parser.value()?.into()),
                Arg::Long("data-dir") => options.data_dir = Some(parser.value()?.into()),
                Arg::Long("locked") => options.locked = true,
                Arg::Long("forget") => options.forget.push(parser.value()?.parse()?),
                Arg::Long("abandon") => options.abandon.push(parser.value()?.parse()?),
                Arg::Long("retired") => options.retired.push(parser.value()?.string()?),
                Arg::Long("partial") => options.partial = true,
                Arg::Long("pretend") => options.pretend = true,
                Arg::Long("keep-going") => options.keep_going = true,
                Arg::Long("explain") => options.task = Task::Explain(parser.value()?.string()?),
                Arg::Long("check-plan") => {
                    options.task = Task::CheckPlan(parser.value()?.string()?, parser.value()?.into())
                }
                Arg::Long("quiet") | Arg::Short('q') => options.quiet = true,
                Arg::Long("help") | Arg::Short('h') => options.task = Task::Help,
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(options)
    }
}

pub(crate) fn synthesize(app: App, arguments: Vec<OsString>) -> Result<Summary, Errors> {
    match Options::parse(arguments) {
        Ok(options @ Options { task: Task::Synthesize, .. }) => super::synthesize(app, &options),
        Ok(_) => {
            Err(Error::without_location("`--explain`, `--check-plan` and `--help` are not for `App::synth`").into())
        }
        Err(problem) => Err(Error::without_location(problem.to_string()).into()),
    }
}

pub(crate) fn run(app: App, arguments: Vec<OsString>) -> ExitCode {
    // A reader that has closed its pipe is no reason to panic.
    let options = match Options::parse(arguments) {
        Ok(options) => Options { is_last: true, ..options },
        Err(problem) => {
            _ = write!(io::stderr(), "error: {problem}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    let printed: Result<String, Errors> = match &options.task {
        Task::Help => Ok(USAGE.to_owned()),
        Task::Explain(stack) => super::explain::explain(app, &options, stack),
        Task::CheckPlan(stack, file) => crate::adopt::plan::check(app, &options, stack, file).map(|()| String::new()),
        Task::Synthesize if !options.retired.is_empty() => {
            super::synthesize(app, &options).map(|summary| summary.leftovers.join("\n") + "\n")
        }
        Task::Synthesize if options.quiet => super::synthesize(app, &options).map(|_| String::new()),
        Task::Synthesize => super::synthesize(app, &options).map(|summary| summary.to_string()),
    };
    match printed {
        Ok(text) => {
            _ = io::stdout().write_all(text.as_bytes());
            ExitCode::SUCCESS
        }
        Err(errors) => {
            let what = if matches!(options.task, Task::CheckPlan(..)) { "The check of the plan" } else { "Synth" };
            let text = format!("{errors}{what} stopped with {}.\n", counted(errors.len(), "error"));
            _ = io::stderr().write_all(text.as_bytes());
            ExitCode::FAILURE
        }
    }
}
