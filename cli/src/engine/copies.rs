//! The outputs and instance keys that are made from a provider's copy of an argument, and whether that is a secret.

use std::collections::HashMap;

use anyhow::Result;
use terrane_common::{address::without_keys, copies};
use terrane_hcl::{CopyUse, Module, Tree, User};

use super::{installed, modules, workdir::Workdir};

/// The stack's modules must have been installed.
pub fn uses(workdir: &Workdir) -> Result<Vec<CopyUse>> {
    let dirs = installed::modules(&workdir.dir, &workdir.data_dir);
    for dir in dirs.values() {
        if modules::mentions(dir, &Vec::from_iter(copies::types()))? {
            return Ok(Tree::read(&workdir.dir, &[], &dirs)?.copy_uses(copies::of)?);
        }
    }
    Ok(Vec::new())
}

/// Those of the outputs `names` that hold a secret, or may. Of one that the code no longer has, nothing tells.
pub fn secret_outputs<'a>(
    workdir: &Workdir,
    marks: &Marks,
    names: impl Iterator<Item = &'a String>,
) -> Result<Vec<&'a String>> {
    if marks.0.is_empty() {
        return Ok(Vec::new());
    }
    let (uses, declared) = (uses(workdir)?, Module::read_alone(&workdir.dir)?.outputs);
    let is_in =
        |name: &str, copy: &CopyUse| matches!(&copy.user, User::Output(own) if own == name) && marks.is_secret(copy);
    Ok(names.filter(|name| !declared.contains_key(*name) || uses.iter().any(|copy| is_in(name, copy))).collect())
}

/// The path of each sensitive part of an argument that is copied, by the address of its resource without instance keys.
#[derive(Default)]
pub struct Marks(HashMap<String, Vec<Vec<String>>>);

impl Marks {
    pub fn add(&mut self, address: &str, path: Vec<String>) {
        let address = without_keys(address);
        let copied = address.rsplit('.').nth(1).and_then(copies::of);
        if copied.is_some_and(|(argument, _)| path.first().is_none_or(|first| first == argument)) {
            self.0.entry(address).or_default().push(path);
        }
    }

    pub fn is_secret(&self, copy: &CopyUse) -> bool {
        self.0.get(&copy.resource).is_some_and(|paths| paths.iter().any(|path| copy.overlaps(path)))
    }
}
