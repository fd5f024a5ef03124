//! Finds the stacks whose local state is not in this checkout, although it may have resources.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::Result;
use terrane_common::{
    StackPath, stacks_lock,
    state::{
        StateLocation,
        local::{is_missing, may_hold_resources},
    },
};

use super::lost_state::{state_of, states_at};
use crate::{
    project::{Fleet, Stacks, base::BaseCommit},
    support::{
        console,
        exit::refuse,
        files,
        git::{Remote, Repository},
        interrupt,
        text::short_list,
    },
};

/// Why a local state is missing.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    /// It had resources in this checkout.
    Deleted,
    /// The stack was added in another clone.
    Elsewhere,
}

impl Missing {
    pub fn problem(self) -> &'static str {
        match self {
            Self::Deleted => "its local state had resources, and the file is gone",
            Self::Elsewhere => "it was added in another clone, and its local state is not in this one",
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Deleted => {
                "Put the file back. If it is lost, start again with its resources listed in `terrane.import_ids`"
            }
            Self::Elsewhere => {
                "Run terrane in the clone that has the state, or migrate it from there to a remote backend"
            }
        }
    }
}

pub fn find(fleet: &Fleet, stacks: &Stacks) -> Result<BTreeMap<StackPath, Missing>> {
    let mut missing =
        BTreeMap::from_iter(added_elsewhere(fleet, stacks)?.into_iter().map(|stack| (stack, Missing::Elsewhere)));
    let deleted =
        local_states(fleet, stacks)?.into_iter().filter(|(_, file, record)| is_missing(file) && record.exists());
    missing.extend(deleted.map(|(stack, ..)| (stack.clone(), Missing::Deleted)));
    Ok(missing)
}

/// Says which of `stacks` are read from no state only because theirs is missing. `apply` refuses those.
pub fn warn(fleet: &Fleet, stacks: &Stacks) -> Result<()> {
    let missing = find(fleet, stacks)?;
    for (cause, text) in [(Missing::Elsewhere, "another clone may have it"), (Missing::Deleted, "it had resources")] {
        let stacks = Vec::from_iter(missing.keys().filter(|stack| missing[*stack] == cause));
        if !stacks.is_empty() {
            console::note(format!("warning: this clone has no local state for {}, and {text}", short_list(&stacks)));
        }
    }
    Ok(())
}

/// Records which local states of `stacks` have resources.
pub fn remember(fleet: &Fleet, stacks: &Stacks) -> Result<()> {
    for (_, file, record) in local_states(fleet, stacks)?.into_iter().filter(|(_, file, _)| !is_missing(file)) {
        if may_hold_resources(&file) { files::write_if_changed(&record, "")? } else { files::remove(&record)? }
    }
    Ok(())
}

/// Each of `stacks` with local state, with the state's file and the file that says that it had resources. That one is in
/// git's own folder if there is one, since `git clean` deletes all ignored files.
fn local_states<'a>(fleet: &Fleet, stacks: &'a Stacks) -> Result<Vec<(&'a StackPath, PathBuf, PathBuf)>> {
    let local = Vec::from_iter(
        stacks.iter().filter_map(|stack| Some((stack, fleet.entry(stack).state.local_file(&fleet.home)?))),
    );
    let repository = if local.is_empty() { None } else { Repository::find(&fleet.home)? };
    let (folder, top) = match &repository {
        Some(repository) => (repository.own_folder()?.join("terrane"), &repository.top),
        None => (fleet.private_path(""), &fleet.home),
    };
    let record = |file: &PathBuf| folder.join("states").join(files::digest(files::portable_relative(file, top)));
    Ok(local.into_iter().map(|(stack, file)| (stack, file.clone(), record(&file))).collect())
}

/// Fails if `state` is a file of this checkout that does not exist, and that another clone may have.
pub fn check_other_clones(fleet: &Fleet, repository: &Repository, state: &StateLocation) -> Result<()> {
    let Some(file) = state.local_file(&fleet.home) else {
        return Ok(());
    };
    if may_be_elsewhere(fleet, repository, state)
        && Remote::of(repository)?.is_some()
        && states_at(fleet, repository, "HEAD").contains(state)
    {
        refuse!("{} does not exist here, and another clone may have it", files::display(&file));
    }
    Ok(())
}

/// Those of `stacks` that were added in another clone, and whose local state is not in this one.
fn added_elsewhere(fleet: &Fleet, stacks: &Stacks) -> Result<Stacks> {
    let Some(repository) = Repository::find(&fleet.home)? else { return Ok(Stacks::new()) };
    let missing = stacks.iter().filter(|stack| may_be_elsewhere(fleet, &repository, &fleet.entry(stack).state));
    let missing = Vec::from_iter(missing);
    if missing.is_empty() || Remote::of(&repository)?.is_none() || repository.commit("HEAD").is_err() {
        return Ok(Stacks::new());
    }
    // The oldest commit of this clone that added each state's line.
    let mut added = BTreeMap::new();
    for (commit, patch) in repository.own_patches(&fleet.home.join(stacks_lock::FILE))? {
        let lines = |sign| BTreeSet::from_iter(patch.lines().filter_map(|line| state_of(line.strip_prefix(sign)?)));
        // A line that the commit only edited is both added and removed.
        added.extend((&lines('+') - &lines('-')).into_iter().map(|state| (state, commit.clone())));
    }
    let committed = states_at(fleet, &repository, "HEAD");
    let (mut elsewhere, mut by_commit) = (Stacks::new(), BTreeMap::<&str, Stacks>::new());
    for stack in missing {
        let state = &fleet.entry(stack).state;
        match added.get(state) {
            None if committed.contains(state) => elsewhere.insert(stack.clone()),
            _ if repository.was_added_here(&fleet.live.join(format!("{stack}.toml")))? => continue,
            commit => by_commit.entry(commit.map_or("HEAD", String::as_str)).or_default().insert(stack.clone()),
        };
    }
    // This clone wrote the lines of the rest. Another may still have pushed those stacks, without their lines.
    let mut by_pulled = BTreeMap::<String, Stacks>::new();
    for (commit, stacks) in by_commit {
        for pulled in repository.pulled_before(commit)? {
            by_pulled.entry(pulled).or_default().extend(stacks.clone());
        }
    }
    for (commit, stacks) in by_pulled {
        elsewhere.extend(declared_at(fleet, &repository, &commit, stacks)?);
    }
    Ok(elsewhere)
}

/// Those of `stacks` that `commit` has, with the same state. Where synth fails, the stack's own file tells.
fn declared_at(fleet: &Fleet, repository: &Repository, commit: &str, mut stacks: Stacks) -> Result<Stacks> {
    let base = BaseCommit::synthesize(fleet, commit, "the last commit that was pulled").ok();
    interrupt::check()?;
    stacks.retain(|stack| match base.as_ref().filter(|base| base.failure(stack).is_none()) {
        Some(base) => base.entry(stack).is_some_and(|entry| entry.state == fleet.entry(stack).state),
        None => repository.file_at(commit, &fleet.live.join(format!("{stack}.toml"))).is_ok(),
    });
    Ok(stacks)
}

/// Whether `state` is a file of this checkout that is missing.
fn may_be_elsewhere(fleet: &Fleet, repository: &Repository, state: &StateLocation) -> bool {
    state.local_file(&fleet.home).is_some_and(|file| file.starts_with(&repository.top) && is_missing(&file))
}
