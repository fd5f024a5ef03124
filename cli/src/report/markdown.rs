//! Reports as Markdown, small enough for a comment on a pull request.

use terrane_common::StackPath;

use super::{
    graph::Graph,
    lines::{destructive, destructive_changes, other_changes, plan_age, rows, totals},
};
use crate::{
    engine::{Outcome, Outcomes, Status},
    project::Fleet,
    support::text::code_span,
};

/// GitHub allows 65,536 characters in a comment. Four sections of this size and the graph stay within that.
const SECTION_BYTES: usize = 12_000;
/// Mermaid fails on larger graphs, and they are too hard to read.
const MAX_NODES: usize = 60;

pub fn render(command: &str, fleet: &Fleet, outcomes: &Outcomes) -> String {
    let mut text = format!("## Terrane {command}\n\n{}\n", totals(outcomes));

    let dangerous = list(outcomes, |stack, outcome| destructive_changes(stack, outcome, code_span, ". "));
    text += &section("Destructive changes", dangerous);

    let mut table = Vec::new();
    for (index, mut row) in rows(outcomes).into_iter().enumerate() {
        if index > 0 {
            row[0] = code_span(&row[0]).replace('|', "\\|");
        }
        table.push(format!("| {} |", row.join(" | ")));
        table.extend((index == 0).then(|| format!("|{}", "---|".repeat(row.len()))));
    }
    text += &section("Stacks", table);

    // An error's detail is left out: it can quote values, and more people see a pull request than a log.
    let notes = list(outcomes, |_, outcome| {
        let source = outcome.diagnostics.iter().find(|error| error.is_error()).and_then(|error| error.source.as_ref());
        let source = source.map(|source| format!(" at {}", code_span(source))).unwrap_or_default();
        let reason = outcome.reason.as_ref().and_then(|reason| reason.lines().next());
        let reason = reason.map(|reason| format!("{}: {}{source}", outcome.status.name(), code_span(reason)));
        plan_age(outcome).into_iter().chain(reason).collect()
    });
    text += &section("Notes", notes);
    text += &section("Other changes", list(outcomes, |_, outcome| other_changes(outcome, code_span)));

    let affected = outcomes.iter().filter(|(_, outcome)| outcome.status > Status::Unchanged);
    let mut graph = Graph::of(fleet, &affected.map(|(stack, _)| stack.clone()).collect());
    for (stack, node) in &mut graph.nodes {
        node.note = Some(outcomes[stack.as_str()].status.name());
        node.is_highlighted = destructive(&outcomes[stack.as_str()]).next().is_some()
            || outcomes[stack.as_str()].status >= Status::Refused;
    }
    if graph.nodes.len() > MAX_NODES {
        graph = graph.by_environment();
    }
    let mermaid = graph.mermaid();
    if (1..=MAX_NODES).contains(&graph.nodes.len()) && mermaid.len() <= SECTION_BYTES {
        text += &format!("\n### Stacks affected\n\n```mermaid\n{mermaid}```\n");
    }
    text
}

fn list(outcomes: &Outcomes, lines: impl Fn(&StackPath, &Outcome) -> Vec<String>) -> Vec<String> {
    let mut list = Vec::new();
    for (stack, outcome) in outcomes {
        let lines = lines(stack, outcome);
        list.extend((!lines.is_empty()).then(|| format!("- {}", code_span(stack))));
        list.extend(lines.iter().map(|line| format!("  - {line}")));
    }
    list
}

fn section(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("\n### {title}\n\n");
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() > SECTION_BYTES {
            return text + &format!("\n**{} more lines are in the command's output.**\n", lines.len() - index);
        }
        text += line;
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_section_says_how_much_it_left_out() {
        let text = section("Title", vec!["x".repeat(999); 100]);
        assert!(text.len() < SECTION_BYTES + 100 && text.ends_with("**89 more lines are in the command's output.**\n"));
    }
}
