//! The edits that a move makes to states besides their resources: Terrane's metadata, and the serial.
//!
//! Each `state mv` raises the serial, and a push overwrites any state with a lower one. So the serial is set to the
//! last one plus one. The engine then refuses, under its lock, to overwrite a state that anybody has written since.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use terrane_common::{
    StackPath,
    address::{is_at_or_below, without_keys},
};

use super::request::Move;
use crate::engine::{State, metadata};

/// The members of an object, as text in which large numbers keep every digit.
type Members = BTreeMap<String, Box<RawValue>>;

/// The state `before`, with metadata that lists what leaves `stack`. `None` if nothing does.
pub fn announced(stack: &StackPath, before: &State, moves: &[Move], serial: u64) -> Result<Option<String>> {
    let is_source = between_stacks(moves).any(|one| one.from.stack == *stack);
    is_source.then(|| edited(&before.text, serial, &[moved(stack, before, moves)])).transpose()
}

/// The state `after` of `stack`, with that metadata. Resources that came from the other `states` stay protected.
pub fn finished(
    stack: &StackPath,
    after: &str,
    states: &BTreeMap<StackPath, State>,
    moves: &[Move],
    serial: u64,
) -> Result<String> {
    let mut protected: BTreeSet<String> = read_output(&states[stack], metadata::PROTECTED);
    for Move { from, to } in moves.iter().filter(|one| one.to.stack == *stack) {
        let (old, new) = (without_keys(&from.name), without_keys(&to.name));
        let blocks: Vec<String> = read_output(&states[&from.stack], metadata::PROTECTED);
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
    edited(after, serial, &[moved(stack, &states[stack], moves), (metadata::PROTECTED, protected)])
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

/// The metadata about moves in `state`.
pub fn moves_in(state: &State) -> BTreeMap<String, String> {
    read_output(state, metadata::MOVED)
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

fn moved(stack: &StackPath, before: &State, moves: &[Move]) -> (&'static str, Option<Value>) {
    let mut moved = moves_in(before);
    for place in moves.iter().flat_map(|one| [&one.from, &one.to]).filter(|place| place.stack == *stack) {
        moved.retain(|old, _| !is_at_or_below(old, &place.name) && !is_at_or_below(&place.name, old));
    }
    let is_refilled = |name: &str| moves.iter().any(|one| one.to.stack == *stack && one.to.name == name);
    for Move { from, to } in between_stacks(moves) {
        if from.stack == *stack && !is_refilled(&from.name) {
            moved.insert(from.name.clone(), format!("{}{}", metadata::TO, to.stack));
        } else if to.stack == *stack {
            moved.insert(to.name.clone(), format!("{}{}", metadata::FROM, from.stack));
        }
    }
    for Move { from, to } in moves.iter().filter(|one| one.from.stack == *stack && one.to.stack == *stack) {
        moved.insert(to.name.clone(), format!("{}{}", metadata::FROM, from.name));
    }
    moved_output(moved)
}

fn moved_output(moved: BTreeMap<String, String>) -> (&'static str, Option<Value>) {
    let r#type = json!(["object", BTreeMap::from_iter(moved.keys().map(|old| (old, "string")))]);
    (metadata::MOVED, (!moved.is_empty()).then(|| json!({ "value": moved, "type": r#type })))
}

fn between_stacks(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves.iter().filter(|one| one.from.stack != one.to.stack)
}

/// Reads one of Terrane's outputs. A malformed one is ignored here, because a plan reports it.
fn read_output<T: DeserializeOwned + Default>(state: &State, name: &str) -> T {
    state.outputs.get(name).and_then(|output| T::deserialize(&output["value"]).ok()).unwrap_or_default()
}

fn parse(text: &str) -> Result<Members> {
    serde_json::from_str(text).ok().context("the engine wrote a state that is not JSON")
}

/// `state` with another serial, and with these outputs set or taken out.
fn edited(state: &str, serial: u64, changes: &[(&str, Option<Value>)]) -> Result<String> {
    let mut members = parse(state)?;
    let mut outputs = members.get("outputs").map(|outputs| parse(outputs.get())).transpose()?.unwrap_or_default();
    for (name, value) in changes {
        match value {
            Some(value) => outputs.insert((*name).to_owned(), to_raw_value(value)?),
            None => outputs.remove(*name),
        };
    }
    members.insert("outputs".into(), to_raw_value(&outputs)?);
    members.insert("serial".into(), to_raw_value(&serial)?);
    Ok(serde_json::to_string(&members)?)
}
