//! A plan file with digests of its inputs, and the plans that `terrane plan` saves.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use terrane_common::{StackPath, manifest::METADATA_FILE};

use super::json::PlanJson;
use crate::{
    engine::{
        Workdir,
        changes::Changes,
        init,
        remote_state::{self, REMOTE_STATE, RemoteStates, RemoteValues},
    },
    project::Fleet,
    support::{exit::Refusal, files},
};

/// What `terrane plan` left for a stack. It is written last, once the plan has passed every check.
#[derive(Serialize, Deserialize)]
pub enum Saved {
    /// The stack was waiting, with code of this hash.
    Waiting(String),
    Plan(Box<Plan>),
}

/// Describes one plan file. A run keeps this from the time that it shows the plan, and refuses to apply a file that
/// differs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub changes: Changes,
    pub code: String,
    /// A digest of each thing that it read from another state, by a name for messages.
    pub upstream: BTreeMap<String, String>,
    /// Whether some of those are known only from the plan itself, as those in modules are.
    pub has_inner_reads: bool,
    /// In seconds since 1970.
    made_at: u64,
    engine: String,
    /// A digest of each copied file as the plan left it, since a plan may build one, such as an archive.
    copies: BTreeMap<String, String>,
    /// A digest of each value that the plan holds, by the variable's name.
    variables: BTreeMap<String, String>,
    file: String,
}

impl Saved {
    pub fn read(fleet: &Fleet, stack: &StackPath) -> Result<Option<Self>> {
        let read = files::read_optional_json(&record_file(fleet, stack));
        read.context("the saved plan is damaged, or from another release. Run `terrane plan` again")
    }

    pub fn write(&self, fleet: &Fleet, stack: &StackPath) -> Result<()> {
        files::write_private(&record_file(fleet, stack), serde_json::to_vec(self)?)
    }

    /// Refuses the saved plan if the stack's code or variables have changed.
    pub fn check_inputs(&self, workdir: &mut Workdir) -> Result<()> {
        match self {
            Self::Waiting(hash) if *hash != workdir.entry.hash => Err(stale(CODE_CHANGED)),
            Self::Waiting(_) => Ok(()),
            Self::Plan(plan) => workdir.load_variables().and_then(|()| plan.check_inputs(workdir)),
        }
    }
}

const CODE_CHANGED: &str = "the stack's code or providers changed";

impl Plan {
    /// `json` is needed if the stack [`may_have_hidden_reads`].
    pub fn new(workdir: &Workdir, changes: Changes, upstream: RemoteValues, json: &PlanJson) -> Result<Self> {
        let file = files::digest(files::read(&plan_file(workdir.engine.fleet, &workdir.stack))?);
        let inner = hidden_reads(workdir, json, |read| Ok(read["outputs"].clone()))?;
        Ok(Self {
            changes,
            code: code_digest(workdir)?,
            has_inner_reads: !inner.is_empty(),
            upstream: upstream.digests.into_iter().chain(inner).collect(),
            made_at: now(),
            engine: workdir.engine.name.to_owned(),
            copies: copy_digests(workdir)?,
            variables: variable_digests(workdir, &file),
            file,
        })
    }

    /// How many seconds ago it was made.
    pub fn age(&self) -> u64 {
        now().saturating_sub(self.made_at)
    }

    /// Refuses the plan if it is stale. The engine itself detects a change to the stack's own state, under the state
    /// lock. `upstream` is what `remote` returns for the stack now.
    pub fn check(&self, workdir: &Workdir, remote: &RemoteStates, upstream: RemoteValues) -> Result<()> {
        self.check_inputs(workdir)?;
        self.check_files(workdir)?;
        let mut now = upstream.digests;
        if self.has_inner_reads {
            init::with_backend(workdir)?;
            let json = PlanJson::of(workdir, &plan_file(workdir.engine.fleet, &workdir.stack))?;
            now.extend(hidden_reads(workdir, &json, |read| remote.read_again(workdir, read))?);
        }
        match self.upstream.iter().find(|(name, digest)| now.get(*name) != Some(digest)) {
            Some((name, _)) => Err(stale(&format!("{name} changed"))),
            None => Ok(()),
        }
    }

    pub fn check_inputs(&self, workdir: &Workdir) -> Result<()> {
        // Terraform would apply the value that it planned with, and only warn.
        let mut variables = variable_digests(workdir, &self.file).into_iter();
        if self.engine != workdir.engine.name {
            Err(stale(&format!("it was made by {}", self.engine)))
        } else if self.code != code_digest(workdir)? {
            Err(stale(CODE_CHANGED))
        } else if let Some((name, _)) = variables.find(|(name, digest)| self.variables.get(name) != Some(digest)) {
            Err(stale(&format!("the value of `{name}` changed")))
        } else {
            Ok(())
        }
    }

    pub fn check_files(&self, workdir: &Workdir) -> Result<()> {
        let file = files::read_optional(&plan_file(workdir.engine.fleet, &workdir.stack))?;
        if let Some((name, _)) = copy_digests(workdir)?.iter().find(|(name, now)| self.copies.get(*name) != Some(now)) {
            Err(stale(&format!("the file {name} has changed since the plan")))
        } else if file.map(files::digest).as_ref() != Some(&self.file) {
            Err(stale("the plan file was replaced"))
        } else {
            Ok(())
        }
    }
}

/// The error for a plan that is stale because of `cause`.
pub fn stale(cause: &str) -> anyhow::Error {
    Refusal(format!("the saved plan is stale: {cause}. Run `terrane plan` again")).into()
}

pub fn plan_file(fleet: &Fleet, stack: &StackPath) -> PathBuf {
    fleet.private_path("plans").join(format!("{stack}.tfplan"))
}

pub fn discard(fleet: &Fleet, stack: &StackPath) -> Result<()> {
    remove_record(fleet, stack)?;
    files::remove(&plan_file(fleet, stack))
}

/// Stops any later run from applying the plan, but keeps its file for this run.
pub fn remove_record(fleet: &Fleet, stack: &StackPath) -> Result<()> {
    files::remove(&record_file(fleet, stack))
}

/// Removes a plan file that no later run could apply.
pub fn remove_if_unsaved(fleet: &Fleet, stack: &StackPath) -> Result<()> {
    if record_file(fleet, stack).exists() { Ok(()) } else { discard(fleet, stack) }
}

/// Whether the stack may read a remote state that only its plan reveals, such as one in a module.
pub fn may_have_hidden_reads(workdir: &Workdir) -> bool {
    workdir.entry.check_plan || !workdir.entry.remote_states.values().all(remote_state::is_constant)
}

/// A digest of the `outputs` of each such read.
fn hidden_reads(
    workdir: &Workdir,
    json: &PlanJson,
    outputs: impl Fn(&serde_json::Value) -> Result<serde_json::Value>,
) -> Result<BTreeMap<String, String>> {
    let prefix = format!("data.{REMOTE_STATE}.");
    let block = |address: &str| workdir.entry.remote_states.get(address.strip_prefix(&prefix)?);
    let inner = json.remote_states().filter(|(address, _)| !block(address).is_some_and(remote_state::is_constant));
    inner
        .map(|(address, read)| Ok((format!("what {address} reads"), files::digest(outputs(read)?.to_string()))))
        .collect()
}

fn record_file(fleet: &Fleet, stack: &StackPath) -> PathBuf {
    fleet.private_path("plans").join(format!("{stack}.json"))
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

fn code_digest(workdir: &Workdir) -> Result<String> {
    let config = files::digest(files::read(&workdir.dir.join(workdir.entry.config_file()))?);
    let locks = workdir.lock_store().read()?;
    let versions = String::from_iter(locks.versions().map(|(address, version)| format!(" {address} {version}")));
    Ok(files::digest(format!("{} {config}{versions}", workdir.entry.hash)))
}

fn copy_digests(workdir: &Workdir) -> Result<BTreeMap<String, String>> {
    let is_copy = |file: &Path| workdir.entry.check_plan && file.is_file();
    let copies = workdir.entry.files.iter().filter(|name| *name != METADATA_FILE && is_copy(&workdir.dir.join(name)));
    copies.map(|name| Ok((name.clone(), files::digest(files::read(&workdir.dir.join(name))?)))).collect()
}

fn variable_digests(workdir: &Workdir, salt: &str) -> BTreeMap<String, String> {
    let held = workdir.entry.variables.iter().filter(|variable| !variable.ephemeral).map(|variable| &variable.name);
    held.map(|name| (name.clone(), files::digest(json!([salt, workdir.secrets.value(name)]).to_string()))).collect()
}
