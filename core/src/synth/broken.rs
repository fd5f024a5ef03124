//! `synth --keep-going`: leaves out the stacks that have errors and those that read from them, and writes the rest.

use std::collections::BTreeMap;

use terrane_common::StackPath;

use super::{
    fleet::{Fleet, targets},
    lock::Lock,
    workers::Built,
};
use crate::{Errors, manifest::Broken};

/// Takes the stacks with `errors`, and those that read from them, out of `built`. Fails on an error that is no stack's.
pub(super) fn take_out(
    fleet: &Fleet,
    lock: &Lock,
    built: &mut [Option<Built>],
    errors: Errors,
) -> Result<BTreeMap<StackPath, Broken>, Errors> {
    let mut by_stack = errors.by_stack()?;
    let layer_errors = fleet.layer_errors.clone().unwrap_or_default();
    let mut unowned = layer_errors.clone();
    for path in lock.stacks.iter().map(|old| &old.path).chain(&fleet.left_out).filter(|path| fleet.is_left_out(path)) {
        targets(path).for_each(|target| drop(unowned.remove(&target)));
        let mut found: Vec<_> =
            targets(path).filter_map(|target| layer_errors.get(&target)).flatten().cloned().collect();
        found.sort();
        found.dedup();
        by_stack.insert(path.clone(), found);
    }
    Errors::of(None, unowned.into_values().flatten().collect()).into_result()?;

    let describe = |path: &str| {
        let (spec, old) = (fleet.find(path).map(|index| &fleet.stacks[index]), lock.find(path));
        Broken {
            promote: spec.and_then(|spec| spec.site.config.promote.clone()),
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
        for (spec, stack) in fleet.stacks.iter().zip(&mut *built) {
            let path = &spec.site.path;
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
