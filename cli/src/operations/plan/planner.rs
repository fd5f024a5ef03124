//! Plans many stacks.
//!
//! A stack is planned against what its dependencies have already applied, so it need not wait for their plans.
//! Afterwards, its plan is discarded if a dependency's plan changes an export that it imports.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use anyhow::{Context, Result};
use terrane_common::StackPath;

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
        remote_state::{RemoteStates, RemoteValues},
        runner,
    },
    operations::guards::{behind, copied_secrets, lost_state, missing_state, unfinished_move},
    project::Stacks,
    support::exit::refuse,
};

#[derive(Clone, Copy, PartialEq)]
pub enum PlanMode {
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
    mode: PlanMode,
    /// Dependencies that belong to another shard. They are planned here only to learn whether their dependents must
    /// wait.
    other_shards: Stacks,
    remote: RemoteStates,
    /// The outputs that are about to change, by stack.
    changing: Mutex<BTreeMap<StackPath, Vec<String>>>,
    /// The plan behind each outcome.
    plans: Mutex<BTreeMap<StackPath, Plan>>,
    /// Unchanged stacks whose states still need an update: they list old remote states, or old metadata.
    outdated: Mutex<Stacks>,
    /// Where to print the engine's diff of plans that are not kept.
    details: Option<fn(String)>,
    /// Those diffs, which wait until no progress is being drawn.
    diffs: Mutex<BTreeMap<StackPath, String>>,
    locks_state: bool,
}

impl<'a> Planner<'a> {
    pub fn new(engine: &'a Engine<'a>, mode: PlanMode) -> Self {
        let (other_shards, remote, changing, plans, outdated, diffs) = Default::default();
        Self { engine, mode, other_shards, remote, changing, plans, outdated, details: None, diffs, locks_state: true }
    }

    pub fn showing_details(self, details: Option<fn(String)>) -> Self {
        Self { details, ..self }
    }

    pub fn locking_state(self, locks_state: bool) -> Self {
        Self { locks_state, ..self }
    }

    pub fn with_other_shards(self, other_shards: Stacks) -> Self {
        Self { other_shards, ..self }
    }

    /// Plans `stacks`. `earlier` has the outcomes of other stacks in the same run, which may block these.
    pub fn plan(&self, stacks: &Stacks, earlier: &Outcomes) -> Result<Outcomes> {
        let fleet = self.engine.fleet;
        if matches!(self.mode, PlanMode::Review | PlanMode::Drift) {
            missing_state::warn(fleet, stacks)?;
        }
        let all = stacks | &self.other_shards;
        // A stack that waited before is tried only when all its dependencies can go on, so that each round costs only
        // what it can plan.
        let has_waited = |stack: &StackPath| earlier.get(stack).is_some_and(|it| it.status == Status::Waiting);
        let first = |stack: &StackPath| if has_waited(stack) { fleet.dependencies(stack) } else { Stacks::new() };
        let mut outcomes = runner::each_after(self.engine, "plan", &all, first, |workdir| self.plan_one(workdir));
        if let Some(print) = self.details {
            std::mem::take(&mut *self.diffs.lock().unwrap()).into_values().for_each(print);
        }
        if matches!(self.mode, PlanMode::Review | PlanMode::Apply(_)) {
            self.block_dependents(&mut outcomes, earlier);
        }
        outcomes.retain(|stack, _| stacks.contains(stack));
        cross_stack::mark_deletions(&mut outcomes, earlier);
        for (stack, outcome) in outcomes.iter().filter(|_| self.mode == PlanMode::Review) {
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

    /// The plan behind a stack's outcome.
    pub fn plan_of(&self, stack: &StackPath) -> Result<Plan> {
        self.plans.lock().unwrap().get(stack).cloned().context("the stack has no plan")
    }

    /// Whether the stack's empty plan must be applied anyway, because other runs rely on what its state records.
    pub fn is_outdated(&self, stack: &StackPath) -> bool {
        self.outdated.lock().unwrap().contains(stack)
    }

    fn block_dependents(&self, outcomes: &mut Outcomes, earlier: &Outcomes) {
        let (fleet, all): (_, Stacks) = (self.engine.fleet, outcomes.keys().cloned().collect());
        for stack in fleet.in_order(&all) {
            let worst_failure =
                outcome::worst_failure(fleet.dependencies(stack), |other| outcomes.get(other).or(earlier.get(other)));
            let own = outcomes[stack].status;
            let settled = match worst_failure {
                _ if own == Status::Interrupted => continue,
                Some((status, _)) if status != Status::Waiting && own > Status::Waiting => continue,
                Some((Status::Waiting, _)) if own == Status::Waiting => continue,
                Some((status, dependency)) => Outcome::blocked_by(&dependency, status),
                None => match self.wait_for_export(stack) {
                    Some(waiting) if own != Status::Waiting => waiting,
                    _ => continue,
                },
            };
            outcomes.insert(stack.clone(), settled);
        }
    }

    /// Whether the stack's plan is discarded afterwards. It must then leave any saved plan alone.
    fn is_discarded(&self, stack: &StackPath) -> bool {
        self.mode == PlanMode::Drift || self.other_shards.contains(stack)
    }

    fn plan_one(&self, workdir: &mut Workdir) -> Result<Outcome> {
        let (fleet, stack) = (self.engine.fleet, workdir.stack.clone());
        unfinished_move::check(fleet, &stack)?;
        backend::check_state_was_saved(workdir)?;
        let saved = self.saved(workdir)?;
        if let Some(waiting) = self.wait_for_export(&stack) {
            return Ok(waiting);
        }
        if self.mode == PlanMode::Destroy && backend::pull_state(workdir)?.is_empty() {
            return Ok(Status::Unchanged.into());
        }
        // Read the remote states before the plan does. A change in between then makes the plan look stale, and never
        // makes a stale plan look fresh.
        let upstream = self.remote.upstream(workdir)?;
        if let Some(missing) = upstream.missing.as_ref().filter(|_| self.mode != PlanMode::Destroy) {
            return Ok(Outcome::because(Status::Waiting, missing));
        }

        workdir.load_variables()?;
        let plan_age = saved.as_ref().map(Plan::age);
        let (changes, diagnostics) = match saved {
            Some(plan) => {
                plan.check(workdir, &self.remote, upstream)?;
                (self.keep(&stack, plan), Vec::new())
            }
            None if self.mode == PlanMode::Apply(Reuse::SavedOnly) => {
                refuse!("there is no saved plan. Run `terrane plan`")
            }
            None if self.is_discarded(&stack) => self.plan_and_discard(workdir)?,
            None => self.plan_and_keep(workdir, upstream)?,
        };
        if matches!(self.mode, PlanMode::Review | PlanMode::Apply(_)) {
            self.changing.lock().unwrap().insert(stack, changes.outputs.keys().cloned().collect());
        }
        let status = match self.mode {
            _ if changes.is_empty() => Status::Unchanged,
            PlanMode::Drift => Status::Drifted,
            _ => Status::Planned,
        };
        Ok(Outcome { changes: Some(changes), diagnostics, plan_age, ..status.into() })
    }

    /// The saved plan, if it is the one to apply. Somebody may have reviewed it, so a stale one is refused and not
    /// replaced.
    fn saved(&self, workdir: &mut Workdir) -> Result<Option<Plan>> {
        let (fleet, stack) = (self.engine.fleet, workdir.stack.clone());
        if let PlanMode::Apply(reuse @ (Reuse::SavedOnly | Reuse::IfSaved)) = self.mode
            && let Some(saved) = Saved::read(fleet, &stack)?
        {
            saved.check_inputs(workdir)?;
            match saved {
                // An empty saved plan would hide any drift since it was made.
                Saved::Plan(plan) if reuse == Reuse::SavedOnly || !plan.changes.is_empty() => return Ok(Some(*plan)),
                _ if reuse == Reuse::SavedOnly => return Ok(None),
                _ => {}
            }
        }
        if !self.is_discarded(&stack) {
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
    fn plan_and_discard(&self, workdir: &Workdir) -> Result<(Changes, Vec<Diagnostic>)> {
        init::with_backend(workdir)?;
        let scratch = workdir.scratch()?;
        let file = scratch.path().join("throwaway.tfplan");
        let (changes, _, diagnostics) = run_plan(workdir, &file, &["-lock=false"])?;
        let risks = if changes.is_empty() { Vec::new() } else { copied_secrets::risks(workdir)? };
        if !risks.is_empty() {
            copied_secrets::check(workdir, &risks, &PlanJson::of(workdir, &file)?.marks())?;
        }
        if self.details.is_some() && !changes.is_empty() {
            let diff = details::of(workdir, &file, None)?;
            self.diffs.lock().unwrap().insert(workdir.stack.clone(), diff);
        }
        Ok((changes, diagnostics))
    }

    fn plan_and_keep(&self, workdir: &Workdir, upstream: RemoteValues) -> Result<(Changes, Vec<Diagnostic>)> {
        init::with_backend(workdir)?;
        let is_destroy = self.mode == PlanMode::Destroy;
        let args = Vec::from_iter(is_destroy.then_some("-destroy").or((!self.locks_state).then_some("-lock=false")));
        let file = saved::plan_file(self.engine.fleet, &workdir.stack);
        let risks = if is_destroy { Vec::new() } else { copied_secrets::risks(workdir)? };
        let plan = || {
            let (mut changes, metadata_changes, diagnostics) = run_plan(workdir, &file, &args)?;
            let must_explain = !is_destroy && !workdir.entry.retired && changes.destructive().next().is_some();
            let is_needed = must_explain
                || !risks.is_empty()
                || metadata_changes.needs_values()
                || (!is_destroy && saved::may_have_hidden_reads(workdir));
            let json = if is_needed { PlanJson::of(workdir, &file)? } else { PlanJson::default() };
            copied_secrets::check(workdir, &risks, &json.marks())?;
            if must_explain {
                inspect::explain(&mut changes, &json, workdir);
            }
            metadata_changes.add_to(&mut changes, &json, workdir, is_destroy)?;
            changes.vanished = vanished::find(&changes, workdir)?;
            let dropped = metadata_changes.dropped_moves(&changes, &json, workdir)?;
            anyhow::Ok((dropped, (changes, metadata_changes, json, diagnostics)))
        };
        let (mut moved, mut made) = plan()?;
        // Until the remote has had the record of a move, only the state can tell other checkouts of it.
        if !moved.is_empty() && behind::is_published(self.engine.fleet)? {
            lost_state::drop_deleted_moves(self.engine.fleet, &workdir.stack, &mut moved)?;
        }
        if !moved.is_empty() && !is_destroy && !workdir.entry.retired {
            metadata::write_outputs(workdir, &moved)?;
            made = plan()?.1;
        }
        let (changes, metadata_changes, json, diagnostics) = made;
        if workdir.entry.check_plan && !is_destroy {
            check_policies(workdir, &json.text)?;
        }
        if changes.is_empty()
            && matches!(self.mode, PlanMode::Apply(_))
            && (!metadata_changes.is_empty() || has_outdated_reads(workdir, &json)?)
        {
            self.outdated.lock().unwrap().insert(workdir.stack.clone());
        }
        Ok((self.keep(&workdir.stack, Plan::new(workdir, changes, upstream, &json)?), diagnostics))
    }

    /// The outcome of a stack that reads an export which is known to be changing.
    fn wait_for_export(&self, stack: &StackPath) -> Option<Outcome> {
        let changing = self.changing.lock().unwrap();
        let mut imports = self.engine.fleet.entry(stack).imports.iter();
        let import = imports.find(|import| changing.get(&import.stack).is_some_and(|o| o.contains(&import.export)))?;
        Some(Outcome::because(Status::Waiting, format!("{} is about to change `{}`", import.stack, import.export)))
    }
}

/// Whether the remote states that the state lists differ from those that the plan in `json`, or the stack's code,
/// reads.
fn has_outdated_reads(workdir: &Workdir, json: &PlanJson) -> Result<bool> {
    let (fleet, stack) = (workdir.engine.fleet, &workdir.stack);
    let now: BTreeSet<_> = match json.text.is_empty() {
        true => workdir.entry.remote_states.values().map(|block| fleet.state_read(stack, block)).collect(),
        false => json.remote_states().map(|(_, read)| fleet.state_read(stack, read)).collect(),
    };
    Ok(now != backend::read_own_state(workdir)?.locations_read(fleet, stack).collect())
}
