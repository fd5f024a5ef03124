//! Typed outputs that pass between stacks through remote state.

use std::panic::Location;

use terrane_common::{SourceLocation, address};

use super::{
    draft::{Export, Import},
    scope::{Component, Scope},
    values::Output,
};
use crate::{
    Any, Contract, Error, Expr, Result,
    blocks::{Block, Body, ids},
    error::Caller,
    expr::node::{BlockId, mark},
    live::State,
    manifest::{self, Fields},
    schema::BlockKind,
};

impl Scope {
    /// Offers a contract to other stacks, as one output named [`Contract::NAME`].
    #[track_caller]
    pub fn export<C: Contract>(&self, contract: &C) {
        self.export_as(C::NAME, contract);
    }

    /// Offers a contract under another name, so that a stack can offer several of one type.
    #[track_caller]
    pub fn export_as<C: Contract>(&self, name: &str, contract: &C) {
        self.offer(name, contract.write(), C::fields(), Location::caller(), None);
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
        self.read_contract(from, C::NAME, C::fields(), Location::caller(), None).map(C::read)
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

    /// `line` is that of the live tree which asks for it, if no Rust does.
    pub(crate) fn offer(
        &self,
        name: &str,
        value: Expr<Any>,
        fields: Fields,
        call: Caller,
        line: Option<SourceLocation>,
    ) {
        let scope = self.at_root(name.into(), call);
        if let Some(problem) = ids::id_problem(name) {
            scope.fail(format!("`{name}` cannot be the name of a contract: {problem}"));
        }
        Output::of(value).add_to(&scope);
        let export = Export { name: name.to_owned(), fields, location: line.unwrap_or_else(|| call.into()) };
        self.shared.contracts.borrow_mut().exports.push(export);
    }

    /// `line` is as for [`offer`](Self::offer).
    pub(crate) fn read_contract(
        &self,
        from: &str,
        name: &str,
        fields: Fields,
        call: Caller,
        line: Option<SourceLocation>,
    ) -> Result<Expr<Any>> {
        let (from, name) = from.split_once('#').unwrap_or((from, name));
        let (remote, relative) = from.split_once(':').map_or((None, from), |(remote, path)| (Some(remote), path));
        let path = self.path.resolve(relative).map_err(|problem| Error::at(call, problem))?;
        let label = ids::name_of(relative);
        let outputs = match remote {
            Some(remote) => {
                let state = self.remote_state(remote, Some(&path), call)?;
                self.outputs_of(&state, &[remote, &label].join(address::ID_SEPARATOR), call).0
            }
            None => {
                let state = self.context().producer_state(&path, self.settings(), call)?;
                let (outputs, block) = self.outputs_of(&state, &label, call);
                let entry = manifest::Import { stack: path, export: name.to_owned(), fields };
                let import = Import { entry, location: line.unwrap_or_else(|| call.into()), block };
                self.shared.contracts.borrow_mut().imports.push(import);
                outputs
            }
        };
        Ok(outputs.attribute(name))
    }

    fn remote_state(&self, remote: &str, path: Option<&str>, call: Caller) -> Result<State> {
        let Some(backend) = self.config.remotes.get(remote) else {
            let error = Error::at(call, format!("the live tree has no `[terrane.remotes.{remote}]` for this stack"));
            return Err(error.suggest(remote, self.config.remotes.keys().map(String::as_str)));
        };
        backend.state(path, &self.context().paths).map_err(|problem| {
            let place = self.settings().location_of(&format!("terrane.remotes.{remote}.{}", problem.key));
            Error::at(place, problem.message).see(call, "read here")
        })
    }

    /// The outputs of `state`, and the block that reads them. A stack reads each state once.
    fn outputs_of(&self, state: &State, label: &str, call: Caller) -> (Expr<Any>, BlockId) {
        let states = &mut self.shared.contracts.borrow_mut().states;
        let known = states.iter().find(|(location, _)| *location == state.location).map(|(_, known)| known.clone());
        let reference = known.unwrap_or_else(|| {
            let state = state.seen_from(self.settings().workdir());
            let (backend, config) = state.reader();
            let body = Body::new().set::<String>("backend", 0, backend).with("config".into(), 0, config);
            let name = if address::is_name(label) { label.to_owned() } else { format!("_{label}") };
            let block = Block { name, ..Block::new(BlockKind::Data, "terraform_remote_state", body, call) };
            let reference = self.at_root(Default::default(), call).add_block(block, mark::OUTSIDE);
            states.push((state.location.clone(), reference.clone()));
            reference
        });
        let block = reference.instance_of().map(|target| target.block).unwrap_or_default();
        (Expr::<Any>::of(reference).attribute("outputs"), block)
    }
}
