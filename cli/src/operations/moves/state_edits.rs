//! The edits that a move makes to states besides their resources: Terrane's metadata, and the serial.
//!
//! Each `state mv` raises the serial, and a push overwrites any state with a lower one. So the serial is set to the
//! last one plus one. The engine then refuses, under its lock, to overwrite a state that anybody has written since.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{json, value::to_raw_value};
use terrane_common::{
    StackPath,
    address::{is_at_or_below, without_keys},
};

use super::request::Move;
use crate::engine::{
    State, metadata,
    stored_metadata::{self, Output, edited, moved_output, moves_in, parse},
};

/// The state `before`, with metadata that lists what leaves `stack`. `None` if nothing does.
pub fn announced(stack: &StackPath, before: &State, moves: &[Move], serial: u64) -> Result<Option<String>> {
    let is_source = between_stacks(moves).any(|one| one.from.stack == *stack);
    is_source.then(|| edited(&before.text, serial, &[moved(stack, before, moves, metadata::UNFINISHED)])).transpose()
}

/// The state `after` of `stack`, with that metadata. Resources that came from the other `states` stay protected.
pub fn finished(
    stack: &StackPath,
    after: &str,
    states: &BTreeMap<StackPath, State>,
    moves: &[Move],
    serial: u64,
) -> Result<String> {
    let mut protected: BTreeSet<String> = stored_metadata::read(&states[stack], metadata::PROTECTED);
    for Move { from, to } in moves.iter().filter(|one| one.to.stack == *stack) {
        let (old, new) = (without_keys(&from.name), without_keys(&to.name));
        let blocks: Vec<String> = stored_metadata::read(&states[&from.stack], metadata::PROTECTED);
        protected.extend(
            blocks.iter().filter(|block| is_at_or_below(block, &old)).map(|block| block.replacen(&old, &new, 1)),
        );
    }
    // What has left is no longer this state's to protect.
    let held: BTreeSet<_> = State::parse(after.to_owned())?.managed().map(|own| without_keys(&own.address())).collect();
    let has_left = |block: &str| {
        moves.iter().any(|one| one.from.stack == *stack && is_at_or_below(block, &without_keys(&one.from.name)))
    };
    protected.retain(|block| held.contains(block) || !has_left(block));

    let r#type = json!(["tuple", vec!["string"; protected.len()]]);
    let protected = (!protected.is_empty()).then(|| json!({ "value": protected, "type": r#type }));
    edited(after, serial, &[moved(stack, &states[stack], moves, ""), (metadata::PROTECTED, protected)])
}

/// Whether `state` still has a resource that its metadata lists as leaving.
pub fn has_pending_move(state: &State) -> bool {
    let mut moved = moves_in(state);
    moved.retain(|_, note| note.starts_with(metadata::TO));
    let mut addresses = state.managed().flat_map(|resource| resource.addresses());
    addresses.any(|address| moved.keys().any(|old| is_at_or_below(&address, old)))
}

pub fn with_serial(state: &str, serial: u64) -> Result<String> {
    edited(state, serial, &[])
}

/// `state` without the metadata about moves.
pub fn without_moves(state: &State) -> Result<String> {
    edited(&state.text, state.serial + 1, &[(metadata::MOVED, None)])
}

/// `state` as the next version of `last`. With `copy`, its metadata says that it was migrated to that location.
pub fn migrated(state: &State, copy: Option<&str>, last: &State) -> Result<String> {
    let mut moved = moves_in(state);
    moved.remove(metadata::WHOLE_STATE);
    moved.extend(copy.map(|copy| (metadata::WHOLE_STATE.to_owned(), copy.to_owned())));
    let mut members = parse(&edited(&state.text, state.serial.max(last.serial + 1), &[moved_output(moved)])?)?;
    if !last.lineage.is_empty() {
        members.insert("lineage".into(), to_raw_value(&last.lineage)?);
    }
    Ok(serde_json::to_string(&members)?)
}

/// `ending` follows the note of each address that leaves.
fn moved(stack: &StackPath, before: &State, moves: &[Move], ending: &str) -> Output {
    let mut moved = moves_in(before);
    for place in moves.iter().flat_map(|one| [&one.from, &one.to]).filter(|place| place.stack == *stack) {
        moved.retain(|old, _| !is_at_or_below(old, &place.name) && !is_at_or_below(&place.name, old));
    }
    let is_refilled = |name: &str| moves.iter().any(|one| one.to.stack == *stack && one.to.name == name);
    for Move { from, to } in between_stacks(moves) {
        if from.stack == *stack && !is_refilled(&from.name) {
            moved.insert(from.name.clone(), format!("{}{}{ending}", metadata::TO, to.stack));
        } else if to.stack == *stack {
            moved.insert(to.name.clone(), format!("{}{}", metadata::FROM, from.stack));
        }
    }
    for Move { from, to } in moves.iter().filter(|one| one.from.stack == *stack && one.to.stack == *stack) {
        moved.insert(to.name.clone(), format!("{}{}", metadata::FROM, from.name));
    }
    moved_output(moved)
}

fn between_stacks(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves.iter().filter(|one| one.from.stack != one.to.stack)
}
