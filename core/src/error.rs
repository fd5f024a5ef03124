//! Errors that name the user's file and line.

use std::{
    collections::{BTreeMap, HashMap, btree_map},
    fmt,
    panic::Location,
};

use terrane_common::{Diagnostic, SourceLocation, StackPath};

/// A result whose error is a synth [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that stops synth, with the line that caused it and, where there is one, the remedy.
///
/// `?` turns any standard error into one, at the line of the `?`. It keeps the messages of that error's causes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error(Box<Diagnostic>);

/// Every error of one synth, in the order of their files and lines. One that several stacks share is here once.
#[derive(Default)]
pub struct Errors(BTreeMap<Error, Vec<StackPath>>);

/// A line of Rust, as `#[track_caller]` gives it.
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

    /// Its message, file and line, causes and help.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0
    }

    pub(crate) fn at(location: impl Into<SourceLocation>, message: impl Into<String>) -> Self {
        Self::without_location(message).moved_to(location.into())
    }

    /// An error that no line caused, such as a full disk.
    pub(crate) fn without_location(message: impl Into<String>) -> Self {
        Self(Box::new(Diagnostic::new(message.into())))
    }

    pub(crate) fn io(action: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::without_location(format!("cannot {action} {}: {error}", path.display())).with_causes_of(error)
    }

    /// The same error, at another line.
    pub(crate) fn moved_to(mut self, location: SourceLocation) -> Self {
        self.0.location = Some(location);
        self
    }

    /// Adds another line that has to do with the error.
    pub(crate) fn see(mut self, location: impl Into<SourceLocation>, label: impl Into<String>) -> Self {
        self.0.related.push((location.into(), label.into()));
        self
    }

    /// Helps with the candidate nearest to `given`, or else with a list of them.
    pub(crate) fn suggest<'a>(mut self, given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        self.0.suggest(given, &mut candidates.into_iter());
        self
    }

    fn with_causes_of(mut self, error: &dyn std::error::Error) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        causes.for_each(|cause| self.0.causes.push(cause.to_string()));
        self
    }
}

impl<E: std::error::Error> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::new(error.to_string()).with_causes_of(&error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Errors {
    /// Each error.
    pub fn iter(&self) -> btree_map::Keys<'_, Error, Vec<StackPath>> {
        self.0.keys()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stacks that have `error`. There are none if it is an error of the whole project.
    pub fn stacks_with(&self, error: &Error) -> &[StackPath] {
        self.0.get(error).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn of(stack: Option<&StackPath>, errors: Vec<Error>) -> Self {
        let mut all = Self::default();
        all.add(stack, errors);
        all
    }

    pub(crate) fn add(&mut self, stack: Option<&StackPath>, errors: Vec<Error>) {
        for error in errors {
            let stacks = self.0.entry(error).or_default();
            stacks.extend(stack.filter(|stack| stacks.last() != Some(stack)).cloned());
        }
    }

    /// The errors of each stack, unless some error belongs to no stack.
    pub(crate) fn by_stack(self) -> Result<HashMap<StackPath, Vec<Error>>, Self> {
        if self.0.values().any(Vec::is_empty) {
            return Err(self);
        }
        let mut by_stack = HashMap::<_, Vec<_>>::new();
        for (error, stacks) in self.0 {
            stacks.into_iter().for_each(|stack| by_stack.entry(stack).or_default().push(error.clone()));
        }
        Ok(by_stack)
    }

    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl IntoIterator for Errors {
    type Item = Error;
    type IntoIter = btree_map::IntoKeys<Error, Vec<StackPath>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_keys()
    }
}

impl<'a> IntoIterator for &'a Errors {
    type Item = &'a Error;
    type IntoIter = btree_map::Keys<'a, Error, Vec<StackPath>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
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
