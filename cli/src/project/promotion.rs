//! The promotion stages that the environments declare.

use std::collections::{BTreeMap, BTreeSet};

use terrane_common::{StackPath, manifest::Tier};

use super::fleet::{Fleet, Stacks};

/// The stacks of each stage. Stacks with no stage are never promoted.
pub fn stages(fleet: &Fleet) -> BTreeMap<u32, Stacks> {
    let mut stages = BTreeMap::<_, Stacks>::new();
    for (stack, entry) in &fleet.manifest.stacks {
        if let Some(promote) = &entry.promote {
            stages.entry(promote.stage).or_default().insert(stack.clone());
        }
    }
    stages
}

/// The stacks of one `stage` that are `depth` deep in its graph, or all of them.
pub fn wave(fleet: &Fleet, stage: &Stacks, depth: Option<usize>) -> Stacks {
    let waves = fleet.waves(stage).into_iter();
    waves.filter(|(_, wave)| depth.is_none_or(|depth| *wave == depth)).map(|(stack, _)| stack).collect()
}

/// The environments of `stacks` in which a person must confirm.
pub fn confirming<'a>(fleet: &Fleet, stacks: &'a Stacks) -> BTreeSet<&'a str> {
    let asks = |stack: &&StackPath| {
        let entry = fleet.entry(stack);
        entry.promote.as_ref().and_then(|promote| promote.confirm).unwrap_or(entry.tier == Tier::Production)
    };
    stacks.iter().filter(asks).map(|stack| stack.environment()).collect()
}

/// Each environment of `stacks` with each of its acceptance commands.
pub fn acceptance<'a>(fleet: &'a Fleet, stacks: &'a Stacks) -> BTreeSet<(&'a str, &'a [String])> {
    let commands = stacks.iter().filter_map(|stack| Some((stack, &fleet.entry(stack).promote.as_ref()?.accept[..])));
    let commands = commands.filter(|(_, command)| !command.is_empty());
    commands.map(|(stack, command)| (stack.environment(), command)).collect()
}
