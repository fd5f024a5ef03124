//! Provider configurations written in Rust.

use std::{fmt, marker::PhantomData, panic::Location};

use super::{Block, block::LiveSettings, body::Body};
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

    /// Takes nothing from the live tree that could move it to another account or region. It still gets
    /// `allowed_account_ids`, unless it has that or `forbidden_account_ids` itself.
    pub fn ignore_live_tree(mut self) -> Self {
        self.0.meta.live_settings = LiveSettings::Ignored;
        self
    }

    /// Lets the live tree override its arguments. A table there is merged with the block or map here, key by key.
    pub fn prefer_live_tree(mut self) -> Self {
        self.0.meta.live_settings = LiveSettings::Preferred;
        self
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
