//! Refuses to plan a stack while a `terrane move` of its resources is unfinished.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use terrane_common::{StackPath, state::StateLocation};

use crate::{
    project::Fleet,
    support::{exit::refuse, files},
};

/// In the private folder. It exists from before the first `state push` until after the last.
const FILE: &str = "moves/unfinished.json";

/// The record of a move that has started to write states.
#[derive(Serialize, Deserialize)]
pub struct MoveRecord {
    /// The name of the folder that has the copies of the states.
    pub name: String,
    /// The stacks, in the order in which their states are pushed.
    pub order: Vec<StackPath>,
    /// Where each stack's state was.
    pub locations: BTreeMap<StackPath, StateLocation>,
}

impl MoveRecord {
    pub fn read(fleet: &Fleet) -> Result<Option<Self>> {
        files::read_optional_json(&fleet.private_path(FILE))
    }

    pub fn write(&self, fleet: &Fleet) -> Result<()> {
        files::write_private(&fleet.private_path(FILE), serde_json::to_vec(self)?)
    }

    pub fn remove(fleet: &Fleet) -> Result<()> {
        files::remove(&fleet.private_path(FILE))
    }
}

/// While a move is half done, a resource can be in two states. A plan of the source stack would then destroy it.
pub fn check(fleet: &Fleet, stack: &StackPath) -> Result<()> {
    if MoveRecord::read(fleet)?.is_some_and(|record| record.locations.contains_key(stack)) {
        refuse!("a move of its resources is unfinished. Run `terrane move --resume`");
    }
    Ok(())
}
