//! Provider configurations written in Rust.

use std::{fmt, marker::PhantomData, panic::Location};

use super::{Block, body::Body};
use crate::{
    Any, Expr, IntoExpr, Value,
    schema::{BlockKind, ProviderInfo},
};

/// A generated provider type. A value of it is a handle on one alias.
pub trait ProviderType: Value + Clone {
    #[doc(hidden)]
    const INFO: &'static ProviderInfo;
    #[doc(hidden)]
    fn handle(reference: Expr<Any>) -> Self;
}

/// A provider's configuration. What it leaves out comes from the live tree's `[terrane.providers.<name>]`.
///
/// [`Scope::add`](crate::Scope::add) makes it an alias, and [`Scope::configure`](crate::Scope::configure) makes
/// it the stack's default.
#[must_use = "a configuration does nothing until it is given to `add` or `configure`"]
pub struct ProviderConfig<P>(pub(crate) Block, PhantomData<fn() -> P>);

impl<P: ProviderType> ProviderConfig<P> {
    #[doc(hidden)]
    pub fn new(arguments: Body) -> Self {
        let block = Block::new(BlockKind::Provider, P::INFO.name(), arguments, Location::caller());
        Self(Block { provider: Some(P::INFO), ..block }, PhantomData)
    }

    /// Escape hatch: sets an argument that the bindings lack.
    pub fn raw_argument(mut self, path: &str, value: impl IntoExpr<Any>) -> Self {
        self.0.raw_argument(path, value);
        self
    }
}

impl<P> Clone for ProviderConfig<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<P> fmt::Debug for ProviderConfig<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
