//! `terrane get`: writes a bindings crate for a provider or a module, and wires it into the project.

use std::path::PathBuf;

use anyhow::{Context, Result};
use terrane_gen::{Change, ChangeKind, Schema};

use crate::{
    engine::program::EngineChoice,
    operations::get::{
        bindings::{Bindings, plain_name},
        fetch::Fetcher,
        install::install,
        module, provider,
        workspace::Workspace,
    },
    project::Project,
    support::{console, exit::Exit, files, interrupt, text::counted},
};

#[derive(clap::Args)]
pub struct Args {
    /// A provider, such as `hashicorp/vault`, with a version or a constraint [default version: the newest]
    #[arg(value_name = "SOURCE[@VERSION]", required_unless_present_any = ["schema", "module"])]
    source: Option<String>,
    /// Read the output of `terraform providers schema -json` instead of running the engine. SOURCE picks one of its providers
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Get a module: a folder, a git address, or a registry address with a version
    #[arg(long, value_name = "SOURCE[@VERSION]", conflicts_with_all = ["source", "schema"])]
    module: Option<String>,
    /// The name for the crate [default: the name of the provider or module]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Do not ask the provider for its rules, which takes minutes for a large one. The bindings then have no enums
    #[arg(long, conflicts_with_all = ["schema", "module"])]
    no_rules: bool,
    /// Only print the provider's rules. `scripts/snapshots` uses this
    #[arg(long, hide = true, requires = "source", conflicts_with_all = ["schema", "module", "no_rules"])]
    print_rules: bool,
    #[command(flatten)]
    engine: EngineChoice,
}

pub fn run(project: &Project, args: Args) -> Result<Exit> {
    // An interrupted run removes its downloads, and puts back what it has changed.
    interrupt::catch_signals()?;
    if let Some(source) = args.source.as_deref().filter(|_| args.print_rules) {
        let fetcher = Fetcher::new(args.engine.clone(), &project.working_dir);
        let (schema, download) = fetcher.provider(source, None)?;
        console::print_raw(&fetcher.rules(&schema, &download)?.to_text());
        return Ok(Exit::Success);
    }
    let workspace = Workspace::find(&project.working_dir)?;
    let fetcher = Fetcher::new(args.engine.clone(), &workspace.root);
    let all = match &args.module {
        Some(source) => {
            let schemas = |source: &str, constraint: Option<&str>| Ok(fetcher.provider(source, constraint)?.0);
            vec![module::get(source, args.name.as_deref(), &workspace, &fetcher, &schemas)?]
        }
        None => provider::get(
            args.source.as_deref(),
            args.schema.as_deref(),
            args.name.as_deref(),
            !args.no_rules,
            &workspace,
            &fetcher,
        )?,
    };
    fetcher.step("add it to the project", || install(&all, &workspace))?;
    all.iter().for_each(|bindings| console::print(report(bindings)));
    Ok(Exit::Success)
}

fn parse_name(text: &str) -> Result<String> {
    Some(plain_name(text))
        .filter(|name| name == text && !name.is_empty())
        .context("use lower-case letters, digits and `-`")
}

fn report(Bindings { package, folder, schema, previous, bundled }: &Bindings) -> String {
    let (name, title) = (package.replace('-', "_"), format!("{} {}", schema.source, schema.version));
    let mut text =
        previous.as_ref().map(|previous| changes(previous, &schema.changes_since(previous))).unwrap_or_default();
    let (contents, usage) = match &schema.module {
        Some(module) => (
            format!(
                "{} and {}",
                counted(schema.configuration.fields.len(), "variable"),
                counted(module.outputs.fields.len(), "output")
            ),
            format!("{name}::{}::builder()", terrane_gen::names::module_type(&module.name)),
        ),
        None => (counted(schema.blocks.len(), "type"), name),
    };
    text += &format!(
        "Wrote {}: {}, with {contents}. Use it as `{usage}`, and commit it.\n",
        files::display(folder),
        title.trim()
    );
    if bundled.is_some() {
        text += &format!("Every crate of the project now gets it in place of the bundled `{package}`.\n");
    } else if !schema.is_small() {
        text += "To compile less, replace its feature `all` in Cargo.toml with the ones that you use.\n";
    }
    text
}

fn changes(previous: &Schema, all: &[Change]) -> String {
    let since = if previous.version.is_empty() { "the last `terrane get`" } else { &previous.version };
    let mut text = if all.is_empty() {
        format!("Nothing has changed since {since}.\n")
    } else {
        format!("Changes since {since}:\n")
    };
    for group in all.chunk_by(|a, b| a.kind == b.kind) {
        let heading = match group[0].kind {
            ChangeKind::Added => "Added",
            ChangeKind::Deprecated => "Deprecated",
            ChangeKind::Changed => "Changed",
            ChangeKind::NewlyRequired => "Newly required",
            ChangeKind::Removed => "Removed",
        };
        text += &format!("\n{heading} ({}):\n", group.len());
        for Change { path, detail, .. } in group {
            text += &format!("  {path}{}{detail}\n", if detail.is_empty() { "" } else { ": " });
        }
    }
    text + "\n"
}
