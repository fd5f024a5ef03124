//! The parts of a stack's JSON that matter for running it.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use terrane::manifest::STACK_FILE;
pub use terrane::plumbing::location::Location;

use crate::files;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub terraform: Value,
    pub module: BTreeMap<String, Value>,
    pub variable: BTreeMap<String, Value>,
    data: Data,
}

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
        match self.terraform["backend"].as_object().and_then(|backends| backends.iter().next()) {
            Some((kind, arguments)) => Location::of(kind, arguments),
            None => Location::of("cloud", &self.terraform["cloud"]),
        }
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
