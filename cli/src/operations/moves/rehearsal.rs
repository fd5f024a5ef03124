//! Planning the new code against the edited copies of the states.

use std::{collections::BTreeMap, path::PathBuf, sync::Mutex};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use terrane_common::{paths, state::StateId};

use super::journal::Journal;
use crate::{
    engine::{Engine, Outcome, Outcomes, Status, Workdir, changes::Action, copy, init, runner, workdir::parse_output},
    operations::plan::run::run_plan,
    project::Stacks,
    support::files,
};

#[derive(Deserialize)]
struct Plan {
    planned_values: PlannedValues,
}

#[derive(Deserialize)]
struct PlannedValues {
    #[serde(default)]
    outputs: BTreeMap<String, Output>,
}

#[derive(Serialize, Deserialize)]
struct Output {
    value: Option<Box<RawValue>>,
    r#type: Option<Box<RawValue>>,
}

/// Plans every stack of the move. One that would lose or gain a resource is refused.
pub fn rehearse(engine: &Engine, journal: &Journal) -> Outcomes {
    let fleet = engine.fleet;
    let stacks: Stacks = journal.order().iter().cloned().collect();
    // When a state is split, one part may import outputs that the other does not have until it is applied. The planned
    // outputs stand in for them.
    let planned_outputs = Mutex::new(BTreeMap::<StateId, PathBuf>::new());

    let work = |workdir: &mut Workdir| {
        let stack = workdir.stack.clone();
        let scratch = copy::of_stack(workdir)?;
        let state = scratch.path().join("rehearsal.tfstate");
        files::write_private(&state, files::read(&journal.after(&stack))?)?;

        let mut overrides = json!({"terraform": {"backend": {"local": {"path": "rehearsal.tfstate"}}}});
        for (name, block) in &workdir.entry.remote_states {
            if let Some(file) = planned_outputs.lock().unwrap().get(&fleet.state_read(&stack, block)) {
                overrides["data"]["terraform_remote_state"][name] =
                    json!({"backend": "local", "config": {"path": paths::relative(file, scratch.path())}});
            }
        }
        // Override files apply in the order of their names.
        files::write(&scratch.path().join("zzz_rehearsal_override.tf.json"), overrides.to_string())?;
        workdir.relocate(scratch.path());
        workdir.load_variables()?;
        init::with_backend(workdir)?;

        let plan_file = scratch.path().join("rehearsal.tfplan");
        let (changes, _, diagnostics) = run_plan(workdir, &plan_file, &[])?;
        if !fleet.dependents(&stack).is_disjoint(&stacks) {
            let file = journal.planned_outputs(&stack);
            files::write_private(&file, state_of_outputs(&workdir.plan_json(&plan_file)?)?)?;
            planned_outputs.lock().unwrap().insert(fleet.state_id(&stack)?, file);
        }

        let status = if changes.is_empty() { Status::Unchanged } else { Status::Planned };
        let is_harmless = |action| matches!(action, Action::Update | Action::Move | Action::Import);
        let harmful = changes.resources.iter().find(|change| !is_harmless(change.action)).cloned();
        let mut outcome = Outcome { changes: Some(changes), diagnostics, ..status.into() };
        if let Some(change) = harmful {
            let reason = format!("after the move it would {} {}", change.action.name(), change.address);
            outcome.stop(Status::Refused, reason);
        }
        Ok(outcome)
    };
    runner::each_after(engine, "rehearse", &stacks, |stack| fleet.dependencies(stack), work)
}

/// A state that holds only the known outputs of a plan.
fn state_of_outputs(plan_json: &str) -> Result<String> {
    let plan: Plan = parse_output(plan_json, "show")?;
    let mut outputs = plan.planned_values.outputs;
    outputs.retain(|_, output| output.value.is_some() && output.r#type.is_some());
    let outputs = serde_json::to_string(&outputs)?;
    Ok(format!(r#"{{"version": 4, "serial": 1, "lineage": "rehearsal", "outputs": {outputs}, "resources": []}}"#))
}
