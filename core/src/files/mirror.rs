//! Where the copies of local modules go in a stack's folder.

use std::path::{Path, PathBuf};

use terrane_common::paths::{clean, relative};

/// Where each of several absolute paths goes within one folder, so that relative paths between them still hold.
pub(crate) struct Mirror {
    from: PathBuf,
    to: PathBuf,
}

impl Mirror {
    pub fn new<'a>(first: &Path, others: impl IntoIterator<Item = &'a Path>, to: impl Into<PathBuf>) -> Self {
        let mut from = first.to_owned();
        for path in others {
            while !path.starts_with(&from) && from.pop() {}
        }
        Self { from, to: to.into() }
    }

    pub fn place(&self, path: &Path) -> PathBuf {
        clean(self.to.join(relative(path, &self.from)))
    }
}
