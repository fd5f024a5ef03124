//! Choosing the stacks that a command works on.

use std::{path::PathBuf, str::FromStr};

use anyhow::{Context, Result, bail};
use terrane_common::{Selector, StackPath};

use super::{
    base,
    fleet::{self, Fleet, Stacks},
};
use crate::support::files;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Paths or globs, such as `staging/dev` or `**/orders` [default: every stack]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<Selector>,
    /// Only stacks that have changed since the merge base with this branch or commit, and their dependents
    #[arg(long, value_name = "GIT_REF")]
    changed: Option<String>,
    /// Only stacks named in this file, one on each line
    #[arg(long, value_name = "FILE")]
    stacks_from: Option<PathBuf>,
    /// Also select the stacks that the selected ones depend on
    #[arg(long)]
    with_dependencies: bool,
    /// Also select the stacks that depend on the selected ones
    #[arg(long)]
    with_dependents: bool,
}

/// One of several equal parts of a selection, for one of several machines.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Selection {
    pub fn choose(&self, fleet: &Fleet) -> Result<Stacks> {
        let mut chosen = matching(&self.selectors, || fleet.paths())?;
        if let Some(reference) = &self.changed {
            let changed = base::changed_stacks(fleet, reference)?;
            chosen = &chosen & &fleet::reachable(&changed, |stack| fleet.dependents(stack));
        }
        if let Some(file) = &self.stacks_from {
            let mut listed = Stacks::new();
            for (index, line) in files::read_text(file)?.lines().map(str::trim).enumerate() {
                if !line.is_empty() {
                    listed.insert(fleet.find(line).with_context(|| format!("{}:{}", files::display(file), index + 1))?);
                }
            }
            chosen = &chosen & &listed;
        }

        let mut all = chosen.clone();
        if self.with_dependencies {
            all.extend(fleet::reachable(&chosen, |stack| fleet.dependencies(stack)));
        }
        if self.with_dependents {
            all.extend(fleet::reachable(&chosen, |stack| fleet.dependents(stack)));
        }
        Ok(all)
    }

    /// The selectors to pass to synth. Empty if the selection needs every stack to be synthesised.
    pub fn synth_selectors(&self) -> &[Selector] {
        let needs_graph = self.with_dependencies || self.with_dependents;
        if needs_graph || self.changed.is_some() || self.stacks_from.is_some() { &[] } else { &self.selectors }
    }
}

impl Shard {
    /// The part of `stacks` that belongs to `shard`, or all of them.
    pub fn part(shard: Option<Self>, stacks: &Stacks) -> Stacks {
        let Self { index, count } = shard.unwrap_or(Self { index: 1, count: 1 });
        stacks.iter().skip(index - 1).step_by(count).cloned().collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write it as 2/5, for the second of five parts"),
        }
    }
}

/// The paths that any of `selectors` chooses, or all if there is none. A selector that chooses nothing is an error.
pub fn matching<'a, I: Iterator<Item = &'a StackPath>>(
    selectors: &[Selector],
    paths: impl Fn() -> I,
) -> Result<Stacks> {
    if let Some(selector) = selectors.iter().find(|selector| !paths().any(|path| selector.matches(path))) {
        let hint = selector
            .correction(&mut paths().map(StackPath::as_str))
            .map(|meant| format!(" Did you mean `{meant}`?"))
            .unwrap_or_default();
        bail!("no stack matches `{selector}`.{hint} `terrane list` shows them all");
    }
    let is_chosen = |path: &&StackPath| selectors.is_empty() || selectors.iter().any(|selector| selector.matches(path));
    Ok(paths().filter(is_chosen).cloned().collect())
}
