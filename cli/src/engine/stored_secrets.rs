//! The secrets that a stack has besides the present values of its variables: those in its state, and defaults.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{backend, modules, state::State, workdir::Workdir};
use crate::project::secrets::redactor::MIN_REDACTED_LENGTH;

/// Has `workdir` redact them from now on. The folder must be initialised.
pub fn hide(workdir: &Workdir) -> Result<()> {
    let defaults = defaults(workdir).map(|defaults| workdir.hide(defaults));
    // A rehearsal runs in another folder, on a state of its own.
    let is_relocated = workdir.dir != workdir.engine.fleet.dir(&workdir.stack);
    let state = if is_relocated { backend::pull_state(workdir) } else { backend::read_own_state(workdir) };
    workdir.hide(in_state(&state?));
    defaults.context("cannot find the defaults of sensitive variables")
}

/// The same, for a command that has errors of its own to show. They may be about a state that cannot be read.
pub fn try_hide(workdir: &Workdir) {
    if let Err(error) = hide(workdir) {
        workdir.log(&format!("cannot read the stack's secrets in order to redact them: {error:#}"));
    }
}

/// The sensitive values that a provider has copied to an attribute that is not sensitive, as `terraform_data` copies
/// `input` to `output`. The engine does not know that anything made from such an attribute is a secret.
pub struct CopiedSecrets(Vec<String>);

impl CopiedSecrets {
    pub fn of(state: &State) -> Self {
        let mut copied = Vec::new();
        for instance in instances(state) {
            let (mut secrets, mut rest) = split(instance);
            // With these names, a provider says that the copy is no secret.
            let is_public = |name: &str| name.starts_with("insecure_") || name.starts_with("nonsensitive_");
            rest.as_object_mut().into_iter().for_each(|rest| rest.retain(|name, _| !is_public(name)));
            let open = texts(&rest);
            secrets.retain(|secret| secret.len() >= MIN_REDACTED_LENGTH && open.iter().any(|it| it.contains(secret)));
            copied.extend(secrets);
        }
        Self(copied)
    }

    pub fn are_in(&self, value: &Value) -> bool {
        texts(value).iter().any(|text| self.0.iter().any(|secret| text.contains(secret)))
    }
}

fn defaults(workdir: &Workdir) -> Result<Vec<String>> {
    let has_default = workdir.entry.variables.iter().any(|it| it.optional && (it.sensitive || it.ephemeral));
    let mut defaults = Vec::new();
    for word in ["sensitive", "ephemeral"].into_iter().filter(|_| has_default || workdir.entry.check_plan) {
        for (_, module) in modules::mentioning(workdir, word)? {
            let secrets = module.variables.values().filter(|variable| variable.sensitive || variable.ephemeral);
            defaults.extend(secrets.filter_map(|variable| variable.default_value.as_ref()).flat_map(texts));
        }
    }
    Ok(defaults)
}

/// Each value that `state` marks as sensitive.
fn in_state(state: &State) -> BTreeSet<String> {
    let outputs = state.outputs.values().filter(|output| output["sensitive"] == true);
    let attributes = instances(state).flat_map(|instance| split(instance).0);
    outputs.flat_map(|output| texts(&output["value"])).chain(attributes).collect()
}

fn instances(state: &State) -> impl Iterator<Item = &Value> {
    state.resources.iter().flat_map(|resource| &resource.instances)
}

/// The sensitive values of a resource's instance, and its attributes without them.
fn split(instance: &Value) -> (Vec<String>, Value) {
    let (mut secrets, mut rest) = (Vec::new(), without_types(&instance["attributes"]));
    for path in instance["sensitive_attributes"].as_array().into_iter().flatten() {
        let mut steps = path.as_array().into_iter().flatten();
        let marked = steps.try_fold(&mut rest, |value, step| match without_types(&step["value"]) {
            Value::String(name) => value.get_mut(name),
            Value::Number(index) => value.get_mut(usize::try_from(index.as_u64()?).ok()?),
            _ => None,
        });
        secrets.extend(marked.into_iter().flat_map(|value| texts(&value.take())));
    }
    (secrets, rest)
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
