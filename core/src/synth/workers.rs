//! Builds stacks on every core, and stages each one's files as soon as it is done.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use terrane_common::{SourceLocation, text::sorted};

use super::{
    build::{BuiltStack, build},
    entry::{Described, describe},
    fleet::Fleet,
    graph::Contracts,
    output::Output,
    versions::Versions,
};
use crate::{
    Error, Errors,
    authoring::Context,
    files::engine_may_write,
    manifest::{Format, METADATA_FILE, StackEntry},
    schema::BlockKind,
};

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
    imports: Vec<SourceLocation>,
    exports: Vec<(String, SourceLocation)>,
}

pub(super) struct Workers<'a> {
    fleet: &'a Fleet,
    context: Arc<Context>,
    /// The format for all stacks, if the options give one.
    format: Option<Format>,
    output: &'a Output<'a>,
    versions: Versions,
}

impl<'a> Workers<'a> {
    pub fn new(fleet: &'a Fleet, context: Arc<Context>, output: &'a Output<'a>, format: Option<Format>) -> Self {
        Self { fleet, context, format, output, versions: Versions::new(fleet) }
    }

    /// Builds and stages the `chosen` stacks, then builds whichever others they import from. Each is at its index in the fleet.
    pub fn build(&self, chosen: Vec<usize>, errors: &mut Errors) -> Vec<Option<Built>> {
        let specs = &self.fleet.stacks;
        let (mut built, mut started): (Vec<_>, _) = (specs.iter().map(|_| None).collect(), vec![false; specs.len()]);
        chosen.iter().for_each(|&index| started[index] = true);
        let (mut wave, mut write) = (chosen, true);
        while !wave.is_empty() {
            for (index, result) in self.in_parallel(&mem::take(&mut wave), write) {
                match result {
                    Ok(stack) => {
                        let producers = stack.entry.imports.iter().filter_map(|import| self.fleet.find(&import.stack));
                        wave.extend(producers.filter(|&producer| !mem::replace(&mut started[producer], true)));
                        built[index] = Some(stack);
                    }
                    Err(found) => errors.add(Some(&specs[index].site.path), found),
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
            let mut results = Vec::with_capacity(indices.len());
            for thread in threads {
                results.extend(join(thread));
            }
            // Anything is left only if no thread could be started.
            results.extend(work());
            results
        })
    }

    fn one(&self, index: usize, write: bool) -> Result<Built, Vec<Error>> {
        let spec = &self.fleet.stacks[index];
        let path = spec.site.path();
        let mut built = build(self.fleet, &self.context, spec)?;
        let version = spec.blueprint.as_deref().and_then(|blueprint| self.versions.of(blueprint));
        let format = self.format.unwrap_or(spec.site.config.format);
        let Described { files, entry, source_map } = describe(spec, &mut built, format, version);
        let is_same = self
            .output
            .previous
            .stacks
            .get(path)
            .map(|previous| previous.hash == entry.hash && previous.workdir == entry.workdir);
        let mut has_changed = is_same == Some(false);
        for (name, content) in files.iter().filter(|_| write) {
            let file = entry.path_of(path, name);
            // A plan may have rebuilt a copied file, such as an archive. The old one must not be back for the apply.
            // The `terrane` command adds to the metadata what only installed modules show.
            let may_differ = engine_may_write(name) || name == METADATA_FILE;
            if !(is_same == Some(true) && may_differ && self.output.has(&file)) {
                has_changed |= self.output.stage(&file, content).map_err(|error| vec![error])?;
            }
        }
        let BuiltStack { stack, existing, .. } = built;
        let configured = sorted(&mut stack.providers().filter(|provider| provider.2).map(|(source, ..)| source));
        Ok(Built {
            entry,
            source_map,
            resources: stack.blocks_of(BlockKind::Resource).count() + existing.resources,
            configured_providers: configured.into_iter().map(str::to_owned).collect(),
            is_written: write,
            has_changed,
            imports: stack.imports().iter().map(|import| import.location.clone()).collect(),
            exports: stack.exports().iter().map(|export| (export.name.clone(), export.location.clone())).collect(),
        })
    }
}

impl Built {
    pub fn contracts(&self) -> Contracts<'_> {
        Contracts { entry: &self.entry, imports: &self.imports, exports: &self.exports }
    }
}

/// Runs `first` here and `second` on another thread, or after it if none can be started.
pub(super) fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &second);
        (first(), thread.map_or_else(|_| second(), join))
    })
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
