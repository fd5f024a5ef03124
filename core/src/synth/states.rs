//! Holds the stacks to `stacks.lock`, so that no state is lost track of unless somebody chose that.

use std::collections::{HashMap, HashSet};

use terrane_common::{
    paths::portable,
    stacks_lock::{Entry, Forgotten},
    state::{StateLocation, local::may_hold_resources},
    text::shell_word,
};

use super::{
    fleet::{Fleet, StackSpec},
    lock::{Lock, Recorded},
    options::Options,
};
use crate::{
    Error, Selector,
    live::{Layer, Level},
    manifest::{Lost, Manifest, STATE_FOLDER},
};

/// What becomes of the states that no stack has.
pub(super) struct Released {
    /// The lock file's new `[forgotten]`.
    pub forgotten: Vec<Forgotten>,
    /// Those that this synth lets go.
    pub lost: Vec<Lost>,
}

/// Tells each stack what it has used before, and refuses to lose track of any state.
pub(super) fn check(
    lock: &Lock,
    previous: &Manifest,
    fleet: &mut Fleet,
    options: &Options,
    errors: &mut Vec<Error>,
) -> Released {
    let mut forgotten = take_out_retired(lock, fleet, options, errors);
    lock.remind(fleet);
    refuse_shared_states(fleet, errors);
    let owned: HashSet<_> = fleet.stacks.iter().map(|spec| &spec.state.location).collect();

    let remembered = if lock.is_missing() { remembered(lock, previous, fleet) } else { Vec::new() };
    let recorded = || lock.stacks.iter().chain(&remembered);
    let is_retired = |state: &StateLocation| forgotten.iter().any(|one| one.retired && one.state == *state);
    let unowned = recorded().filter(|old| !owned.contains(&old.entry.state) && !is_retired(&old.entry.state));
    let unowned: Vec<_> = unowned.filter(|old| !fleet.is_left_out(&old.path)).collect();
    for selector in options.forget.iter().chain(&options.abandon) {
        let paths = || recorded().map(|old| &*old.path).chain(fleet.stacks.iter().map(|spec| spec.site.path()));
        errors.extend(useless(selector, &unowned, &paths));
    }

    let (mut lost, mut unsettled) = (Vec::new(), Vec::new());
    for old in unowned {
        let is_chosen = |selectors: &[Selector]| selectors.iter().any(|selector| selector.matches(&old.path));
        let file = old.entry.state.local_file(&fleet.paths.home);
        let is_empty = file.as_deref().map(|file| !may_hold_resources(file));
        if is_chosen(&options.abandon) || (is_chosen(&options.forget) && is_empty == Some(true)) {
            forgotten.retain(|one| one.state != old.entry.state);
            forgotten.push(Forgotten { state: old.entry.state.clone(), stack: old.path.clone(), retired: false });
            lost.push(Lost { stack: old.path.clone(), state: old.entry.state.clone() });
        } else {
            unsettled.push((&old.path, would_lose(lock, old, fleet, is_empty == Some(false))));
        }
    }
    forgotten.retain(|one| !owned.contains(&one.state));
    forgotten.sort_by(|a, b| a.state.cmp(&b.state));
    for (path, error) in unsettled {
        if options.partial && !lock.is_missing() {
            fleet.stacks.retain(|spec| spec.site.path != *path);
            fleet.report(path, vec![error], errors);
        } else {
            errors.push(error);
        }
    }
    Released { forgotten, lost }
}

/// Takes the stacks that `terrane retire` has emptied out of the fleet, so that no apply makes them again.
fn take_out_retired(lock: &Lock, fleet: &mut Fleet, options: &Options, errors: &mut Vec<Error>) -> Vec<Forgotten> {
    let mut forgotten = lock.forgotten.clone();
    for one in forgotten.iter_mut().filter(|one| one.retired) {
        let Some(index) = fleet.find(&one.stack) else {
            one.retired = fleet.is_left_out(&one.stack);
            continue;
        };
        let spec = fleet.stacks.remove(index);
        let help = format!(
            "{}; or, to make it again, delete its line from `[forgotten]` in {}",
            leftovers(&spec, fleet).join("; "),
            lock.location.file
        );
        let error = Error::at(&spec.location, format!("`{}` has been retired, and is still declared", one.stack));
        fleet.left_out.push(one.stack.clone());
        fleet.report(&one.stack, vec![error.help(help)], errors);
    }
    for path in &options.retired {
        match fleet.index_of(path) {
            Err(error) => errors.push(error),
            Ok(index) => {
                let spec = fleet.stacks.remove(index);
                fleet.leftovers.extend(leftovers(&spec, fleet));
                forgotten.push(Forgotten {
                    state: spec.state.location.clone(),
                    stack: spec.site.path.clone(),
                    retired: true,
                });
            }
        }
    }
    forgotten
}

/// What is left to do by hand for a stack that has been taken out of `fleet`.
fn leftovers(spec: &StackSpec, fleet: &Fleet) -> Vec<String> {
    let (path, name) = (spec.site.path(), spec.site.service());
    let is_last = fleet.stacks.iter().all(|other| other.site.service() != name);
    let own =
        spec.layers.iter().filter(|layer| layer.level == Level::Stack || (layer.level == Level::Service && is_last));
    let mut steps: Vec<_> = own
        .map(|layer| match &layer.settings.location {
            location if location.file.ends_with(".rs") => format!("remove the settings at {location}"),
            location => format!("delete {}", shell_word(&location.file)),
        })
        .collect();
    let secrets = fleet.paths.live.join(format!("{path}.secrets.toml"));
    let shown = fleet.paths.shown(&secrets).to_string_lossy();
    steps.extend(secrets.exists().then(|| format!("delete {}", shell_word(&shown))));
    let listed = Layer::own_key(&spec.layers, "stacks");
    if let Some(list) = listed.filter(|list| list.to_json().as_array().is_some_and(|all| all.contains(&name.into()))) {
        steps.push(format!(
            "take `{name}` out of this environment's `terrane.stacks`, which is set at {}",
            list.location
        ));
    }
    let declared = fleet.program.stacks.iter().filter(|(declared, _)| declared == path);
    steps.extend(
        declared
            .map(|(_, blueprint)| format!("remove the call at {}:{}", blueprint.call.file(), blueprint.call.line())),
    );
    steps
}

fn refuse_shared_states(fleet: &Fleet, errors: &mut Vec<Error>) {
    let mut owners = HashMap::new();
    for spec in &fleet.stacks {
        if let Some(other) = owners.insert(spec.state.backend.id(), spec) {
            let (first, second) = (other.site.path(), spec.site.path());
            let message = format!("`{first}` and `{second}` have one state, {}", spec.state.location);
            let error = Error::at(spec.location_of("terrane.backend.key"), message);
            let help = "pin a `key` only in one stack's own file, and give an untyped backend a `key_argument`";
            errors.push(error.see(&other.location, "the other is declared here").help(help));
        }
    }
}

/// Where there is no lock file, the states that the last synth and the folder of local state tell of.
fn remembered(lock: &Lock, previous: &Manifest, fleet: &Fleet) -> Vec<Recorded> {
    let mut states = Vec::new();
    if previous.live == fleet.paths.live_from_out() {
        let remote =
            previous.stacks.iter().filter(|(_, entry)| !entry.state.as_str().is_empty() && !entry.has_local_state());
        states.extend(remote.map(|(path, entry)| (path.clone(), entry.state.clone())));
    }
    let folder = fleet.paths.home.join(STATE_FOLDER);
    let pattern = format!("{}/*/*/*.tfstate", glob::Pattern::escape(&folder.to_string_lossy()));
    for file in glob::glob(&pattern).into_iter().flatten().flatten().filter(|file| may_hold_resources(file)) {
        let path = portable(&file.strip_prefix(&folder).unwrap_or(&file).with_extension(""));
        let state = StateLocation::local(&format!("{STATE_FOLDER}/{path}.tfstate"));
        states.extend(path.parse().map(|path| (path, state)));
    }
    let recorded = |(path, state)| Recorded {
        path,
        entry: Entry { state, ..Entry::default() },
        location: lock.location.clone(),
        has_credential: false,
    };
    states.into_iter().map(recorded).collect()
}

/// The error for a selector of `--forget` or `--abandon` that cannot be what was meant.
fn useless<'a, I: Iterator<Item = &'a str>>(
    selector: &Selector,
    unowned: &[&Recorded],
    paths: &dyn Fn() -> I,
) -> Option<Error> {
    let text = selector.to_string();
    if unowned.iter().any(|old| selector.matches(&old.path)) {
        None
    } else if paths().any(|path| path == text) {
        let error =
            Error::without_location(format!("there is nothing to forget: the state of `{text}` is still in use"));
        Some(error.help(format!("to destroy and forget the stack, run `terrane retire {text}`")))
    } else if paths().any(|path| selector.matches(path)) {
        None
    } else {
        let meant = selector.correction(&mut paths()).map(|meant| format!("did you mean `{meant}`?"));
        let error = Error::without_location(format!("no stack to forget matches `{text}`"));
        Some(error.help(meant.as_deref().unwrap_or("stacks.lock lists them all")))
    }
}

/// `is_seen` says that synth has looked at the state, and found resources.
fn would_lose(lock: &Lock, Recorded { path, entry, location, .. }: &Recorded, fleet: &Fleet, is_seen: bool) -> Error {
    let (state, holds) = (&entry.state, if is_seen { "holds" } else { "may hold" });
    let forget = format!(
        "if the state is empty or has been copied, run `terrane forget {path}`, which checks that; to leave its \
         resources unmanaged, add `--abandon`"
    );
    match fleet.find(path).map(|index| &fleet.stacks[index]) {
        _ if lock.is_missing() => {
            let message = format!("the lock file is missing, and no stack has {state}, the state of `{path}`");
            Error::at(location, message).help(format!(
                "restore the file from version control; or, to leave whatever that state holds unmanaged, run \
                 `cargo run --bin synth -- --abandon {path}`"
            ))
        }
        Some(spec) => {
            let to = &spec.state.location;
            let message = format!("the state of `{path}` would move from {state} to {to}, and it {holds} resources");
            Error::at(spec.location_of("terrane.backend"), message).see(location, "recorded here").help(format!(
                "to copy it there, run `terrane migrate {path}`; to keep it where it is, pin that under \
                 `[terrane.backend]` in the stack's file; {forget}"
            ))
        }
        None => Error::at(location, format!("the stack `{path}` is gone, but its state, {state}, {holds} resources"))
            .help(format!(
                "if it was renamed, pin `terrane.backend.key` in the new stack's file; to destroy its resources, bring \
                 it back and run `terrane retire {path}`; {forget}"
            )),
    }
}
