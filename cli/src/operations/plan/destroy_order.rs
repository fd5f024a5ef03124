//! The order in which stacks can be destroyed: dependents before their dependencies.
//!
//! Dependencies come from the states as well as the code, because the removal of an import may not be applied yet.

use std::collections::BTreeMap;

use anyhow::Result;
use terrane_common::{StackPath, manifest::Tier, state::StateId};

use super::approval::ApprovalArgs;
use crate::{
    engine::{Engine, Outcome, Outcomes, Status, backend, runner},
    project::{Fleet, Stacks},
    support::interrupt,
};

pub struct DestroyOrder {
    /// The dependents of each target: other targets, and any other stacks that may still have resources.
    pub dependents: BTreeMap<StackPath, Stacks>,
    /// The targets that cannot be destroyed.
    pub stopped: Outcomes,
}

/// What the order depends on in one state.
struct StateSummary {
    is_empty: bool,
    has_resources: bool,
    read: Vec<StateId>,
}

impl DestroyOrder {
    pub fn of(engine: &Engine, targets: &Stacks, approvals: &ApprovalArgs) -> Result<Self> {
        let fleet = engine.fleet;
        let (mut summaries, mut stopped) = summarize_states(engine, targets)?;
        let mut dependents: BTreeMap<_, _> = targets.iter().map(|target| (target.clone(), Stacks::new())).collect();
        let non_empty: Stacks =
            summaries.iter().filter(|(_, summary)| !summary.is_empty).map(|(stack, _)| stack.clone()).collect();
        if non_empty.is_empty() {
            return Ok(Self { dependents, stopped });
        }
        let (others, mut unreadable) =
            summarize_states(engine, &fleet.paths().filter(|stack| !targets.contains(*stack)).cloned().collect())?;
        summaries.extend(others);
        unreadable.extend(stopped.clone());

        let mut by_location = BTreeMap::<&StateId, Stacks>::new();
        for (dependent, summary) in
            summaries.iter().filter(|(stack, summary)| summary.has_resources || targets.contains(*stack))
        {
            summary
                .read
                .iter()
                .for_each(|location| _ = by_location.entry(location).or_default().insert(dependent.clone()));
        }
        for (target, dependents) in dependents.iter_mut().filter(|(target, _)| non_empty.contains(*target)) {
            let readers = by_location.get(&fleet.state_id(target)?).into_iter().flatten();
            dependents.extend(readers.filter(|it| *it != target).cloned());
            // The code's imports count too. A state still has the old location of a migrated dependency, and lacks an
            // import that is not applied yet.
            let matters = |dependent: &StackPath| {
                summaries.get(dependent).is_some_and(|it| it.has_resources || targets.contains(dependent))
            };
            for dependent in fleet.dependents(target).into_iter().filter(matters) {
                let is_reversed = summaries[target].read.contains(&fleet.state_id(&dependent)?);
                dependents.extend((!is_reversed).then_some(dependent));
            }
            // A state may be unreadable because the credentials cover only one environment. A stack named with
            // --allow-destroy-stack does not block the target.
            let counts =
                |dependent: &&StackPath| targets.contains(*dependent) || !approvals.allows_destroying_stack(dependent);
            dependents.extend(
                unreadable.keys().filter(counts).filter(|dependent| may_read(fleet, dependent, target)).cloned(),
            );

            let Some(dependent) = dependents.difference(targets).next() else { continue };
            let reason = match unreadable.get(dependent) {
                Some(failure) => format!(
                    "the state of {dependent} cannot be read ({}), and that stack may read this one. \
                     If it does not, or its resources may go, name it with --allow-destroy-stack too",
                    failure.reason.as_deref().unwrap_or_default()
                ),
                None => format!(
                    "{dependent} reads it and holds resources. Destroy that stack first or in the same run, \
                     or remove its import and apply the change"
                ),
            };
            stopped.insert(target.clone(), Outcome::because(Status::Refused, reason));
        }
        Ok(Self { dependents, stopped })
    }
}

/// Whether `dependent`, whose state cannot be read, may depend on `target`.
fn may_read(fleet: &Fleet, dependent: &StackPath, target: &StackPath) -> bool {
    let (entry, is_production) =
        (fleet.entry(dependent), |stack: &StackPath| fleet.entry(stack).tier == Tier::Production);
    dependent.environment() == target.environment()
        || fleet.dependencies(dependent).contains(target)
        || entry.earlier_imports.iter().any(|dependency| dependency == target)
        // Synth lets a production stack depend only on other production stacks.
        || (entry.retired && (is_production(target) || !is_production(dependent)))
}

/// A summary of each stack's state, and the outcomes of the stacks whose state cannot be read.
fn summarize_states(engine: &Engine, stacks: &Stacks) -> Result<(BTreeMap<StackPath, StateSummary>, Outcomes)> {
    let (summaries, mut outcomes) = runner::collect(engine, "check", stacks, |workdir| {
        let state = backend::read_own_state(workdir)?;
        let has_resources = state.managed().next().is_some();
        Ok(StateSummary {
            is_empty: state.is_empty(),
            has_resources,
            read: state.locations_read(engine.fleet, &workdir.stack).collect(),
        })
    });
    interrupt::check()?;
    outcomes.retain(|_, outcome| !outcome.status.is_success());
    Ok((summaries, outcomes))
}
