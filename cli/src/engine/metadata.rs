//! Terrane's metadata in a state: which blocks are protected, and which resources were moved.
//!
//! It is stored as outputs, because the code that a later run has may be deleted or out of date.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::json;
use terrane_common::manifest::{METADATA_FILE, PROTECTED_OUTPUT};

use super::{modules, workdir::Workdir};
use crate::support::{exit::refuse, files, text::literal_json};

/// Lists the blocks that had `prevent_destroy` at the last apply.
pub const PROTECTED: &str = PROTECTED_OUTPUT;
/// Maps each address that `terrane move` moved out or in to [`TO`] or [`FROM`] and the other stack. After a move
/// within the stack, it maps the new address to [`FROM`] and the old one. An apply removes this output once the git remote
/// has the new code.
pub const MOVED: &str = "terrane_moved";
pub const TO: &str = "to ";
pub const FROM: &str = "from ";
/// The key in [`MOVED`] of a state that `terrane migrate` has copied. Its value is the new location.
pub const WHOLE_STATE: &str = "*";
pub const ALL: [&str; 2] = [PROTECTED, MOVED];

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

/// Declares the outputs that record the protected blocks and what has `moved`, so that the next plan includes them.
///
/// Synth has declared the protected blocks that it can see. This adds those that only an installed module shows.
pub fn write_outputs(workdir: &Workdir, moved: &BTreeMap<String, String>) -> Result<()> {
    let protected = protected_blocks(workdir)?;
    let protected = (!protected.is_empty()).then(|| (PROTECTED, json!({ "value": protected })));
    let moved = (!moved.is_empty()).then(|| (MOVED, json!({ "value": moved })));
    match BTreeMap::from_iter(protected.into_iter().chain(moved)) {
        outputs if outputs.is_empty() => files::remove(&workdir.dir.join(METADATA_FILE)),
        outputs => {
            files::write_if_changed(&workdir.dir.join(METADATA_FILE), &literal_json(&json!({ "output": outputs })))
        }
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
