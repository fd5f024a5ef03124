//! Terrane's metadata in a state: which blocks are protected, which resources were moved, and whether it is retired.
//!
//! It is stored as outputs, because the code that a later run has may be deleted or out of date.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
pub use terrane_common::metadata::{MOVED, PROTECTED, RETIRED};
use terrane_common::{manifest::METADATA_FILE, metadata::declarations};

use super::{modules, workdir::Workdir};
use crate::support::{exit::refuse, files};

/// [`MOVED`] maps each address to [`TO`] or [`FROM`] and the other stack. After a move within the stack, it maps the new
/// address to [`FROM`] and the old one.
pub const TO: &str = "to ";
pub const FROM: &str = "from ";
/// Ends a note of [`TO`] while both states may hold the resource.
pub const UNFINISHED: &str = " (unfinished)";
/// The key in [`MOVED`] of a state that `terrane migrate` has copied. Its value is the new location.
pub const WHOLE_STATE: &str = "*";
pub const ALL: [&str; 3] = [PROTECTED, MOVED, RETIRED];

const SETTING: &str = "prevent_destroy";

/// The blocks that have `prevent_destroy` now. Modules must have been installed.
pub fn protected_blocks(workdir: &Workdir) -> Result<BTreeSet<String>> {
    if workdir.entry.retired {
        return Ok(BTreeSet::new());
    }
    let mut protected = BTreeSet::from_iter(workdir.entry.protected.iter().cloned());
    if workdir.entry.check_plan {
        let modules = modules::mentioning(workdir, SETTING);
        for (key, module) in modules.with_context(|| format!("cannot tell which resources have `{SETTING}`"))? {
            let calls = String::from_iter(key.split_terminator('.').map(|name| format!("module.{name}.")));
            let own = module.resources.iter().filter(|(_, own)| own.prevent_destroy);
            protected.extend(own.map(|(address, _)| format!("{calls}{address}")));
        }
    }
    Ok(protected)
}

/// Declares the metadata, so that the next plan includes it. `moved` is added to what `stacks.lock` has.
///
/// Where synth has declared a module that it cannot see into, this declares the blocks that the installed module protects.
pub fn write_outputs(workdir: &Workdir, moved: &BTreeMap<String, String>) -> Result<()> {
    let (entry, file) = (workdir.entry, workdir.dir.join(METADATA_FILE));
    let moved = entry.moved.clone().into_iter().chain(moved.clone()).collect();
    match declarations(Vec::from_iter(protected_blocks(workdir)?), &moved, entry.retired) {
        Some(text) => files::write_if_changed(&file, &text),
        // Synth would write its own again.
        None if !entry.unseen_modules.is_empty() => files::write_if_changed(&file, "{}"),
        None => files::remove(&file),
    }
}

/// Refuses a state whose `moved` metadata says that it has been migrated.
pub fn refuse_if_migrated(moved: &BTreeMap<String, String>) -> Result<()> {
    if let Some(copy) = moved.get(WHOLE_STATE) {
        refuse!(
            "its state has been migrated to {copy}, but this code still has the old location. Update your checkout. \
             To undo the change, run `terrane migrate` with it, and again without it"
        );
    }
    Ok(())
}
