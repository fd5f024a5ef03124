//! The command line. Each command is a module with its `Args` and a `run`.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::{
    apply, args::PlanningArgs, ci, convert, destroy, diff, drift, exec, explain, forget, get, graph, import, list,
    lock, migrate, moves, output, plan, promote, restore, retire, show, synth, validate, watch,
};
use crate::{
    project::{Project, ProjectArgs},
    support::{console, exit::Exit},
};

/// Runs Terraform or OpenTofu on the stacks of a Terrane project
#[derive(Parser)]
#[command(name = "terrane", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run the project's synth program, which writes each stack's Terraform configuration
    Synth(synth::Args),
    /// Run synth each time that a file is saved, and print the errors or what changed
    Watch(watch::Args),
    /// List stacks with their blueprints, versions and settings
    List(list::Args),
    /// Show which file sets each setting of a stack, and the values that it overrides
    Explain(explain::Args),
    /// Compare the configuration of two environments, or of this checkout and another commit
    Diff(diff::Args),
    /// Print the dependency graph of the stacks
    Graph(graph::Args),
    /// Run `validate` on each stack. This needs no credentials
    Validate(validate::Args),
    /// Create and save a plan for each stack
    Plan(plan::Args),
    /// Show saved plans in full, as `terraform show` does
    Show(show::Args),
    /// Apply stacks in dependency order. A stack with no saved plan is planned first
    Apply(apply::Args),
    /// Destroy the resources of stacks, dependents first
    Destroy(destroy::Args),
    /// Remove stacks for good: destroy their resources, check that their states are empty, and update stacks.lock
    Retire(retire::Args),
    /// Remove deleted stacks from stacks.lock, after checking that their states are empty
    Forget(forget::Args),
    /// Copy states to their new backend, after `[terrane.backend]` has changed
    Migrate(migrate::Args),
    /// Push a state that an apply could not save to its backend
    Restore(restore::Args),
    /// Find stacks whose infrastructure differs from their configuration
    Drift(PlanningArgs),
    /// Print the outputs of applied stacks
    Output(output::Args),
    /// Run any other Terraform or OpenTofu command in each stack
    Exec(exec::Args),
    /// Record provider checksums for every platform, or upgrade providers
    Lock(lock::Args),
    /// Move resources or scopes within a state or between states
    Move(moves::Args),
    /// Apply this commit to the environments, one `[terrane.promote]` stage at a time
    Promote(promote::Args),
    /// Generate Rust bindings for a provider or a module, and add them to the project
    Get(get::Args),
    /// Turn a folder of Terraform code, an HCL stack or standard input into Rust
    Convert(convert::Args),
    /// Print the Rust for a resource that already exists
    Import(import::Args),
    /// Generate pipelines for a CI system
    #[command(subcommand)]
    Ci(ci::Command),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        let project = || Project::find(self.project);
        match self.command {
            Command::Synth(args) => synth::run(&project()?, args),
            Command::Watch(args) => watch::run(&project()?, args),
            Command::List(args) => list::run(&project()?, args),
            Command::Explain(args) => explain::run(&project()?, args),
            Command::Diff(args) => diff::run(&project()?, args),
            Command::Graph(args) => graph::run(&project()?, args),
            Command::Validate(args) => validate::run(&project()?, args),
            Command::Plan(args) => plan::run(&project()?, args),
            Command::Show(args) => show::run(&project()?, args),
            Command::Apply(args) => apply::run(&project()?, args),
            Command::Destroy(args) => destroy::run(&project()?, args),
            Command::Retire(args) => retire::run(&project()?, args),
            Command::Forget(args) => forget::run(&project()?, args),
            Command::Migrate(args) => migrate::run(&project()?, args),
            Command::Restore(args) => restore::run(&project()?, args),
            Command::Drift(args) => drift::run(&project()?, args),
            Command::Output(args) => output::run(&project()?, args),
            Command::Exec(args) => exec::run(&project()?, args),
            Command::Lock(args) => lock::run(&project()?, args),
            Command::Move(args) => moves::run(&project()?, args),
            Command::Promote(args) => promote::run(&project()?, args),
            Command::Get(args) => get::run(&project()?, args),
            Command::Convert(args) => convert::run(&project()?, args),
            Command::Import(args) => import::run(&project()?, args),
            Command::Ci(command) => ci::run(&project()?, command),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "terrane", &mut script);
                console::print(String::from_utf8(script)?);
                Ok(Exit::Success)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;

    const MARKER: &str = "<!-- The rest of this page is made from the command line's definition. -->\n";

    fn options<'a>(arguments: impl Iterator<Item = &'a clap::Arg>) -> String {
        let rows = arguments.map(|argument| {
            let short = argument.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
            let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
            let is_flag = !argument.get_action().takes_values();
            let choices: Vec<_> = argument.get_possible_values().iter().map(|v| v.get_name().to_owned()).collect();
            let defaults: Vec<_> = argument.get_default_values().iter().map(|v| v.to_string_lossy()).collect();
            help.extend((!is_flag && !choices.is_empty()).then(|| format!(" [one of: {}]", choices.join(", "))));
            help.extend((!is_flag && !defaults.is_empty()).then(|| format!(" [default: `{}`]", defaults.join(" "))));
            help.extend(argument.get_env().map(|name| format!(" [or set `{}`]", name.display())));
            format!("| {short}`{argument}` | {help} |\n")
        });
        let rows: String = rows.collect();
        if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
    }

    /// Adds a section for `command`, and collects the groups of options that commands share.
    fn describe(command: &clap::Command, text: &mut String, groups: &mut Vec<(String, String)>) {
        let subcommands = || command.get_subcommands().filter(|command| command.get_name() != "help");
        if subcommands().next().is_some() {
            return subcommands().for_each(|command| describe(command, text, groups));
        }
        let arguments =
            || command.get_arguments().filter(|argument| argument.get_id() != "help" && !argument.is_hide_set());
        let mut shared = Vec::new();
        for heading in arguments().filter_map(clap::Arg::get_help_heading) {
            let link = format!("[{}](#{})", heading.to_lowercase(), heading.to_lowercase());
            if !shared.contains(&link) {
                shared.push(link);
            }
            if !groups.iter().any(|(name, _)| name == heading) {
                groups
                    .push((heading.to_owned(), options(arguments().filter(|a| a.get_help_heading() == Some(heading)))));
            }
        }
        let (name, about) = (command.get_bin_name().unwrap(), command.get_about().unwrap());
        *text += &format!("\n### `{name}`\n\n{about}. Shared options: {}.\n", shared.join(", "));
        *text += &options(arguments().filter(|argument| argument.get_help_heading().is_none()));
    }

    #[test]
    fn the_reference_is_in_step_with_the_command_line() {
        let mut command = Cli::command();
        command.build();
        let (mut generated, mut groups) = ("\n## Commands\n".to_owned(), Vec::new());
        describe(&command, &mut generated, &mut groups);
        generated += "\n## Shared options\n";
        generated.extend(groups.iter().map(|(heading, table)| format!("\n### {heading}\n{table}")));

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cli.md");
        let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (written, present) = page.split_once(MARKER).expect("docs/cli.md has its marker");
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(path, format!("{written}{MARKER}{generated}")).unwrap();
        } else {
            assert!(present == generated, "docs/cli.md is out of date: run this test with UPDATE_DOCS=1");
        }
    }
}
