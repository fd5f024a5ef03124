//! Compares two commits or two environments, stack by stack.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use terrane_common::{
    Selector, StackPath,
    manifest::{METADATA_FILE, UNTYPED_FILE},
};

use super::{
    blocks::{self, BlockDifference, Change},
    names::differs_only_in_names,
    read,
};
use crate::{
    project::{Fleet, Project, base::BaseCommit, selection},
    support::{console, files, git::Repository},
};

pub const NEW: &str = "the stack is new";
pub const GONE: &str = "the stack is gone, and the resources in its state are no longer managed";

#[derive(Default, Serialize)]
pub struct StackDifference {
    /// What differs about the stack as a whole.
    pub notes: Vec<String>,
    pub blocks: Vec<BlockDifference>,
}

pub type Differences = BTreeMap<String, StackDifference>;

pub fn against_base(project: &Project, reference: &str, selectors: &[String]) -> Result<Differences> {
    let selectors = selectors.iter().map(|text| text.parse().map_err(anyhow::Error::msg));
    let selectors = selectors.collect::<Result<Vec<Selector>>>()?;
    let fleet = Fleet::read(project, &[])?;
    let commit = Repository::around(&project.working_dir)?.merge_base(reference)?;
    let base = BaseCommit::synthesize(&fleet, &commit, reference)?;
    if let Some(change) = base.outside_change(reference)? {
        console::note(format!("warning: {change}, and both sides of this comparison are built with it as it is now"));
    }
    let mut stacks = base.changed_stacks(&fleet, reference);
    let old_paths = base.fleet.iter().flat_map(Fleet::paths);
    stacks.extend(old_paths.filter(|stack| !fleet.manifest.stacks.contains_key(*stack)).cloned());
    let known = || fleet.paths().chain(&stacks);
    let chosen = selection::matching(&selectors, known)?;

    let stacks: Vec<_> = stacks.intersection(&chosen).collect();
    let mut comparable = stacks.clone();
    comparable.retain(|stack| fleet.manifest.stacks.contains_key(*stack) && base.failure(stack).is_none());
    let mut after = read::blocks_of(&fleet, &comparable)?;
    comparable.retain(|stack| base.entry(stack).is_some());
    let mut before = base.fleet.as_ref().map(|old| read::blocks_of(old, &comparable)).transpose()?.unwrap_or_default();

    let mut differences = Differences::new();
    for stack in stacks {
        let old = base.fleet.as_ref().filter(|_| base.entry(stack).is_some());
        let Some(entry) = fleet.manifest.stacks.get(stack) else {
            let notes = vec![GONE.to_owned()];
            differences.insert(stack.to_string(), StackDifference { notes, blocks: Vec::new() });
            continue;
        };
        if let Some(why) = base.failure(stack) {
            let notes = vec![format!("it cannot be compared, since it cannot be synthesised at {reference}: {why}")];
            differences.insert(stack.to_string(), StackDifference { notes, blocks: Vec::new() });
            continue;
        }
        let [before, after] = [&mut before, &mut after].map(|all| all.remove(stack).unwrap_or_default());
        let blocks = blocks::compare(&before, &after, &|_, _| false);
        let mut notes = Vec::from_iter(old.is_none().then(|| NEW.to_owned()));
        notes.extend(base.changed_inputs(&fleet, stack).iter().map(|file| format!("{} changed", files::display(file))));
        if let Some(old) = old {
            notes.extend(differing_files((old, stack), (&fleet, stack))?);
            let is_reformatted = old.entry(stack).format != entry.format;
            notes.extend(is_reformatted.then(|| "its `terrane.format` changed".to_owned()));
            let is_unexplained = blocks.is_empty() && notes.is_empty() && old.entry(stack).hash != entry.hash;
            notes.extend(is_unexplained.then(|| "an asset or module that it uses changed".to_owned()));
            let is_restaged = old.entry(stack).promote != entry.promote;
            notes.extend(is_restaged.then(|| "its `[terrane.promote]` changed".to_owned()));
        }
        differences.insert(stack.to_string(), StackDifference { notes, blocks });
    }
    Ok(differences)
}

pub fn between_environments(project: &Project, left: &str, right: &str) -> Result<Differences> {
    let fleet = Fleet::read(project, &[])?;
    let (left, right) = (fleet.find_environment(left)?, fleet.find_environment(right)?);
    // Each name in every spelling that naming conventions produce. Longer names go first, since one may start with
    // another.
    let spellings: [fn(&str) -> String; 4] =
        [str::to_owned, str::to_lowercase, |name| name.replace('-', "_"), |name| name.replace('_', "-")];
    let pairs = left.split('/').zip(right.split('/'));
    let mut names: Vec<_> = pairs.flat_map(|(a, b)| spellings.map(|spell| (spell(a), spell(b)))).collect();
    names.retain(|(from, to)| from != to);
    names.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));

    let is_expected = |a: &str, b: &str| differs_only_in_names(a, b, &names);

    let mut by_name = BTreeMap::<_, [Option<&StackPath>; 2]>::new();
    for (side, environment) in [left, right].into_iter().enumerate() {
        for stack in fleet.paths().filter(|stack| stack.environment() == environment) {
            by_name.entry(stack.name()).or_default()[side] = Some(stack);
        }
    }
    let mut unlike = Vec::new();
    for pair in by_name.values().filter_map(|[a, b]| Some([(*a)?, (*b)?])) {
        if !is_expected(&generated_text(&fleet, pair[0])?, &generated_text(&fleet, pair[1])?) {
            unlike.extend(pair);
        }
    }
    let mut listed = read::blocks_of(&fleet, &unlike)?;

    let mut differences = Differences::new();
    for (name, pair) in by_name {
        let difference = match pair {
            [Some(a), Some(b)] => {
                let [before, after] = [a, b].map(|stack| listed.remove(stack).unwrap_or_default());
                let mut blocks = blocks::compare(&before, &after, &is_expected);
                let one_sided = blocks.iter_mut().filter(|block| block.change == Change::Vanished);
                one_sided.for_each(|block| block.change = Change::Removed);
                let mut notes = differing_files((&fleet, a), (&fleet, b))?;
                let [from, to] = [a, b]
                    .map(|stack| fleet.entry(stack))
                    .map(|entry| format!("{} {}", entry.blueprint, entry.version.as_deref().unwrap_or("")));
                notes.extend((from != to).then(|| format!("blueprint: {} -> {}", from.trim(), to.trim())));
                StackDifference { notes, blocks }
            }
            [first, _] => {
                let note = format!("only in {}", if first.is_some() { left } else { right });
                StackDifference { notes: vec![note], blocks: Vec::new() }
            }
        };
        differences.insert(name.to_owned(), difference);
    }
    Ok(differences)
}

/// The text of the files whose content is compared as blocks. If that is alike in two stacks, so are the blocks.
fn generated_text(fleet: &Fleet, stack: &StackPath) -> Result<String> {
    let entry = fleet.entry(stack);
    let others = entry.files.iter().filter_map(|path| path.rsplit('/').next()).filter(|name| holds_blocks(name));
    let mut text = serde_json::to_string(&entry.is_hcl_stack().then_some(&entry.settings))?;
    for name in [entry.config_file()].into_iter().chain(others) {
        text += &files::read_optional_text(&fleet.dir(stack).join(name))?.unwrap_or_default();
    }
    Ok(text)
}

/// Whether the content of a file with this name is compared as blocks.
fn holds_blocks(name: &str) -> bool {
    [UNTYPED_FILE, "terraform.tfvars.json", "terrane_override.tf", "terrane_override.tf.json"].contains(&name)
}

/// A note for each file beside the generated configuration that differs between two stacks.
fn differing_files(left: (&Fleet, &StackPath), right: (&Fleet, &StackPath)) -> Result<Vec<String>> {
    let names: BTreeSet<_> = [left, right].iter().flat_map(|(fleet, stack)| &fleet.entry(stack).files).collect();
    let mut notes = Vec::new();
    // The metadata only repeats the `prevent_destroy` of blocks.
    let is_shown = |name: &&String| *name != METADATA_FILE && !name.rsplit('/').next().is_some_and(holds_blocks);
    for name in names.into_iter().filter(is_shown) {
        let read = |(fleet, stack): (&Fleet, &StackPath)| {
            let path = fleet.dir(stack).join(name);
            path.is_file().then(|| files::read(&path)).transpose()
        };
        if read(left)? != read(right)? {
            notes.push(format!("the file {name} differs"));
        }
    }
    Ok(notes)
}
