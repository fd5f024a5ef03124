//! Choosing stacks by path or glob.

use std::{fmt, str::FromStr};

use crate::{paths::with_folders, text::nearest};

/// Chooses stacks by their `org/env/stack` path.
///
/// A selector matches a path or any folder above it, so `staging` and `staging/dev` choose everything below them.
/// `*` stands for part of one segment and `**` for any number of segments: `*/*/orders`, `**/orders`.
#[derive(Clone, Debug)]
pub struct Selector(glob::Pattern);

impl Selector {
    /// Whether this selector chooses the stack at `path`.
    pub fn matches(&self, path: &str) -> bool {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        with_folders(path).any(|folder| self.0.matches_with(folder, options))
    }

    /// What was probably meant, if it matches none of `paths`.
    #[doc(hidden)]
    pub fn correction(&self, paths: &mut dyn Iterator<Item = &str>) -> Option<String> {
        let mut folders = Vec::new();
        paths.for_each(|path| folders.extend(with_folders(path).take(2)));
        let ending = format!("/{self}");
        match folders.iter().any(|folder| folder.ends_with(&ending)) {
            true => Some(format!("**{ending}")),
            false => nearest(self.0.as_str(), &folders).map(str::to_owned),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        glob::Pattern::new(text.trim_end_matches('/'))
            .map(Self)
            .map_err(|error| format!("`{text}` is not a valid selector: {}", error.msg))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
