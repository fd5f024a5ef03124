//! What two plans of one stack disagree on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;
use terrane_common::{
    StackPath,
    address::{self, ID_SEPARATOR},
};

use crate::{
    engine::{Engine, Workdir, init, metadata::PROTECTED, workdir::parse_output},
    operations::plan::run::run_plan,
};

/// The `change` of each resource and output, by address.
pub struct Changes(BTreeMap<String, Value>);

impl Changes {
    /// Plans `stack`, and saves nothing.
    pub fn of(engine: &Engine, stack: &StackPath) -> Result<Self> {
        let mut workdir = Workdir::open(engine, stack)?;
        workdir.load_variables()?;
        init::with_backend(&workdir)?;
        let scratch = workdir.scratch()?;
        let file = scratch.path().join("converted.tfplan");
        run_plan(&workdir, &file, &[])?;
        Ok(Self::read(&parse_output(&workdir.plan_json(&file)?, "show")?))
    }

    fn read(plan: &Value) -> Self {
        let resources = plan["resource_changes"].as_array().into_iter().flatten().map(|resource| {
            let mut change = resource["change"].clone();
            change["previous_address"] = resource["previous_address"].clone();
            let deposed = resource["deposed"].as_str().map(|key| format!(" (deposed {key})")).unwrap_or_default();
            (format!("{}{deposed}", resource["address"].as_str().unwrap_or_default()), change)
        });
        // An output that is null is in no state. Terrane checks settings with such.
        let outputs = plan["output_changes"].as_object().into_iter().flatten();
        let outputs = outputs.filter(|(_, change)| {
            !change["before"].is_null() || !change["after"].is_null() || change["after_unknown"] != false
        });
        Self(resources.chain(outputs.map(|(name, change)| (format!("output.{name}"), change.clone()))).collect())
    }

    /// Gives the resources of the module `call` the addresses that they have in a component of that id.
    pub fn move_out_of(&mut self, call: &str) {
        let module = format!("module.{call}.");
        let inside = Vec::from_iter(self.0.keys().filter(|address| address.starts_with(&module)).cloned());
        for (old, mut change) in inside.iter().filter_map(|address| self.0.remove_entry(address)).collect::<Vec<_>>() {
            let own = &old[module.len()..];
            let name = own.split('[').next().unwrap_or(own).rfind('.').map_or(0, |dot| dot + 1);
            if !change["before"].is_null() {
                change["previous_address"] = old.as_str().into();
            }
            self.0.insert(format!("{}{call}{ID_SEPARATOR}{}", &own[..name], &own[name..]), change);
        }
    }

    pub fn has_module(&self, call: &str) -> bool {
        self.0.keys().any(|address| address::is_at_or_below(address, &format!("module.{call}")))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A line for each address that `other` plans differently. It shows no value, since one may be a secret.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let actions = |change: Option<&Value>| match change.and_then(|change| change["actions"].as_array()) {
            Some(actions) => Vec::from_iter(actions.iter().filter_map(Value::as_str)).join(" and "),
            None => "nothing".to_owned(),
        };
        let difference = |address: &String| {
            let (old, new) = (self.0.get(address), other.0.get(address));
            if address.strip_prefix("output.") == Some(PROTECTED) && old != new {
                return Some("they differ in which resources have `prevent_destroy`".to_owned());
            }
            let (Some(old), Some(new), true) = (old, new, actions(old) == actions(new)) else {
                return Some(format!("{address}: the HCL plans {}, and the Rust {}", actions(old), actions(new)));
            };
            let mut names = BTreeSet::new();
            for part in ["after", "after_unknown", "importing", "previous_address"]
                .into_iter()
                .filter(|part| old[part] != new[part])
            {
                let keys =
                    [&old[part], &new[part]].into_iter().filter_map(Value::as_object).flat_map(|object| object.keys());
                let keys = Vec::from_iter(
                    keys.filter(|key| old[part][key] != new[part][key] && !address.starts_with("output.")),
                );
                names.extend(keys.is_empty().then_some(if part.starts_with("after") { "its value" } else { part }));
                names.extend(keys.into_iter().map(String::as_str));
            }
            (!names.is_empty()).then(|| format!("{address}: they differ in {}", Vec::from_iter(names).join(", ")))
        };
        BTreeSet::from_iter(self.0.keys().chain(other.0.keys())).into_iter().filter_map(difference).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn differences_name_attributes_and_no_values() {
        let plan = |secret: &str, action: &str| {
            let change = |address: &str, action: &str| json!({"address": address, "change": {"actions": [action], "after": {"id": 1, "key": secret}}});
            let output = json!({"actions": ["create"], "after": {secret: 1}, "after_unknown": false});
            Changes::read(
                &json!({"resource_changes": [change("a.a", "create"), change("a.b", action)], "output_changes": {"c": output}}),
            )
        };
        assert!(plan("x", "no-op").differences(&plan("x", "no-op")).is_empty());
        let expected = [
            "a.a: they differ in key",
            "a.b: the HCL plans no-op, and the Rust update",
            "output.c: they differ in its value",
        ];
        assert_eq!(plan("x", "no-op").differences(&plan("y", "update")), expected);
    }
}
