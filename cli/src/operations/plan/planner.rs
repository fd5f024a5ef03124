//! Planning many stacks.
//!
//! A reader is planned against what its producer has applied, so it need not wait for the producer's plan. Once both
//! are done, the reader's plan is thrown away if the producer turns out to be changing what it reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use anyhow::{Context, Result};
use terrane_common::{StackPath, state::StateId};

use super::{
    cross_stack, details, inspect,
    json::PlanJson,
    run::{check_policies, run_plan},
    saved::{self, Plan, Saved},
    vanished,
};
use crate::{
    engine::{
        Engine, Outcome, Outcomes, Status, Workdir, backend,
        changes::Changes,
        diagnostic::Diagnostic,
        init, metadata, outcome,
        remote_state::{RemoteStates, Upstream},
        runner,
    },
    operations::guards::{behind, unfinished_move},
    project::Stacks,
    support::exit::refuse,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Plans to look at now and apply later.
    Review,
    Apply(Reuse),
    Destroy,
    /// Plans that are not kept.
    Drift,
}

/// What `apply` does about plans that were saved before.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    SavedOnly,
    IfSaved,
    Replan,
}

pub struct Planner<'a> {
    engine: &'a Engine<'a>,
    purpose: Purpose,
    /// Producers that are another shard's to report, and are planned here only to learn whether their readers wait.
    borrowed: Stacks,
    remote: RemoteStates,
    /// The outputs that are about to change, by stack.
    changing: Mutex<BTreeMap<StackPath, Vec<String>>>,
    /// The plans that the outcomes tell of.
    plans: Mutex<BTreeMap<StackPath, Plan>>,
    /// The unchanged stacks whose states are out of date on what they read, or have the note of a move that is over.
    outdated: Mutex<Stacks>,
    /// Where to print the engine's diff of plans that are not kept.
    details: Option<fn(String)>,
    /// Those diffs, which wait until no progress is being drawn.
    diffs: Mutex<BTreeMap<StackPath, String>>,
    locks_state: bool,
}

impl<'a> Planner<'a> {
    pub fn new(engine: &'a Engine<'a>, purpose: Purpose) -> Self {
        let (borrowed, remote, changing, plans, outdated, diffs) = Default::default();
        Self { engine, purpose, borrowed, remote, changing, plans, outdated, details: None, diffs, locks_state: true }
    }

    pub fn showing_details(self, details: Option<fn(String)>) -> Self {
        Self { details, ..self }
    }

    pub fn locking_state(self, locks_state: bool) -> Self {
        Self { locks_state, ..self }
    }

    pub fn borrowing(self, borrowed: Stacks) -> Self {
        Self { borrowed, ..self }
    }

    /// Plans `stacks`. `earlier` holds the outcomes of other stacks in the same run, which may hold these up.
    pub fn plan(&self, stacks: &Stacks, earlier: &Outcomes) -> Result<Outcomes> {
        let fleet = self.engine.fleet;
        let all = stacks | &self.borrowed;
        let mut outcomes = runner::each(self.engine, "plan", &all, |workdir| self.plan_one(workdir));
        if let Some(print) = self.details {
            std::mem::take(&mut *self.diffs.lock().unwrap()).into_values().for_each(print);
        }
        if matches!(self.purpose, Purpose::Review | Purpose::Apply(_)) {
            self.hold_up_readers(&mut outcomes, earlier);
        }
        outcomes.retain(|stack, _| stacks.contains(stack));
        cross_stack::mark_deletions(&mut outcomes, earlier);
        for (stack, outcome) in outcomes.iter().filter(|_| self.purpose == Purpose::Review) {
            match outcome.status {
                Status::Unchanged | Status::Planned => Saved::Plan(self.plan_of(stack)?.into()).write(fleet, stack)?,
                Status::Waiting => {
                    saved::discard(fleet, stack)?;
                    Saved::Waiting(fleet.entry(stack).hash.clone()).write(fleet, stack)?;
                }
                _ => saved::discard(fleet, stack)?,
            }
        }
        Ok(outcomes)
    }

    /// The plan that a stack's outcome tells of.
    pub fn plan_of(&self, stack: &StackPath) -> Result<Plan> {
        self.plans.lock().unwrap().get(stack).cloned().context("the stack has no plan")
    }

    /// Whether the stack's empty plan must be applied, since other runs go by what its state says.
    pub fn is_outdated(&self, stack: &StackPath) -> bool {
        self.outdated.lock().unwrap().contains(stack)
    }

    fn hold_up_readers(&self, outcomes: &mut Outcomes, earlier: &Outcomes) {
        let (fleet, all): (_, Stacks) = (self.engine.fleet, outcomes.keys().cloned().collect());
        for stack in fleet.in_order(&all) {
            let obstacle =
                outcome::obstacle(fleet.producers(stack), |other| outcomes.get(other).or(earlier.get(other)));
            let own = outcomes[stack].status;
            let settled = match obstacle {
                _ if own == Status::Interrupted => continue,
                Some((status, _)) if status != Status::Waiting && own > Status::Waiting => continue,
                Some((Status::Waiting, _)) if own == Status::Waiting => continue,
                Some((status, producer)) => Outcome::held_up_by(&producer, status),
                None => match self.awaited_change(stack) {
                    Some(waiting) if own != Status::Waiting => waiting,
                    _ => continue,
                },
            };
            outcomes.insert(stack.clone(), settled);
        }
    }

    /// Whether the stack's plan is only looked at, and so must leave any saved one alone.
    fn is_throwaway(&self, stack: &StackPath) -> bool {
        self.purpose == Purpose::Drift || self.borrowed.contains(stack)
    }

    fn plan_one(&self, workdir: &mut Workdir) -> Result<Outcome> {
        let (fleet, stack) = (self.engine.fleet, workdir.stack.clone());
        unfinished_move::check(fleet, &stack)?;
        backend::check_state_was_saved(workdir)?;
        let saved = self.saved(workdir)?;
        if let Some(waiting) = self.awaited_change(&stack) {
            return Ok(waiting);
        }
        if self.purpose == Purpose::Destroy && backend::pull_state(workdir)?.is_empty() {
            return Ok(Status::Unchanged.into());
        }
        // Read before the plan does, so that a change in between makes the plan look stale and never the reverse.
        let upstream = self.remote.upstream(workdir)?;
        if let Some(missing) = upstream.missing.as_ref().filter(|_| self.purpose != Purpose::Destroy) {
            return Ok(Outcome::because(Status::Waiting, missing));
        }

        workdir.load_variables()?;
        let plan_age = saved.as_ref().map(Plan::age);
        let (changes, diagnostics) = match saved {
            Some(plan) => {
                plan.check(workdir, &self.remote, upstream)?;
                (self.keep(&stack, plan), Vec::new())
            }
            None if self.purpose == Purpose::Apply(Reuse::SavedOnly) => {
                refuse!("there is no saved plan. Run `terrane plan`")
            }
            None if self.is_throwaway(&stack) => self.look(workdir)?,
            None => self.make(workdir, upstream)?,
        };
        if matches!(self.purpose, Purpose::Review | Purpose::Apply(_)) {
            self.changing.lock().unwrap().insert(stack, changes.outputs.keys().cloned().collect());
        }
        let status = match self.purpose {
            _ if changes.is_empty() => Status::Unchanged,
            Purpose::Drift => Status::Drifted,
            _ => Status::Planned,
        };
        Ok(Outcome { changes: Some(changes), diagnostics, plan_age, ..status.into() })
    }

    /// The saved plan, if it is the one to apply. Somebody may be counting on it, so no other ever takes its place.
    fn saved(&self, workdir: &mut Workdir) -> Result<Option<Plan>> {
        let (fleet, stack) = (self.engine.fleet, workdir.stack.clone());
        if let Purpose::Apply(reuse @ (Reuse::SavedOnly | Reuse::IfSaved)) = self.purpose
            && let Some(saved) = Saved::read(fleet, &stack)?
        {
            saved.check_inputs(workdir)?;
            match saved {
                // An empty plan says nothing of what has drifted since.
                Saved::Plan(plan) if reuse == Reuse::SavedOnly || !plan.changes.is_empty() => return Ok(Some(*plan)),
                _ if reuse == Reuse::SavedOnly => return Ok(None),
                _ => {}
            }
        }
        if !self.is_throwaway(&stack) {
            saved::discard(fleet, &stack)?;
        }
        Ok(None)
    }

    fn keep(&self, stack: &StackPath, plan: Plan) -> Changes {
        let changes = plan.changes.clone();
        self.plans.lock().unwrap().insert(stack.clone(), plan);
        changes
    }

    /// Makes a plan that is not kept.
    fn look(&self, workdir: &Workdir) -> Result<(Changes, Vec<Diagnostic>)> {
        init::with_backend(workdir)?;
        let scratch = workdir.scratch()?;
        let file = scratch.path().join("throwaway.tfplan");
        let (changes, _, diagnostics) = run_plan(workdir, &file, &["-lock=false"])?;
        if self.details.is_some() && !changes.is_empty() {
            let diff = details::of(workdir, &file, None)?;
            self.diffs.lock().unwrap().insert(workdir.stack.clone(), diff);
        }
        Ok((changes, diagnostics))
    }

    fn make(&self, workdir: &Workdir, upstream: Upstream) -> Result<(Changes, Vec<Diagnostic>)> {
        init::with_backend(workdir)?;
        let is_destroy = self.purpose == Purpose::Destroy;
        let args = Vec::from_iter(is_destroy.then_some("-destroy").or((!self.locks_state).then_some("-lock=false")));
        let file = saved::plan_file(self.engine.fleet, &workdir.stack);
        let plan = || {
            let (mut changes, marked, diagnostics) = run_plan(workdir, &file, &args)?;
            let must_explain = !is_destroy && !workdir.entry.retired && changes.destructive().next().is_some();
            let is_needed = must_explain || marked.needs_values() || (!is_destroy && saved::may_read_inside(workdir));
            let json = if is_needed { PlanJson::of(workdir, &file)? } else { PlanJson::default() };
            if must_explain {
                inspect::explain(&mut changes, &json, workdir);
            }
            marked.add_to(&mut changes, &json, workdir)?;
            changes.vanished = vanished::find(&changes, workdir)?;
            anyhow::Ok((marked.dropped_moves(&changes, &json)?, (changes, json, diagnostics)))
        };
        let (moved, mut made) = plan()?;
        // Until the remote has the code of a move, only the state can tell other checkouts of it.
        let keeps_note =
            !moved.is_empty() && !is_destroy && !workdir.entry.retired && !behind::is_published(self.engine.fleet)?;
        if keeps_note && !made.0.is_empty() {
            metadata::write_outputs(workdir, &moved)?;
            made = plan()?.1;
        }
        let (changes, json, diagnostics) = made;
        if workdir.entry.check_plan && !is_destroy {
            check_policies(workdir, &json.text)?;
        }
        if changes.is_empty()
            && matches!(self.purpose, Purpose::Apply(_))
            && !keeps_note
            && (!moved.is_empty() || has_other_reads(workdir, &json)?)
        {
            self.outdated.lock().unwrap().insert(workdir.stack.clone());
        }
        Ok((self.keep(&workdir.stack, Plan::new(workdir, changes, upstream, &json)?), diagnostics))
    }

    /// The outcome of a stack that reads an export which is known to be changing.
    fn awaited_change(&self, stack: &StackPath) -> Option<Outcome> {
        let changing = self.changing.lock().unwrap();
        let mut imports = self.engine.fleet.entry(stack).imports.iter();
        let import = imports.find(|import| changing.get(&import.stack).is_some_and(|o| o.contains(&import.export)))?;
        Some(Outcome::because(Status::Waiting, format!("{} is about to change `{}`", import.stack, import.export)))
    }
}

/// Whether the state has read other states than the plan in `json`, or the stack's code, reads.
fn has_other_reads(workdir: &Workdir, json: &PlanJson) -> Result<bool> {
    let now: BTreeSet<_> = match json.text.is_empty() {
        true => workdir.entry.remote_states.values().map(StateId::read_by).collect(),
        false => json.remote_states().map(|(_, read)| StateId::read_by(read)).collect(),
    };
    Ok(now != backend::peek_state(workdir)?.locations_read().collect())
}
