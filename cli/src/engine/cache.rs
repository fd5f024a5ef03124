//! The provider cache.
//!
//! The engines do not lock it, so Terrane does. A command that may write to it takes an exclusive lock, and every other
//! command takes a shared one.

use std::{
    env, fs,
    path::{self, PathBuf},
};

use anyhow::Result;

use crate::{
    project::{Fleet, provider_locks::ProviderLocks},
    support::files,
};

const LOCK_FILE: &str = ".terrane.lock";

pub struct ProviderCache {
    pub dir: PathBuf,
    /// Has an empty file for each provider whose checksums an `init` has verified.
    verified: PathBuf,
}

impl ProviderCache {
    /// Opens the folder that `TF_PLUGIN_CACHE_DIR` names, or else the project's own.
    pub fn open(fleet: &Fleet) -> Result<Self> {
        let dir = match env::var_os("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => path::absolute(dir)?,
            None => fleet.private_path("providers"),
        };
        files::create_private_dir(&dir)?;
        Ok(Self { dir, verified: fleet.private_path("verified") })
    }

    /// Waits until nobody is writing to the cache, and keeps writers out until the file is dropped.
    pub fn lock_shared(&self, waiting: impl Fn()) -> Result<fs::File> {
        files::wait_for_lock(&self.dir.join(LOCK_FILE), fs::File::try_lock_shared, waiting)
    }

    /// Waits until nobody is using the cache. Another project that shares it may use it for a whole apply.
    pub fn lock_exclusive(&self, waiting: impl Fn()) -> Result<fs::File> {
        files::wait_for_lock(&self.dir.join(LOCK_FILE), fs::File::try_lock, waiting)
    }

    /// Whether an earlier `init` put each of these providers in the cache and checked it against the same checksums.
    pub fn has_verified(&self, locks: &ProviderLocks) -> bool {
        locks.0.values().all(|block| self.marker(block).exists())
            && locks.versions().all(|(address, version)| self.dir.join(address).join(version).exists())
    }

    pub fn mark_verified(&self, locks: &ProviderLocks) -> Result<()> {
        locks.0.values().try_for_each(|block| files::write_private(&self.marker(block), ""))
    }

    fn marker(&self, block: &str) -> PathBuf {
        self.verified.join(files::digest(format!("{} {block}", self.dir.display())))
    }
}
