//! States that `stacks.lock` records and no stack has any longer, for `terrane forget` and `terrane migrate`.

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
    operations::guards::{lost_state, unsaved_state},
    project::{Fleet, Project, Stacks, fleet},
    report::{Report, ReportArgs},
    support::{
        exit::{Exit, refuse},
        git::{Remote, Repository},
    },
};

/// One lost state.
pub struct Old<'a> {
    /// Where it is, as `stacks.lock` has it.
    pub location: &'a StateLocation,
    /// The state that the stack has now, unless the stack is gone.
    pub new: Option<Backend>,
    stack: &'a StackPath,
    /// Why what is there may not be the true state.
    doubt: Option<String>,
}

/// Has `settle` look at each lost state that `selectors` choose. Only if all succeed are they forgotten.
pub fn forget_states(
    project: &Project,
    selectors: &[Selector],
    args: &EngineArgs,
    command: &'static str,
    settle: impl Fn(&Workdir, &Old) -> Result<Outcome> + Sync,
) -> Result<Exit> {
    project.check_lock_may_change()?;
    let abandon = selectors.iter().map(|selector| format!("--abandon={selector}"));
    let abandon: Vec<_> = abandon.chain(["--partial".to_owned()]).collect();
    // The real output folder must not lead to a new place before the state is there.
    let out = tempfile::tempdir()?;
    let pretending = Project { out: out.path().join("first"), ..project.clone() };
    let fleet = Fleet::lock_after(&pretending, &[&abandon[..], &["--pretend".to_owned()]].concat())?;
    let lost: BTreeMap<_, _> = fleet.manifest.lost.iter().map(|Lost { stack, state }| (stack.clone(), state)).collect();
    ensure!(
        !lost.is_empty(),
        "there is nothing to {command}: each of those stacks has the state that stacks.lock records"
    );
    let stacks: Stacks = lost.keys().cloned().collect();
    fleet.check_whole(&stacks)?;

    let engine = Engine::new(&fleet, args, command)?;
    let repository = Repository::find(&fleet.home)?;
    let remote = repository.as_ref().map(Remote::of).transpose()?.flatten();
    let branches = remote
        .map(|remote| remote.branches(&[unsaved_state::BRANCHES]).or_else(|_| remote.fetched_branches()))
        .transpose()?;
    let doubt = |stack: &StackPath| {
        let state = || [(stack, lost[stack])].into_iter();
        let elsewhere = repository.as_ref().and_then(|repository| {
            let checked = lost_state::check_other_worktrees(&fleet, repository, state());
            checked.and_then(|()| lost_state::check_other_clones(&fleet, repository, lost[stack])).err()
        });
        elsewhere
            .map(|error| error.to_string())
            .or_else(|| unsaved_state::objection(stack, lost[stack], branches.as_ref()?))
    };
    let outcomes = runner::each(&engine, command, &stacks, |workdir| {
        let new = workdir.entry.backend.is_some().then(|| workdir.backend()).transpose()?;
        settle(
            workdir,
            &Old { location: lost[&workdir.stack], new, stack: &workdir.stack, doubt: doubt(&workdir.stack) },
        )
    });
    if outcome::exit(&outcomes) == Exit::Success {
        // The first folder is still locked.
        let again = Project { out: out.path().join("again"), ..project.clone() };
        again.synthesize(&[&abandon[..], &[fleet::KEEP_GOING.to_owned()]].concat())?;
    }
    Report::of(&engine, &outcomes).deliver(&ReportArgs::default())
}

impl Old<'_> {
    pub fn read(&self, workdir: &Workdir) -> Result<State> {
        let unsaved = || workdir.unsaved_state_file().exists().then(|| "an apply could not save its state".to_owned());
        if let Some(doubt) = self.doubt.clone().or_else(unsaved) {
            refuse!("{doubt}. Undo the change to the stack until that is settled");
        }
        let read = self.backend(workdir.engine.fleet).and_then(|backend| backend::read_state(workdir, &backend));
        read.map_err(|error| anyhow::anyhow!("cannot read {}: {error:#}", self.location))
    }

    /// Replaces the state with the one in `file`.
    pub fn write(&self, workdir: &Workdir, file: &Path) -> Result<()> {
        backend::write_state(workdir, &self.backend(workdir.engine.fleet)?, file)
    }

    /// The lock file says only where the state is. How to reach it comes from the nearest stack with such a backend.
    fn backend(&self, fleet: &Fleet) -> Result<Backend> {
        if let Some(file) = self.location.local_file(&fleet.home) {
            return Ok(Backend::local(&file));
        }
        let (kind, place) = self.location.remote_arguments().context("that is no location of a state")?;
        let shared = |a: &str, b: &str| a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count();
        let likeness = |stack: &&StackPath| {
            (shared(fleet.entry(stack).state.as_str(), self.location.as_str()).min(3), shared(stack, self.stack))
        };
        let alike = fleet
            .paths()
            .filter(|stack| fleet.entry(stack).backend.as_ref().is_some_and(|backend| backend.kind == kind));
        let model = alike.max_by_key(likeness).map(|stack| fleet.backend(stack)).transpose()?;
        let mut arguments = model.and_then(|model| model.arguments.as_object().cloned()).unwrap_or_default();
        arguments.extend(place);
        Ok(Backend { kind: kind.to_owned(), arguments: Value::Object(arguments) })
    }
}
