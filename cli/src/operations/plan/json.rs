//! A plan as `show -json` gives it, with every value. It holds secrets, so nothing here has `Debug`.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::engine::{Workdir, copies::Marks, remote_state::REMOTE_STATE, workdir::parse_output};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PlanJson {
    /// As the engine printed it.
    #[serde(skip)]
    pub text: String,
    pub resource_changes: Vec<Planned>,
    pub output_changes: BTreeMap<String, Value>,
    pub action_invocations: Vec<Value>,
    pub variables: BTreeMap<String, Value>,
    prior_state: Value,
    configuration: Value,
}

#[derive(Deserialize)]
pub struct Planned {
    pub address: String,
    pub mode: String,
    pub change: Value,
    pub deposed: Option<String>,
}

impl PlanJson {
    /// Reads the plan in `file`. This starts each provider again, which costs almost as much as the plan did.
    pub fn of(workdir: &Workdir, file: &Path) -> Result<Self> {
        let text = workdir.plan_json(file)?;
        let plan: Self = parse_output(&text, "show")?;
        Ok(Self { text, ..plan })
    }

    /// The resources and data sources of the state that the plan starts from, once it was refreshed.
    pub fn prior_resources(&self) -> Vec<&Value> {
        let (mut modules, mut resources) = (vec![&self.prior_state["values"]["root_module"]], Vec::new());
        while let Some(module) = modules.pop() {
            resources.extend(module["resources"].as_array().into_iter().flatten());
            modules.extend(module["child_modules"].as_array().into_iter().flatten());
        }
        resources
    }

    /// Whether the code has a block with this address, which has no instance key.
    pub fn declares(&self, address: &str) -> bool {
        let (mut module, mut rest) = (&self.configuration["root_module"], address);
        while let Some(call) = rest.strip_prefix("module.") {
            let (name, inner) = call.split_once('.').unwrap_or((call, ""));
            (module, rest) = (&module["module_calls"][name]["module"], inner);
        }
        let mut resources = module["resources"].as_array().into_iter().flatten();
        !module.is_null() && (rest.is_empty() || resources.any(|resource| resource["address"] == rest))
    }

    /// The address and attributes of each `terraform_remote_state` that was read while planning.
    pub fn remote_states(&self) -> impl Iterator<Item = (&str, &Value)> {
        let reads = self.prior_resources().into_iter().filter(|resource| resource["type"] == REMOTE_STATE);
        reads.filter_map(|read| Some((read["address"].as_str()?, &read["values"])))
    }

    /// The value that the output `name` has in the state.
    pub fn output_before(&self, name: &str) -> &Value {
        self.output_changes.get(name).map_or(&Value::Null, |change| &change["before"])
    }

    /// The parts of resources that are sensitive after the plan.
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::default();
        for Planned { address, change, .. } in &self.resource_changes {
            let mut open = vec![(Vec::new(), &change["after_sensitive"])];
            while let Some((path, mask)) = open.pop() {
                let within = |name: String| [&path[..], &[name]].concat();
                match mask {
                    Value::Array(all) => open.extend(all.iter().zip(0..).map(|(own, i)| (within(format!("{i}")), own))),
                    Value::Object(all) => open.extend(all.iter().map(|(name, own)| (within(name.clone()), own))),
                    Value::Bool(true) => marks.add(address, path),
                    _ => {}
                }
            }
        }
        marks
    }

    /// Each value that the engine marks as sensitive, before or after the plan.
    pub fn sensitive_values(&self) -> Vec<&Value> {
        let mut pairs = Vec::new();
        for change in self.resource_changes.iter().map(|planned| &planned.change).chain(self.output_changes.values()) {
            pairs.push((&change["before"], &change["before_sensitive"]));
            pairs.push((&change["after"], &change["after_sensitive"]));
        }
        pairs.extend(self.prior_resources().into_iter().map(|own| (&own["values"], &own["sensitive_values"])));
        pairs.extend(self.action_invocations.iter().map(|own| (&own["config_values"], &own["config_sensitive"])));
        let mut found = Vec::new();
        while let Some((value, mask)) = pairs.pop() {
            match value {
                Value::Null => {}
                Value::Array(members) if members.is_empty() => {}
                Value::Object(members) if members.is_empty() => {}
                _ if *mask == true => found.push(value),
                Value::Array(members) => pairs.extend(members.iter().zip(mask.as_array().into_iter().flatten())),
                Value::Object(members) => pairs.extend(members.iter().map(|(name, member)| (member, &mask[name]))),
                _ => {}
            }
        }
        found
    }
}
