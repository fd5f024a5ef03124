//! The parts of a stack's JSON that matter for running it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Context, Result};
use serde::{
    Deserialize,
    de::{IgnoredAny, value::MapDeserializer},
};
use serde_json::{Value, value::RawValue};
use terrane::manifest::STACK_FILE;
pub use terrane::plumbing::location::Location;

use crate::files;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    /// Its backend and its providers' requirements.
    pub terraform: Value,
    pub module: BTreeMap<String, Value>,
    resource: BTreeMap<String, BTreeMap<String, IgnoredAny>>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    terraform_remote_state: BTreeMap<String, Value>,
}

impl Config {
    pub fn read(dir: &Path) -> Result<Self> {
        let file = dir.join(STACK_FILE);
        let text = files::read_text(&file)?;
        // A struct refuses a repeated key. A map keeps the last `terraform`, and the first has only `required_version`.
        let sections = serde_json::from_str::<BTreeMap<&str, &RawValue>>(&text);
        let config = sections.and_then(|sections| Self::deserialize(MapDeserializer::new(sections.into_iter())));
        config.with_context(|| format!("cannot understand {}", files::shown(&file)))
    }

    /// Where the stack's own state is.
    pub fn location(&self) -> Location {
        let (kind, arguments) = self.backend();
        Location::of(kind, arguments)
    }

    /// The backend's type, or `cloud`, and its arguments.
    pub fn backend(&self) -> (&str, &Value) {
        let named = self.terraform["backend"].as_object().and_then(|backends| backends.iter().next());
        named.map_or(("cloud", &self.terraform["cloud"]), |(kind, arguments)| (kind, arguments))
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

impl super::Workdir<'_> {
    /// The resources and module calls of the root module.
    pub fn declared(&self) -> Result<BTreeSet<String>> {
        let call = |name| format!("module.{name}");
        if self.entry.check_plan {
            let root = terrane_hcl::Module::read_alone(&self.dir)?;
            return Ok(root.resources.into_keys().chain(root.calls.into_keys().map(call)).collect());
        }
        let types = Config::read(&self.dir)?.resource.into_iter();
        Ok(types.flat_map(|(kind, named)| named.into_keys().map(move |name| format!("{kind}.{name}"))).collect())
    }
}

/// `value` as JSON in which the engines take no text for a template.
pub(super) fn as_literal(value: &Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use terrane::{Stack, testing};

    use super::*;

    #[test]
    fn the_backend_is_found_in_what_synth_writes() {
        let dir = tempfile::tempdir().unwrap();
        let written = testing::preview(|_: &Stack| Ok(())).unwrap().to_string();
        files::write(&dir.path().join(STACK_FILE), written).unwrap();
        let config = Config::read(dir.path()).unwrap();
        let path = "../../../../terrane.state/test/dev/service.tfstate";
        assert_eq!(config.local_state(), Some(path));
        assert_eq!(config.location(), Location::read_by(&json!({"backend": "local", "config": {"path": path}})));
    }
}
