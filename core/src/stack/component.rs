//! The two traits that users implement.

use std::panic::Location;

use super::{Rule, Scope, Stack};
use crate::{BlockKind, Dependency, ProviderType, Result, Value, error::Caller};

/// What a whole stack is made of. Its fields are its settings, which the live tree fills in.
///
/// A closure that takes `&Stack` is a blueprint with no settings.
#[diagnostic::on_unimplemented(note = "a closure is a blueprint if its parameter is written `stack: &Stack`")]
pub trait Blueprint {
    /// The version that `terrane list` shows. Unset, it is looked up in `Cargo.lock`, which cannot tell two versions
    /// of one crate apart, so a library sets it to `env!("CARGO_PKG_VERSION")`.
    const VERSION: &'static str = "";

    /// Adds the stack's blocks. It must give the same blocks for the same settings, on any machine.
    fn build(&self, stack: &Stack) -> Result<()>;
}

impl<F: Fn(&Stack) -> Result<()>> Blueprint for F {
    fn build(&self, stack: &Stack) -> Result<()> {
        self(stack)
    }
}

/// Anything that [`Scope::add`] takes: one block, or a type of your own that adds several and returns a handle.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added to a stack",
    label = "not a resource or component",
    note = "a builder becomes one with `.build()`"
)]
pub trait Component: Sized {
    /// What [`Scope::add`] returns.
    type Handle;

    /// Ids need to be distinct only among components of one namespace.
    #[doc(hidden)]
    const NAMESPACE: BlockKind = BlockKind::Resource;

    /// Adds the blocks to `scope`, which is the component's own. Report a bad input with [`Scope::fail`].
    fn add_to(self, scope: &Scope) -> Self::Handle;

    /// Keeps the state of every resource in the component when its id changes or it moves to another scope.
    ///
    /// `old` is its earlier id, or a path of ids from the scope that it is added to: `db`, `storage/db`, `../db`, `/db`
    /// from the stack's root, or `.` if its resources were directly in that scope. For one resource, `old` may be a
    /// Terraform address. Call it once for each earlier place that some state may still have.
    #[track_caller]
    fn moved_from(self, old: &str) -> Scoped<Self> {
        Scoped(self, Rule::MovedFrom(old.to_owned()), Location::caller())
    }

    /// Uses a provider alias for every block of that provider in the component that names none itself.
    #[track_caller]
    fn provider<P: ProviderType>(self, alias: &P) -> Scoped<Self> {
        Scoped(self, Rule::Provider(P::INFO, alias.into_value().0), Location::caller())
    }

    /// Makes every resource and module in the component wait for `other`. If it has none, its data sources wait.
    #[track_caller]
    fn depends_on(self, other: &(impl Dependency + Value + Clone)) -> Scoped<Self> {
        Scoped(self, Rule::DependsOn(other.into_value().0), Location::caller())
    }

    /// Lets the component's blocks break one policy. Synth lists the waiver with its reason.
    #[track_caller]
    fn waive(self, policy: &str, reason: &str) -> Scoped<Self> {
        Scoped(self, Rule::Waive { policy: policy.to_owned(), reason: reason.to_owned() }, Location::caller())
    }
}

/// A component with something that holds for all of its blocks.
#[must_use = "a component does nothing until it is given to `add`"]
pub struct Scoped<C>(C, Rule, Caller);

#[diagnostic::do_not_recommend]
impl<C: Component> Component for Scoped<C> {
    type Handle = C::Handle;
    const NAMESPACE: BlockKind = C::NAMESPACE;

    fn add_to(self, scope: &Scope) -> C::Handle {
        let first = scope.contents().blocks.len();
        let handle = self.0.add_to(scope);
        scope.contents().add_rule(scope.id(), first, self.1, self.2);
        handle
    }
}
