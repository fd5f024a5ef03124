//! Moving resources within a state or between states.
//!
//! The engine edits local copies, the copies are planned against, and only then are they pushed. Destinations go
//! first, so that at every moment each resource is in at least one state. Before them, each source gets a note of what
//! is leaving, so that every checkout knows of a move that is unfinished.

mod journal;
mod notes;
mod rehearsal;
mod request;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use petgraph::{algo::toposort, graphmap::DiGraphMap};
use terrane_common::StackPath;

pub use self::{
    journal::{Journal, refuse_if_unfinished},
    notes::{migrated, moves_in},
    rehearsal::rehearse,
    request::{Move, Request, is_at_or_below},
};
use crate::{
    engine::{Engine, OnInterrupt, State, Workdir, marks},
    files,
    fleet::Stacks,
    interrupt, report,
};

/// Pulls the states that `requests` touch, and makes the moves in local copies. Nothing is pushed.
pub fn prepare(engine: &Engine, requests: &[Request]) -> Result<(Journal, Vec<Move>)> {
    let order = push_order(requests)?;
    let states = pull(engine, &order.iter().cloned().collect())?;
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
        if let Some(announced) = notes::announced(stack, before, &moves, serial)? {
            files::write_private(&journal.announced(stack), announced)?;
        }
        files::write_private(&file, notes::finished(stack, &files::read_text(&file)?, &states, &moves, serial)?)?;
    }
    Ok((journal, moves))
}

fn pull(engine: &Engine, stacks: &Stacks) -> Result<BTreeMap<StackPath, State>> {
    let (states, outcomes) = engine.gather("pull", stacks, |workdir| {
        workdir.check_state_is_whole()?;
        let state = workdir.pull_state()?;
        marks::refuse_if_migrated(&notes::moves_in(&state))?;
        Ok(state)
    });
    interrupt::check()?;
    if states.len() < stacks.len() {
        bail!("cannot read every state\n{}", report::terminal::problems(&outcomes).trim_end());
    }
    Ok(states)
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
            "resources go both into and out of {} in a circle, so no order of writing is safe. Make it two moves",
            cycle.node_id()
        ),
    }
}
