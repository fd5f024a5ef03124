//! What Terrane notes in a state, as outputs, because the code that said it may be gone or out of date.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result};
use serde_json::json;
use terrane_hcl::{Installed, Module};

use super::{Workdir, config::as_literal};
use crate::files;

/// Lists the blocks that had `prevent_destroy` at the last apply.
pub const PROTECTED: &str = "terrane_protected";
/// Has the stack that `terrane move` took each address to. An apply drops it once the remote has the new code.
pub const MOVED: &str = "terrane_moved";
pub const ALL: [&str; 2] = [PROTECTED, MOVED];

/// In a stack's folder. It declares those outputs.
const FILE: &str = "terrane_marks.tf.json";
const SETTING: &str = "prevent_destroy";

impl Workdir<'_> {
    /// The blocks that have `prevent_destroy` now. Modules must have been installed.
    pub fn protected(&self) -> Result<BTreeSet<String>> {
        if self.entry.retired {
            return Ok(BTreeSet::new());
        }
        let mut protected = BTreeSet::from_iter(self.entry.protected.iter().cloned());
        if self.entry.check_plan {
            let called = Installed::list(&self.data_dir).into_iter().filter(|module| !module.key.is_empty());
            let called = called.map(|module| {
                (
                    String::from_iter(module.key.split('.').map(|name| format!("module.{name}."))),
                    self.dir.join(module.dir),
                )
            });
            for (prefix, dir) in called.chain([(String::new(), self.dir.clone())]) {
                protected.extend(protected_in(&dir)?.into_iter().map(|address| format!("{prefix}{address}")));
            }
        }
        Ok(protected)
    }

    /// Has the next plan note them in the state, along with what has been `moved`.
    pub fn write_marks(&self, moved: &BTreeMap<String, String>) -> Result<()> {
        let protected = self.protected()?;
        let protected = (!protected.is_empty()).then(|| (PROTECTED, json!({ "value": protected })));
        let moved = (!moved.is_empty()).then(|| (MOVED, json!({ "value": moved })));
        match BTreeMap::from_iter(protected.into_iter().chain(moved)) {
            outputs if outputs.is_empty() => files::remove(&self.dir.join(FILE)),
            outputs => files::write_if_changed(&self.dir.join(FILE), &as_literal(&json!({ "output": outputs }))),
        }
    }
}

fn protected_in(dir: &Path) -> Result<Vec<String>> {
    // The engine remembers modules that are no longer called, and most modules need not be parsed.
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
    let module = Module::read_alone(dir).with_context(|| format!("cannot tell which resources have `{SETTING}`"))?;
    Ok(module.resources.into_iter().filter(|(_, own)| own.prevent_destroy).map(|(address, _)| address).collect())
}
