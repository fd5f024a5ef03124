//! The blocks of some stacks, as the last synth wrote them.

use std::collections::BTreeMap;

use anyhow::Result;
use terrane_common::StackPath;

use crate::{
    operations::diff::{
        blocks,
        read::{self, Blocks},
        stacks::{self, Differences, StackDifference},
    },
    project::{Fleet, Stacks},
};

/// The hash and the blocks of each stack.
#[derive(Default)]
pub struct Snapshot(BTreeMap<StackPath, (String, Blocks)>);

impl Snapshot {
    /// Takes `stacks` as they are now, and returns how they have changed.
    pub fn update(&mut self, fleet: &Fleet, stacks: &Stacks) -> Result<Differences> {
        let has_changed =
            |stack: &&StackPath| self.0.get(*stack).is_none_or(|(hash, _)| *hash != fleet.entry(stack).hash);
        let changed = read::blocks_of(fleet, &Vec::from_iter(stacks.iter().filter(has_changed)))?;
        let mut differences = Differences::new();
        for (stack, after) in changed {
            let before = self.0.remove(&stack).map(|(_, blocks)| blocks);
            let mut notes = Vec::from_iter(before.is_none().then(|| stacks::NEW.to_owned()));
            let blocks = blocks::compare(&before.unwrap_or_default(), &after, &|_, _| false);
            notes.extend(
                (notes.is_empty() && blocks.is_empty()).then(|| "its HCL, a module or an asset changed".to_owned()),
            );
            differences.insert(stack.to_string(), StackDifference { notes, blocks });
            self.0.insert(stack.clone(), (fleet.entry(&stack).hash.clone(), after));
        }
        for stack in self.0.keys().filter(|stack| !stacks.contains(*stack)) {
            differences.insert(
                stack.to_string(),
                StackDifference { notes: vec![stacks::GONE.to_owned()], blocks: Vec::new() },
            );
        }
        self.0.retain(|stack, _| stacks.contains(stack));
        Ok(differences)
    }
}
