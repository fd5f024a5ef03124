//! Escape hatch: arguments and nested blocks that a generated builder lacks.

use super::{Arguments, body::Body};
use crate::{Any, IntoExpr, Repeat};

/// Escape hatch: sets what the bindings lack, on the builder of a resource or of any nested block. Only the engine
/// checks it.
pub trait RawArguments: Sized {
    #[doc(hidden)]
    fn with_body(self, change: impl FnOnce(Body) -> Body) -> Self;

    /// Sets an argument.
    #[must_use]
    fn raw_argument(self, name: &str, value: impl IntoExpr<Any>) -> Self {
        self.with_body(|body| Arguments(body).set(name, value).0)
    }

    /// Adds a nested block.
    #[must_use]
    fn raw_block(self, name: &str, arguments: impl FnOnce(Arguments) -> Arguments) -> Self {
        self.with_body(|body| Arguments(body).block(name, arguments).0)
    }

    /// Leaves the argument `name` unset if its `_each` calls give no member, as `dynamic` blocks do in HCL.
    ///
    /// Some providers tell the two apart: `ingress = []` removes every rule of a security group.
    #[must_use]
    fn unset_if_empty(self, name: &str) -> Self {
        self.with_body(|body| body.unset_if_empty(name))
    }

    /// Adds a nested block for each of `items`: a Rust iterator, or a collection that Terraform computes.
    #[must_use]
    fn raw_block_each<C: Repeat>(
        self,
        name: &str,
        items: C,
        arguments: impl FnMut(Arguments, C::Item) -> Arguments,
    ) -> Self {
        self.with_body(|body| Arguments(body).block_each(name, items, arguments).0)
    }
}
