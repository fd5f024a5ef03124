//! `synth --keep-going`: leaves out the stacks that have errors and those that read from them, and writes the rest.

use std::collections::{BTreeMap, HashMap};

use terrane_common::StackPath;

use super::{Fleet, lock::Lock, workers::Built};
use crate::{Error, Errors, manifest::Broken};

/// The errors that stop only the stacks that one layer of the live tree applies to, by `org`, `org/env`, `*/*/stack` or
/// `org/env/stack`.
pub(crate) type Confined = HashMap<String, Vec<Error>>;

impl Fleet {
    /// Notes `found`, which stop the stacks at `target`. They go to `errors` unless synth can go on without those.
    pub(super) fn report(&mut self, target: &str, found: Vec<Error>, errors: &mut Vec<Error>) {
        match &mut self.confined {
            Some(confined) if !target.is_empty() => confined.entry(target.to_owned()).or_default().extend(found),
            _ => errors.extend(found),
        }
    }

    /// Whether the stack at `path`, if there is one, is left out because its settings have errors.
    pub fn is_unread(&self, path: &StackPath) -> bool {
        self.confined.as_ref().is_some_and(|all| !all.is_empty() && targets(path).any(|one| all.contains_key(&one)))
    }
}

/// Those of the layers that apply to the stack at `path`.
fn targets(path: &StackPath) -> impl Iterator<Item = String> {
    path.folders().map(str::to_owned).into_iter().chain([format!("*/*/{}", path.name())])
}

/// Takes the stacks with `errors`, and those that read from them, out of `built`. Fails on an error that is no stack's.
pub(super) fn take_out(
    fleet: &Fleet,
    lock: &Lock,
    built: &mut [Option<Built>],
    errors: Errors,
) -> Result<BTreeMap<StackPath, Broken>, Errors> {
    let mut by_stack = errors.by_stack()?;
    let confined = fleet.confined.clone().unwrap_or_default();
    let mut unowned = confined.clone();
    for path in lock.stacks.iter().map(|old| &old.path).chain(&fleet.unread).filter(|path| fleet.is_unread(path)) {
        targets(path).for_each(|target| drop(unowned.remove(&target)));
        let mut found: Vec<_> = targets(path).filter_map(|target| confined.get(&target)).flatten().cloned().collect();
        found.sort();
        found.dedup();
        by_stack.insert(path.clone(), found);
    }
    Errors::of(None, unowned.into_values().flatten().collect()).into_result()?;

    let describe = |path: &str| {
        let (slot, old) = (fleet.find(path).map(|index| &fleet.slots[index]), lock.find(path));
        Broken {
            promote: slot.and_then(|slot| slot.site.config.promote.clone()),
            earlier_imports: old.map(|old| old.entry.reads.clone()).unwrap_or_default(),
            ..Broken::default()
        }
    };
    let mut broken = BTreeMap::new();
    for (path, found) in by_stack {
        let errors = found.iter().map(|error| error.diagnostic().clone()).collect();
        broken.insert(path.clone(), Broken { errors, ..describe(&path) });
    }
    loop {
        let before = broken.len();
        for (slot, stack) in fleet.slots.iter().zip(&mut *built) {
            let path = &slot.site.path;
            let mut producers = stack.iter().flat_map(|stack| &stack.entry.imports).map(|import| &import.stack);
            let blocked_by = producers.find(|producer| broken.contains_key(*producer)).cloned();
            if blocked_by.is_some() || broken.contains_key(path) {
                broken.entry(path.clone()).or_insert_with(|| Broken { blocked_by, ..describe(path) });
                *stack = None;
            }
        }
        if broken.len() == before {
            return Ok(broken);
        }
    }
}
