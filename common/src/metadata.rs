//! The outputs that hold Terrane's metadata in a state.
//!
//! An apply drops each output that the configuration lacks. So synth declares these too, for an engine that runs alone.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::text::literal_json;

/// Lists the blocks that had `prevent_destroy` at the last apply. After an apply with the engine alone, it also has each
/// [`unseen_module`].
pub const PROTECTED: &str = "terrane_protected";
/// Says of each address that `terrane move` moved out or in where it went or came from.
pub const MOVED: &str = "terrane_moved";
/// Is there if the stack has been retired.
pub const RETIRED: &str = "terrane_retired";

const UNSEEN: &str = ".* ";

/// The text of [`METADATA_FILE`](crate::manifest::METADATA_FILE), unless it would declare nothing.
pub fn declarations(mut protected: Vec<String>, moved: &BTreeMap<String, String>, is_retired: bool) -> Option<String> {
    protected.sort();
    let mut outputs = Map::new();
    let mut declare = |name: &str, value: Value| outputs.insert(name.to_owned(), json!({ "value": value }));
    if !moved.is_empty() {
        declare(MOVED, json!(moved));
    }
    if is_retired {
        declare(RETIRED, true.into());
    } else if !protected.is_empty() {
        declare(PROTECTED, protected.into());
    }
    (!outputs.is_empty()).then(|| literal_json(&json!({ "output": outputs })))
}

/// Stands for the protected blocks beneath the module `call`, which synth cannot see. `hash` is of what is called.
pub fn unseen_module(call: &str, hash: &str) -> String {
    format!("{call}{UNSEEN}{hash}")
}

/// The address of the call, if `member` of [`PROTECTED`] is an [`unseen_module`].
pub fn unseen_call(member: &str) -> Option<&str> {
    Some(member.split_once(UNSEEN)?.0)
}
