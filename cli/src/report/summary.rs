//! Showing the outcomes of a run: for a terminal, for a pull request, and for programs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::{markdown, terminal};
use crate::{
    engine::{Engine, Outcomes, outcome},
    project::Fleet,
    support::{console, exit::Exit, files},
};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Report")]
pub struct ReportArgs {
    /// Print the result as JSON, and everything else on standard error
    #[arg(long)]
    pub json: bool,
    /// Also write the summary as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also show each plan in full, as `terraform show` does. This starts the providers once more
    #[arg(long)]
    pub details: bool,
}

/// The summary that a command prints at its end.
pub struct Report<'a> {
    command: &'static str,
    fleet: &'a Fleet,
    outcomes: &'a Outcomes,
    lists_changes: bool,
}

impl ReportArgs {
    pub fn only_json(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    /// Prints human-readable text: to standard error with `--json`, and otherwise to standard output.
    pub fn printer(&self) -> fn(String) {
        if self.json { console::note } else { console::print }
    }
}

impl<'a> Report<'a> {
    pub fn of(engine: &'a Engine, outcomes: &'a Outcomes) -> Self {
        Self { command: engine.command, fleet: engine.fleet, outcomes, lists_changes: false }
    }

    /// For a command that has not shown the changes already, as those that apply have.
    pub fn listing_changes(self) -> Self {
        Self { lists_changes: true, ..self }
    }

    /// Shows the report, and returns the exit code of its worst outcome.
    pub fn print(&self, args: &ReportArgs) -> Result<Exit> {
        let changes = if self.lists_changes { terminal::changes(self.outcomes) } else { String::new() };
        args.printer()(changes + &terminal::results(self.outcomes));
        if args.json {
            console::print_json(&json!({"command": self.command, "stacks": self.outcomes}))?;
        }
        if let Some(file) = &args.markdown {
            // The file is written in place and not replaced, because CI systems provide files that must not be swapped.
            let written = std::fs::write(file, markdown::render(self.command, self.fleet, self.outcomes));
            written.with_context(|| format!("cannot write {}", files::display(file)))?;
        }
        Ok(outcome::exit(self.outcomes))
    }
}
