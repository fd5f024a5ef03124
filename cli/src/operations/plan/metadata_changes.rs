//! Checks a plan against Terrane's metadata in the state: what is protected, moved or retired.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;
use terrane_common::{
    address::{is_at_or_below, without_keys},
    metadata::unseen_call,
};

use super::json::PlanJson;
use crate::{
    engine::{
        Workdir,
        changes::{Action, Changes, ResourceChange},
        metadata,
    },
    operations::guards::lost_state,
    support::exit::refuse,
};

/// What became of each address that was moved.
type Notes = BTreeMap<String, String>;

/// What a plan does to Terrane's own outputs: `create`, `update` or `delete`.
pub struct MetadataChanges {
    protected: Option<String>,
    moved: Option<String>,
    retired: Option<String>,
}

impl MetadataChanges {
    /// Takes those outputs out of `changes`.
    pub fn take(changes: &mut Changes) -> Self {
        let [protected, moved, retired] = metadata::ALL.map(|name| changes.outputs.remove(name));
        Self { protected, moved, retired }
    }

    pub fn is_empty(&self) -> bool {
        self.protected.is_none() && self.moved.is_none() && self.retired.is_none()
    }

    /// Whether [`add_to`](Self::add_to) must be given the plan's values.
    pub fn needs_values(&self) -> bool {
        self.protected.as_ref().is_some_and(|action| action != "create") || self.moved.is_some()
    }

    /// The entries of the `moved` metadata that the plan would remove although they are still true afterwards.
    pub fn dropped_moves(&self, changes: &Changes, plan: &PlanJson, workdir: &Workdir) -> Result<Notes> {
        let mut moved: Notes = before(plan, metadata::MOVED)?;
        moved.retain(|noted, note| workdir.entry.moved.get(noted) != Some(note));
        let undone =
            changes.resources.iter().filter(|change| change.earlier_move.is_some() || change.moved_from.is_some());
        let undone: Vec<_> = undone.flat_map(|change| change.moved_from.iter().chain([&change.address])).collect();
        moved.retain(|noted, _| !undone.iter().any(|address| is_at_or_below(address, noted)));
        Ok(moved)
    }

    pub fn add_to(&self, changes: &mut Changes, plan: &PlanJson, workdir: &Workdir, is_destroy: bool) -> Result<()> {
        changes.revives = !is_destroy && self.retired.as_deref() == Some("delete");
        self.add_protection(changes, plan, workdir)?;
        self.add_moves(changes, plan, workdir, is_destroy)
    }

    fn add_moves(&self, changes: &mut Changes, plan: &PlanJson, workdir: &Workdir, is_destroy: bool) -> Result<()> {
        let is_unchanged = self.moved.is_none() && !is_destroy;
        let moved: Notes = if is_unchanged { workdir.entry.moved.clone() } else { before(plan, metadata::MOVED)? };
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
        let mut leaving = held.filter_map(|address| note(address, metadata::TO));
        if let Some((address, note)) =
            leaving.find_map(|(address, note)| Some((address, note.strip_suffix(metadata::UNFINISHED)?)))
        {
            refuse!(
                "a move of {address} {note} is unfinished, and both states may hold it. Run `terrane move --resume` \
                 or `--abandon` in the checkout where the move started"
            );
        }
        let mut committed = None;
        for change in &mut changes.resources {
            let undone = match change.action {
                // Code that has the resource knows of the move, and can destroy it with the rest.
                Action::Delete => {
                    note(&change.address, metadata::FROM).filter(|(noted, _)| !(is_destroy && plan.declares(noted)))
                }
                action if action == Action::Create || change.imported => note(&change.address, metadata::TO),
                _ => None,
            };
            let Some((noted, note)) = undone else { continue };
            // Code that was committed with the move, and has changed since, means what it says.
            if committed.is_none() {
                committed = Some(lost_state::committed_moves(workdir.engine.fleet, &workdir.stack)?);
            }
            if committed.as_ref().and_then(|committed| committed.get(noted)) != Some(note) {
                change.earlier_move = Some(note.trim_end_matches(metadata::UNFINISHED).to_owned());
            }
        }
        Ok(())
    }

    fn add_protection(&self, changes: &mut Changes, plan: &PlanJson, workdir: &Workdir) -> Result<()> {
        let now = if self.protected.as_deref() == Some("delete") {
            BTreeSet::new()
        } else {
            metadata::protected_blocks(workdir)?
        };
        let recorded = if self.protected.is_some() { before(plan, metadata::PROTECTED)? } else { now.clone() };
        let (unseen, mut was): (BTreeSet<_>, BTreeSet<_>) =
            recorded.into_iter().partition(|member| unseen_call(member).is_some());
        // After an apply with the engine alone, only the very module that was applied tells what it protects.
        let unseen_around = |block: &str| {
            let around = unseen.iter().find(|it| unseen_call(it).is_some_and(|call| is_at_or_below(block, call)));
            around.map(|module| workdir.entry.unseen_modules.contains(module))
        };
        was.extend(now.iter().filter(|block| unseen_around(block) == Some(true)).cloned());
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
            let is_unknown = |block: &String| unseen_around(block).is_some_and(|same| !same || !plan.declares(block));
            change.may_be_protected = change.action.is_destructive() && !is_protected && blocks.iter().any(is_unknown);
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
