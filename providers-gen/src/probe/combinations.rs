//! Which members of a block must, or must not, be set together.

use super::{
    Probe, Refusal, Refusals,
    config::{Given, Value},
    joined,
    messages::{self, Combination},
};
use crate::rules::Rule;

/// The most members of one error whose pairs are tried.
const MAX_MEMBERS: usize = 32;

/// Asks about the members of the block at `path`. Their names are relative to it.
pub(super) struct Members<'a> {
    pub probe: &'a Probe<'a>,
    pub path: &'a str,
    pub given: &'a Given,
}

impl Members<'_> {
    /// The groups of which one must be set. `errors` are those that the block has when it is empty.
    pub fn choices(&self, names: &[&str], errors: &Refusals) -> Vec<Rule> {
        let mut groups = Vec::from_iter(errors.iter().filter_map(|error| self.named(error, Combination::Choice)));
        groups.sort();
        groups.dedup();
        groups.retain(|group| {
            let is_refused = |set: &[&str]| Some(self.groups(set, Combination::Choice)?.contains(group));
            let is_member = |name: &&str| group.iter().any(|own| own.split('.').next() == Some(name));
            let others = Vec::from_iter(names.iter().copied().filter(|name| !is_member(name)));
            group.iter().all(|name| is_refused(&[name]) == Some(false)) && is_refused(&others) == Some(true)
        });
        groups.iter().map(|group| Rule::new(self.path, "any-of", group)).collect()
    }

    /// The pairs that cannot be set together.
    pub fn conflicts(&self, names: &[&str]) -> Vec<Rule> {
        let groups = self.groups(names, Combination::Conflict).unwrap_or_default();
        let mut pairs = Vec::new();
        for group in groups.iter().filter(|group| group.len() <= MAX_MEMBERS) {
            pairs.extend(group.iter().flat_map(|a| group.iter().filter(move |b| a < *b).map(move |b| [a, b])));
        }
        pairs.sort();
        pairs.dedup();
        pairs.retain(|[a, b]| {
            let is_refused = |set: &[&str]| {
                Some(self.groups(set, Combination::Conflict)?.iter().any(|own| own.contains(a) && own.contains(b)))
            };
            [is_refused(&[a, b]), is_refused(&[a]), is_refused(&[b])] == [Some(true), Some(false), Some(false)]
        });
        pairs.into_iter().map(|pair| Rule::new(self.path, "conflict", pair)).collect()
    }

    /// What must be set if `name` is.
    pub fn partners(&self, name: &str) -> Vec<String> {
        let lacking = |set: &[&str]| {
            let groups = self.groups(set, Combination::Together)?.into_iter();
            let all = groups.filter(|group| group.iter().any(|own| own == name)).flatten();
            Some(Vec::from_iter(all.filter(|own| !set.contains(&own.as_str()))))
        };
        let mut partners = lacking(&[name]).unwrap_or_default();
        partners.sort();
        partners.dedup();
        // The error must be about `name`, and must go away.
        let all = Vec::from_iter(partners.iter().map(String::as_str).chain([name]));
        let is_own = || self.groups(&[], Combination::Together).is_some_and(|groups| groups.is_empty());
        let is_confirmed = !partners.is_empty() && is_own() && lacking(&all).is_some();
        if is_confirmed { partners } else { Vec::new() }
    }

    /// The configuration in which `names` are set.
    pub fn with<'n>(&self, names: impl Iterator<Item = &'n str>) -> Given {
        self.given.iter().cloned().chain(names.map(|name| (joined(self.path, name), Value::Any))).collect()
    }

    /// The members of each error of this `kind`, when `names` are set.
    fn groups(&self, names: &[&str], kind: Combination) -> Option<Vec<Vec<String>>> {
        let errors = self.probe.ask(&self.with(names.iter().copied()))?;
        Some(errors.iter().filter_map(|error| self.named(error, kind)).collect())
    }

    /// The members that `error` names, if it is of this `kind` and names nothing outside the block.
    fn named(&self, error: &Refusal, kind: Combination) -> Option<Vec<String>> {
        let (_, mut paths) = messages::combination(error).filter(|(own, _)| *own == kind)?;
        // Some wordings leave out the argument that has the rule. "All of" does not, and its path can be wrong.
        let is_left_out = error.path.len() > self.path.len() && !error.text.contains(": all of `");
        paths.extend(is_left_out.then(|| error.path.clone()));
        let prefix = joined(self.path, "");
        let mut names =
            paths.iter().map(|path| Some(path.strip_prefix(&prefix)?.to_owned())).collect::<Option<Vec<_>>>()?;
        names.sort();
        names.dedup();
        Some(names)
    }
}
