//! What `terrane forget` and `terrane migrate` share. Both handle lost states: those that `stacks.lock` records and
//! that no stack uses any longer.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use terrane_common::{
    Selector, StackPath,
    manifest::Lost,
    state::{Backend, StateLocation},
};

use crate::{
    engine::{Engine, EngineArgs, Outcome, State, Workdir, backend, outcome, runner},
    operations::guards::{lost_state, missing_state, unsaved_state},
    project::{Fleet, Project, Stacks, fleet},
    report::{Report, ReportArgs},
    support::{
        exit::{Exit, refuse},
        git::{Remote, Repository},
    },
};

/// One lost state.
pub struct LostState<'a> {
    /// Where it is, as `stacks.lock` has it.
    pub location: &'a StateLocation,
    /// The state that the stack has now, unless the stack is gone.
    pub new: Option<Backend>,
    stack: &'a StackPath,
    /// Why the state at that location may not be the latest one.
    uncertainty: Option<String>,
}

/// Calls `handle` on each lost state that `selectors` match. The states are forgotten only if every call succeeds.
pub fn forget_states(
    project: &Project,
    selectors: &[Selector],
    args: &EngineArgs,
    command: &'static str,
    handle: impl Fn(&Workdir, &LostState) -> Result<Outcome> + Sync,
) -> Result<Exit> {
    project.check_lock_may_change()?;
    let abandon = selectors.iter().map(|selector| format!("--abandon={selector}"));
    let abandon: Vec<_> = abandon.chain(["--partial".to_owned()]).collect();
    // Synth writes to a temporary folder. The real one must not point to a new location before the state is there.
    let out = tempfile::tempdir()?;
    let dry_run = Project { out: out.path().join("first"), ..project.clone() };
    let fleet = Fleet::lock_after(&dry_run, &[&abandon[..], &["--pretend".to_owned()]].concat())?;
    let lost: BTreeMap<_, _> = fleet.manifest.lost.iter().map(|Lost { stack, state }| (stack.clone(), state)).collect();
    ensure!(
        !lost.is_empty(),
        "there is nothing to {command}: each of those stacks has the state that stacks.lock records"
    );
    let stacks: Stacks = lost.keys().cloned().collect();
    fleet.check_synth_errors(&stacks)?;

    let engine = Engine::new(&fleet, args, command)?;
    let repository = Repository::find(&fleet.home)?;
    let remote = repository.as_ref().map(Remote::of).transpose()?.flatten();
    let branches = remote
        .map(|remote| remote.branches(&[unsaved_state::BRANCHES]).or_else(|_| remote.fetched_branches()))
        .transpose()?;
    let uncertainty = |stack: &StackPath| {
        let state = || [(stack, lost[stack])].into_iter();
        let elsewhere = repository.as_ref().and_then(|repository| {
            let checked = lost_state::check_other_worktrees(&fleet, repository, state());
            checked.and_then(|()| missing_state::check_other_clones(&fleet, repository, lost[stack])).err()
        });
        elsewhere
            .map(|error| error.to_string())
            .or_else(|| unsaved_state::refusal(stack, lost[stack], branches.as_ref()?))
    };
    let outcomes = runner::each(&engine, command, &stacks, |workdir| {
        let new = workdir.entry.backend.is_some().then(|| workdir.backend()).transpose()?;
        handle(
            workdir,
            &LostState {
                location: lost[&workdir.stack],
                new,
                stack: &workdir.stack,
                uncertainty: uncertainty(&workdir.stack),
            },
        )
    });
    if outcome::exit(&outcomes) == Exit::Success {
        // The first folder is still locked.
        let again = Project { out: out.path().join("again"), ..project.clone() };
        again.synthesize(&[&abandon[..], &[fleet::KEEP_GOING.to_owned()]].concat())?;
    }
    Report::of(&engine, &outcomes).print(&ReportArgs::default())
}

impl LostState<'_> {
    pub fn read(&self, workdir: &Workdir) -> Result<State> {
        let unsaved = || workdir.unsaved_state_file().exists().then(|| "an apply could not save its state".to_owned());
        if let Some(uncertainty) = self.uncertainty.clone().or_else(unsaved) {
            refuse!("{uncertainty}. Undo the change to the stack until that is resolved");
        }
        let read = self.backend(workdir.engine.fleet).and_then(|backend| backend::read_state(workdir, &backend));
        read.map_err(|error| anyhow::anyhow!("cannot read {}: {error:#}", self.location))
    }

    /// Replaces the state with the one in `file`.
    pub fn write(&self, workdir: &Workdir, file: &Path) -> Result<()> {
        backend::write_state(workdir, &self.backend(workdir.engine.fleet)?, file)
    }

    /// `stacks.lock` has only the state's location. Other backend arguments, such as the region, come from the most
    /// similar stack with that type of backend.
    fn backend(&self, fleet: &Fleet) -> Result<Backend> {
        if let Some(file) = self.location.local_file(&fleet.home) {
            return Ok(Backend::local(&file));
        }
        let (kind, place) = self.location.remote_arguments().context("that is not a valid state location")?;
        let shared = |a: &str, b: &str| a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count();
        let similarity = |stack: &&StackPath| {
            (shared(fleet.entry(stack).state.as_str(), self.location.as_str()).min(3), shared(stack, self.stack))
        };
        let alike = fleet
            .paths()
            .filter(|stack| fleet.entry(stack).backend.as_ref().is_some_and(|backend| backend.kind == kind));
        let model = alike.max_by_key(similarity).map(|stack| fleet.backend(stack)).transpose()?;
        let mut arguments = model.and_then(|model| model.arguments.as_object().cloned()).unwrap_or_default();
        arguments.extend(place);
        Ok(Backend { kind: kind.to_owned(), arguments: Value::Object(arguments) })
    }
}
