//! The outputs and instance keys that are made from a provider's copy of an argument, and whether that is a secret.

use std::collections::HashMap;

use anyhow::Result;
use terrane_common::{address::without_keys, copies};
use terrane_hcl::{CopyUse, Tree, User};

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

/// The path of each sensitive part of a resource, by its address without instance keys.
#[derive(Default)]
pub struct Marks(HashMap<String, Vec<Vec<String>>>);

impl Marks {
    pub fn add(&mut self, address: &str, path: Vec<String>) {
        self.0.entry(without_keys(address)).or_default().push(path);
    }

    pub fn is_secret(&self, copy: &CopyUse) -> bool {
        self.0.get(&copy.resource).is_some_and(|paths| paths.iter().any(|path| copy.overlaps(path)))
    }

    /// The names of the outputs among `uses` that hold a secret.
    pub fn secret_outputs<'a>(&self, uses: &'a [CopyUse]) -> Vec<&'a str> {
        let output = |copy: &'a CopyUse| if let User::Output(name) = &copy.user { Some(name.as_str()) } else { None };
        uses.iter().filter(|copy| self.is_secret(copy)).filter_map(output).collect()
    }
}
