//! `terrane graph`.

use anyhow::Result;

use crate::{
    project::{Fleet, Project, selection::Selection},
    report::graph::Picture,
    support::{console, exit::Exit},
};

#[derive(clap::Args)]
pub struct Args {
    /// The language to write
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
    let picture = Picture::of(&fleet, &args.selection.choose(&fleet)?);
    let picture = if args.environments { picture.by_environment() } else { picture };
    console::print(match args.format {
        Format::Mermaid => picture.mermaid(),
        Format::Dot => picture.dot(),
    });
    Ok(Exit::Success)
}
