//! A configured resource, on its way into a stack.

use std::{fmt, marker::PhantomData, panic::Location};

use super::{Block, Body, Origin};
use crate::{
    Any, Expr, IntoExpr,
    expr::{
        Object,
        node::{Field, Kind, Node},
    },
    schema::{BlockKind, ResourceInfo},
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
/// It does nothing until it is given to [`Scope::add`](crate::Scope::add), which returns a `T` with a getter for each attribute.
#[must_use = "a resource does nothing until it is given to `add`"]
pub struct Resource<T> {
    pub(crate) block: Block,
    handle: PhantomData<fn() -> T>,
}

impl<T: ResourceType> Resource<T> {
    #[doc(hidden)]
    pub fn new(arguments: Body) -> Self {
        Self { block: typed_block(T::INFO, arguments), handle: PhantomData }
    }

    /// Uses `address`, such as `aws_s3_bucket.logs_A1B2C3D4`, in place of the one made from ids. This adopts a
    /// resource that is already in state. Its name alone will do.
    pub fn pin_address(mut self, address: &str) -> Self {
        self.block.name = String::from("_");
        let prefix = self.block.address();
        self.block.name = address.strip_prefix(&prefix[..prefix.len() - 1]).unwrap_or(address).to_owned();
        self
    }

    /// Keeps the state of the resource when its id changes. See [`Component::moved_from`](crate::Component::moved_from).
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
}

impl<T> Clone for Resource<T> {
    fn clone(&self) -> Self {
        Self { block: self.block.clone(), handle: PhantomData }
    }
}

impl<T> fmt::Debug for Resource<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.block.fmt(f)
    }
}

impl Block {
    /// Its arguments with the getters of `T`, if it is a `T`. What is not set reads as null.
    pub fn arguments<T: ResourceType>(&self) -> Option<Expr<T>> {
        self.is(T::INFO).then(|| Expr::of(Node::new(Kind::Object(self.arguments.clone()))))
    }

    /// Changes the block if it is a `T`. Each argument or nested block type that `change` sets replaces the old one.
    pub fn edit<T: ResourceType>(&mut self, change: impl FnOnce(T::Builder) -> Resource<T>) {
        let change = self.is(T::INFO).then(|| change(T::editor()).block);
        if let Some(change) = change.filter(|change| self.accepts(change)) {
            self.merge(change);
        }
    }

    /// Whether it is of the type that `info` describes.
    pub(crate) fn is(&self, info: &ResourceInfo) -> bool {
        match (info.type_name, &self.origin) {
            ("", Origin::Typed) => false,
            // What a plan shows of modules and HCL was made without bindings too.
            ("", _) => self.kind != BlockKind::Provider,
            (name, _) => self.kind == info.kind && self.type_name == name,
        }
    }
}

fn typed_block(info: &'static ResourceInfo, arguments: Body) -> Block {
    let block = Block::new(info.kind, info.type_name, arguments, Location::caller());
    Block { provider: info.provider, tags: &info.tags, ..block }
}
