//! Checks plans against earlier ones that a person reviewed on another machine.
//!
//! A saved plan can contain secrets, so only a record of it is passed on. That is a file for each stack, with the
//! plan's steps and keyed digests of its code and values.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use terrane_common::StackPath;

use super::{
    details,
    digest::{self, Digest},
    json::PlanJson,
    planner::Planner,
    saved::{self, Plan},
};
use crate::{
    engine::{Engine, Outcomes, Status, Workdir, outcome, remote_state, runner},
    project::key::{self, Key},
    support::{exit::refuse, files},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum Record {
    Waiting,
    Unchanged,
    Planned(Reviewed),
}

#[derive(Serialize, Deserialize)]
struct Reviewed {
    steps: BTreeSet<String>,
    /// The id of the key of the digests.
    key: String,
    code: String,
    /// A digest of the variables and of the values from remote states.
    inputs: String,
    changes: BTreeMap<String, Digest>,
}

/// Records the plans that `planner` made, in `dir`. A stack for which that fails gets another outcome.
///
/// With `print_details`, it also prints the engine's diff of each plan, since both need the slow `show -json`.
pub fn record(
    dir: &Path,
    engine: &Engine,
    planner: &Planner,
    outcomes: &mut Outcomes,
    print_details: Option<fn(String)>,
) -> Result<()> {
    for (stack, outcome) in &*outcomes {
        match outcome.status {
            Status::Unchanged => write(dir, stack, &Record::Unchanged),
            Status::Waiting => write(dir, stack, &Record::Waiting),
            _ => files::remove(&file(dir, stack)),
        }?;
    }
    let (shared, private) = (Key::shared()?, Key::private(engine.fleet)?);
    let diffs = each_plan(engine, planner, "record", outcomes, |workdir, plan| {
        let json = values(workdir)?;
        let plan_file = saved::plan_file(engine.fleet, &workdir.stack);
        let diff = print_details.map(|_| details::of(workdir, &plan_file, Some(&json))).transpose()?;
        let is_foreign = |name: &String| !name.starts_with(remote_state::EXPORT);
        let has_secrets = !workdir.secrets.sensitive().is_empty()
            || !json.sensitive_values().is_empty()
            || plan.upstream.keys().any(is_foreign);
        let public = Key::public();
        let key = shared.as_ref().unwrap_or(if has_secrets { &private } else { &public });
        write(dir, &workdir.stack, &Record::Planned(Reviewed::of(workdir, plan, &json, key, &BTreeMap::new())))?;
        Ok(diff)
    });
    if let Some(print) = print_details {
        diffs.into_values().flatten().for_each(print);
    }
    Ok(())
}

/// Refuses each plan that does anything that its record in `dir` does not. It may do less, as it does after an apply
/// that stopped halfway.
pub fn check(dir: &Path, engine: &Engine, planner: &Planner, outcomes: &mut Outcomes) -> Result<()> {
    let keys = [Key::shared()?, Some(Key::private(engine.fleet)?), Some(Key::public())];
    each_plan(engine, planner, "compare", outcomes, |workdir, plan| {
        const AGAIN: &str = "Plan it and review it again";
        let record = files::read_optional_json(&file(dir, &workdir.stack));
        let reviewed = match record.context("the record is damaged, or from another release. Plan again")? {
            None => refuse!("{} has no record of a reviewed plan", files::display(dir)),
            Some(Record::Waiting) => refuse!("it was waiting during the review, so nobody has seen its plan. {AGAIN}"),
            Some(Record::Unchanged) => refuse!("it was unchanged during the review, and has changes now. {AGAIN}"),
            Some(Record::Planned(reviewed)) => reviewed,
        };
        if let Some(extra) = plan.changes.steps().difference(&reviewed.steps).next() {
            refuse!("it would {extra}, which the reviewed plan did not. {AGAIN}");
        }
        let Some(key) = keys.iter().flatten().find(|key| key.id() == reviewed.key) else {
            refuse!(
                "its record was made with a key that this machine lacks. Set {} to one secret both where plans are \
                 recorded and here. {}. {AGAIN}",
                key::VARIABLE,
                key::ADVICE
            );
        };
        let now = Reviewed::of(workdir, plan, &values(workdir)?, key, &reviewed.changes);
        let other = now.changes.iter().find(|(name, digest)| reviewed.changes.get(*name) != Some(digest));
        match other {
            _ if now.code != reviewed.code => {
                refuse!("its code or providers are not the ones that were reviewed. {AGAIN}")
            }
            _ if now.inputs != reviewed.inputs => {
                refuse!("a variable, or a value from another state, is not the one that was reviewed. {AGAIN}")
            }
            Some((name, _)) => refuse!("the values of {name} are not the ones that were reviewed. {AGAIN}"),
            None => Ok(()),
        }
    });
    Ok(())
}

impl Reviewed {
    fn of(workdir: &Workdir, plan: &Plan, json: &PlanJson, key: &Key, earlier: &BTreeMap<String, Digest>) -> Self {
        let is_ephemeral = |name: &str| workdir.entry.variables.iter().any(|own| own.ephemeral && own.name == name);
        let variables: BTreeMap<_, _> = json.variables.iter().filter(|(name, _)| !is_ephemeral(name)).collect();
        Self {
            steps: plan.changes.steps(),
            key: key.id(),
            code: key.digest(&format!("{} {}", workdir.engine.name, plan.code)),
            inputs: key.digest(&json!([variables, plan.upstream]).to_string()),
            changes: digest::of_plan(json, key, earlier),
        }
    }
}

/// Does `work` on each plan that has changes, and stops the stacks for which it fails.
fn each_plan<T: Send>(
    engine: &Engine,
    planner: &Planner,
    verb: &str,
    outcomes: &mut Outcomes,
    work: impl Fn(&Workdir, &Plan) -> Result<T> + Sync,
) -> BTreeMap<StackPath, T> {
    let (values, results) =
        runner::collect(engine, verb, &outcome::with_status(outcomes, Status::Planned), |workdir| {
            workdir.load_variables()?;
            work(workdir, &planner.plan_of(&workdir.stack)?)
        });
    for (stack, result) in results.into_iter().filter(|(_, result)| !result.status.is_success()) {
        outcomes.entry(stack).and_modify(|outcome| outcome.continue_with(result));
    }
    values
}

fn values(workdir: &Workdir) -> Result<PlanJson> {
    PlanJson::of(workdir, &saved::plan_file(workdir.engine.fleet, &workdir.stack))
}

fn write(dir: &Path, stack: &StackPath, record: &Record) -> Result<()> {
    files::write(&file(dir, stack), serde_json::to_vec(record)?)
}

fn file(dir: &Path, stack: &StackPath) -> PathBuf {
    dir.join(format!("{stack}.json"))
}
