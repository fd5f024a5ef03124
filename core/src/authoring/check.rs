//! `check` and `removed` blocks.

use std::{fmt, panic::Location};

use terrane_common::address;

use super::{
    rules::Namespace,
    scope::{Component, Scope},
};
use crate::{
    IntoExpr, Value,
    blocks::{Block, Body, Dependency},
    expr::node::Node,
    schema::{
        BlockKind,
        flag::{LITERAL, UNQUOTED},
    },
};

/// Conditions that every plan and apply tests. One that fails is a warning.
#[derive(Clone, Default)]
#[must_use = "a check does nothing until it is given to `add`"]
pub struct Check {
    assertions: Body,
    data: Vec<Node>,
}

/// Takes a resource that is no longer declared out of state, and says whether the real object goes with it.
#[derive(Clone, Debug)]
#[must_use = "this does nothing until it is given to `add`"]
pub struct Removed {
    address: String,
    destroy: bool,
}

impl Check {
    /// A check with no assertion yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Warns with `message` unless `condition` holds.
    pub fn assert(mut self, condition: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        self.assertions.assert("assert", condition.into_expr(), message.into_expr());
        self
    }

    /// Moves a data source into the check, so that failing to read it is a warning too. Nothing else may use it,
    /// and no plan is empty while it exists, since it is read again on every apply.
    pub fn owns(mut self, data: &(impl Dependency + Value + Clone)) -> Self {
        self.data.push(data.into_value().0);
        self
    }
}

#[diagnostic::do_not_recommend]
impl Component for Check {
    type Handle = ();

    fn namespace(&self) -> Namespace {
        Namespace::of(BlockKind::Check)
    }

    fn add_to(self, scope: &Scope) {
        if !self.assertions.has("assert") {
            scope.fail("a check needs at least one `assert`");
        }
        let check = scope.add_block(Block::new(BlockKind::Check, "", self.assertions, Location::caller()), 0);
        let (Some(data), Some(check)) = (self.data.first(), check.instance_of()) else { return };
        if self.data.len() > 1 {
            return scope.fail("a check can own only one data source; give each a check of its own");
        }
        let mut blocks = scope.shared.blocks.borrow_mut();
        let data = data.instance_of().filter(|data| data.stack == check.stack);
        match data.and_then(|data| blocks.get_mut(data.block)) {
            Some(block) if block.meta.check.is_some() => {
                scope.fail("another check owns that data source; add a second one for this check");
            }
            Some(block) if block.kind == BlockKind::Data => block.meta.check = Some(check.block),
            _ => scope.fail("a check can own only a data source of its own stack"),
        }
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Check").field(&self.assertions).finish()
    }
}

impl Removed {
    /// Forgets the resource or module at `address` and leaves the real object as it is.
    pub fn forget(address: &str) -> Self {
        Self { address: address.to_owned(), destroy: false }
    }

    /// Destroys the resource or module at `address`.
    pub fn destroy(address: &str) -> Self {
        Self { address: address.to_owned(), destroy: true }
    }
}

#[diagnostic::do_not_recommend]
impl Component for Removed {
    type Handle = ();

    fn namespace(&self) -> Namespace {
        Namespace::of(BlockKind::Removed)
    }

    fn add_to(self, scope: &Scope) {
        let Self { address, destroy } = self;
        if !address::is_address(&address) || address.contains('[') {
            return scope.fail(format!("`{address}` is not the address of a whole resource, such as `aws_vpc.main`"));
        }
        let arguments = Body::new().set::<String>("from", LITERAL | UNQUOTED, &address);
        let mut block = Block { name: address, ..Block::new(BlockKind::Removed, "", arguments, Location::caller()) };
        block.meta.lifecycle.put("destroy", LITERAL, Node::Bool(destroy));
        scope.add_block(block, 0);
    }
}
