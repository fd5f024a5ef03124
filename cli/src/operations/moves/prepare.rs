//! Makes the requested moves in local copies of the states.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use petgraph::{algo::toposort, graphmap::DiGraphMap};
use terrane_common::StackPath;

use super::{
    journal::Journal,
    pull::pull_states,
    request::{self, Move, Request},
    state_edits,
};
use crate::{
    engine::{Engine, Workdir, stored_metadata},
    support::{exit::refuse, files, process::OnInterrupt},
};

/// Pulls the states that `requests` touch, and makes the moves in local copies. Nothing is pushed.
pub fn prepare(engine: &Engine, requests: &[Request]) -> Result<(Journal, Vec<Move>)> {
    let order = push_order(requests)?;
    let states = pull_states(engine, &order.iter().cloned().collect())?;
    if let Some(stack) = requests.iter().map(|it| &it.to.stack).find(|it| stored_metadata::is_retired(&states[*it])) {
        refuse!(
            "{stack} has been retired, so nothing would manage what is moved there. Update your checkout. To bring the \
             stack back, first apply it without those resources, and pass --allow-retired {stack}"
        );
    }
    let moves = request::expand(requests, &states)?;
    let journal = Journal::new(engine.fleet, order, &states)?;

    // The engine's own `state mv` keeps what an import would lose, such as generated passwords and private keys.
    let mut workdir = Workdir::open(engine, &journal.order()[0])?;
    let empty = workdir.scratch()?;
    workdir.relocate(empty.path());
    for Move { from, to } in &moves {
        let mut command = workdir.command(&["state", "mv", "-no-color"]);
        command.arg("-state").arg(journal.after(&from.stack)).arg("-backup").arg(empty.path().join("source"));
        if to.stack != from.stack {
            command.arg("-state-out").arg(journal.after(&to.stack));
            command.arg("-backup-out").arg(empty.path().join("destination"));
        }
        command.args(["--", &from.name, &to.name]);
        let moved = workdir.capture(command, OnInterrupt::Finish)?.success();
        moved.with_context(|| format!("cannot move {from} to {to}"))?;
    }
    for (stack, before) in &states {
        let (file, serial) = (journal.after(stack), before.serial + 1);
        if let Some(announced) = state_edits::announced(stack, before, &moves, serial)? {
            files::write_private(&journal.announced(stack), announced)?;
        }
        files::write_private(&file, state_edits::finished(stack, &files::read_text(&file)?, &states, &moves, serial)?)?;
    }
    Ok((journal, moves))
}

/// The stacks of `requests`, each destination before its sources.
fn push_order(requests: &[Request]) -> Result<Vec<StackPath>> {
    let mut graph = DiGraphMap::<&StackPath, ()>::new();
    for (to, from) in requests.iter().map(|request| (&request.to.stack, &request.from.stack)).collect::<BTreeSet<_>>() {
        graph.add_node(to);
        if to != from {
            graph.add_edge(to, from, ());
        }
    }
    match toposort(&graph, None) {
        Ok(order) => Ok(order.into_iter().cloned().collect()),
        Err(cycle) => bail!(
            "the moves into and out of {} form a cycle, so the states cannot be written in a safe order. Split them into two moves",
            cycle.node_id()
        ),
    }
}
