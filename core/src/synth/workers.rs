//! Builds stacks on every core, and stages each one's files as soon as it is done.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use super::{Fleet, build, graph::Ends, output::Output, versions::Versions};
use crate::{Error, Errors, error::Place, manifest::StackEntry};

/// Room for the deepest expression in a debug build.
const THREAD_STACK: usize = 32 << 20;

/// What is kept of a stack once its files are staged.
pub(super) struct Built {
    pub entry: StackEntry,
    pub source_map: String,
    pub resources: usize,
    pub configured_providers: Vec<String>,
    /// False for a stack that was built only to check what others import from it.
    pub is_written: bool,
    pub has_changed: bool,
    imports: Vec<Place>,
    exports: Vec<(String, Place)>,
}

pub(super) struct Workers<'a> {
    fleet: &'a Arc<Fleet>,
    output: &'a Output<'a>,
    versions: Versions,
}

impl<'a> Workers<'a> {
    pub fn new(fleet: &'a Arc<Fleet>, output: &'a Output<'a>) -> Self {
        Self { fleet, output, versions: Versions::new(fleet) }
    }

    /// Builds and stages the `chosen` stacks, then builds whichever others they import from.
    pub fn build(&self, chosen: Vec<usize>, errors: &mut Errors) -> BTreeMap<Arc<str>, Built> {
        let mut built = BTreeMap::new();
        let mut started: BTreeSet<usize> = chosen.iter().copied().collect();
        let (mut wave, mut write) = (chosen, true);
        while !wave.is_empty() {
            for (index, result) in self.in_parallel(&std::mem::take(&mut wave), write) {
                let path = &self.fleet.slots[index].site.path;
                match result {
                    Ok(stack) => {
                        let producers = stack.entry.imports.iter().filter_map(|import| self.fleet.find(&import.stack));
                        wave.extend(producers.filter(|&producer| started.insert(producer)));
                        built.insert(path.clone(), stack);
                    }
                    Err(found) => errors.add(Some(path), found),
                }
            }
            write = false;
        }
        built
    }

    fn in_parallel(&self, indices: &[usize], write: bool) -> Vec<(usize, Result<Built, Vec<Error>>)> {
        let count = thread::available_parallelism().map_or(1, usize::from).min(indices.len());
        // Threads that create folders side by side wait for each other, so each turn goes to another part of the list.
        let (turn, part) = (AtomicUsize::new(0), indices.len().div_ceil(count));
        let work = || {
            let turns =
                std::iter::repeat_with(|| turn.fetch_add(1, Ordering::Relaxed)).take_while(|turn| *turn < part * count);
            let taken = turns.filter_map(|turn| indices.get(turn % count * part + turn / count));
            taken.map(|&index| (index, self.one(index, write))).collect::<Vec<_>>()
        };
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().stack_size(THREAD_STACK).spawn_scoped(scope, work).ok();
            let threads: Vec<_> = (0..count).filter_map(start).collect();
            let joined = threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            let mut results: Vec<_> = joined.collect();
            // Anything is left only if no thread could be started.
            results.extend(work());
            results
        })
    }

    fn one(&self, index: usize, write: bool) -> Result<Built, Vec<Error>> {
        let slot = &self.fleet.slots[index];
        let path = slot.site.path();
        let stack = build::build(self.fleet, index)?;
        let entry = stack.entry(slot, slot.recipe.as_deref().and_then(|recipe| self.versions.of(recipe)));
        let mut has_changed = self.output.previous.stacks.get(path).is_some_and(|previous| previous.hash != entry.hash);
        for (name, content) in stack.files.iter().filter(|_| write) {
            has_changed |= self.output.stage(&format!("{path}/{name}"), content).map_err(|error| vec![error])?;
        }
        let configured = stack.providers.iter().filter(|provider| provider.configured_as.is_some());
        let configured: BTreeSet<_> = configured.map(|provider| provider.source.clone()).collect();
        Ok(Built {
            entry,
            source_map: stack.source_map(path),
            resources: stack.resources()
                + slot.folder().filter(|_| !slot.site.config.retired).map_or(0, |folder| folder.resources()),
            configured_providers: configured.into_iter().collect(),
            is_written: write,
            has_changed,
            imports: stack.imports.iter().map(|import| import.call.clone()).collect(),
            exports: stack.exports.into_iter().map(|export| (export.name, export.call)).collect(),
        })
    }
}

impl Built {
    pub fn ends(&self) -> Ends<'_> {
        Ends { entry: &self.entry, imports: &self.imports, exports: &self.exports }
    }
}
