//! `terrane diff`.

use anyhow::{Result, bail};

use crate::{
    operations::diff::{render, stacks},
    project::Project,
    support::{
        console,
        exit::{Exit, Usage},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Two environments, each as `org/env` or as a unique name. With --base, the stacks to compare
    #[arg(value_name = "ENVIRONMENT", required_unless_present = "base")]
    names: Vec<String>,
    /// Show how each stack has changed since the merge base with this branch or commit
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 3 if anything differs
    #[arg(long)]
    detailed_exitcode: bool,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let mut differences = match (&args.base, &args.names[..]) {
        (Some(reference), selectors) => stacks::against_base(project, reference, selectors)?,
        (None, [left, right]) => stacks::between_environments(project, left, right)?,
        _ => bail!(Usage(
            "name two environments, as in `terrane diff staging/dev production/eu`, or pass --base GIT_REF"
        )),
    };
    differences.retain(|_, stack| !stack.notes.is_empty() || !stack.blocks.is_empty());
    if args.json {
        console::print_json(&differences)?;
    } else {
        console::print(render::render(&differences));
    }
    Ok(if args.detailed_exitcode && !differences.is_empty() { Exit::Changes } else { Exit::Success })
}
