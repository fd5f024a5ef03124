//! `stacks.lock`: the record of where each stack's state is, so that none is lost by an edit.

use std::{collections::HashMap, fmt::Write, sync::Arc};

use serde::Deserialize;

use super::{Fleet, command::Options, paths::Paths, workers::Built};
use crate::{
    Error,
    error::Place,
    live::{parse_toml, read_text, without_credentials},
};

const VERSION: u32 = 1;
/// The most mebibytes in the file.
const MAX_SIZE: u64 = 64;
const HEADER: &str =
    "# Where each stack's state is, and the configured providers that it has used. Synth writes this; commit it.\n";

pub(super) struct Lock {
    /// What the file holds, sorted by path.
    found: Vec<Found>,
    file: Arc<str>,
}

struct Found {
    path: String,
    entry: Entry,
    place: Place,
    /// Whether the file has a credential in this entry, and so must be written again.
    has_credential: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    state: String,
    #[serde(default)]
    providers: Vec<String>,
}

impl Lock {
    pub fn read(paths: &Paths) -> Result<Self, Error> {
        let file: Arc<str> = paths.shown(&paths.lock).to_string_lossy().into();
        let mut lock = Self { found: Vec::new(), file };
        if !paths.lock.exists() {
            return Ok(lock);
        }
        let restore = |error: Error| {
            error.help("restore the file from version control; after a merge, keep the lines of both sides")
        };
        let settings = parse_toml(&read_text(&paths.lock, &lock.file, MAX_SIZE)?, &lock.file).map_err(restore)?;
        if settings.get("version").is_none_or(|version| version.to_json() != VERSION) {
            let error =
                Error::at(&settings.place, format!("this release reads only lock files with `version = {VERSION}`"));
            return Err(error.help("upgrade Terrane, or restore the file from version control"));
        }
        for (path, given) in settings.get("stacks").iter().flat_map(|stacks| stacks.entries()) {
            let mut entry = Entry::deserialize(given.to_json())
                .map_err(|error| restore(Error::at(&given.place, error.to_string())))?;
            let has_credential = without_credentials(&entry.state).map(|state| entry.state = state).is_some();
            lock.found.push(Found { path: path.clone(), entry, place: given.place.clone(), has_credential });
        }
        Ok(lock)
    }

    /// Tells each stack the providers that it has used, and refuses to lose track of any state.
    pub fn check(&self, fleet: &mut Fleet, options: &Options, errors: &mut Vec<Error>) {
        let by_state: HashMap<_, _> = self.found.iter().map(|found| (&*found.entry.state, &found.entry)).collect();
        for slot in &mut fleet.slots {
            slot.earlier_providers =
                by_state.get(&*slot.state.location).map(|entry| entry.providers.clone()).unwrap_or_default();
        }
        let mut owners = HashMap::new();
        for slot in &fleet.slots {
            if let Some(other) = owners.insert(slot.state.identity(), slot) {
                let message = format!(
                    "`{}` and `{}` have one state, {}",
                    other.site.path(),
                    slot.site.path(),
                    slot.state.location
                );
                let error = Error::at(slot.place_of("terrane.backend.key"), message);
                let help = "pin a `key` only in one stack's own file, and give an untyped backend a `key_argument`";
                errors.push(error.see(&other.place, "the other is declared here").help(help));
            }
        }
        for Found { path, entry: Entry { state, .. }, place, .. } in &self.found {
            let forget = || format!("run `cargo run --bin synth -- --forget {path}` once");
            match fleet.find(path).map(|index| &fleet.slots[index]) {
                _ if options.forget.iter().any(|selector| selector.matches(path)) => {}
                Some(slot) if slot.state.location == *state => {}
                // A renamed stack has pinned this state.
                None if fleet.slots.iter().any(|slot| slot.state.location == *state) => {}
                Some(slot) => {
                    let message = format!("the state of `{path}` would move from {state} to {}", slot.state.location);
                    let help = format!("pin the old place under `[terrane.backend]` in the stack's file; or, if the state has been migrated or nothing was ever applied there, {}", forget());
                    errors.push(Error::at(slot.place_of("terrane.backend"), message).see(place, "recorded here").help(help));
                }
                None => errors.push(Error::at(place, format!("the stack `{path}` is gone, but its state, {state}, may hold resources")).help(format!(
                    "if it was renamed, pin `terrane.backend.key` in the new stack's file; to destroy its resources, bring it \
                     back with `terrane.retired = true` and apply; to leave them as they are, {}", forget()
                ))),
            }
        }
    }

    /// The file's new text, or nothing if it need not change.
    pub fn changed_text(
        &self,
        fleet: &Fleet,
        written: &[Option<Built>],
        locked: bool,
    ) -> Result<Option<String>, Error> {
        let entries = fleet.slots.iter().zip(written).map(|(slot, stack)| {
            let providers = stack.as_ref().map_or(&slot.earlier_providers, |stack| &stack.configured_providers);
            (slot.site.path(), &slot.state.location, providers)
        });
        let found =
            |path: &str| self.found.binary_search_by(|found| (*found.path).cmp(path)).ok().map(|at| &self.found[at]);
        let changed = entries.clone().find(|(path, state, providers)| {
            found(path).is_none_or(|Found { entry, has_credential, .. }| {
                *has_credential || entry.state != **state || entry.providers != **providers
            })
        });
        let gone = || self.found.iter().map(|found| &*found.path).find(|path| fleet.find(path).is_none());
        let Some(path) = changed.map(|(path, ..)| path).or_else(gone) else { return Ok(None) };
        if locked {
            let place = found(path).map_or(Place { file: self.file.clone(), line: 1 }, |found| found.place.clone());
            let error = Error::at(place, format!("the lock file is out of date for `{path}`, and `--locked` is given"));
            return Err(error.help("run synth without `--locked`, and commit the file"));
        }
        // A JSON string is a TOML string too.
        let quoted = |text: &str| serde_json::to_string(text).unwrap_or_default();
        let mut text = format!("{HEADER}version = {VERSION}\n\n[stacks]\n");
        for (path, state, providers) in entries {
            _ = write!(text, "\"{path}\" = {{ state = {}", quoted(state));
            if !providers.is_empty() {
                _ = write!(
                    text,
                    ", providers = [{}]",
                    providers.iter().map(|source| quoted(source)).collect::<Vec<_>>().join(", ")
                );
            }
            text.push_str(" }\n");
        }
        Ok(Some(text))
    }
}
