//! What a synth did.

use std::{fmt, path::PathBuf};

use terrane_common::text::{counted, shell_word};

use super::{fleet::Fleet, workers::Built};
use crate::manifest::{Manifest, Waived};

/// What a synth did. Its text ends with the next command to run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The stacks that were chosen.
    pub stacks: Vec<String>,
    /// Those among them whose files changed.
    pub changed: Vec<String>,
    /// The stacks whose output was removed.
    pub removed: Vec<String>,
    /// How many resources the chosen stacks declare.
    pub resources: usize,
    /// The findings that were waived, each with its stack.
    pub waived: Vec<(String, Waived)>,
    /// The stacks that `--keep-going` left out.
    pub broken: Vec<String>,
    /// What is left to delete of the stacks that `--retired` names.
    pub(super) leftovers: Vec<String>,
    out: PathBuf,
    pub(super) lock_written: Option<PathBuf>,
    /// A stack that can be applied first: it imports nothing, and its state is local if any stack's is.
    /// With it is the folder that the engine runs in, relative to `out`.
    first: Option<(String, String)>,
}

impl Summary {
    pub(super) fn new(fleet: &Fleet, written: &[Option<Built>], previous: &Manifest) -> Self {
        let written =
            || fleet.stacks.iter().zip(written).filter_map(|(spec, stack)| Some((spec.site.path(), stack.as_ref()?)));
        let first =
            written().min_by_key(|(_, stack)| (!stack.entry.imports.is_empty(), !stack.entry.has_local_state()));
        let mut summary = Self {
            stacks: Vec::new(),
            changed: Vec::new(),
            removed: previous
                .stacks
                .keys()
                .filter(|path| fleet.find(path).is_none())
                .map(ToString::to_string)
                .collect(),
            resources: 0,
            waived: Vec::new(),
            broken: Vec::new(),
            leftovers: fleet.leftovers.clone(),
            out: fleet.paths.shown(&fleet.paths.out).to_owned(),
            lock_written: None,
            first: first.map(|(path, stack)| (path.to_owned(), stack.entry.path_of(path, ""))),
        };
        for (path, stack) in written() {
            summary.stacks.push(path.to_owned());
            summary.changed.extend(stack.has_changed.then(|| path.to_owned()));
            summary.resources += stack.resources;
            summary.waived.extend(stack.entry.waived.iter().map(|waived| (path.to_owned(), waived.clone())));
        }
        summary
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 10;
        let (stacks, resources) = (counted(self.stacks.len(), "stack"), counted(self.resources, "resource"));
        writeln!(f, "Synthesised {stacks} ({resources}) into {}: {} changed.", self.out.display(), self.changed.len())?;
        let waived = self
            .waived
            .iter()
            .map(|(stack, Waived { policy, address, reason })| format!("{policy} for {address} in {stack}: {reason}"));
        for (verb, lines) in [
            ("wrote", self.changed.clone()),
            ("removed", self.removed.clone()),
            ("waived", waived.collect()),
            ("left out", self.broken.clone()),
        ] {
            lines.iter().take(LISTED).try_for_each(|line| writeln!(f, "  {verb} {line}"))?;
            if lines.len() > LISTED {
                writeln!(f, "  {verb} {} more", lines.len() - LISTED)?;
            }
        }
        if let Some(lock) = &self.lock_written {
            writeln!(f, "Updated {}; commit it.", lock.display())?;
        }
        let Some((stack, workdir)) = &self.first else { return Ok(()) };
        let folder = shell_word(&self.out.join(workdir).to_string_lossy());
        writeln!(f, "Next: terrane plan {stack}\n  or: cd {folder} && terraform init && terraform plan")
    }
}
