//! Reads the code of a stack's root module, and of the modules that the engine has installed for it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use terrane_hcl::Module;

use super::{installed, workdir::Workdir};
use crate::support::files;

/// The modules whose code has `word` in it, so that most need not be parsed. Each comes with the names of the calls
/// that lead to it, joined with dots.
pub fn mentioning(workdir: &Workdir, word: &str) -> Result<Vec<(String, Module)>> {
    let dirs = installed::modules(&workdir.dir, &workdir.data_dir);
    let mut modules = Vec::new();
    for (key, dir) in &dirs {
        if mentions(dir, &[word])? && is_called(key, &dirs)? {
            modules.push((key.clone(), Module::read_alone(dir)?));
        }
    }
    Ok(modules)
}

/// The engine goes on listing a module after its call is removed.
fn is_called(key: &str, dirs: &BTreeMap<String, PathBuf>) -> Result<bool> {
    let (caller, name) = key.rsplit_once('.').unwrap_or(("", key));
    let calls_it = |dir| Ok::<_, anyhow::Error>(Module::read_alone(dir)?.calls.contains_key(name));
    Ok(key.is_empty() || (is_called(caller, dirs)? && dirs.get(caller).map_or(Ok(false), |dir| calls_it(dir))?))
}

/// Whether the code of the module in `dir` has one of `words` in it.
pub fn mentions(dir: &Path, words: &[&str]) -> Result<bool> {
    for path in installed::code_files(dir)? {
        let code = String::from_utf8_lossy_owned(files::read(&path)?);
        if words.iter().any(|word| code.contains(word)) {
            return Ok(true);
        }
    }
    Ok(false)
}
