//! Finds resources that would be deleted in one stack and created at the same address in another.

use std::collections::BTreeMap;

use super::changes::{Action, ResourceChange};
use crate::outcome::{Outcome, Outcomes, Status};

/// Names the other stack in each such deletion.
pub fn mark_deletions(outcomes: &mut Outcomes) {
    let created = by_address(outcomes.iter(), Action::Create);
    for (stack, outcome) in outcomes {
        let changes = outcome.changes.iter_mut().flat_map(|changes| &mut changes.resources);
        for change in changes.filter(|change| change.action == Action::Delete) {
            change.other_stack = counterpart(&created, stack, change).cloned();
        }
    }
}

/// Refuses each plan that would make a second copy of what a refused plan would have deleted.
pub fn refuse_copies(outcomes: &mut Outcomes, earlier: &Outcomes) {
    let refused = outcomes.iter().chain(earlier).filter(|(_, outcome)| outcome.status == Status::Refused);
    let kept = by_address(refused, Action::Delete);
    for (stack, outcome) in outcomes.iter_mut().filter(|(_, outcome)| outcome.status == Status::Planned) {
        let copy = with_action(outcome, Action::Create).filter(|change| change.holds_data()).find_map(|change| {
            let (from, address) = (counterpart(&kept, stack, change)?, &change.address);
            Some(format!(
                "it would create {address}, which {from} has and would delete. {}",
                advice(from, stack, address)
            ))
        });
        copy.into_iter().for_each(|reason| outcome.stop(Status::Refused, reason));
    }
}

/// What to do about the resource at `address`, which the code has taken out of one stack and put in another.
pub fn advice(from: &str, to: &str, address: &str) -> String {
    let source = crate::text::shell_word(&format!("{from}:{address}"));
    format!(
        "That is a move: to keep it, run `terrane move {source} {to}`. If it has been moved, this code is out of date"
    )
}

/// One service has the same addresses in each environment, and that is no move.
fn counterpart<'a>(
    stacks: &'a BTreeMap<String, Vec<String>>,
    stack: &str,
    change: &ResourceChange,
) -> Option<&'a String> {
    let others =
        stacks.get(&change.address)?.iter().filter(|other| other.rsplit('/').next() != stack.rsplit('/').next());
    let shared = |other: &&String| other.split('/').zip(stack.split('/')).take_while(|(a, b)| a == b).count();
    others.filter(|other| shared(other) > 0).max_by_key(shared)
}

fn by_address<'a>(
    outcomes: impl Iterator<Item = (&'a String, &'a Outcome)>,
    action: Action,
) -> BTreeMap<String, Vec<String>> {
    let mut stacks = BTreeMap::<_, Vec<_>>::new();
    for (stack, outcome) in outcomes {
        with_action(outcome, action)
            .for_each(|change| stacks.entry(change.address.clone()).or_default().push(stack.clone()));
    }
    stacks
}

fn with_action(outcome: &Outcome, action: Action) -> impl Iterator<Item = &ResourceChange> {
    outcome.changes.iter().flat_map(|changes| &changes.resources).filter(move |change| change.action == action)
}
