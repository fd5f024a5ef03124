//! The order in which stacks can be emptied: readers before the stacks that they read.
//!
//! The states say who reads whom, as well as the code, which may have dropped an import that is not applied yet.

use std::collections::BTreeMap;

use anyhow::Result;
use terrane_common::{StackPath, manifest::Tier, state::StateId};

use super::approval::ApprovalArgs;
use crate::{
    engine::{Engine, Outcome, Outcomes, Status, backend, runner},
    project::{Fleet, Stacks},
    support::interrupt,
};

pub struct Teardown {
    /// For each target, the stacks that read it: the other targets, and any others that may still hold resources.
    pub readers: BTreeMap<StackPath, Stacks>,
    /// The targets that cannot be emptied.
    pub stopped: Outcomes,
}

/// What matters here of a state.
struct Holding {
    is_empty: bool,
    has_resources: bool,
    read: Vec<StateId>,
}

impl Teardown {
    pub fn of(engine: &Engine, targets: &Stacks, approvals: &ApprovalArgs) -> Result<Self> {
        let fleet = engine.fleet;
        let (mut holdings, mut stopped) = look(engine, targets)?;
        let mut readers: BTreeMap<_, _> = targets.iter().map(|target| (target.clone(), Stacks::new())).collect();
        let full: Stacks =
            holdings.iter().filter(|(_, holding)| !holding.is_empty).map(|(stack, _)| stack.clone()).collect();
        if full.is_empty() {
            return Ok(Self { readers, stopped });
        }
        let (others, mut unreadable) =
            look(engine, &fleet.paths().filter(|stack| !targets.contains(*stack)).cloned().collect())?;
        holdings.extend(others);
        unreadable.extend(stopped.clone());

        let mut by_location = BTreeMap::<&StateId, Stacks>::new();
        for (reader, holding) in
            holdings.iter().filter(|(stack, holding)| holding.has_resources || targets.contains(*stack))
        {
            holding
                .read
                .iter()
                .for_each(|location| _ = by_location.entry(location).or_default().insert(reader.clone()));
        }
        for (target, readers) in readers.iter_mut().filter(|(target, _)| full.contains(*target)) {
            // A local state may be named by its whole path, too.
            for location in [fleet.state_id(target)?, fleet.backend(target)?.id()] {
                readers.extend(by_location.get(&location).into_iter().flatten().filter(|it| *it != target).cloned());
            }
            // A state has the old place of one that was migrated, and nothing of an import that is not applied yet.
            let matters = |reader: &StackPath| {
                holdings.get(reader).is_some_and(|it| it.has_resources || targets.contains(reader))
            };
            for reader in fleet.readers(target).into_iter().filter(matters) {
                let is_reversed = holdings[target].read.contains(&fleet.state_id(&reader)?);
                readers.extend((!is_reversed).then_some(reader));
            }
            // Credentials may reach one environment only. Whoever names the reader has given up what it holds.
            let counts = |reader: &&StackPath| targets.contains(*reader) || !approvals.allows_emptying(reader);
            readers.extend(unreadable.keys().filter(counts).filter(|reader| may_read(fleet, reader, target)).cloned());

            let Some(reader) = readers.difference(targets).next() else { continue };
            let reason = match unreadable.get(reader) {
                Some(failure) => format!(
                    "the state of {reader} cannot be read ({}), and that stack may read this one. \
                     If it does not, or its resources may go, name it with --allow-destroy-stack too",
                    failure.reason.as_deref().unwrap_or_default()
                ),
                None => format!(
                    "{reader} reads it and holds resources. Destroy that first or with it, \
                     or take its import out and apply it"
                ),
            };
            stopped.insert(target.clone(), Outcome::because(Status::Refused, reason));
        }
        Ok(Self { readers, stopped })
    }
}

/// Whether there is reason to think that `reader`, whose state cannot be read, reads `target`.
fn may_read(fleet: &Fleet, reader: &StackPath, target: &StackPath) -> bool {
    let (entry, is_production) = (fleet.entry(reader), |stack: &StackPath| fleet.entry(stack).tier == Tier::Production);
    reader.environment() == target.environment()
        || fleet.producers(reader).contains(target)
        || entry.earlier_imports.iter().any(|producer| producer == target)
        // Synth lets production read nothing else.
        || (entry.retired && (is_production(target) || !is_production(reader)))
}

/// What each of `stacks` holds, and the outcomes of those whose state cannot be read.
fn look(engine: &Engine, stacks: &Stacks) -> Result<(BTreeMap<StackPath, Holding>, Outcomes)> {
    let (holdings, mut outcomes) = runner::gather(engine, "check", stacks, |workdir| {
        let state = backend::peek_state(workdir)?;
        let has_resources = state.managed().next().is_some();
        Ok(Holding { is_empty: state.is_empty(), has_resources, read: state.locations_read().collect() })
    });
    interrupt::check()?;
    outcomes.retain(|_, outcome| !outcome.status.is_success());
    Ok((holdings, outcomes))
}
