//! The contents of a state file.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use terrane_common::{
    StackPath,
    state::{StateId, local},
};

use super::{metadata, remote_state::REMOTE_STATE};
use crate::{
    project::Fleet,
    support::{exit::refuse, files},
};

/// A state file. It holds secrets, so it has no `Debug`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State {
    /// The file as the engine gave it. Empty if there is no state yet.
    #[serde(skip)]
    pub text: String,
    /// An encrypted state has none.
    version: u64,
    pub serial: u64,
    pub lineage: String,
    pub outputs: serde_json::Map<String, Value>,
    pub resources: Vec<Resource>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Resource {
    /// The module instance that it is in, or empty.
    pub module: String,
    pub mode: String,
    pub r#type: String,
    pub name: String,
    /// The address of its provider configuration.
    pub provider: String,
    pub instances: Vec<Value>,
}

impl State {
    pub fn parse(text: String) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        // The parser's message could quote a value.
        let state: Self = (serde_json::from_str(&text).ok().filter(|state: &Self| state.version == 4))
            .context("the state is in an unknown format")?;
        Ok(Self { text, ..state })
    }

    /// The local state in `file`, which need not exist.
    pub fn read(file: &Path) -> Result<Self> {
        if local::is_cut_off(file) {
            let file = files::display(file);
            refuse!(
                "{file} is empty, which happens when the engine is killed during an apply. Copy {file}.backup over it, or delete both"
            );
        }
        Self::parse(files::read_optional_text(file)?.unwrap_or_default())
    }

    /// The address of each resource with an object that `other` does not have at that address.
    pub fn missing_from(&self, other: &Self) -> Vec<String> {
        let id = |resource: &Resource, instance: &Value| {
            format!("{} {} {}", resource.address(), instance["index_key"], instance["attributes"]["id"])
        };
        let held =
            other.managed().flat_map(|resource| resource.instances.iter().map(|instance| id(resource, instance)));
        let held: HashSet<_> = held.collect();
        let is_held =
            |resource: &Resource| resource.instances.iter().all(|instance| held.contains(&id(resource, instance)));
        self.managed().filter(|resource| !is_held(resource)).map(Resource::address).collect()
    }

    /// The managed resources that have at least one instance.
    pub fn managed(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| resource.mode == "managed" && !resource.instances.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.managed().next().is_none() && self.outputs.keys().all(|name| metadata::ALL.contains(&name.as_str()))
    }

    /// The states that the stack read when it was last applied.
    pub fn locations_read(&self, fleet: &Fleet, stack: &StackPath) -> impl Iterator<Item = StateId> {
        let reads = self.resources.iter().filter(|resource| resource.r#type == REMOTE_STATE);
        reads
            .flat_map(|read| &read.instances)
            .map(|instance| fleet.state_read_earlier(stack, &StateId::read_by(&instance["attributes"])))
    }
}

impl Resource {
    pub fn address(&self) -> String {
        let dot = if self.module.is_empty() { "" } else { "." };
        format!("{}{dot}{}.{}", self.module, self.r#type, self.name)
    }

    /// The address of each instance.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        self.instances.iter().map(|instance| match &instance["index_key"] {
            Value::Null => self.address(),
            key => format!("{}[{key}]", self.address()),
        })
    }
}
