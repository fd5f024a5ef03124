//! `synth --keep-going`: leaves out the stacks that have errors and those that read from them, and writes the rest.

use std::collections::BTreeMap;

use super::{Fleet, lock::Lock, workers::Built};
use crate::{Error, Errors, Selector, manifest::Broken};

/// An error that stops only the stacks that one layer of the live tree applies to.
pub(crate) struct Confined {
    target: Selector,
    error: Error,
}

impl Fleet {
    /// Notes `found`, which stop the stacks at `target`. They go to `errors` unless synth can go on without those.
    pub(super) fn report(&mut self, target: &str, found: Vec<Error>, errors: &mut Vec<Error>) {
        match (&mut self.confined, target.parse::<Selector>()) {
            (Some(confined), Ok(selector)) if !target.is_empty() => {
                confined.extend(found.into_iter().map(|error| Confined { target: selector.clone(), error }));
            }
            _ => errors.extend(found),
        }
    }

    /// Whether the stack at `path`, if there is one, is left out because its settings have errors.
    pub fn is_unread(&self, path: &str) -> bool {
        self.confined_errors(path).next().is_some()
    }

    fn confined_errors(&self, path: &str) -> impl Iterator<Item = &Error> {
        self.confined.iter().flatten().filter(move |one| one.target.matches(path)).map(|one| &one.error)
    }
}

/// Takes the stacks with `errors`, and those that read from them, out of `built`. Fails on an error that is no stack's.
pub(super) fn take_out(
    fleet: &Fleet,
    lock: &Lock,
    built: &mut [Option<Built>],
    errors: Errors,
) -> Result<BTreeMap<String, Broken>, Errors> {
    let mut by_stack = errors.by_stack()?;
    for path in lock.stacks.iter().map(|old| &old.path).chain(&fleet.unread) {
        let found: Vec<_> = fleet.confined_errors(path).cloned().collect();
        by_stack.extend((!found.is_empty()).then(|| (path.clone(), found)));
    }
    let confined = fleet.confined.iter().flatten().map(|one| &one.error);
    let unowned: Vec<_> = confined.filter(|error| !by_stack.values().any(|found| found.contains(error))).collect();
    Errors::of(None, unowned.into_iter().cloned().collect()).into_result()?;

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
        let errors = found.iter().map(Error::to_string).collect();
        broken.insert(path.clone(), Broken { errors, ..describe(&path) });
    }
    loop {
        let before = broken.len();
        for (slot, stack) in fleet.slots.iter().zip(&mut *built) {
            let path = slot.site.path();
            let mut producers = stack.iter().flat_map(|stack| &stack.entry.imports).map(|import| &import.stack);
            let blocked_by = producers.find(|producer| broken.contains_key(*producer)).cloned();
            if blocked_by.is_some() || broken.contains_key(path) {
                broken.entry(path.to_owned()).or_insert_with(|| Broken { blocked_by, ..describe(path) });
                *stack = None;
            }
        }
        if broken.len() == before {
            return Ok(broken);
        }
    }
}
