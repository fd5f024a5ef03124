//! `terrane synth`.

use anyhow::{Context, Result, ensure};
use terrane_common::Selector;

use crate::{
    project::{Project, fleet},
    support::exit::{Exit, Usage},
};

#[derive(clap::Args)]
pub struct Args {
    /// The stacks to write, by path or glob, such as `staging/dev` or `**/orders` [default: every stack]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<Selector>,
    /// The syntax to write: `.tf.json` or `.tf` files
    #[arg(long, value_parser = ["json", "hcl"])]
    format: Option<String>,
    /// Skip the stacks that have errors, and the stacks that depend on them, and write the rest
    #[arg(long)]
    keep_going: bool,
    /// Print only errors
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    ensure!(!project.skip_synth, Usage("this command only runs synth. Leave out --no-synth"));
    let _queue = project.queue_for_output()?;
    let mut command = project.synth_command()?;
    command.args(args.format.iter().flat_map(|format| ["--format", format]));
    command.args(args.keep_going.then_some(fleet::KEEP_GOING)).args(args.quiet.then_some("--quiet"));
    command.arg("--").args(args.selectors.iter().map(Selector::to_string));
    Ok(Exit::of_child(command.status().context("cannot start synth")?))
}
