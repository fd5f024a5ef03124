//! Which secrets files apply to a stack.

use std::path::{Path, PathBuf};

use terrane_common::StackPath;

/// The secrets files that apply to `stack`. A later one wins.
pub fn files_of(live: &Path, stack: &StackPath) -> [PathBuf; 4] {
    let [all, organisation, environment, _] = reaches(stack).map(|folder| live.join(folder).join("_secrets.toml"));
    [all, organisation, environment, live.join(format!("{stack}.secrets.toml"))]
}

/// The part of the live tree that each of those files applies to.
pub fn reaches(stack: &StackPath) -> [&str; 4] {
    ["", stack.org(), stack.environment(), stack]
}
