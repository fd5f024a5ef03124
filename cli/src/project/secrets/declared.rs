//! Finds secrets files and keys that no stack uses. Without this check, a misspelt name would silently give a stack the
//! value from a shared file.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use terrane_common::{StackPath, credentials::is_secrets_file, manifest::Variable};
use walkdir::WalkDir;

use crate::{
    project::{
        Fleet,
        secret_files::{files_of, folders_of},
    },
    support::{files, text::suggestion},
};

pub struct DeclaredVariables {
    /// The names of the variables under each folder of the live tree.
    names: BTreeMap<String, BTreeSet<String>>,
    /// The folders with a stack whose variables are not known, because it is retired or has errors.
    uncertain: BTreeSet<String>,
    /// The files that apply to no stack, each with the folder that it is in.
    unused_files: Vec<(String, PathBuf)>,
}

/// Whether `name` ends in `secret` or `secrets`, and so may be a misspelt secrets file.
fn looks_like_secrets(name: &str) -> bool {
    name.to_ascii_lowercase().trim_end_matches('s').ends_with("secret")
}

impl DeclaredVariables {
    pub fn of(fleet: &Fleet) -> Self {
        let stacks = fleet.paths().map(|stack| (stack, &fleet.entry(stack).variables[..]));
        let uncertain = fleet.paths().filter(|stack| fleet.entry(stack).retired || fleet.is_broken(stack));
        let mut declared = Self::new(&fleet.live, stacks, uncertain);
        // Synth treats `secrets.toml` or `orders_secrets.toml` as a stack's file. That stack fails, and the others
        // still run.
        let misnamed =
            fleet.manifest.broken.iter().filter(|(stack, it)| looks_like_secrets(stack) && !it.errors.is_empty());
        let files =
            misnamed.map(|(stack, _)| (folders_of(stack)[2].to_owned(), fleet.live.join(format!("{stack}.toml"))));
        declared.unused_files.extend(files.filter(|(_, file)| file.exists()));
        declared
    }

    pub(super) fn new<'a>(
        live: &Path,
        stacks: impl IntoIterator<Item = (&'a StackPath, &'a [Variable])>,
        uncertain: impl IntoIterator<Item = &'a StackPath>,
    ) -> Self {
        let (mut names, mut used) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        for (stack, variables) in stacks {
            used.extend(files_of(live, stack));
            for folder in folders_of(stack) {
                names.entry(folder.to_owned()).or_default().extend(variables.iter().map(|one| one.name.clone()));
            }
        }
        // Synth reports a folder that cannot be read.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || entry.file_name() == ".secrets.toml"
                || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries = WalkDir::new(live).max_depth(3).follow_links(true).into_iter().filter_entry(is_shown).flatten();
        let is_meant = |name: &str| is_secrets_file(name) || (looks_like_secrets(name) && name.contains(['.', '_']));
        let unused_files = entries.filter(|entry| {
            !entry.file_type().is_dir()
                && is_meant(&entry.file_name().to_string_lossy())
                && !used.contains(entry.path())
        });
        // An environment may have no stack just now.
        let is_waiting = |file: &Path| {
            file.ends_with("_secrets.toml")
                && ["_env.toml", "_org.toml"].iter().any(|own| file.with_file_name(own).exists())
        };
        let unused_files = unused_files.filter(|entry| !is_waiting(entry.path())).map(|entry| {
            let folders = entry.path().ancestors().skip(1).map(|folder| files::portable_relative(folder, live));
            (folders.into_iter().find(|folder| names.contains_key(folder)).unwrap_or_default(), entry.into_path())
        });
        let uncertain = uncertain.into_iter().flat_map(folders_of).map(str::to_owned).collect();
        Self { unused_files: unused_files.collect(), uncertain, names }
    }

    /// Fails if a file that may have been meant for `stack` applies to none.
    pub(super) fn check_files(&self, stack: &StackPath) -> Result<()> {
        if let Some((_, file)) =
            self.unused_files.iter().find(|(folder, _)| folders_of(stack).contains(&folder.as_str()))
        {
            bail!(
                "{} applies to no stack. Delete it, or name it `<org>/<env>/<stack>.secrets.toml`, or `_secrets.toml` \
                 in a folder above that",
                files::display(file)
            );
        }
        Ok(())
    }

    /// Fails unless some stack under `folder` has the variable `name`. `own` are the current stack's variables.
    pub(super) fn check_key(&self, name: &str, folder: &str, own: &[Variable]) -> Result<(), String> {
        let hint = || suggestion(name, own.iter().map(|variable| variable.name.as_str()));
        if self.names.get(folder).is_some_and(|names| names.contains(name))
            || (self.uncertain.contains(folder) && hint().is_empty())
        {
            return Ok(());
        }
        Err(format!(
            "no stack that this file applies to has the variable `{name}`.{} Correct or delete the line",
            hint()
        ))
    }
}
