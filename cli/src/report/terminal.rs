//! Reports as plain text.

use terrane_common::StackPath;

use super::lines::{destructive_changes, other_changes, plan_age, rows, totals};
use crate::{
    engine::{Outcome, Outcomes, Status},
    support::text::{self, indent},
};

/// The plans that are about to be applied. Before a prompt, `with_problems` adds what failed in other stacks.
pub fn plans(outcomes: &Outcomes, with_problems: bool) -> String {
    changes(outcomes) + &if with_problems { results(outcomes) } else { table(outcomes) }
}

/// Every change, the destructive ones first.
pub fn changes(outcomes: &Outcomes) -> String {
    let dangerous = section("Destructive changes", outcomes, |stack, outcome| {
        destructive_changes(stack, outcome, str::to_owned, "\n  ")
    });
    let title = if dangerous.is_empty() { "Changes" } else { "Other changes" };
    dangerous + &section(title, outcomes, |_, outcome| other_changes(outcome, str::to_owned))
}

/// How each stack ended.
pub fn results(outcomes: &Outcomes) -> String {
    problems(outcomes) + &table(outcomes)
}

/// Warnings, errors, and the reason of each stack that was stopped.
pub fn problems(outcomes: &Outcomes) -> String {
    section("Notes", outcomes, |_, outcome| {
        let mut lines: Vec<_> = outcome.diagnostics.iter().map(ToString::to_string).collect();
        lines.extend(plan_age(outcome));
        let is_new = |reason: &&String| !outcome.diagnostics.iter().any(|diagnostic| diagnostic.summary == **reason);
        let reason = outcome.reason.as_ref().filter(is_new);
        lines.extend(reason.map(|reason| format!("{}: {reason}", outcome.status.name())));
        let log = outcome.log.as_ref().filter(|_| outcome.status >= Status::Failed);
        lines.extend(log.map(|log| format!("log: {log}")));
        lines
    })
}

fn table(outcomes: &Outcomes) -> String {
    let mut rows = rows(outcomes);
    rows.iter_mut().take(1).flatten().for_each(|heading| heading.make_ascii_uppercase());
    format!("{}{}\n", text::table(&rows), totals(outcomes))
}

fn section(title: &str, outcomes: &Outcomes, lines: impl Fn(&StackPath, &Outcome) -> Vec<String>) -> String {
    let mut text = String::new();
    for (stack, outcome) in outcomes {
        let lines = lines(stack, outcome);
        if !lines.is_empty() {
            text += &format!("  {stack}\n");
            text.extend(lines.iter().map(|line| indent(line, "    ")));
        }
    }
    if text.is_empty() { text } else { format!("{title}\n{text}\n") }
}
