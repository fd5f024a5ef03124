//! Choosing stacks by path or glob.

use std::{fmt, str::FromStr};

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
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.into_iter().any(|end| self.0.matches_with(&path[..end], options))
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
