//! `terrane convert`.

use std::{
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};

use crate::{
    engine::EngineArgs,
    operations::{
        convert::{folder, sample, stack},
        get::{fetch::Fetcher, workspace::Workspace},
    },
    project::Project,
    support::{
        console,
        exit::{Exit, Usage},
        interrupt,
    },
};

/// More than one file of HCL may have.
const MAX_INPUT: u64 = 9 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of `.tf` or `.tf.json` files, or an HCL stack [default: print Rust for the HCL on standard input]
    #[arg(value_name = "FOLDER|STACK")]
    source: Option<String>,
    /// The name of the blueprint [default: that of the folder or stack]
    #[arg(long, value_parser = parse_name, requires = "source")]
    name: Option<String>,
    /// For a folder, an environment to add a stack to, perhaps with a `.tfvars` file. It can be repeated
    #[arg(long, value_name = "ORG/ENV[=FILE]", requires = "source")]
    env: Vec<String>,
    /// Turn local modules into components, and move their resources. By default, they stay module calls
    #[arg(long, requires = "source")]
    components: bool,
    /// Copy values and code even from `.tfvars` and `.tf` files that git ignores
    #[arg(long, requires = "source")]
    copy_ignored: bool,
    /// For a stack, keep the Rust even if its plan fails or differs
    #[arg(long, requires = "source")]
    keep: bool,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    let workspace = Workspace::find(&project.working_dir)?;
    let fetcher = Fetcher::new(args.engine.choice.clone(), &workspace.root);
    let Some(source) = args.source.as_deref().filter(|source| *source != "-") else {
        ensure!(
            args.source.is_some() || !io::stdin().is_terminal(),
            Usage("name a folder or a stack, or give HCL on standard input")
        );
        let mut text = Vec::new();
        io::stdin().take(MAX_INPUT).read_to_end(&mut text).context("cannot read standard input")?;
        sample::print(&text, "stdin", &workspace, &fetcher)?;
        return Ok(Exit::Success);
    };
    // An interrupted run puts back what it has changed.
    interrupt::catch_signals()?;
    ensure!(!Path::new(source).is_file(), Usage("name the file's folder, or give the file on standard input"));
    let report = if Path::new(source).is_dir() {
        ensure!(!args.keep, Usage("--keep is for a stack, and this is a folder"));
        let own = || parse_name(&Path::new(source).canonicalize()?.file_name().unwrap_or_default().to_string_lossy());
        let name =
            args.name.map_or_else(own, Ok).context("the blueprint cannot have the folder's name. Give --name")?;
        folder::convert(
            &folder::Request {
                folder: source.as_ref(),
                name: &name,
                environments: &args.env,
                components: args.components,
                copy_ignored: args.copy_ignored,
            },
            project,
            &workspace,
            &fetcher,
        )?
    } else {
        ensure!(args.env.is_empty(), Usage("--env is for a folder, and there is no such folder"));
        ensure!(source.split('/').count() == 3, Usage("there is no such folder, and a stack is `ORG/ENV/NAME`"));
        let request = stack::Request {
            stack: source,
            name: args.name.as_deref(),
            keep: args.keep,
            components: args.components,
            copy_ignored: args.copy_ignored,
            engine: &args.engine,
        };
        stack::convert(&request, project, &workspace, &fetcher)?
    };
    console::print(report);
    Ok(Exit::Success)
}

fn parse_name(text: &str) -> Result<String> {
    let is_name = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    ensure!(is_name, "use ASCII letters, digits, `-` and `_`, and start with a letter");
    Ok(text.to_owned())
}
