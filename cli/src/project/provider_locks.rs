//! The provider versions and checksums that are committed, under `provider-locks/<engine>/`.
//!
//! A stack's `.terraform.lock.hcl` is put together from one file for each provider and version constraint. So a
//! thousand stacks need a handful of files, and adding a provider to a stack upgrades no other. Modules and HCL can
//! need providers that synth does not know of, so such a stack has a whole lock file to itself.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use terrane_common::StackPath;

use super::fleet::Fleet;
use crate::support::files;

/// The engines, in the order in which they are looked for.
pub const ENGINES: [&str; 2] = ["terraform", "tofu"];

/// The name under which the engines expect the lock file.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";
/// The folder of recorded locks, beside `stacks.lock`.
pub const FOLDER: &str = "provider-locks";

/// The `provider` blocks of a lock file, by the provider's full address.
#[derive(Clone, Default, PartialEq)]
pub struct ProviderLocks(pub BTreeMap<String, String>);

/// The committed lock files that one stack uses with one engine.
pub struct LockStore {
    /// By the provider's source, as the stack gives it.
    shared: BTreeMap<String, PathBuf>,
    own: Option<PathBuf>,
}

/// The folder of all lock files.
pub fn root(fleet: &Fleet) -> PathBuf {
    fleet.home.join(FOLDER)
}

/// The lock files that `stack` would use with either engine.
pub fn files_of(fleet: &Fleet, stack: &StackPath) -> Vec<PathBuf> {
    ENGINES.iter().flat_map(|engine| LockStore::new(fleet, engine, stack).files()).collect()
}

/// The engines that have files in the folder of provider `locks`.
pub fn locked_engines(locks: &Path) -> Vec<&'static str> {
    ENGINES.into_iter().filter(|name| locks.join(name).is_dir()).collect()
}

impl LockStore {
    pub fn new(fleet: &Fleet, engine: &str, stack: &StackPath) -> Self {
        let (dir, entry) = (root(fleet).join(engine), fleet.entry(stack));
        let providers = entry.providers.iter().filter(|(source, _)| !source.starts_with("terraform.io/builtin/"));
        let shared = providers.map(|(source, constraint)| {
            let name: String =
                source.rsplit('/').take(1).flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect();
            let digest = files::digest(format!("{source} {constraint}"));
            (source.to_lowercase(), dir.join(format!("{name}-{}.hcl", &digest[..8])))
        });
        Self { shared: shared.collect(), own: entry.check_plan.then(|| dir.join(format!("{stack}.hcl"))) }
    }

    /// The files that decide the stack's versions.
    pub fn files(&self) -> Vec<PathBuf> {
        self.own.clone().map_or_else(|| self.shared.values().cloned().collect(), |own| vec![own])
    }

    /// Whether the stack has modules or HCL, and so a file of its own.
    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    /// Whether every provider is locked.
    pub fn is_complete(&self) -> bool {
        self.files().iter().all(|file| file.exists())
    }

    pub fn read(&self) -> Result<ProviderLocks> {
        // A new file of the stack's own starts from the versions that other stacks use.
        let files = match &self.own {
            Some(own) if own.exists() => vec![own],
            _ => self.shared.values().collect(),
        };
        let mut all = ProviderLocks::default();
        for file in files {
            if let Some(text) = files::read_optional_text(file)? {
                let locks = ProviderLocks::parse(&text).map_err(|offset| files::location(file, &text, offset));
                let remedy = "this is not a provider lock. Restore the file from git, or delete it to create a new one";
                all.0.extend(locks.map_err(|place| anyhow::anyhow!("{place}: {remedy}"))?.0);
            }
        }
        Ok(all)
    }

    /// Records what an engine chose. Files that would not change are left alone.
    pub fn write(&self, locks: &ProviderLocks) -> Result<()> {
        let mut texts = Vec::new();
        match &self.own {
            Some(own) => texts.push((own, locks.text())),
            None => {
                for (source, file) in &self.shared {
                    let suffix = format!("/{source}");
                    let found = locks.0.iter().find(|(address, _)| *address == source || address.ends_with(&suffix));
                    texts.push((file, found.with_context(|| format!("the engine did not lock {source}"))?.1.clone()));
                }
            }
        }
        texts.iter().try_for_each(|(file, text)| files::write_if_changed(file, text))
    }
}

impl ProviderLocks {
    /// Splits a lock file into its blocks. The error is the offset of an unexpected line.
    pub fn parse(text: &str) -> Result<Self, usize> {
        let (mut locks, mut open, mut offset) = (Self::default(), None::<(&str, usize)>, 0);
        for line in text.split_inclusive('\n') {
            let address = line.strip_prefix("provider \"").and_then(|rest| rest.split('"').next());
            match (open, address) {
                (None, Some(address)) => open = Some((address, offset)),
                (Some((address, start)), None) if line.trim_end() == "}" => {
                    locks.0.insert(address.to_owned(), format!("{}}}\n", &text[start..offset]));
                    open = None;
                }
                (Some(_), None) if line.starts_with([' ', '\t', '\n']) => {}
                (None, None) if line.trim().is_empty() || line.starts_with('#') => {}
                _ => return Err(offset),
            }
            offset += line.len();
        }
        open.map_or(Ok(locks), |(_, start)| Err(start))
    }

    pub fn text(&self) -> String {
        self.0.values().cloned().collect::<Vec<_>>().join("\n")
    }

    /// Each provider's address and locked version.
    pub fn versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(address, block)| {
            let line = block.lines().find(|line| line.trim_start().starts_with("version"));
            (address.as_str(), line.and_then(|line| line.split('"').nth(1)).unwrap_or_default())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: &str = "provider \"host/ns/a\" {\n  version     = \"1.2.3\"\n  hashes = [\n    \"h1:x\",\n  ]\n}\n";

    #[test]
    fn blocks_survive_splitting() {
        let second = BLOCK.replace("ns/a", "ns/b");
        let locks = ProviderLocks::parse(&format!("# Comment.\n\n{BLOCK}\n{second}")).unwrap();
        assert_eq!(locks.text(), format!("{BLOCK}\n{second}"));
        assert_eq!(Vec::from_iter(locks.versions()), [("host/ns/a", "1.2.3"), ("host/ns/b", "1.2.3")]);
    }

    #[test]
    fn a_merge_conflict_or_a_cut_file_is_not_taken_for_an_empty_lock() {
        assert_eq!(ProviderLocks::parse(&BLOCK.replace("  version", "<<<<<<< HEAD\n  version")).err(), Some(23));
        assert_eq!(ProviderLocks::parse(&BLOCK[..40]).err(), Some(0));
    }
}
