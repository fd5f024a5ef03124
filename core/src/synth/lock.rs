//! Reads and writes `stacks.lock`: where each stack's state is, and what else must not be lost by an edit.

use std::{collections::HashMap, sync::Arc};

use serde::Deserialize;
use terrane_common::{
    SourceLocation, StackPath,
    stacks_lock::{self, Entry, Forgotten, Moved, VERSION},
    text::sorted,
};

use super::{
    fleet::{Fleet, StackSpec},
    workers::Built,
};
use crate::{
    Error,
    files::Paths,
    live::{Setting, Shape, parse_toml, read_text},
};

/// The most mebibytes in the file.
const MAX_SIZE: u64 = 64;

pub(super) struct Lock {
    /// The stacks that the file has, sorted by path.
    pub stacks: Vec<Recorded>,
    /// The states that were let go on purpose.
    pub forgotten: Vec<Forgotten>,
    /// Sorted by stack.
    moved: Vec<Moved>,
    policies: Vec<String>,
    /// None if there is no file.
    version: Option<u64>,
    /// The line of `policies`, or else the first.
    pub location: SourceLocation,
}

pub(super) struct Recorded {
    pub path: StackPath,
    pub entry: Entry,
    pub location: SourceLocation,
    /// Whether the file has a credential in this entry, and so must be written again.
    pub has_credential: bool,
}

impl Lock {
    pub fn read(paths: &Paths) -> Result<Self, Error> {
        let file: Arc<str> = paths.shown(&paths.lock).to_string_lossy().into();
        let (stacks, forgotten, moved, policies) = Default::default();
        let mut lock = Self {
            stacks,
            forgotten,
            moved,
            policies,
            version: None,
            location: SourceLocation { file: file.clone(), line: 1 },
        };
        if !paths.lock.exists() {
            return Ok(lock);
        }
        let restore = |error: Error| {
            error.help("restore the file from version control; after a merge, keep the lines of both sides")
        };
        let settings = parse_toml(&read_text(&paths.lock, &file, MAX_SIZE)?, &file).map_err(restore)?;
        lock.version = settings.get("version").and_then(|version| version.to_json().as_u64());
        if lock.version.is_none_or(|version| !(1..=VERSION).contains(&version)) {
            let error =
                Error::at(&settings.location, format!("this release reads lock files of `version` 1 to {VERSION}"));
            return Err(error.help("upgrade Terrane, or restore the file from version control"));
        }
        let wrong = |given: &Setting, problem: String| restore(Error::at(&given.location, problem));
        for (key, section) in settings.entries() {
            match (key.as_str(), &section.shape) {
                ("version", _) => {}
                ("policies", _) => {
                    let names = Vec::deserialize(section.to_json());
                    (lock.policies, lock.location) =
                        (names.map_err(|error| wrong(section, error.to_string()))?, section.location.clone());
                }
                ("stacks", Shape::Table(lines)) => {
                    for (path, line) in lines {
                        let mut entry =
                            Entry::deserialize(line.to_json()).map_err(|error| wrong(line, error.to_string()))?;
                        let has_credential = entry.state.remove_credentials();
                        lock.stacks.push(Recorded {
                            path: path.parse().map_err(|problem| wrong(line, problem))?,
                            entry,
                            location: line.location.clone(),
                            has_credential,
                        });
                    }
                }
                ("forgotten", Shape::Table(lines)) => {
                    for (state, line) in lines {
                        let one =
                            Forgotten::deserialize(line.to_json()).map_err(|error| wrong(line, error.to_string()))?;
                        lock.forgotten.push(Forgotten { state: state.clone().into(), ..one });
                    }
                }
                ("moved", Shape::Table(lines)) => {
                    for (key, line) in lines {
                        let one = line.as_text().and_then(|note| Moved::new(key, note));
                        let problem = || wrong(line, "this is not of the form `\"STACK:ADDRESS\" = \"…\"`".to_owned());
                        lock.moved.push(one.ok_or_else(problem)?);
                    }
                    lock.moved.sort();
                }
                _ => return Err(wrong(section, format!("`{key}` has no place in the lock file"))),
            }
        }
        Ok(lock)
    }

    pub fn is_missing(&self) -> bool {
        self.version.is_none()
    }

    pub fn find(&self, path: &str) -> Option<&Recorded> {
        self.stacks.binary_search_by(|recorded| (*recorded.path).cmp(path)).ok().map(|at| &self.stacks[at])
    }

    /// Tells each stack of `fleet` what it has used before.
    pub fn remind(&self, fleet: &mut Fleet) {
        let by_state: HashMap<_, _> = self.stacks.iter().map(|old| (&old.entry.state, &old.entry)).collect();
        for spec in &mut fleet.stacks {
            let first = self.moved.partition_point(|one| one.stack < spec.site.path);
            spec.moved = self.moved[first..].iter().take_while(|one| one.stack == spec.site.path).cloned().collect();
            // A state that has changed place holds what it held.
            let old = by_state.get(&spec.state.location).copied().or_else(|| Some(&self.find(spec.site.path())?.entry));
            let Some(Entry { providers, reads, .. }) = old.cloned() else { continue };
            (spec.earlier_providers, spec.earlier_reads) = (providers, reads);
        }
    }

    /// The error for policies that the file has and the program no longer does. A crate's own policies go without a
    /// word when its last use is removed.
    pub fn lost_policies(&self, fleet: &Fleet) -> Option<Error> {
        let is_lost = |name: &&String| fleet.program.conventions.policies.iter().all(|policy| policy.name() != *name);
        let lost: Vec<_> = self.policies.iter().filter(is_lost).map(String::as_str).collect();
        let error =
            Error::at(&self.location, format!("the program no longer has the policies `{}`", lost.join("`, `")));
        (!lost.is_empty()).then(|| {
            error.help(
                "a crate's policies are on while the program uses the crate, and `use terrane_blueprints as _;` is \
                 enough; if they are meant to go, delete them from `policies` here",
            )
        })
    }

    /// The file's new text, or nothing if it need not change.
    pub fn changed_text(
        &self,
        fleet: &Fleet,
        written: &[Option<Built>],
        forgotten: &[Forgotten],
        locked: bool,
    ) -> Result<Option<String>, Error> {
        let mut entries: Vec<_> = fleet
            .stacks
            .iter()
            .zip(written)
            .map(|(spec, stack)| (&spec.site.path, entry(fleet, spec, stack)))
            .collect();
        let unread = self.stacks.iter().filter(|recorded| fleet.is_left_out(&recorded.path));
        entries.extend(unread.map(|recorded| (&recorded.path, recorded.entry.clone())));
        entries.sort_by(|a, b| a.0.cmp(b.0));
        let policies = sorted(&mut fleet.program.conventions.policies.iter().map(|policy| policy.name()));

        // What format 1 cannot hold does not put such a file out of date.
        let is_whole = !locked || self.version != Some(1);
        let is_same = |old: &Entry, new: &Entry| {
            (&old.state, &old.providers) == (&new.state, &new.providers) && (!is_whole || old.reads == new.reads)
        };
        let changed = entries
            .iter()
            .find(|(path, new)| self.find(path).is_none_or(|old| old.has_credential || !is_same(&old.entry, new)));
        let is_gone = |path: &&StackPath| entries.binary_search_by(|(other, _)| other.cmp(path)).is_err();
        let stack = changed.map(|(path, _)| *path).or_else(|| self.stacks.iter().map(|old| &old.path).find(is_gone));
        let (subject, location) = match stack {
            Some(path) => (format!("`{path}`"), self.find(path).map_or(&self.location, |old| &old.location)),
            None if is_whole && policies != self.policies => ("the policies".to_owned(), &self.location),
            None if forgotten != self.forgotten => ("a forgotten stack".to_owned(), &self.location),
            None => return Ok(None),
        };
        if locked {
            let error =
                Error::at(location, format!("the lock file is out of date for {subject}, and `--locked` is given"));
            return Err(error.help("run synth without `--locked`, and commit the file"));
        }
        let moved = Vec::from_iter(self.moved.iter().filter(|one| !is_gone(&&one.stack)).cloned());
        Ok(Some(stacks_lock::text(&policies, &entries, forgotten, &moved)))
    }
}

fn entry(fleet: &Fleet, spec: &StackSpec, stack: &Option<Built>) -> Entry {
    let imports = stack.iter().flat_map(|stack| &stack.entry.imports).map(|import| &import.stack);
    let imports = imports.filter(|path| path.environment() != spec.site.path.environment());
    let earlier = spec.earlier_reads.iter().filter(|path| fleet.find(path).is_some() || fleet.is_left_out(path));
    let mut reads: Vec<_> = imports.chain(earlier).cloned().collect();
    reads.sort();
    reads.dedup();
    Entry {
        state: spec.state.location.clone(),
        providers: stack.as_ref().map_or(&spec.earlier_providers, |stack| &stack.configured_providers).clone(),
        reads,
    }
}
