//! The parts of a stack's JSON that matter for running it.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use terrane::manifest::STACK_FILE;

use crate::files;

/// The backend arguments that say which state is meant, as opposed to how to reach it.
const IDENTITY: &[&str] = &[
    "address",
    "bucket",
    "container_name",
    "key",
    "name",
    "namespace",
    "organization",
    "path",
    "prefix",
    "schema_name",
    "secret_suffix",
    "storage_account_name",
    "workspaces",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub terraform: Value,
    pub module: BTreeMap<String, Value>,
    data: Data,
}

/// Tells whether a backend and a `terraform_remote_state` block mean the same state.
///
/// All stacks' folders are equally deep, so equal relative paths mean the same file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location(String);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    terraform_remote_state: BTreeMap<String, Value>,
}

impl Config {
    pub fn read(dir: &Path) -> Result<Self> {
        files::read_json(&dir.join(STACK_FILE))
    }

    /// Where the stack's own state is.
    pub fn location(&self) -> Location {
        let backend = self.terraform["backend"].as_object().and_then(|backends| backends.values().next());
        Location::of(backend.unwrap_or(&self.terraform["cloud"]))
    }

    /// The state's file, relative to the stack's folder, if the backend is the local one.
    pub fn local_state(&self) -> Option<&str> {
        self.terraform["backend"]["local"]["path"].as_str()
    }

    /// The `terraform_remote_state` blocks, by name.
    pub fn remote_states(&self) -> &BTreeMap<String, Value> {
        &self.data.terraform_remote_state
    }
}

impl Location {
    /// The location that a backend's `arguments` give.
    pub fn of(arguments: &Value) -> Self {
        let argument = |key: &&str| match &arguments[*key] {
            // A nested block may be written with or without a list around it.
            Value::Array(blocks) if blocks.len() == 1 => blocks[0].clone(),
            other => other.clone(),
        };
        Self(Value::from_iter(IDENTITY.iter().map(argument)).to_string())
    }
}
