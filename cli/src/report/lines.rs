//! The lines and rows that the terminal and Markdown reports share.

use std::collections::BTreeMap;

use terrane_common::StackPath;

use crate::{
    engine::{
        Outcome, Outcomes, Status,
        changes::{Action, ResourceChange},
    },
    support::text::{self, counted},
};

/// The actions that have a column in the table of stacks. Any other is rare, and is listed with the changes.
const COUNTED: [Action; 4] = [Action::Create, Action::Update, Action::Replace, Action::Delete];
/// With more stacks than this, the unchanged ones are only counted.
const MAX_UNCHANGED_ROWS: usize = 30;

/// `3 stacks: 2 unchanged, 1 planned.`
pub fn totals(outcomes: &Outcomes) -> String {
    let mut counts = BTreeMap::<Status, usize>::new();
    outcomes.values().for_each(|outcome| *counts.entry(outcome.status).or_default() += 1);
    let parts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {}", status.name())).collect();
    match outcomes.len() {
        0 => "No stack is selected.".to_owned(),
        stacks => format!("{}: {}.", counted(stacks, "stack"), parts.join(", ")),
    }
}

/// The table of stacks, headings first. Empty if no stack is worth a row.
pub fn rows(outcomes: &Outcomes) -> Vec<Vec<String>> {
    let has_counts = outcomes.values().any(|outcome| outcome.changes.is_some());
    let counted = if has_counts { &COUNTED[..] } else { &[] };
    let is_listed = |outcome: &Outcome| outcomes.len() <= MAX_UNCHANGED_ROWS || outcome.status > Status::Unchanged;
    let listed = outcomes.iter().filter(|(_, outcome)| is_listed(outcome)).map(|(stack, outcome)| {
        let count = |action: &Action| outcome.changes.as_ref().map_or(0, |changes| changes.count(*action));
        let counts = counted.iter().map(count).map(|count| if count == 0 { "-".into() } else { count.to_string() });
        [stack.to_string(), outcome.status.name()].into_iter().chain(counts).collect()
    });
    let headings = ["stack", "status"].into_iter().chain(counted.iter().map(|action| action.name()));
    let rows: Vec<_> = [headings.map(str::to_owned).collect()].into_iter().chain(listed).collect();
    if rows.len() > 1 { rows } else { Vec::new() }
}

/// One line about a change. `code` marks up names.
fn describe(change: &ResourceChange, code: fn(&str) -> String) -> String {
    let mut notes = Vec::new();
    if !change.forced_by.is_empty() {
        notes.push(format!("forced by {}", Vec::from_iter(change.forced_by.iter().map(|a| code(a))).join(", ")));
    }
    notes.extend(change.moved_from.as_ref().map(|old| format!("was {}", code(old))));
    notes.extend(match change.cause.as_deref().filter(|_| change.action.is_destructive()) {
        Some("tainted") => Some("tainted by a failed apply".to_owned()),
        Some("replace_triggered_by") => Some(format!("forced by {}", code("replace_triggered_by"))),
        Some(cause) if cause.starts_with("delete_because") => Some("no longer in the code".to_owned()),
        _ => None,
    });
    notes.extend(change.protected.then(|| "protected".to_owned()));
    notes.extend(change.may_be_protected.then(|| "may be protected".to_owned()));
    notes.extend(change.earlier_move.as_ref().map(|note| format!("has been moved {}", code(note))));
    notes.extend((change.action.is_destructive() && !change.needs_approval()).then(|| "holds no data".to_owned()));
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
    format!("{} {}{notes}", change.verb(), code(&change.address))
}

/// A line for each resource that would be destroyed, or removed from the state because it was not found. `gap` goes
/// before any advice.
pub fn destructive_changes(stack: &StackPath, outcome: &Outcome, code: fn(&str) -> String, gap: &str) -> Vec<String> {
    let lines = destructive(outcome).map(|change| {
        describe(change, code) + &advice(stack, change, code).map(|advice| format!("{gap}{advice}")).unwrap_or_default()
    });
    let missing = outcome.changes.iter().flat_map(|changes| &changes.missing);
    lines.chain(missing.map(|address| format!("drop {} (not found, so not destroyed)", code(address)))).collect()
}

/// How old the outcome's plan is, if an earlier command saved it.
pub fn plan_age(outcome: &Outcome) -> Option<String> {
    outcome.plan_age.map(|age| format!("this is the saved plan, made {} ago", text::duration(age)))
}

/// What to do if a deletion is really a move or a rename.
fn advice(stack: &StackPath, change: &ResourceChange, code: fn(&str) -> String) -> Option<String> {
    if let Some(to) = &change.other_stack {
        let command = code(&format!("terrane move {} {to}", text::shell_word(&format!("{stack}:{}", change.address))));
        return Some(format!("This looks like a move, since {} would create it. To keep it, run {command}", code(to)));
    }
    let rename = change.rename.as_ref()?;
    let source = rename.source.as_ref().map(|source| format!(" ({})", code(source))).unwrap_or_default();
    let remedy = match rename.call.as_ref().zip(rename.id.as_ref()) {
        Some((call, id)) => format!("{} to {}", code(call), code(id)),
        None => format!("a {} block from the old address to the new one", code("moved")),
    };
    Some(format!("If it was renamed to {}{source}, add {remedy} and it is kept.", code(&rename.to)))
}

/// The lines for everything in an outcome that destroys nothing.
pub fn other_changes(outcome: &Outcome, code: fn(&str) -> String) -> Vec<String> {
    let Some(changes) = outcome.changes.as_ref().filter(|changes| !changes.is_empty()) else { return Vec::new() };
    let resources = changes.resources.iter().filter(|change| !change.action.is_destructive());
    let resources = resources.map(|change| describe(change, code));
    let outside =
        changes.changed_outside.iter().map(|address| format!("{} was changed outside Terraform", code(address)));
    resources.chain(changes.other_steps(code)).chain(outside).collect()
}

pub fn destructive(outcome: &Outcome) -> impl Iterator<Item = &ResourceChange> {
    outcome.changes.iter().flat_map(|changes| changes.destructive())
}
