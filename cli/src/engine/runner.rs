//! Runs work in the folders of many stacks, with progress and a log for each.

use std::{collections::BTreeMap, sync::Mutex};

use anyhow::Result;
use terrane_common::StackPath;

use super::{
    context::Engine,
    outcome::{Outcome, Outcomes, Status},
    schedule,
    workdir::Workdir,
};
use crate::{project::Stacks, support::files};

/// Does `work` on each stack, several at a time, starting with producers but not waiting for them.
pub fn each(
    engine: &Engine,
    verb: &str,
    stacks: &Stacks,
    work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync,
) -> Outcomes {
    each_after(engine, verb, stacks, |_| Stacks::new(), work)
}

/// Does `work` on each stack once it has succeeded on those that `first` gives for that stack.
pub fn each_after(
    engine: &Engine,
    verb: &str,
    stacks: &Stacks,
    first: impl Fn(&StackPath) -> Stacks,
    work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync,
) -> Outcomes {
    engine.progress.begin(verb, stacks.len());
    let outcomes = schedule::run(&engine.fleet.in_order(stacks), first, engine.jobs, |stack| {
        let task = engine.progress.start(stack);
        let result = Workdir::open(engine, stack).and_then(|workdir| work(&mut workdir.showing(task.clone())));
        let mut outcome = result.unwrap_or_else(|error| Outcome::from(&error));
        outcome.log = Some(files::shown(&engine.log_path(stack)));
        engine.progress.finish(&task, outcome.status);
        outcome
    });
    engine.progress.end();
    outcomes
}

/// Fetches something from each stack. A stack for which that fails has an outcome that says why, and no value.
pub fn gather<T: Send>(
    engine: &Engine,
    verb: &str,
    stacks: &Stacks,
    fetch: impl Fn(&mut Workdir) -> Result<T> + Sync,
) -> (BTreeMap<StackPath, T>, Outcomes) {
    let values = Mutex::new(BTreeMap::new());
    let outcomes = each(engine, verb, stacks, |workdir| {
        let value = fetch(workdir)?;
        values.lock().unwrap().insert(workdir.stack.clone(), value);
        Ok(Status::Ok.into())
    });
    (values.into_inner().unwrap(), outcomes)
}
