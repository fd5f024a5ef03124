//! Plans stacks, gets approval, and applies them.

use std::{path::Path, sync::Mutex};

use anyhow::{Context, Result};
use terrane_common::StackPath;

use super::{
    approval::Approval,
    cross_stack::{self, LeftBlocks},
    destroy_order::DestroyOrder,
    details,
    planner::{PlanMode, Planner, Reuse},
    reviewed,
    saved::{self, Plan, Saved},
};
use crate::{
    engine::{
        Engine, Outcome, Outcomes, Status, Workdir, backend, init, local_state, metadata, outcome,
        remote_state::RemoteStates, runner, stored_metadata, stored_secrets,
    },
    operations::guards::{
        behind::{self, CheckoutArgs},
        missing_state,
        unsaved_state::StatePusher,
    },
    project::{Stacks, fleet},
    report::{ReportArgs, terminal},
    support::{exit::Exit, interrupt},
};

pub struct Applier<'a> {
    pub engine: &'a Engine<'a>,
    pub approval: Approval<'a>,
    pub report: &'a ReportArgs,
    /// The folder of reviewed plans' records, if the new plans must match them.
    pub reviewed: Option<&'a Path>,
    pub checkout: &'a CheckoutArgs,
    /// Pushes a state that could not be saved to the git remote. Without it, the state is only kept in the private
    /// folder.
    pub state_pusher: Option<StatePusher>,
    pub left_blocks: Mutex<LeftBlocks>,
}

impl Applier<'_> {
    /// Applies `stacks` in rounds: those that wait for a dependency are planned and shown once it has been applied.
    pub fn apply(&self, stacks: &Stacks, reuse: Reuse) -> Result<Outcomes> {
        let fleet = self.engine.fleet;
        let (mut outcomes, stacks) = self.up_to_date(stacks)?;
        let (retired, mut pending): (Stacks, Stacks) = stacks.into_iter().partition(|s| fleet.entry(s).retired);
        while !pending.is_empty() {
            let round = self.round(&pending, PlanMode::Apply(reuse), |stack| fleet.dependencies(stack), &outcomes)?;
            pending.retain(|stack| round[stack].status == Status::Waiting);
            let applied = round.iter().filter(|(_, outcome)| outcome.status == Status::Applied);
            let can_go_on =
                applied.flat_map(|(stack, _)| fleet.dependents(stack)).any(|dependent| pending.contains(&dependent));
            outcomes.extend(round);
            if !can_go_on || reuse == Reuse::SavedOnly || interrupt::is_requested() {
                break;
            }
        }
        for stack in fleet.in_order(&pending) {
            let worst_failure =
                outcome::worst_failure(fleet.dependencies(stack), |dependency| outcomes.get(dependency));
            if let Some((status, dependency)) = worst_failure.filter(|(status, _)| *status > Status::Waiting) {
                outcomes.insert(stack.clone(), Outcome::blocked_by(&dependency, status));
            }
        }

        // Any other stack may have depended on a retired one until now, so retired stacks go last, and only if all
        // others succeeded.
        match outcomes.iter().find(|(_, outcome)| !outcome.status.is_success()) {
            Some((other, outcome)) => {
                let held = Outcome::blocked_by(other, outcome.status);
                outcomes.extend(retired.into_iter().map(|stack| (stack, held.clone())));
            }
            None => outcomes.extend(self.destroy_in_order(&retired, PlanMode::Apply(reuse))?),
        }
        Ok(outcomes)
    }

    pub fn destroy(&self, stacks: &Stacks) -> Result<Outcomes> {
        let (mut outcomes, stacks) = self.up_to_date(stacks)?;
        outcomes.extend(self.destroy_in_order(&stacks, PlanMode::Destroy)?);
        Ok(outcomes)
    }

    /// The outcomes of the stacks for which the checkout is behind or lacks the state, and the other stacks.
    fn up_to_date(&self, stacks: &Stacks) -> Result<(Outcomes, Stacks)> {
        let mut refused = behind::refusals(self.engine.fleet, stacks, self.checkout)?;
        for (stack, missing) in missing_state::find(self.engine.fleet, stacks)? {
            if !refused.contains_key(&stack)
                && let Some(reason) = self.approval.refusal_of_new_state(&stack, missing)?
            {
                refused.insert(stack, Outcome::because(Status::Refused, reason));
            }
        }
        let others = stacks.iter().filter(|stack| !refused.contains_key(*stack)).cloned().collect();
        Ok((refused, others))
    }

    fn destroy_in_order(&self, stacks: &Stacks, mode: PlanMode) -> Result<Outcomes> {
        if stacks.is_empty() {
            return Ok(Outcomes::new());
        }
        let DestroyOrder { dependents, stopped: mut outcomes } =
            DestroyOrder::of(self.engine, stacks, self.approval.args)?;
        let free = stacks.iter().filter(|stack| !outcomes.contains_key(*stack)).cloned().collect();
        outcomes.extend(self.round(&free, mode, |stack| dependents[stack].clone(), &outcomes)?);
        Ok(outcomes)
    }

    /// Plans, shows, approves and applies `stacks`, each after those that `first` gives for it.
    fn round(
        &self,
        stacks: &Stacks,
        mode: PlanMode,
        first: impl Fn(&StackPath) -> Stacks + Sync,
        earlier: &Outcomes,
    ) -> Result<Outcomes> {
        let planner = Planner::new(self.engine, mode);
        let mut outcomes = planner.plan(stacks, earlier)?;
        if let Err(error) = self.review(&planner, &mut outcomes, mode, earlier) {
            if Exit::of_error(&error) != Exit::Interrupted {
                return Err(error);
            }
            let planned = outcomes.values_mut().filter(|outcome| outcome.status == Status::Planned);
            planned.for_each(|outcome| outcome.stop(Status::Interrupted, "not started"));
        }

        // An empty saved plan is applied too, because only the engine can tell whether it is stale.
        let has_work = |stack: &StackPath| match outcomes[stack].status {
            Status::Unchanged => outcomes[stack].plan_age.is_some() || planner.is_outdated(stack),
            status => status == Status::Planned,
        };
        // Stacks with nothing to apply are included only so that their dependents keep their order and see their
        // failures.
        let with_work = stacks.iter().filter(|stack| has_work(stack)).cloned().collect();
        let involved = fleet::reachable(&with_work, |stack| {
            first(stack).into_iter().filter(|other| stacks.contains(other)).collect()
        });
        let applied = runner::each_after(self.engine, "apply", &involved, &first, |workdir| {
            let planned = &outcomes[&workdir.stack];
            match outcome::worst_failure(&first(&workdir.stack) - stacks, |other| earlier.get(other)) {
                _ if !has_work(&workdir.stack) => Ok(planned.clone()),
                Some((status, other)) => Ok(Outcome::blocked_by(&other, status)),
                None => self.apply_one(workdir, &planner.plan_of(&workdir.stack)?, planned, mode),
            }
        });
        for (stack, result) in applied {
            // A stack that was stopped before keeps its own reason.
            if let Some(outcome) = outcomes.get_mut(&stack).filter(|outcome| outcome.status.is_success()) {
                outcome.continue_with(result);
            }
        }
        missing_state::remember(self.engine.fleet, &with_work)?;
        stacks.iter().try_for_each(|stack| saved::remove_if_unsaved(self.engine.fleet, stack))?;
        Ok(outcomes)
    }

    /// Shows the plans, and marks as refused those that may not be applied.
    fn review(&self, planner: &Planner, outcomes: &mut Outcomes, mode: PlanMode, earlier: &Outcomes) -> Result<()> {
        interrupt::check()?;
        let planned = outcome::with_status(outcomes, Status::Planned);
        if planned.is_empty() {
            return Ok(());
        }
        if self.report.details || (self.approval.may_ask && mode != PlanMode::Destroy) {
            outcomes.extend(details::show(self.engine, &planned, self.report.printer()));
        }
        let mut shown = outcomes.clone();
        shown.retain(|stack, outcome| outcome.status != Status::Waiting || !earlier.contains_key(stack));
        let mut text = terminal::plans(&shown, self.approval.may_ask);
        text.extend(
            (shown.len() < outcomes.len()).then(|| format!("Still waiting: {}.\n", outcomes.len() - shown.len())),
        );
        self.report.printer()(text);

        if let Some(dir) = self.reviewed {
            reviewed::check(dir, self.engine, planner, outcomes)?;
        }
        for (stack, outcome) in outcomes.iter_mut().filter(|(_, outcome)| outcome.status == Status::Planned) {
            let changes = outcome.changes.as_ref().context("a plan has changes")?;
            let destroys_stack = mode == PlanMode::Destroy || self.engine.fleet.entry(stack).retired;
            if let Some(reason) = self.approval.refusal(stack, changes, destroys_stack)? {
                outcome.stop(Status::Refused, reason);
            }
        }
        let copies = cross_stack::copies(self.engine, outcomes, earlier, &mut self.left_blocks.lock().unwrap())?;
        for (stack, address, holder) in copies {
            let outcome = outcomes.get_mut(&stack).context("a copy is in a plan")?;
            if outcome.status == Status::Planned
                && let Some(reason) = self.approval.refusal_of_copy(&stack, &address, &holder)?
            {
                outcome.stop(Status::Refused, reason);
            }
        }
        let planned = outcome::with_status(outcomes, Status::Planned);
        if !planned.is_empty()
            && let Some(reason) = self.approval.refusal_of_applying(planned.len())?
        {
            let planned = outcomes.values_mut().filter(|outcome| outcome.status == Status::Planned);
            planned.for_each(|outcome| outcome.stop(Status::Refused, &reason));
        }
        Ok(())
    }

    /// Applies `plan`, which is the one that was shown as `planned`.
    fn apply_one(&self, workdir: &mut Workdir, plan: &Plan, planned: &Outcome, mode: PlanMode) -> Result<Outcome> {
        let (fleet, stack) = (self.engine.fleet, workdir.stack.clone());
        workdir.load_variables()?;
        init::with_backend(workdir)?;
        // Prompts and other stacks may have taken a long time, so the plan is checked again.
        if mode == PlanMode::Destroy {
            plan.check_inputs(workdir).and_then(|()| plan.check_files(workdir))?;
        } else {
            let remote = RemoteStates::default();
            plan.check(workdir, &remote, remote.upstream(workdir)?)?;
        }

        // The apply overwrites the previous values of secrets, so they must be read first.
        stored_secrets::hide(workdir)?;
        let destroyed = (mode == PlanMode::Destroy).then(|| backend::read_own_state(workdir)).transpose()?;

        // From here on the plan may be partly applied, so a rerun must create a new one even if this process is killed.
        saved::remove_record(fleet, &stack)?;
        let file = saved::plan_file(fleet, &stack).to_string_lossy().into_owned();
        let mut command = workdir.command(&["apply", "-json", "-input=false", self.engine.lock_timeout(), &file]);
        // If this process is killed, the engine continues, and its copy of the lock keeps other runs out.
        if let Some(lock) = fleet.lock_handle()? {
            command.stdin(lock);
        }
        let apply = || workdir.stream(command, |_| {}, stored_secrets::try_hide);
        let finished = local_state::keeping_private(&workdir.backend()?, apply)?;

        let is_stale = finished.reported("Saved plan is stale") || finished.reported("Saved plan does not match");
        if planned.plan_age.is_some() && (is_stale || finished.reported("Error acquiring the state lock")) {
            Saved::Plan(plan.clone().into()).write(fleet, &stack)?;
        }
        if is_stale {
            return Err(saved::stale("the state changed"));
        }
        if let Err(unsaved) = backend::check_state_was_saved(workdir) {
            let reason = match self
                .state_pusher
                .as_ref()
                .filter(|_| workdir.unsaved_state_file().exists())
                .map(|state_pusher| state_pusher.push(workdir))
            {
                None => unsaved.to_string(),
                Some(Ok(advice)) => advice,
                Some(Err(error)) => {
                    format!("{unsaved}. It is only on this machine, since it could not be pushed: {error:#}")
                }
            };
            return Ok(Outcome { diagnostics: finished.diagnostics, ..Outcome::because(Status::Failed, reason) });
        }
        let is_record = |name: &str| [metadata::MOVED, metadata::RETIRED].contains(&name);
        if let Some(before) = destroyed.as_ref().filter(|state| state.outputs.keys().any(|name| is_record(name))) {
            let restored = interrupt::ignoring(|| stored_metadata::restore(workdir, before, is_record));
            restored.context("the destroy dropped the record of moves from the state, and it cannot be put back")?;
        }
        let status = match planned.status {
            Status::Unchanged => Status::Unchanged,
            _ if mode == PlanMode::Destroy || workdir.entry.retired => Status::Destroyed,
            _ => Status::Applied,
        };
        Ok(Outcome { diagnostics: finished.success()?.diagnostics, ..status.into() })
    }
}
