//! Checks a plan against Terrane's metadata in the state: what is protected, and what was moved to another stack.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;
use terrane_common::address::{is_at_or_below, without_keys};

use super::json::PlanJson;
use crate::{
    engine::{
        Workdir,
        changes::{Action, Changes, ResourceChange},
        metadata,
    },
    support::exit::refuse,
};

/// What a plan does to Terrane's own outputs: `create`, `update` or `delete`.
pub struct MetadataChanges {
    protected: Option<String>,
    moved: Option<String>,
}

impl MetadataChanges {
    /// Takes those outputs out of `changes`.
    pub fn take(changes: &mut Changes) -> Self {
        Self { protected: changes.outputs.remove(metadata::PROTECTED), moved: changes.outputs.remove(metadata::MOVED) }
    }

    /// Whether [`add_to`](Self::add_to) must be given the plan's values.
    pub fn needs_values(&self) -> bool {
        self.protected.as_ref().is_some_and(|action| action != "create") || self.moved.is_some()
    }

    /// The entries of the `moved` metadata that the plan would remove although they are still true afterwards.
    pub fn dropped_moves(&self, changes: &Changes, plan: &PlanJson) -> Result<BTreeMap<String, String>> {
        let mut moved: BTreeMap<String, String> = before(plan, metadata::MOVED)?;
        let undone =
            changes.resources.iter().filter(|change| change.earlier_move.is_some() || change.moved_from.is_some());
        let undone: Vec<_> = undone.flat_map(|change| change.moved_from.iter().chain([&change.address])).collect();
        moved.retain(|noted, _| !undone.iter().any(|address| is_at_or_below(address, noted)));
        Ok(moved)
    }

    pub fn add_to(&self, changes: &mut Changes, plan: &PlanJson, workdir: &Workdir, is_destroy: bool) -> Result<()> {
        self.add_protection(changes, plan, workdir)?;
        let moved: BTreeMap<String, String> = before(plan, metadata::MOVED)?;
        metadata::refuse_if_migrated(&moved)?;
        let note = |address: &str, way: &str| {
            moved.iter().find(|(noted, note)| note.starts_with(way) && is_at_or_below(address, noted))
        };
        // The prior state already has the plan's own renames.
        let renamed: BTreeSet<_> =
            changes.resources.iter().filter(|it| it.moved_from.is_some()).map(|it| &*it.address).collect();
        let held = plan.prior_resources().into_iter().filter(|resource| resource["mode"] == "managed");
        let held =
            held.filter_map(|resource| resource["address"].as_str()).filter(|address| !renamed.contains(address));
        if let Some((address, note)) = held.into_iter().find_map(|address| note(address, metadata::TO)) {
            refuse!(
                "a move of {address} {note} is unfinished, and both states may hold it. Run `terrane move --resume` \
                 or `--abandon` in the checkout where the move started"
            );
        }
        for change in &mut changes.resources {
            let undone = match change.action {
                // Code that has the resource knows of the move, and can destroy it with the rest.
                Action::Delete => {
                    note(&change.address, metadata::FROM).filter(|(noted, _)| !(is_destroy && plan.declares(noted)))
                }
                action if action == Action::Create || change.imported => note(&change.address, metadata::TO),
                _ => None,
            };
            change.earlier_move = undone.map(|(_, note)| note.clone());
        }
        Ok(())
    }

    fn add_protection(&self, changes: &mut Changes, plan: &PlanJson, workdir: &Workdir) -> Result<()> {
        let now = if self.protected.as_deref() == Some("delete") {
            BTreeSet::new()
        } else {
            metadata::protected_blocks(workdir)?
        };
        let was = if self.protected.is_some() { before(plan, metadata::PROTECTED)? } else { now.clone() };
        // A state from an earlier release has no list of protected blocks, so a retired stack's comes from the
        // manifest.
        let dropped = if workdir.entry.retired { &workdir.entry.protected[..] } else { &[] };
        let blocks = |change: &ResourceChange| {
            Vec::from_iter(change.moved_from.iter().chain([&change.address]).map(|own| without_keys(own)))
        };
        let (mut added, mut lifted) = (&now - &was, &was - &now);
        for change in &mut changes.resources {
            let blocks = blocks(change);
            let is_protected = blocks.iter().any(|block| was.contains(block) || dropped.contains(block));
            change.protected = change.action.is_destructive() && is_protected;
            // A block that is created, renamed or forgotten together with its protection needs no separate line.
            let is_carried = is_protected && now.contains(&without_keys(&change.address));
            for block in &blocks {
                if is_carried || change.action == Action::Create {
                    added.remove(block);
                }
                if is_carried || change.protected || change.action == Action::Forget {
                    lifted.remove(block);
                }
            }
        }
        (changes.protect, changes.unprotect) = (added.into_iter().collect(), lifted.into_iter().collect());
        Ok(())
    }
}

fn before<'a, T: Deserialize<'a> + Default>(plan: &'a PlanJson, name: &str) -> Result<T> {
    let value = Option::deserialize(plan.output_before(name)).ok();
    Ok(value
        .with_context(|| format!("the output `{name}` is reserved for Terrane. Rename your output"))?
        .unwrap_or_default())
}
