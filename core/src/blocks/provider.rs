//! Provider configurations written in Rust.

use std::{marker::PhantomData, panic::Location};

use super::{Block, BlockKind, body::Body};
use crate::{Any, Component, Expr, IntoExpr, Scope, Value, bindings::ProviderInfo};

/// A generated provider type. A value of it is a handle on one alias.
pub trait ProviderType: Value + Clone {
    #[doc(hidden)]
    const INFO: &'static ProviderInfo;
    #[doc(hidden)]
    fn handle(reference: Expr<Any>) -> Self;
}

/// A provider's configuration. What it leaves out comes from the live tree's `[terrane.providers.<name>]`.
///
/// [`Scope::add`] makes it an alias, and [`Scope::configure`] makes it the stack's default.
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

#[diagnostic::do_not_recommend]
impl<P: ProviderType> Component for ProviderConfig<P> {
    type Handle = P;
    const NAMESPACE: BlockKind = BlockKind::Provider;

    fn add_to(self, scope: &Scope) -> P {
        P::handle(Expr::of(scope.place(self.0, 0)))
    }
}

impl Block {
    pub(crate) fn is_default_configuration(&self, provider: &ProviderInfo) -> bool {
        self.kind == BlockKind::Provider
            && self.name.is_empty()
            && self.provider.is_some_and(|own| own.source == provider.source)
    }
}

impl ProviderInfo {
    /// The last part of its source address.
    pub(crate) fn name(&self) -> &'static str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}
