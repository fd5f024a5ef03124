//! The resources of a plan, and its configuration, by address.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use terrane_common::address;

use crate::schema::BlockKind;

/// The output of `show -json`. Modules go by the address of one instance, and the root module by an empty one.
pub(super) struct Plan<'a> {
    /// Everything that will exist once it is applied.
    pub instances: Vec<Instance<'a>>,
    /// The index of each instance, by its address.
    pub by_address: HashMap<&'a str, usize>,
    /// The indices of the instances of each resource, by its address without a key.
    pub by_resource: HashMap<String, Vec<usize>>,
    /// The instances of each module that hold anything, by its address without a key.
    pub modules: HashMap<&'a str, HashSet<&'a str>>,
    /// The root module's variables, each with its `value`.
    pub variables: &'a Value,
    /// The configuration of each resource and call, by its address without any keys.
    configurations: HashMap<String, &'a Value>,
}

pub(super) struct Instance<'a> {
    pub address: &'a str,
    pub module: &'a str,
    /// Its address within the module, without the key.
    pub resource: String,
    /// Its key with the brackets, or nothing.
    pub key: &'a str,
    pub type_name: &'a str,
    pub is_data: bool,
    pub known: &'a Value,
    /// Laid out like `known`, with `true` for each part that is not.
    pub unknown: &'a Value,
    /// Laid out like `known`, with the unknown parts too.
    pub sensitive: &'a Value,
}

/// One step of the address of a module's instance.
pub(super) struct Step<'a> {
    /// The address of the module that makes the call.
    pub caller: &'a str,
    pub name: &'a str,
    /// With the brackets, or nothing.
    pub key: &'a str,
    /// The address up to and with this step.
    pub address: &'a str,
}

impl Instance<'_> {
    pub fn kind(&self) -> BlockKind {
        if self.is_data { BlockKind::Data } else { BlockKind::Resource }
    }
}

impl<'a> Plan<'a> {
    pub fn new(json: &'a Value) -> Option<Self> {
        json["planned_values"].as_object()?;
        let mut plan = Self {
            instances: Vec::new(),
            by_address: HashMap::new(),
            by_resource: HashMap::new(),
            modules: HashMap::new(),
            variables: &json["variables"],
            configurations: HashMap::new(),
        };
        plan.add_configuration("", json["configuration"].get("root_module")?);
        for entry in members(&json["resource_changes"]).filter(|entry| entry.get("deposed").is_none()) {
            let (change, module) = (entry.get("change")?, entry["module_address"].as_str().unwrap_or_default());
            if !change["after"].is_null() {
                plan.add(entry, module, [&change["after"], &change["after_unknown"], &change["after_sensitive"]])?;
            }
        }
        plan.add_data(&json["prior_state"]["values"]["root_module"])?;
        Some(plan)
    }

    /// The configuration of the resource or call at `address` in the instance `module`.
    pub fn configuration(&self, module: &str, address: &str) -> &'a Value {
        let path: String = calls(module).map(|call| format!("module.{}.", call.name)).collect();
        self.configurations.get(&(path + address)).copied().unwrap_or(&Value::Null)
    }

    fn add(&mut self, entry: &'a Value, module: &'a str, [known, unknown, sensitive]: [&'a Value; 3]) -> Option<()> {
        let (address, type_name, is_data) =
            (entry["address"].as_str()?, entry["type"].as_str()?, entry["mode"] == "data");
        let resource = format!("{}{type_name}.{}", if is_data { "data." } else { "" }, entry["name"].as_str()?);
        let unkeyed = within(module, &resource);
        let key = address.strip_prefix(&unkeyed)?;
        if self.by_address.contains_key(address) || !(is_data || entry["mode"] == "managed") {
            return Some(());
        }
        self.by_address.insert(address, self.instances.len());
        self.by_resource.entry(unkeyed).or_default().push(self.instances.len());
        for Step { address, key, .. } in calls(module) {
            self.modules.entry(&address[..address.len() - key.len()]).or_default().insert(address);
        }
        self.instances.push(Instance { address, module, resource, key, type_name, is_data, known, unknown, sensitive });
        Some(())
    }

    /// A data source that was read while planning is no change, and is found only in the state.
    fn add_data(&mut self, module: &'a Value) -> Option<()> {
        for entry in members(&module["resources"]).filter(|entry| entry["mode"] == "data") {
            let address = module["address"].as_str().unwrap_or_default();
            self.add(entry, address, [&entry["values"], &Value::Null, &entry["sensitive_values"]])?;
        }
        members(&module["child_modules"]).try_for_each(|child| self.add_data(child))
    }

    fn add_configuration(&mut self, path: &str, module: &'a Value) {
        for resource in members(&module["resources"]) {
            self.configurations.insert(within(path, resource["address"].as_str().unwrap_or_default()), resource);
        }
        for (name, call) in module["module_calls"].as_object().into_iter().flatten() {
            let path = within(path, &format!("module.{name}"));
            self.add_configuration(&path, &call["module"]);
            self.configurations.insert(path, call);
        }
    }
}

/// The steps of the address of a module's instance, from the root.
pub(super) fn calls(module: &str) -> impl Iterator<Item = Step<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (caller, rest) = module.split_at(end);
        let (name, key, rest) = step(rest.trim_start_matches('.').strip_prefix("module.")?);
        end = module.len() - rest.len();
        Some(Step { caller, name, key, address: &module[..end] })
    })
}

/// The name at the start of `text`, its key with the brackets if it has one, and the rest.
pub(super) fn step(text: &str) -> (&str, &str, &str) {
    let (name, after) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    let rest = after.strip_prefix('[').and_then(address::after_key).unwrap_or(after);
    (name, &after[..after.len() - rest.len()], rest)
}

pub(super) fn within(module: &str, address: &str) -> String {
    if module.is_empty() { address.to_owned() } else { format!("{module}.{address}") }
}

pub(super) fn members(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
