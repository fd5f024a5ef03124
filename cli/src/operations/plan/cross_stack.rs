//! Finds resources that the code has moved from one stack to another in the same environment. Without `terrane move`,
//! an apply would create a second resource and delete the first.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use terrane_common::{StackPath, address::without_keys};

use crate::{
    engine::{
        Engine, Outcome, Outcomes, Status, Workdir, backend,
        changes::{Action, ResourceChange},
        runner,
    },
    project::Stacks,
    support::{interrupt, text::shell_word},
};

/// A stack, by its environment and by an address in it.
type Index = BTreeMap<(String, String), StackPath>;

/// The blocks that are in each stack's state but no longer in its code. That holds until the stack is planned.
#[derive(Default)]
pub struct LeftBlocks(BTreeMap<StackPath, Vec<String>>);

/// Sets `other_stack` on each deletion whose address another stack would create. `earlier` has the plans of earlier
/// rounds.
pub fn mark_deletions(outcomes: &mut Outcomes, earlier: &Outcomes) {
    let created = index(outcomes.iter().chain(earlier), Action::Create);
    for (stack, outcome) in outcomes {
        let changes = outcome.changes.iter_mut().flat_map(|changes| &mut changes.resources);
        for change in changes.filter(|change| change.action == Action::Delete && change.earlier_move.is_none()) {
            change.other_stack = created.get(&key(stack, &change.address)).filter(|other| *other != stack).cloned();
        }
    }
}

/// Finds each resource that a plan would create while another stack keeps the original. Returns the creating stack, the
/// address, and the stack that has the original.
pub fn copies(
    engine: &Engine,
    outcomes: &Outcomes,
    earlier: &Outcomes,
    known: &mut LeftBlocks,
) -> Result<Vec<(StackPath, String, StackPath)>> {
    let refused = outcomes.iter().chain(earlier).filter(|(_, outcome)| outcome.status == Status::Refused);
    let kept = index(refused, Action::Delete);
    let planned = || outcomes.iter().filter(|(_, outcome)| outcome.status == Status::Planned);
    let creating = planned().filter(|(_, outcome)| with_action(outcome, Action::Create).next().is_some());
    let left = removed_from_code(engine, &creating.map(|(stack, _)| stack.clone()).collect(), known, |stack| {
        outcomes.get(stack).or(earlier.get(stack))
    })?;

    let created =
        planned().flat_map(|(stack, outcome)| with_action(outcome, Action::Create).map(move |it| (stack, it)));
    let copies = created.filter_map(|(stack, ResourceChange { address, .. })| {
        let holder = kept.get(&key(stack, address)).or_else(|| left.get(&key(stack, &without_keys(address))))?;
        (holder != stack).then(|| (stack.clone(), address.clone(), holder.clone()))
    });
    Ok(copies.collect())
}

/// What to do about the resource at `address`, which the code has taken out of one stack and put in another.
pub fn advice(from: &StackPath, to: &StackPath, address: &str) -> String {
    let source = shell_word(&format!("{from}:{address}"));
    format!(
        "That is a move: to keep it, run `terrane move {source} {to}`. If it has been moved, this code is out of date"
    )
}

/// The blocks that are in a state but no longer in its code. It looks at the stacks that cannot be planned before
/// `creating` is applied: their dependents, and retired stacks.
fn removed_from_code<'a>(
    engine: &Engine,
    creating: &Stacks,
    known: &mut LeftBlocks,
    outcome: impl Fn(&StackPath) -> Option<&'a Outcome>,
) -> Result<Index> {
    let fleet = engine.fleet;
    let environments = BTreeSet::from_iter(creating.iter().map(|stack| stack.environment()));
    let is_later = |stack: &&StackPath| match outcome(stack) {
        Some(outcome) => outcome.status == Status::Waiting,
        None => fleet.entry(stack).retired || !fleet.dependencies(stack).is_disjoint(creating),
    };
    let near = fleet.paths().filter(|stack| environments.contains(stack.environment()));
    let later = Vec::from_iter(near.filter(is_later));
    let unread = later.iter().copied().filter(|stack| !known.0.contains_key(*stack)).cloned().collect();
    // A state that cannot be read stops its own stack's plan.
    let (blocks, _) = runner::collect(engine, "check", &unread, |workdir| {
        let held = backend::read_own_state(workdir)?
            .managed()
            .map(|resource| without_keys(&resource.address()))
            .collect::<Vec<_>>();
        let declared = declared(workdir)?;
        Ok(Vec::from_iter(held.into_iter().filter(|block| !declared.contains(&outermost(block)))))
    });
    interrupt::check()?;
    known.0.extend(blocks);
    let blocks = later.into_iter().filter_map(|stack| known.0.get_key_value(stack));
    Ok(blocks.flat_map(|(stack, all)| all.iter().map(move |block| (key(stack, block), stack.clone()))).collect())
}

/// The resource or module call in the root module that the block at `address` is or is in.
fn outermost(address: &str) -> String {
    Vec::from_iter(address.split('.').take(2)).join(".")
}

fn index<'a>(outcomes: impl Iterator<Item = (&'a StackPath, &'a Outcome)>, action: Action) -> Index {
    let changes = outcomes.flat_map(|(stack, outcome)| with_action(outcome, action).map(move |change| (stack, change)));
    let changes = changes.filter(|(_, change)| change.earlier_move.is_none());
    changes.map(|(stack, change)| (key(stack, &change.address), stack.clone())).collect()
}

fn key(stack: &StackPath, address: &str) -> (String, String) {
    (stack.environment().to_owned(), address.to_owned())
}

fn with_action(outcome: &Outcome, action: Action) -> impl Iterator<Item = &ResourceChange> {
    outcome.changes.iter().flat_map(|changes| &changes.resources).filter(move |change| change.action == action)
}

/// The resources and module calls of the stack's root module, in either syntax.
fn declared(workdir: &Workdir) -> Result<BTreeSet<String>> {
    // The source map would not do: it lists a `moved` or `removed` block under the address that is going away.
    let root = terrane_hcl::Module::read_alone(&workdir.dir)?;
    let calls = root.calls.into_keys().map(|name| format!("module.{name}"));
    Ok(root.resources.into_keys().chain(calls).collect())
}
