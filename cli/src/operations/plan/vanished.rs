//! Detects that a provider now uses another account or region. The plan would create its resources again there, and
//! leave the originals running with no state.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::engine::{
    Workdir, backend,
    changes::{Action, Changes},
};

/// Providers with no account. Their resources disappear in normal use, as files and expiring certificates do.
const HAS_NO_ACCOUNT: [&str; 3] = ["local", "time", "tls"];

/// The resources that `changes` would create again, for each provider configuration that found none of its resources.
pub fn find(changes: &Changes, workdir: &Workdir) -> Result<Vec<String>> {
    let outside = BTreeSet::from_iter(&changes.changed_outside);
    let again = changes.resources.iter().filter(|change| {
        let provider = change.r#type.split('_').next().unwrap_or_default();
        change.action == Action::Create && outside.contains(&change.address) && !HAS_NO_ACCOUNT.contains(&provider)
    });
    let again: BTreeSet<_> = again.map(|change| &change.address).collect();
    if again.is_empty() {
        return Ok(Vec::new());
    }
    let (state, missing) = (backend::pull_state(workdir)?, BTreeSet::from_iter(&changes.missing));
    let mut held = BTreeMap::<&str, Vec<String>>::new();
    for resource in state.managed() {
        held.entry(&resource.provider).or_default().extend(resource.addresses());
    }
    held.retain(|_, addresses| addresses.iter().all(|address| again.contains(address) || missing.contains(address)));
    Ok(held.into_values().flatten().filter(|address| again.contains(address)).collect())
}
