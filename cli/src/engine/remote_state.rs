//! Reads the remote states that a stack uses, without starting or checksumming any provider.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use serde_json::{Value, json, value::RawValue};
use terrane_common::{manifest::Import, state::StateId};

use super::{
    program,
    workdir::{SCRATCH_CONFIG, Workdir},
};
use crate::support::{files, process::OnInterrupt, text::literal_json};

/// The type of the data source that reads a state.
pub const REMOTE_STATE: &str = "terraform_remote_state";

/// The prefix of a digest's name if it is of an export, which never has a secret.
pub const EXPORT: &str = "the export";

/// A state's outputs as JSON text, in which large numbers keep every digit.
type Outputs = Arc<BTreeMap<String, Box<RawValue>>>;
/// A value that the first thread to need it fills in while the others wait.
type Cached<T> = Arc<Mutex<Option<T>>>;

/// Reads each state once, however many stacks import from it. Drop it when any of them may have changed.
#[derive(Default)]
pub struct RemoteStates {
    by_block: Mutex<BTreeMap<(StateId, String), Cached<Outputs>>>,
}

/// What one stack reads.
#[derive(Default)]
pub struct RemoteValues {
    /// A digest of each imported export and of each other remote state. The key is its name in messages.
    pub digests: BTreeMap<String, String>,
    /// Why it cannot be planned yet.
    pub missing: Option<String>,
}

impl RemoteStates {
    pub fn upstream(&self, workdir: &Workdir) -> Result<RemoteValues> {
        let mut imports = BTreeMap::<StateId, Vec<&Import>>::new();
        for import in &workdir.entry.imports {
            imports.entry(workdir.engine.fleet.state_id(&import.stack)?).or_default().push(import);
        }
        let mut upstream = RemoteValues::default();
        for (name, block) in workdir.entry.remote_states.iter().filter(|(_, b)| is_constant(b)) {
            let outputs = self.outputs(workdir, block)?;
            let Some(imports) = imports.get(&workdir.engine.fleet.state_read(&workdir.stack, block)) else {
                let digest = files::digest(serde_json::to_string(&*outputs)?);
                upstream.digests.insert(format!("the remote state `{name}`"), digest);
                continue;
            };
            for Import { stack, export, fields } in imports {
                let Some(value) = outputs.get(export) else {
                    upstream.missing = Some(format!("{stack} is not applied yet, and must export `{export}`"));
                    continue;
                };
                let present: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
                if let Some(field) = fields.keys().find(|field| !present.contains_key(*field)) {
                    upstream.missing = Some(format!("{stack} must be applied first, to export `{export}.{field}`"));
                }
                upstream.digests.insert(format!("{EXPORT} `{export}` of {stack}"), files::digest(value.get()));
            }
        }
        Ok(upstream)
    }

    /// The outputs that a `terraform_remote_state` would give now, with the `arguments` that it had in a plan.
    pub fn read_again(&self, workdir: &Workdir, arguments: &Value) -> Result<Value> {
        let mut block = arguments.clone();
        if let Some(path) = arguments["config"]["path"].as_str().filter(|_| arguments["backend"] == "local") {
            block["config"]["path"] = json!(workdir.dir.join(path));
        }
        let block = literal_json(&block).parse()?;
        Ok(serde_json::to_value(&*self.outputs(workdir, &block)?)?)
    }

    fn outputs(&self, workdir: &Workdir, block: &Value) -> Result<Outputs> {
        let block =
            Value::from_iter(["backend", "config", "defaults", "workspace"].map(|name| (name, block[name].clone())));
        // One relative path can lead to different states from different stacks.
        let key = (workdir.engine.fleet.state_read(&workdir.stack, &block), block.to_string());
        let slot = self.by_block.lock().unwrap().entry(key).or_default().clone();
        let mut slot = slot.lock().unwrap();
        match &*slot {
            Some(outputs) => Ok(outputs.clone()),
            None => Ok(slot.insert(read(workdir, &block)?).clone()),
        }
    }
}

/// Has the engine evaluate only this block. Its provider is built in, so no `init` is needed.
fn read(workdir: &Workdir, block: &Value) -> Result<Outputs> {
    let scratch = workdir.scratch()?;
    let value = "${jsonencode(data.terraform_remote_state.it.outputs)}";
    let config = json!({
        "data": {"terraform_remote_state": {"it": block}},
        "output": {"outputs": {"value": value, "sensitive": true}},
    });
    files::write(&scratch.path().join(SCRATCH_CONFIG), config.to_string())?;
    let mut command = program::scratch_command(&workdir.engine.program);
    command.args(["apply", "-auto-approve", "-input=false", "-no-color"]);
    command.current_dir(scratch.path()).stdin(std::process::Stdio::null());
    let finished = workdir.capture(command, OnInterrupt::Stop)?;
    if finished.stderr.contains("Unable to find remote state") {
        return Ok(Outputs::default());
    }
    finished.success()?;
    let state: Value = files::read_json(&scratch.path().join("terraform.tfstate"))?;
    Ok(Arc::new(serde_json::from_str(state["outputs"]["outputs"]["value"].as_str().unwrap_or_default())?))
}

/// Whether the block has only literal arguments, and so can be evaluated outside its stack.
pub fn is_constant(block: &Value) -> bool {
    let text = block.to_string().replace("$${", "").replace("%%{", "");
    let is_deferred = ["count", "for_each", "depends_on"].iter().any(|key| !block[key].is_null());
    !is_deferred && !text.contains("${") && !text.contains("%{")
}
