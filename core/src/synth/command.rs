//! Does what the arguments of a `synth` binary ask.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

use terrane_common::text::counted;

use super::{
    blocks::list_blocks,
    check_plan::check_plan,
    explain::explain,
    options::{Options, Task, USAGE},
    program::Program,
    run::synthesize,
    summary::Summary,
};
use crate::{Error, Errors};

pub(crate) fn run_silently(program: Program, arguments: Vec<OsString>) -> Result<Summary, Errors> {
    match Options::parse(arguments) {
        Ok(options @ Options { task: Task::Synthesize, .. }) => synthesize(program, &options),
        Ok(_) => Err(Error::without_location(
            "`--explain`, `--blocks`, `--check-plan` and `--help` are not for `App::synth`",
        )
        .into()),
        Err(problem) => Err(Error::without_location(problem.to_string()).into()),
    }
}

pub(crate) fn run_command(program: Program, arguments: Vec<OsString>) -> ExitCode {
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
        Task::Explain(stack) => explain(program, &options, stack),
        Task::Blocks => list_blocks(program, &options),
        Task::CheckPlan(stack, file) => check_plan(program, &options, stack, file).map(|()| String::new()),
        Task::Synthesize if !options.retired.is_empty() => {
            synthesize(program, &options).map(|summary| summary.leftovers.join("\n") + "\n")
        }
        Task::Synthesize if options.quiet => synthesize(program, &options).map(|_| String::new()),
        Task::Synthesize => synthesize(program, &options).map(|summary| summary.to_string()),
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
