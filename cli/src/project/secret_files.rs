//! Which secrets files apply to a stack.

use std::path::{Path, PathBuf};

use terrane_common::StackPath;

/// The secrets files that apply to `stack`. A later one wins.
pub fn files_of(live: &Path, stack: &StackPath) -> [PathBuf; 4] {
    let [all, organisation, environment, _] = folders_of(stack).map(|folder| live.join(folder).join("_secrets.toml"));
    [all, organisation, environment, live.join(format!("{stack}.secrets.toml"))]
}

/// The folder or stack that each of those files applies to.
pub fn folders_of(stack: &StackPath) -> [&str; 4] {
    ["", stack.org(), stack.environment(), stack]
}
