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

/// Runs `work` on each stack, several at a time. Dependencies start first, but their dependents do not wait for them.
pub fn each(
    engine: &Engine,
    verb: &str,
    stacks: &Stacks,
    work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync,
) -> Outcomes {
    each_after(engine, verb, stacks, |_| Stacks::new(), work)
}

/// Runs `work` on each stack, after it has succeeded on the stacks that `first` returns for that one.
pub fn each_after(
    engine: &Engine,
    verb: &str,
    stacks: &Stacks,
    first: impl Fn(&StackPath) -> Stacks,
    work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync,
) -> Outcomes {
    engine.progress.begin(verb, stacks.len());
    let outcomes = schedule::run(&engine.fleet.in_order(stacks), first, engine.jobs(verb), |stack| {
        let task = engine.progress.start(stack);
        let result = Workdir::open(engine, stack).and_then(|workdir| work(&mut workdir.showing(task.clone())));
        let mut outcome = result.unwrap_or_else(|error| Outcome::from(&error));
        outcome.log = Some(files::display(&engine.log_path(stack)));
        engine.progress.finish(&task, outcome.status);
        outcome
    });
    engine.progress.end();
    outcomes
}

/// Collects a value from each stack. If that fails for a stack, it has no value, and its outcome says why.
pub fn collect<T: Send>(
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
