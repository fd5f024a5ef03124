//! Reads and edits Terrane's metadata in a state, where no apply can do it.

use std::{collections::BTreeMap, time::SystemTime};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

use super::{backend, metadata, state::State, workdir::Workdir};
use crate::support::files;

/// The members of an object, as text in which large numbers keep every digit.
type Members = BTreeMap<String, Box<RawValue>>;
/// The name of an output, and what a state has for it. `None` takes it out.
pub type Output = (&'static str, Option<Value>);

/// Reads one of Terrane's outputs. A malformed one is ignored here, because a plan reports it.
pub fn read<T: DeserializeOwned + Default>(state: &State, name: &str) -> T {
    state.outputs.get(name).and_then(|output| T::deserialize(&output["value"]).ok()).unwrap_or_default()
}

/// The metadata about moves in `state`.
pub fn moves_in(state: &State) -> BTreeMap<String, String> {
    read(state, metadata::MOVED)
}

pub fn is_retired(state: &State) -> bool {
    read(state, metadata::RETIRED)
}

pub fn moved_output(moved: BTreeMap<String, String>) -> Output {
    let r#type = json!(["object", BTreeMap::from_iter(moved.keys().map(|old| (old, "string")))]);
    (metadata::MOVED, (!moved.is_empty()).then(|| json!({ "value": moved, "type": r#type })))
}

/// The next version of `state`, which says that its stack is retired. The state need not exist yet.
pub fn retired(state: &State) -> Result<String> {
    let mark = (metadata::RETIRED, Some(json!({ "value": true, "type": "bool" })));
    if !state.lineage.is_empty() {
        return edited(&state.text, state.serial + 1, &[mark]);
    }
    let lineage = files::digest(format!("{:?}", SystemTime::now()));
    edited(&json!({ "version": 4, "lineage": lineage[..32], "resources": [] }).to_string(), 1, &[mark])
}

/// Puts back each output whose name `is_kept` as the state `before` had it, since other checkouts still need it.
pub fn restore(workdir: &Workdir, before: &State, is_kept: fn(&str) -> bool) -> Result<()> {
    let now = backend::read_own_state(workdir)?;
    let names = before.outputs.keys().chain(now.outputs.keys());
    let changed = names.filter(|name| is_kept(name) && now.outputs.get(*name) != before.outputs.get(*name));
    let changed = Vec::from_iter(changed.map(|name| (name.as_str(), before.outputs.get(name).cloned())));
    if changed.is_empty() { Ok(()) } else { push(workdir, &edited(&now.text, now.serial + 1, &changed)?) }
}

/// Replaces the stack's state with `text`. Its folder must be initialised.
pub fn push(workdir: &Workdir, text: &str) -> Result<()> {
    let scratch = workdir.scratch()?;
    let file = scratch.path().join("edited.tfstate");
    files::write_private(&file, text)?;
    backend::push_state(workdir, &file)
}

pub fn parse(text: &str) -> Result<Members> {
    serde_json::from_str(text).ok().context("the engine wrote a state that is not JSON")
}

/// `state` with another serial, and with these outputs set or taken out.
pub fn edited(state: &str, serial: u64, changes: &[(&str, Option<Value>)]) -> Result<String> {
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
