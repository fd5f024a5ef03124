//! The little that a stack can know of the rest of its project.

use std::sync::Arc;

use terrane_common::StackPath;

use crate::{
    Error, Result,
    error::Caller,
    files::{Copies, Paths, Private, Purpose},
    live::{Site, StackSettings, State},
    manifest::Tier,
};

/// Makes a cloud name from a kind of thing.
pub(crate) type Naming = dyn Fn(&Site, &str) -> String + Send + Sync;

/// What all stacks of one synth share.
pub(crate) struct Context {
    pub paths: Paths,
    pub private: Private,
    pub naming: Arc<Naming>,
    pub producers: Producers,
}

/// The stacks that can be imported from. A reader learns where each one runs and where its state is, and no more.
pub(crate) struct Producers {
    /// Sorted by path.
    stacks: Vec<Arc<StackSettings>>,
    /// Whether to accept an import from a stack that is not among them, as a test of one blueprint does.
    may_be_missing: Box<dyn Fn(&StackPath) -> bool + Send + Sync>,
}

impl Context {
    /// An empty set of copies of the project's files.
    pub fn copies(&self, purpose: Purpose) -> Copies<'_> {
        Copies::new(purpose, &self.paths, &self.private)
    }

    /// The state of the stack at `path`, for `reader`, which imports from it at `call`.
    pub(super) fn producer_state(&self, path: &StackPath, reader: &StackSettings, call: Caller) -> Result<State> {
        match self.producers.find(path) {
            Some(producer) if reader.site.tier() == Tier::Production && producer.site.tier() != Tier::Production => {
                Err(Error::at(call, format!("a production stack cannot read `{path}`, which is not production"))
                    .see(producer.location_of("terrane.tier"), "its tier is set here")
                    .help("give production its own, or set `terrane.tier` if this stack is not production"))
            }
            Some(producer) => Ok(producer.state.clone()),
            None if (self.producers.may_be_missing)(path) => {
                let state = reader.site.config.backend.state(Some(path), &self.paths);
                state.map_err(|problem| Error::at(call, problem.message))
            }
            None => Err(Error::at(call, format!("there is no stack `{path}` to import from"))
                .see(&reader.location, "the reader is declared here")
                .suggest(path, self.producers.stacks.iter().map(|stack| stack.site.path()))),
        }
    }
}

impl Producers {
    pub fn new(stacks: Vec<Arc<StackSettings>>, may_be_missing: Box<dyn Fn(&StackPath) -> bool + Send + Sync>) -> Self {
        Self { stacks, may_be_missing }
    }

    pub(super) fn site(&self, path: &StackPath) -> Option<&Site> {
        Some(&self.find(path)?.site)
    }

    fn find(&self, path: &StackPath) -> Option<&StackSettings> {
        self.stacks.binary_search_by(|stack| stack.site.path.cmp(path)).ok().map(|index| &*self.stacks[index])
    }
}
