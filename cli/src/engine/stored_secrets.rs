//! The secrets that a stack has besides the present values of its variables: those in its state, and defaults.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use terrane_common::copies;

use super::{backend, copies::Marks, modules, state::State, workdir::Workdir};
use crate::project::secrets::{
    members::{self, MIN_LENGTH},
    redactor::Redactor,
};

/// Has `workdir` redact them from now on. The folder must be initialised.
pub fn hide(workdir: &Workdir) -> Result<()> {
    let defaults = defaults(workdir).map(|defaults| workdir.hide(defaults));
    // A rehearsal runs in another folder, on a state of its own.
    let is_relocated = workdir.dir != workdir.engine.fleet.dir(&workdir.stack);
    let state = if is_relocated { backend::pull_state(workdir) } else { backend::read_own_state(workdir) };
    workdir.hide_marked(&in_state(&state?));
    defaults.context("cannot find the defaults of sensitive variables")
}

/// The same, for a command that has errors of its own to show. They may be about a state that cannot be read.
pub fn try_hide(workdir: &Workdir) {
    if let Err(error) = hide(workdir) {
        workdir.log(&format!("cannot read the stack's secrets in order to redact them: {error:#}"));
    }
}

/// The sensitive values that a provider has copied to an attribute that is not sensitive, in a type that
/// is not [known to copy](terrane_common::copies). Only their values show these.
pub struct CopiedSecrets(Redactor);

impl CopiedSecrets {
    pub fn of(state: &State) -> Self {
        let all = Vec::from_iter(in_state(state).iter().flat_map(members::of));
        let (harmless, mut secrets) = (Vec::from_iter(members::harmless(&all)), Vec::new());
        for resource in state.resources.iter().filter(|own| copies::of(&own.r#type).is_none()) {
            for (marked, mut rest) in resource.instances.iter().map(split) {
                // With these names, a provider says that the copy is no secret.
                let is_public = |name: &str| name.starts_with("insecure_") || name.starts_with("nonsensitive_");
                rest.as_object_mut().into_iter().for_each(|rest| rest.retain(|name, _| !is_public(name)));
                let (marked, open) = (Vec::from_iter(marked.iter().flat_map(members::of)), texts(&rest));
                // A short value is in another attribute by chance.
                let is_copied =
                    |secret: &&str| secret.len() >= MIN_LENGTH && open.iter().any(|text| text.contains(secret));
                secrets.extend(members::secret(&marked, &harmless).filter(is_copied).map(str::to_owned));
            }
        }
        let mut redactor = Redactor::default();
        redactor.hide(secrets);
        Self(redactor)
    }

    /// Whether one of them is in `value`, in any form.
    pub fn are_in(&self, value: &Value) -> bool {
        // The whole text has the keys too.
        texts(value).iter().chain([&value.to_string()]).any(|text| self.0.finds(text))
    }
}

/// The parts of its resources that `state` marks as sensitive.
pub fn marks(state: &State) -> Marks {
    let mut marks = Marks::default();
    for resource in state.managed() {
        for path in resource.instances.iter().flat_map(marked_paths) {
            marks.add(&resource.address(), path.iter().map(as_given).collect());
        }
    }
    marks
}

fn defaults(workdir: &Workdir) -> Result<Vec<String>> {
    let has_default = workdir.entry.variables.iter().any(|it| it.optional && (it.sensitive || it.ephemeral));
    let mut defaults = Vec::new();
    for word in ["sensitive", "ephemeral"].into_iter().filter(|_| has_default || workdir.entry.check_plan) {
        for (_, module) in modules::mentioning(workdir, word)? {
            let secrets = module.variables.values().filter(|variable| variable.sensitive || variable.ephemeral);
            defaults.extend(secrets.filter_map(|variable| variable.default_value.as_ref()).map(as_given));
        }
    }
    Ok(defaults)
}

/// `value` as `TF_VAR_` would give it.
fn as_given(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Each value that `state` marks as sensitive.
fn in_state(state: &State) -> Vec<Value> {
    let outputs = state.outputs.values().filter(|output| output["sensitive"] == true);
    let attributes = state.resources.iter().flat_map(|resource| &resource.instances).flat_map(|it| split(it).0);
    outputs.map(|output| output["value"].clone()).chain(attributes).collect()
}

/// The sensitive values of a resource's instance, and its attributes without them. Values that are beside each other
/// are in one object, by their names.
fn split(instance: &Value) -> (Vec<Value>, Value) {
    let (mut secrets, mut rest) = (BTreeMap::<String, Map<_, _>>::new(), without_types(&instance["attributes"]));
    for steps in marked_paths(instance) {
        let marked = steps.iter().try_fold(&mut rest, |value, step| match step {
            Value::String(name) => value.get_mut(name),
            Value::Number(index) => value.get_mut(usize::try_from(index.as_u64()?).ok()?),
            _ => None,
        });
        if let Some((value, (name, outer))) = marked.zip(steps.split_last()) {
            secrets.entry(Value::from(outer).to_string()).or_default().entry(as_given(name)).or_insert(value.take());
        }
    }
    (secrets.into_values().map(Value::Object).collect(), rest)
}

fn marked_paths(instance: &Value) -> impl Iterator<Item = Vec<Value>> {
    let paths = instance["sensitive_attributes"].as_array().into_iter().flatten();
    paths.map(|path| path.as_array().into_iter().flatten().map(|step| without_types(&step["value"])).collect())
}

/// A state holds a value of no fixed type as an object of its `value` and its `type`. Paths have no step for that.
fn without_types(value: &Value) -> Value {
    let is_type = |name: &Value| name.is_array() || ["string", "number", "bool", "dynamic"].iter().any(|it| name == it);
    match value {
        Value::Object(both) if both.len() == 2 && both.contains_key("value") && is_type(&value["type"]) => {
            value["value"].clone()
        }
        Value::Object(members) => members.iter().map(|(name, member)| (name, without_types(member))).collect(),
        Value::Array(members) => members.iter().map(without_types).collect(),
        other => other.clone(),
    }
}

/// The strings and numbers in `value`.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(members) => members.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}
