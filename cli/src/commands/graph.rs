//! `terrane graph`.

use anyhow::Result;

use crate::{
    project::{Fleet, Project, selection::Selection},
    report::graph::Graph,
    support::{console, exit::Exit},
};

#[derive(clap::Args)]
pub struct Args {
    /// The output format
    #[arg(long, value_enum, default_value = "mermaid")]
    format: Format,
    /// Draw one box for each environment
    #[arg(long)]
    environments: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let fleet = Fleet::read(project, args.selection.synth_selectors())?;
    let graph = Graph::of(&fleet, &args.selection.choose(&fleet)?);
    let graph = if args.environments { graph.by_environment() } else { graph };
    console::print(match args.format {
        Format::Mermaid => graph.mermaid(),
        Format::Dot => graph.dot(),
    });
    Ok(Exit::Success)
}
