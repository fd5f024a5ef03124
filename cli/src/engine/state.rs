//! Reading states, and the checks that keep a damaged one from being planned against.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use terrane_common::state::{StateId, local};

use super::{Workdir, marks, remote::REMOTE_STATE};
use crate::{
    exit::{Refusal, refuse},
    files,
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
            .context("the state is not in a format that is known")?;
        Ok(Self { text, ..state })
    }

    /// The local state in `file`, which need not exist.
    pub fn read(file: &Path) -> Result<Self> {
        if local::is_cut_off(file) {
            let file = files::shown(file);
            refuse!("{file} is empty, as a killed engine leaves it. Copy {file}.backup over it, or delete both");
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

    /// The resources that have something to destroy.
    pub fn managed(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| resource.mode == "managed" && !resource.instances.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.managed().next().is_none() && self.outputs.keys().all(|name| marks::ALL.contains(&name.as_str()))
    }

    /// The states that the stack read when it was last applied.
    pub fn locations_read(&self) -> impl Iterator<Item = StateId> {
        let reads = self.resources.iter().filter(|resource| resource.r#type == REMOTE_STATE);
        reads.flat_map(|read| &read.instances).map(|instance| StateId::read_by(&instance["attributes"]))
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

impl Workdir<'_> {
    pub fn pull_state(&self) -> Result<State> {
        self.init()?;
        State::parse(self.output(&["state", "pull"])?)
    }

    /// The same, with no need of `init`.
    pub fn peek_state(&self) -> Result<State> {
        match self.read_state(&self.backend()?) {
            // HCL can say how its state is encrypted.
            Err(_) if self.entry.check_plan => self.pull_state(),
            read => read,
        }
    }

    /// Refuses to go on from a state that is known to have lost track of resources.
    pub fn check_state_is_whole(&self) -> Result<()> {
        self.rescue_unsaved_state()?;
        let rescued = self.rescued_state();
        if rescued.exists() {
            let file = files::shown(&rescued);
            refuse!("an apply could not save its state, which is now in {file}. Run `terrane restore {}`", self.stack);
        }
        // The engine judges a file that is not understood here, such as an encrypted one.
        match self.backend()?.local_path().map(|file| State::read(file.as_ref())) {
            Some(Err(error)) if error.is::<Refusal>() => Err(error),
            _ => Ok(()),
        }
    }

    /// An engine that cannot reach its backend leaves the only true state in the output folder, which users delete.
    pub fn rescue_unsaved_state(&self) -> Result<()> {
        let unsaved = self.dir.join("errored.tfstate");
        if let Some(state) = files::read_optional(&unsaved)? {
            files::write_private(&self.rescued_state(), state)?;
            files::remove(&unsaved)?;
        }
        Ok(())
    }

    pub fn rescued_state(&self) -> PathBuf {
        self.engine.fleet.private("unsaved").join(format!("{}.tfstate", self.stack))
    }
}
