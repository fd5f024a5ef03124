//! An error message, with its file and line and its remedy.

use std::{fmt, panic::Location, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::text::{nearest, sorted};

/// What went wrong, where, and what to do about it. Its text is laid out as rustc's errors are.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The line that caused it, if one did.
    pub location: Option<SourceLocation>,
    /// What went wrong.
    pub message: String,
    /// The errors that led to it, from the nearest to the first.
    pub causes: Vec<String>,
    /// Other lines that have to do with it, each with a label.
    pub related: Vec<(SourceLocation, String)>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A line of a Rust, TOML or HCL file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLocation {
    /// The file, as the user would type it.
    pub file: Arc<str>,
    /// The line, counted from 1.
    pub line: u32,
}

impl Diagnostic {
    /// A diagnostic with only a message.
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    /// Sets the help to the candidate that is nearest to `given`, or else to a list of them, if that is short.
    pub fn suggest(&mut self, given: &str, candidates: &mut dyn Iterator<Item = &str>) {
        const LISTED: usize = 20;
        let candidates = sorted(candidates);
        match nearest(given, &candidates) {
            Some(nearest) => self.help = Some(format!("did you mean `{nearest}`?")),
            None if candidates.is_empty() || candidates.len() > LISTED => {}
            None => self.help = Some(format!("expected one of `{}`", candidates.join("`, `"))),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.message)?;
        if let Some(location) = &self.location {
            write!(f, "\n  --> {location}")?;
        }
        for (location, label) in &self.related {
            write!(f, "\n  --> {location}: {label}")?;
        }
        for cause in &self.causes {
            write!(f, "\n  caused by: {cause}")?;
        }
        match &self.help {
            Some(help) => write!(f, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl From<&Location<'_>> for SourceLocation {
    fn from(caller: &Location<'_>) -> Self {
        Self { file: caller.file().into(), line: caller.line() }
    }
}

impl From<&SourceLocation> for SourceLocation {
    fn from(location: &SourceLocation) -> Self {
        location.clone()
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
