//! Errors that name the user's file and line.

use std::{fmt, panic::Location, sync::Arc};

use crate::plumbing::text::{nearest, sorted};

/// A result whose error is a synth [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that stops synth, with the place that caused it and, where there is one, the remedy.
///
/// `?` turns any standard error into one, at the line of the `?`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error(Box<Report>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Report {
    place: Option<Place>,
    message: String,
    related: Vec<(Place, String)>,
    help: Option<String>,
}

/// A line of Rust or of a live file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub file: Arc<str>,
    pub line: u32,
}

pub(crate) type Caller = &'static Location<'static>;

impl Error {
    /// An error at the caller's line.
    #[track_caller]
    pub fn new(message: impl Into<String>) -> Self {
        Self::at(Location::caller(), message)
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn at(place: impl Into<Place>, message: impl Into<String>) -> Self {
        let mut error = Self::nowhere(message);
        error.0.place = Some(place.into());
        error
    }

    /// An error that no line caused, such as a full disk.
    pub(crate) fn nowhere(message: impl Into<String>) -> Self {
        Self(Box::new(Report { place: None, message: message.into(), related: Vec::new(), help: None }))
    }

    pub(crate) fn io(action: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::nowhere(format!("cannot {action} {}: {error}", path.display()))
    }

    /// The same error, at another line.
    #[cfg(feature = "hcl")]
    pub(crate) fn moved_to(mut self, place: &Place) -> Self {
        self.0.place = Some(place.clone());
        self
    }

    /// Adds another place that has to do with the error.
    pub(crate) fn see(mut self, place: impl Into<Place>, what: impl Into<String>) -> Self {
        self.0.related.push((place.into(), what.into()));
        self
    }

    /// Helps with the candidate nearest to `given`, or else with a list of them.
    pub(crate) fn suggest<'a>(self, given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggest_among(given, &mut candidates.into_iter())
    }

    fn suggest_among(self, given: &str, candidates: &mut dyn Iterator<Item = &str>) -> Self {
        const LISTED: usize = 20;
        let candidates = sorted(candidates);
        match nearest(given, &candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None if candidates.is_empty() || candidates.len() > LISTED => self,
            None => self.help(format!("expected one of `{}`", candidates.join("`, `"))),
        }
    }
}

impl<E: std::error::Error> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.0.message)?;
        if let Some(place) = &self.0.place {
            write!(f, "\n  --> {place}")?;
        }
        for (place, what) in &self.0.related {
            write!(f, "\n  --> {place}: {what}")?;
        }
        match &self.0.help {
            Some(help) => write!(f, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Caller> for Place {
    fn from(caller: Caller) -> Self {
        Self { file: caller.file().into(), line: caller.line() }
    }
}

impl From<&Place> for Place {
    fn from(place: &Place) -> Self {
        place.clone()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Every error of one synth. One that several stacks share is told once.
#[derive(Default)]
pub struct Errors(std::collections::BTreeMap<Error, Vec<String>>);

impl Errors {
    pub(crate) fn of(stack: Option<&str>, errors: Vec<Error>) -> Self {
        let mut all = Self::default();
        all.add(stack, errors);
        all
    }

    pub(crate) fn add(&mut self, stack: Option<&str>, errors: Vec<Error>) {
        for error in errors {
            let stacks = self.0.entry(error).or_default();
            stacks.extend(stack.filter(|stack| stacks.last().is_none_or(|last| last != stack)).map(str::to_owned));
        }
    }

    /// The errors of each stack, unless some error is no stack's.
    pub(crate) fn by_stack(self) -> Result<std::collections::HashMap<String, Vec<Error>>, Self> {
        if self.0.values().any(Vec::is_empty) {
            return Err(self);
        }
        let mut by_stack = std::collections::HashMap::<_, Vec<_>>::new();
        for (error, stacks) in self.0 {
            stacks.into_iter().for_each(|stack| by_stack.entry(stack).or_default().push(error.clone()));
        }
        Ok(by_stack)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl From<Error> for Errors {
    fn from(error: Error) -> Self {
        Self::of(None, vec![error])
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (error, stacks) in &self.0 {
            writeln!(f, "{error}")?;
            match (stacks.iter().min(), stacks.len()) {
                (None, _) => {}
                (Some(stack), 1) => writeln!(f, "  stack: {stack}")?,
                (Some(stack), count) => writeln!(f, "  stacks: {stack} and {} more", count - 1)?,
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Errors {}
