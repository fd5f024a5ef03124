//! Pulls the states that a move touches.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use terrane_common::StackPath;

use crate::{
    engine::{Engine, State, backend, metadata, runner, stored_metadata},
    project::Stacks,
    report::terminal,
    support::interrupt,
};

pub fn pull_states(engine: &Engine, stacks: &Stacks) -> Result<BTreeMap<StackPath, State>> {
    let (states, outcomes) = runner::collect(engine, "pull", stacks, |workdir| {
        backend::check_state_was_saved(workdir)?;
        let state = backend::pull_state(workdir)?;
        metadata::refuse_if_migrated(&stored_metadata::moves_in(&state))?;
        Ok(state)
    });
    interrupt::check()?;
    if states.len() < stacks.len() {
        bail!("cannot read every state\n{}", terminal::problems(&outcomes).trim_end());
    }
    Ok(states)
}
