//! Refuses to change a stack if the git remote has newer code for it, or an unsaved state.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use terrane_common::StackPath;

use super::{lost_state, unsaved_state};
use crate::{
    engine::{Outcome, Outcomes, Status},
    project::{
        Fleet, Stacks,
        base::{self, BaseCommit},
    },
    support::{
        console,
        git::{Branches, Remote, Repository},
        interrupt,
    },
};

#[derive(clap::Args)]
#[command(next_help_heading = "Checkout")]
pub struct CheckoutArgs {
    /// Continue even if the remote's main branch, or a `terrane move`, has changed a stack since this checkout
    #[arg(long)]
    pub allow_behind: bool,
}

/// What the main branch may be called, if the remote has no default.
const USUAL_NAMES: [&str; 2] = ["main", "master"];

/// A stack's hash at a commit, or `None` if it does not exist there. The error says why synth failed.
type Version = Result<Option<String>, String>;

/// The outcomes of those of `stacks` that this checkout may not change.
pub fn refusals(fleet: &Fleet, stacks: &Stacks, args: &CheckoutArgs) -> Result<Outcomes> {
    let Some(repository) = Repository::find(&fleet.project.working_dir)? else { return Ok(Outcomes::new()) };
    let Some(remote) = Remote::of(&repository)?.filter(|_| !stacks.is_empty()) else { return Ok(Outcomes::new()) };
    let named = fleet.project.main_branch.as_deref();
    let mut reasons = BTreeMap::new();
    let asked = remote.branches(&[&USUAL_NAMES[..], named.as_slice(), &[unsaved_state::BRANCHES]].concat());
    let branches = match &asked {
        Ok(branches) => {
            reasons.extend(stacks.iter().filter_map(|stack| {
                Some((stack.clone(), unsaved_state::refusal(stack, &fleet.entry(stack).state, branches)?))
            }));
            branches
        }
        Err(error) => {
            interrupt::check()?;
            console::note(format!(
                "warning: {} is unreachable, so its branches are taken from the last fetch ({error})",
                remote.name
            ));
            &remote.fetched_branches()?
        }
    };

    let main = main_branch(branches, named);
    if let (None, Some(named), true) = (main, named, asked.is_ok()) {
        anyhow::bail!("--main-branch: {} has no branch `{named}`", remote.name);
    }
    if let Some((branch, tip)) = main.filter(|_| !args.allow_behind) {
        for (stack, why) in changed_on_main(fleet, stacks, &repository, &remote, branch, tip)? {
            let remedy = "Pull or rebase first. To apply this older code anyway, pass --allow-behind";
            let main = format!("{}/{branch}", remote.name);
            reasons
                .entry(stack)
                .or_insert(format!("this checkout is behind {main}, whose newer commits {why}. {remedy}"));
        }
    }
    Ok(reasons.into_iter().map(|(stack, reason)| (stack, Outcome::because(Status::Refused, reason))).collect())
}

/// Whether the remote's main branch, as last fetched, has all the code that is checked out. True if there is no remote.
pub fn is_published(fleet: &Fleet) -> Result<bool> {
    let Some(repository) = Repository::find(&fleet.project.working_dir)? else { return Ok(true) };
    let Some(remote) = Remote::of(&repository)? else { return Ok(true) };
    let branches = remote.fetched_branches()?;
    let Some((_, tip)) = main_branch(&branches, fleet.project.main_branch.as_deref()) else { return Ok(false) };
    let Ok(fork) = repository.merge_base(tip) else { return Ok(false) };
    // After a squash merge, main lacks the checkout's commits but has their content.
    let own = &BTreeSet::from_iter(repository.changed_since(&fork)?) - &BTreeSet::from_iter(repository.untracked()?);
    Ok(!repository.changed_since(tip)?.iter().any(|file| own.contains(file)))
}

/// The main branch's name and commit.
fn main_branch<'a>(branches: &'a Branches, named: Option<&str>) -> Option<(&'a String, &'a String)> {
    let names =
        named.map_or_else(|| branches.default.as_deref().into_iter().chain(USUAL_NAMES).collect(), |named| vec![named]);
    names.into_iter().find_map(|name| branches.commits.get_key_value(name))
}

/// Describes how the commits up to `tip` that the checkout lacks change each stack. Unaffected stacks are left out.
fn changed_on_main(
    fleet: &Fleet,
    stacks: &Stacks,
    repository: &Repository,
    remote: &Remote,
    branch: &str,
    tip: &str,
) -> Result<BTreeMap<StackPath, String>> {
    remote.fetch(branch, tip)?;
    let main = format!("{}/{branch}", remote.name);
    let unrelated = || format!("cannot tell whether this checkout is behind {main}. To continue, pass --allow-behind");
    let fork = repository.merge_base(tip).with_context(unrelated)?;
    let (touched, added) = repository.changed_between(&fork, tip)?;
    if touched.is_empty() {
        return Ok(BTreeMap::new());
    }
    console::note(format!("{main} has commits that this checkout lacks. Finding the stacks that they change"));

    // After a squash merge, the branch lacks main's commit, but it has the same content or had it in an earlier commit.
    let mut differing = BTreeSet::from_iter(repository.changed_since(tip)?);
    let newest = versions(fleet, stacks, tip, &main)?;
    let is_other = |stack: &&StackPath| newest[*stack] != Ok(Some(fleet.entry(stack).hash.clone()));
    let others: Stacks = stacks.iter().filter(is_other).cloned().collect();
    let mut older = versions(fleet, &others, &fork, "the merge base")?;
    if let Some(squashed) = repository.most_like(&fork, tip)? {
        differing = &differing & &repository.changed_between(&squashed, tip)?.0;
        let is_new = |stack: &StackPath| matches!(newest[stack], Ok(Some(_))) && older[stack] != newest[stack];
        let had = versions(fleet, &others.into_iter().filter(is_new).collect(), &squashed, "an earlier commit")?;
        older.extend(had.into_iter().filter(|(stack, version)| *version == newest[stack]));
    }

    // A stack that was squash-merged and then retired is in neither commit, so only `[forgotten]` shows it.
    let forgotten =
        &lost_state::forgotten_at(fleet, repository, tip) - &lost_state::forgotten_at(fleet, repository, &fork);

    let what = |stack: &StackPath| {
        let inputs = base::inputs(fleet, stack, |lock| !added.contains(lock));
        match (&newest[stack], older.get(stack)) {
            _ if inputs.iter().any(|file| touched.contains(file) && differing.contains(file)) => {
                Some("change this stack's secrets or provider versions".to_owned())
            }
            _ if forgotten.contains(&fleet.entry(stack).state) => Some("remove this stack".to_owned()),
            (Err(why), _) | (_, Some(Err(why))) => Some(format!("may change this stack ({why})")),
            (Ok(None), Some(Ok(Some(_)))) => Some("remove this stack".to_owned()),
            (newest, Some(older)) if newest != older => Some("change this stack".to_owned()),
            _ => None,
        }
    };
    Ok(stacks
        .iter()
        .filter(|stack| !fleet.is_broken(stack))
        .filter_map(|stack| Some((stack.clone(), what(stack)?)))
        .collect())
}

fn versions(fleet: &Fleet, stacks: &Stacks, commit: &str, name: &str) -> Result<BTreeMap<StackPath, Version>> {
    if stacks.is_empty() {
        return Ok(BTreeMap::new());
    }
    let base = BaseCommit::synthesize(fleet, commit, name);
    interrupt::check()?;
    let version = |stack: &StackPath| match base.as_ref().map(|base| (base.failure(stack), base.entry(stack))) {
        Err(error) => Err(format!("{error:#}")),
        Ok((Some(why), _)) => Err(format!("it cannot be synthesised at {name}: {why}")),
        Ok((None, entry)) => Ok(entry.map(|entry| entry.hash.clone())),
    };
    Ok(stacks.iter().map(|stack| (stack.clone(), version(stack))).collect())
}
