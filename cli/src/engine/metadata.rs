//! Terrane's metadata in a state: which blocks are protected, and which resources were moved.
//!
//! It is stored as outputs, because the code that a later run has may be deleted or out of date.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::json;
use terrane_hcl::{Installed, Module};

use super::workdir::Workdir;
use crate::support::{exit::refuse, files, text::literal_json};

/// Lists the blocks that had `prevent_destroy` at the last apply.
pub const PROTECTED: &str = "terrane_protected";
/// Maps each address that `terrane move` moved out or in to [`TO`] or [`FROM`] and the other stack. After a move
/// within the stack, it maps the new address to [`FROM`] and the old one. An apply removes this output once the git remote
/// has the new code.
pub const MOVED: &str = "terrane_moved";
pub const TO: &str = "to ";
pub const FROM: &str = "from ";
/// The key in [`MOVED`] of a state that `terrane migrate` has copied. Its value is the new location.
pub const WHOLE_STATE: &str = "*";
pub const ALL: [&str; 2] = [PROTECTED, MOVED];

/// The file in a stack's folder that declares those outputs.
const FILE: &str = "terrane_marks.tf.json";
const SETTING: &str = "prevent_destroy";

/// The blocks that have `prevent_destroy` now. Modules must have been installed.
pub fn protected_blocks(workdir: &Workdir) -> Result<BTreeSet<String>> {
    if workdir.entry.retired {
        return Ok(BTreeSet::new());
    }
    let mut protected = BTreeSet::from_iter(workdir.entry.protected.iter().cloned());
    if workdir.entry.check_plan {
        let installed =
            Installed::list(&workdir.data_dir).into_iter().map(|module| (module.key, workdir.dir.join(module.dir)));
        let dirs: BTreeMap<_, _> = installed.chain([(String::new(), workdir.dir.clone())]).collect();
        for (key, dir) in &dirs {
            let own = protected_in(dir)?;
            if !own.is_empty() && is_called(key, &dirs)? {
                let calls = String::from_iter(key.split_terminator('.').map(|name| format!("module.{name}.")));
                protected.extend(own.iter().map(|address| format!("{calls}{address}")));
            }
        }
    }
    Ok(protected)
}

/// Declares the outputs that record the protected blocks and what has `moved`, so that the next plan includes them.
pub fn write_outputs(workdir: &Workdir, moved: &BTreeMap<String, String>) -> Result<()> {
    let protected = protected_blocks(workdir)?;
    let protected = (!protected.is_empty()).then(|| (PROTECTED, json!({ "value": protected })));
    let moved = (!moved.is_empty()).then(|| (MOVED, json!({ "value": moved })));
    match BTreeMap::from_iter(protected.into_iter().chain(moved)) {
        outputs if outputs.is_empty() => files::remove(&workdir.dir.join(FILE)),
        outputs => files::write_if_changed(&workdir.dir.join(FILE), &literal_json(&json!({ "output": outputs }))),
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

/// The engine goes on listing a module after its call is removed.
fn is_called(key: &str, dirs: &BTreeMap<String, PathBuf>) -> Result<bool> {
    let (caller, name) = key.rsplit_once('.').unwrap_or(("", key));
    let calls_it = |dir| Ok::<_, anyhow::Error>(read(dir)?.calls.contains_key(name));
    Ok(key.is_empty() || (is_called(caller, dirs)? && dirs.get(caller).map_or(Ok(false), |dir| calls_it(dir))?))
}

fn read(dir: &Path) -> Result<Module> {
    Module::read_alone(dir).with_context(|| format!("cannot tell which resources have `{SETTING}`"))
}

fn protected_in(dir: &Path) -> Result<Vec<String>> {
    // Most modules need not be parsed.
    let mut mentions_it = false;
    for entry in if dir.is_dir() { fs::read_dir(dir)?.collect() } else { Vec::new() } {
        let path = entry?.path();
        let is_code =
            [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
        mentions_it |= is_code && path.is_file() && String::from_utf8_lossy(&files::read(&path)?).contains(SETTING);
    }
    if !mentions_it {
        return Ok(Vec::new());
    }
    Ok(read(dir)?.resources.into_iter().filter(|(_, own)| own.prevent_destroy).map(|(address, _)| address).collect())
}
