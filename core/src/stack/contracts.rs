//! Typed outputs that pass between stacks through remote state.

use std::panic::Location;

use terrane_common::SourceLocation;

use super::Scope;
use crate::{
    Any, Block, BlockKind, Contract, Error, Expr, Output, Result,
    blocks::{address, body::Body},
    error::Caller,
    expr::node::{Node, mark},
    live::State,
    manifest::{self, Fields},
};

/// A contract that a stack offers.
pub(crate) struct Export {
    pub name: String,
    pub fields: Fields,
    pub call: SourceLocation,
}

/// A contract that a stack reads from another of the same fleet.
pub(crate) struct Import {
    pub entry: manifest::Import,
    pub call: SourceLocation,
    /// The index of the block that reads the state.
    pub block: usize,
}

impl Scope {
    /// Offers a contract to other stacks, as one output named [`Contract::NAME`].
    #[track_caller]
    pub fn export<C: Contract>(&self, contract: &C) {
        self.export_as(C::NAME, contract);
    }

    /// Offers a contract under another name, so that a stack can offer several of one type.
    #[track_caller]
    pub fn export_as<C: Contract>(&self, name: &str, contract: &C) {
        self.offer(name, contract.write(), C::fields(), Location::caller());
    }

    /// Reads a contract that another stack exports.
    ///
    /// | `from` | The stack |
    /// |---|---|
    /// | `network` | in this environment |
    /// | `dev/network` | in another environment of this organisation |
    /// | `staging/dev/network` | anywhere in this project |
    /// | `platform:network` | any of those, in the project whose backend is `[terrane.remotes.platform]` |
    /// | `orders#receipts` | any of those, with the name given to [`export_as`](Self::export_as) |
    #[track_caller]
    pub fn import<C: Contract>(&self, from: &str) -> Result<C> {
        self.read_contract(from, C::NAME, C::fields(), Location::caller()).map(C::read)
    }

    /// Reads a state that Terrane did not make, at the `key` of `[terrane.remotes.<remote>]`.
    ///
    /// Each field of `C` is the output of its name. Only the engine can check that they exist, at plan.
    #[track_caller]
    pub fn import_foreign<C: Contract>(&self, remote: &str) -> Result<C> {
        let call = Location::caller();
        let state = self.remote_state(remote, None, call)?;
        Ok(C::read(self.outputs_of(&state, remote, call).0))
    }

    pub(crate) fn offer(&self, name: &str, value: Expr<Any>, fields: Fields, call: Caller) {
        let scope = self.at(name.into(), call);
        if let Some(problem) = address::id_problem(name) {
            scope.fail(format!("`{name}` cannot be the name of a contract: {problem}"));
        }
        crate::Component::add_to(Output::of(value), &scope);
        self.contents().exports.push(Export { name: name.to_owned(), fields, call: call.into() });
    }

    pub(crate) fn read_contract(&self, from: &str, name: &str, fields: Fields, call: Caller) -> Result<Expr<Any>> {
        let (from, name) = from.split_once('#').unwrap_or((from, name));
        let (remote, relative) = from.split_once(':').map_or((None, from), |(remote, path)| (Some(remote), path));
        let path = self.path.resolve(relative).map_err(|problem| Error::at(call, problem))?;
        let label = address::name_of(relative);
        let outputs = match remote {
            Some(remote) => {
                let state = self.remote_state(remote, Some(&path), call)?;
                self.outputs_of(&state, &[remote, &label].join(terrane_common::address::ID_SEPARATOR), call).0
            }
            None => {
                let (outputs, block) = self.outputs_of(&self.producer_state(&path, call)?, &label, call);
                let entry = manifest::Import { stack: path, export: name.to_owned(), fields };
                self.contents().imports.push(Import { entry, call: call.into(), block });
                outputs
            }
        };
        Ok(outputs.attribute(name))
    }

    fn producer_state(&self, path: &crate::StackPath, call: Caller) -> Result<State> {
        let fleet = self.fleet();
        match fleet.find(path).map(|index| &fleet.slots[index]) {
            Some(producer) if self.tier() == crate::Tier::Production && producer.site.tier() != self.tier() => {
                let error =
                    Error::at(call, format!("a production stack cannot read `{path}`, which is not production"));
                Err(error
                    .see(producer.place_of("terrane.tier"), "its tier is set here")
                    .help("give production its own, or set `terrane.tier` if this stack is not production"))
            }
            Some(producer) => Ok(producer.state.clone()),
            None if fleet.assume_producers || fleet.is_unread(path) => {
                self.config.backend.state(Some(path), &fleet.paths).map_err(|problem| Error::at(call, problem.message))
            }
            None => {
                let error = Error::at(call, format!("there is no stack `{path}` to import from"));
                let error = error.see(&self.slot().place, "the reader is declared here");
                Err(error.suggest(path, fleet.slots.iter().map(|slot| slot.site.path())))
            }
        }
    }

    fn remote_state(&self, remote: &str, path: Option<&str>, call: Caller) -> Result<State> {
        let Some(backend) = self.config.remotes.get(remote) else {
            let error = Error::at(call, format!("the live tree has no `[terrane.remotes.{remote}]` for this stack"));
            return Err(error.suggest(remote, self.config.remotes.keys().map(String::as_str)));
        };
        backend.state(path, &self.fleet().paths).map_err(|problem| {
            let place = self.slot().place_of(&format!("terrane.remotes.{remote}.{}", problem.key));
            Error::at(place, problem.message).see(call, "read here")
        })
    }

    /// The outputs of `state`, and the index of the block that reads them. A stack reads each state once.
    fn outputs_of(&self, state: &State, label: &str, call: Caller) -> (Expr<Any>, usize) {
        let known = self.contents().states.get(state.location.as_str()).cloned();
        let reference = known.unwrap_or_else(|| {
            let (backend, config) = state.reader();
            let body = Body::new().set::<String>("backend", 0, backend).with("config".into(), 0, config);
            let name = if address::is_name(label) { label.to_owned() } else { format!("_{label}") };
            let block = Block { name, ..Block::new(BlockKind::Data, "terraform_remote_state", body, call) };
            let reference: Node = self.at(Default::default(), call).place(block, mark::OUTSIDE);
            self.contents().states.insert(state.location.to_string(), reference.clone());
            reference
        });
        let index = reference.instance_of().map_or(0, |target| target.index);
        (Expr::<Any>::of(reference).attribute("outputs"), index)
    }
}
