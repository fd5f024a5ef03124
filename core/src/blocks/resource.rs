//! A configured resource, on its way into a stack.

use std::{marker::PhantomData, panic::Location};

use super::{Block, BlockKind, address, body::Body};
use crate::{
    Any, Component, Expr, IntoExpr, Scope,
    bindings::{Object, ResourceInfo},
    expr::node::{Field, mark},
};

/// A generated type of resource, data source, ephemeral resource, action or module. A value of it is a handle on one.
pub trait ResourceType: Object + Sized {
    /// Its builder, with no argument missing.
    type Builder;
    /// Its provider's handle.
    type Provider;
    #[doc(hidden)]
    const INFO: &'static ResourceInfo;
    #[doc(hidden)]
    fn editor() -> Self::Builder;
    #[doc(hidden)]
    fn handle(reference: Expr<Any>) -> Self;
}

/// A type whose objects Terraform creates and destroys, unlike a data source's.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a managed resource", label = "only for managed resources")]
pub trait Managed: ResourceType {}

/// What a generated builder builds: the provider's arguments, and methods for Terraform's own.
///
/// It does nothing until it is given to [`Scope::add`], which returns a `T` with a getter for each attribute.
#[must_use = "a resource does nothing until it is given to `add`"]
pub struct Resource<T> {
    pub(crate) block: Block,
    holds_sensitive: bool,
    handle: PhantomData<fn() -> T>,
}

impl<T: ResourceType> Resource<T> {
    #[doc(hidden)]
    pub fn new(arguments: Body) -> Self {
        Self { block: typed_block(T::INFO, arguments), holds_sensitive: T::INFO.holds_sensitive, handle: PhantomData }
    }

    /// Uses `address`, such as `aws_s3_bucket.logs_A1B2C3D4`, in place of the one made from ids. This adopts a
    /// resource that is already in state. Its name alone will do.
    pub fn pin_address(mut self, address: &str) -> Self {
        self.block.name = String::from("_");
        let prefix = self.block.address();
        self.block.name = address.strip_prefix(&prefix[..prefix.len() - 1]).unwrap_or(address).to_owned();
        self
    }

    /// Keeps the state of the resource when its id changes. See [`Component::moved_from`].
    #[track_caller]
    pub fn moved_from(mut self, old: &str) -> Self {
        self.block.meta.moved_from.push((old.to_owned(), Location::caller()));
        self
    }

    /// Escape hatch: sets an argument that the bindings lack. A dotted `path` leads into nested blocks.
    pub fn raw_argument(mut self, path: &str, value: impl IntoExpr<Any>) -> Self {
        let (name, value) = (path.split('.').next().unwrap_or_default(), value.into_expr().0);
        if self.block.meta.has_raw(name) || Field::find(&self.block.arguments, name).is_none() {
            self.block.meta.raw_arguments.push((path.to_owned(), value.clone()));
        }
        self.block.set(path, &value);
        self
    }

    pub(crate) fn place(self, scope: &Scope) -> Expr<Any> {
        place(self.block, self.holds_sensitive, scope)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResourceType> Component for Resource<T> {
    type Handle = T;

    fn add_to(self, scope: &Scope) -> T {
        T::handle(self.place(scope))
    }
}

fn typed_block(info: &'static ResourceInfo, arguments: Body) -> Block {
    let block = Block::new(info.kind, info.type_name, arguments, Location::caller());
    Block { provider: info.provider, tags: &info.tags, ..block }
}

fn place(block: Block, holds_sensitive: bool, scope: &Scope) -> Expr<Any> {
    if block.kind.has_type() && !address::is_name(&block.type_name) {
        scope.fail(format!("`{}` cannot be the name of a type", block.type_name));
    }
    let holds_sensitive = holds_sensitive || block.arguments.iter().any(|field| field.value.has(mark::SECRET));
    let ephemeral = if block.kind == BlockKind::Ephemeral { mark::EPHEMERAL } else { 0 };
    Expr::of(scope.place(block, mark::OUTSIDE | ephemeral | if holds_sensitive { mark::HOLDS_SENSITIVE } else { 0 }))
}
