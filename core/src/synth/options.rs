//! The arguments of a `synth` binary.

use std::{ffi::OsString, path::PathBuf};

use lexopt::{Arg, ValueExt};
use terrane_common::Selector;

use crate::{files::GivenPaths, manifest::Format};

pub(super) const USAGE: &str = "\
Writes each stack as a Terraform configuration.

Usage: synth [SELECTOR…] [OPTIONS]

  SELECTOR           Stacks to write, by path or glob: `staging/dev`, `*/*/orders`. All by default
  --format FORMAT    `json` or `hcl`. By default `terrane.format` in the live tree, or else `json`
  --out DIR          The output folder. `terrane.out` by default
  --live DIR         The live tree. `live` by default
  --lock FILE        The lock file. `stacks.lock` beside the live tree by default
  --locked           Fail if the lock file would change
  --forget SELECTOR  Let these stacks vanish, or their state change location, if that state is local and empty.
                     `terrane forget` can look at any state
  --abandon SELECTOR The same, whatever the state holds. Its resources are left unmanaged
  --keep-going       Leave out stacks that have errors and those that read from them, and write the rest
  -q, --quiet        Print only errors
  -h, --help         Print this

What `terrane forget`, `migrate` and `retire` ask of synth:

  --pretend          Leave the lock file alone, and list in the manifest the states that would be forgotten
  --partial          With --keep-going, leave out other stacks that are gone or whose state would change location
  --retired STACK    Forget this stack, whose state is empty, and print what is left to delete

What `terrane explain`, `diff` and `plan` ask of synth. These write nothing:

  --explain STACK    Print, as JSON, where each of a stack's settings comes from
  --blocks           Print, as JSON, the blocks of the stacks that standard input lists
  --check-plan STACK FILE
                     Check the plan in FILE (from `show -json`; `-` is standard input) against the policies
  --data-dir DIR     For that, where the engine has installed modules. `.terraform` in the stack's folder by default
";

#[derive(Default)]
pub(crate) struct Options {
    pub selectors: Vec<Selector>,
    pub format: Option<Format>,
    pub paths: GivenPaths,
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
    pub quiet: bool,
    pub task: Task,
}

#[derive(Default)]
pub(crate) enum Task {
    #[default]
    Synthesize,
    Explain(String),
    Blocks,
    CheckPlan(String, PathBuf),
    Help,
}

impl Options {
    /// Whether the selectors choose the stack at `path`. With none, they choose all.
    pub(super) fn chooses(&self, path: &str) -> bool {
        self.selectors.is_empty() || self.selectors.iter().any(|selector| selector.matches(path))
    }

    pub(super) fn parse(arguments: Vec<OsString>) -> Result<Self, lexopt::Error> {
        let mut options = Self::default();
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Value(selector) => options.selectors.push(selector.parse()?),
                Arg::Long("format") => options.format = Some(parser.value()?.parse_with(format)?),
                Arg::Long("out") => options.paths.out = Some(parser.value()?.into()),
                Arg::Long("live") => options.paths.live = Some(parser.value()?.into()),
                Arg::Long("lock") => options.paths.lock = Some(parser.value()?.into()),
                Arg::Long("data-dir") => options.data_dir = Some(parser.value()?.into()),
                Arg::Long("locked") => options.locked = true,
                Arg::Long("forget") => options.forget.push(parser.value()?.parse()?),
                Arg::Long("abandon") => options.abandon.push(parser.value()?.parse()?),
                Arg::Long("retired") => options.retired.push(parser.value()?.string()?),
                Arg::Long("partial") => options.partial = true,
                Arg::Long("pretend") => options.pretend = true,
                Arg::Long("keep-going") => options.keep_going = true,
                Arg::Long("explain") => options.task = Task::Explain(parser.value()?.string()?),
                Arg::Long("blocks") => options.task = Task::Blocks,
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

fn format(name: &str) -> Result<Format, &'static str> {
    match name {
        "json" => Ok(Format::Json),
        "hcl" => Ok(Format::Hcl),
        _ => Err("the format is `json` or `hcl`"),
    }
}
