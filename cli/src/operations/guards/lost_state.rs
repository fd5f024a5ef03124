//! Refuses to run if the checkout has lost track of a state. This needs git's history, which synth does not read.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use terrane_common::{
    StackPath,
    stacks_lock::{self, Entry, Line},
    state::{
        StateLocation,
        local::{is_missing, may_hold_resources},
    },
};

use crate::{
    project::{Fleet, Stacks},
    support::{exit::refuse, files, git::Repository},
};

/// How many days of the history of `stacks.lock` are read. Any command in that time would have found a lost line.
const DAYS: u32 = 90;
/// The same for the entries of moves. A stack may go unapplied for years.
const MOVE_DAYS: u32 = 3650;

pub fn check(fleet: &Fleet, stacks: &Stacks) -> Result<()> {
    let Some(repository) = Repository::find(&fleet.home)? else { return Ok(()) };
    check_lock_history(fleet, &repository)?;
    // When synth runs, it leaves such a stack out itself.
    if fleet.project.skip_synth {
        let forgotten =
            forgotten_in(&files::read_optional_text(&fleet.home.join(stacks_lock::FILE))?.unwrap_or_default());
        if let Some(stack) = stacks.iter().find(|stack| forgotten.contains(&fleet.entry(stack).state)) {
            refuse!("the state of {stack} has been forgotten since the output was written. Leave out --no-synth");
        }
    }
    check_other_worktrees(fleet, &repository, stacks.iter().map(|stack| (stack, &fleet.entry(stack).state)))
}

/// Fails if a stack's line was removed from `stacks.lock` by an edit, a revert or a merge. When synth removes a line,
/// it lists the state under `[forgotten]`.
fn check_lock_history(fleet: &Fleet, repository: &Repository) -> Result<()> {
    let file = fleet.home.join(stacks_lock::FILE);
    let patches = repository.patches(&file, DAYS)?;
    let (mut removed, mut known, mut commit) = (Vec::new(), BTreeSet::new(), None);
    for line in patches.lines() {
        commit = line.strip_prefix("commit ").or(commit);
        match line.strip_prefix(['-', '+']).and_then(Line::parse) {
            Some(Line::Forgotten(state)) => drop(known.insert(state)),
            Some(Line::Stack(stack, state)) if line.starts_with('-') => removed.push((state, stack, commit)),
            _ => {}
        }
    }
    if removed.is_empty() {
        return Ok(());
    }
    known.extend(files::read_optional_text(&file)?.unwrap_or_default().lines().filter_map(state_of));
    known.extend(fleet.manifest.stacks.values().map(|entry| entry.state.clone()));
    for (state, stack, commit) in removed.into_iter().filter(|(state, ..)| !known.contains(state)) {
        // Format 1 kept no list of the states that were forgotten on purpose.
        let is_old = |commit: &str| {
            lock_at(fleet, repository, commit).lines().any(|line| Line::parse(line) == Some(Line::Version(1)))
        };
        let is_empty = state.local_file(&fleet.home).is_some_and(|file| !may_hold_resources(&file));
        if !is_empty && !commit.is_some_and(|commit| is_old(commit) && is_old(&format!("{commit}^"))) {
            let cause = commit.map_or("a change that is not committed".to_owned(), |commit| format!("commit {commit}"));
            bail!(
                "{} lost the stack `{stack}` in {cause}, and its state, {state}, may hold resources. Put this line back \
                 under [stacks], and synth will explain how to remove the stack safely:\n{}",
                files::display(&file),
                Entry { state: state.clone(), ..Entry::default() }.line(&stack)
            );
        }
    }
    Ok(())
}

/// The state that a line of the lock file names, as a stack's or as a forgotten one.
pub(super) fn state_of(line: &str) -> Option<StateLocation> {
    match Line::parse(line)? {
        Line::Stack(_, state) | Line::Forgotten(state) => Some(state),
        Line::Version(_) | Line::Moved(_) => None,
    }
}

/// The states that the lock file of `commit` lists as forgotten.
pub(super) fn forgotten_at(fleet: &Fleet, repository: &Repository, commit: &str) -> BTreeSet<StateLocation> {
    forgotten_in(&lock_at(fleet, repository, commit))
}

/// The stack's entries of `[moved]` that have been committed. Outside git, they are all its entries.
pub fn committed_moves(fleet: &Fleet, stack: &StackPath) -> Result<BTreeMap<String, String>> {
    let Some(repository) = Repository::find(&fleet.home)? else { return Ok(fleet.entry(stack).moved.clone()) };
    let own = |line| match Line::parse(line)? {
        Line::Moved(one) if one.stack == *stack => Some((one.address, one.note)),
        _ => None,
    };
    let lock = lock_at(fleet, &repository, "HEAD");
    let mut committed = BTreeMap::from_iter(lock.lines().filter_map(own));
    committed.retain(|address, note| fleet.entry(stack).moved.get(address) == Some(note));
    Ok(committed)
}

/// Takes out of `moves` the stack's entries that a commit has deleted from `[moved]`.
pub fn drop_deleted_moves(fleet: &Fleet, stack: &StackPath, moves: &mut BTreeMap<String, String>) -> Result<()> {
    let Some(repository) = Repository::find(&fleet.home)? else {
        moves.clear();
        return Ok(());
    };
    for line in repository.patches(&fleet.home.join(stacks_lock::FILE), MOVE_DAYS)?.lines() {
        if let Some(Line::Moved(deleted)) = line.strip_prefix('-').and_then(Line::parse) {
            moves.retain(|address, note| (stack, address, &*note) != (&deleted.stack, &deleted.address, &deleted.note));
        }
    }
    Ok(())
}

/// The text of the lock file in `commit`, which is empty if the commit has none.
fn lock_at(fleet: &Fleet, repository: &Repository, commit: &str) -> String {
    repository.file_at(commit, &fleet.home.join(stacks_lock::FILE)).unwrap_or_default()
}

fn forgotten_in(lock: &str) -> BTreeSet<StateLocation> {
    let lines = lock.lines().skip_while(|line| line.trim() != "[forgotten]");
    lines.filter_map(state_of).collect()
}

/// The states that the lock file of `commit` names.
pub(super) fn states_at(fleet: &Fleet, repository: &Repository, commit: &str) -> BTreeSet<StateLocation> {
    lock_at(fleet, repository, commit).lines().filter_map(state_of).collect()
}

/// Fails if one of `states`, each with its stack, is local and only in another worktree. Git shares no ignored file.
pub fn check_other_worktrees<'a>(
    fleet: &Fleet,
    repository: &Repository,
    states: impl Iterator<Item = (&'a StackPath, &'a StateLocation)>,
) -> Result<()> {
    let files = states.filter_map(|(stack, state)| Some((stack, state.local_path()?)));
    let missing: Vec<_> = files.filter(|(_, path)| is_missing(&fleet.home.join(path))).collect();
    let (false, Ok(home)) = (missing.is_empty(), fleet.home.strip_prefix(&repository.top)) else { return Ok(()) };
    for other in repository.worktrees()?.into_iter().filter(|other| *other != repository.top) {
        if let Some((stack, path)) = missing.iter().find(|(_, path)| may_hold_resources(&other.join(home).join(path))) {
            bail!(
                "{stack} has local state, and that is in another git worktree: {}. In this worktree the state would look empty. \
                 Run terrane in that worktree, or give the stack a remote `[terrane.backend]`",
                other.join(home).join(path).display()
            );
        }
    }
    Ok(())
}
