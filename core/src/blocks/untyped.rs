//! Escape hatch: blocks that have no bindings.

use super::{Managed, Origin, Resource, ResourceType, body::Body, ids};
use crate::{
    Any, Expr, IntoExpr, Repeat, Value,
    expr::{Object, node::Node},
    schema::{BlockKind, ResourceInfo, Tags, flag},
};

/// Escape hatch: a resource or data source by its Terraform name, which only the engine checks.
///
/// Its provider is the one that the name starts with. `[terrane.providers.<name>]` gives the source and version of
/// one that has no bindings. As the type given to `find`, `edit` or `Review::all`, it matches the blocks made this way.
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Untyped(Expr<Any>);

/// The arguments and nested blocks of an [`Untyped`] block.
#[derive(Clone, Debug)]
#[must_use]
pub struct Arguments(pub(super) Body);

impl Untyped {
    /// A managed resource.
    pub fn resource(type_name: &str, arguments: impl FnOnce(Arguments) -> Arguments) -> Resource<Self> {
        Self::block(BlockKind::Resource, type_name, arguments(Self::editor()))
    }

    /// A data source.
    pub fn data(type_name: &str, arguments: impl FnOnce(Arguments) -> Arguments) -> Resource<Self> {
        Self::block(BlockKind::Data, type_name, arguments(Self::editor()))
    }

    /// An ephemeral resource.
    pub fn ephemeral(type_name: &str, arguments: impl FnOnce(Arguments) -> Arguments) -> Resource<Self> {
        Self::block(BlockKind::Ephemeral, type_name, arguments(Self::editor()))
    }

    /// The attribute `name`.
    pub fn attribute(&self, name: &str) -> Expr<Any> {
        self.0.attribute(name)
    }

    fn block(kind: BlockKind, type_name: &str, arguments: Arguments) -> Resource<Self> {
        let mut resource = arguments.build();
        resource.block.kind = kind;
        resource.block.type_name = type_name.to_owned().into();
        resource
    }
}

impl Arguments {
    /// Finishes the change in an `edit::<Untyped>`. A new block comes from [`Untyped::resource`] and its like.
    pub fn build(self) -> Resource<Untyped> {
        let mut resource = Resource::new(self.0);
        resource.block.origin = Origin::Untyped;
        resource
    }

    /// Sets an argument. One whose name ends in `_wo` is taken to be write-only.
    pub fn set(mut self, name: &str, value: impl IntoExpr<Any>) -> Self {
        let value = ids::argument_problem(name).map_or(value.into_expr().0, Node::invalid);
        self.0.put(name.to_owned(), flag::guess(name), value);
        self
    }

    /// Adds a nested block for each of `items`: a Rust iterator, or a collection that Terraform computes.
    pub fn block_each<C: Repeat>(self, name: &str, items: C, mut arguments: impl FnMut(Self, C::Item) -> Self) -> Self {
        match ids::argument_problem(name) {
            Some(_) => self.set(name, crate::Null),
            None => Self(self.0.repeat(name.to_owned(), flag::BLOCK | flag::UNTYPED, items, |item| {
                (None, arguments(Self(Body::new()), item).0)
            })),
        }
    }

    /// Adds a nested block.
    pub fn block(self, name: &str, arguments: impl FnOnce(Self) -> Self) -> Self {
        self.block_each(name, [arguments], |block, arguments| arguments(block))
    }
}

// SAFETY: the type is transparent over `Expr<Any>`.
unsafe impl Object for Untyped {}
impl Managed for Untyped {}

impl ResourceType for Untyped {
    type Builder = Arguments;
    type Provider = Self;
    const INFO: &'static ResourceInfo = &ResourceInfo {
        kind: BlockKind::Resource,
        type_name: "",
        provider: None,
        tags: Tags::None,
        holds_sensitive: false,
    };

    fn editor() -> Arguments {
        Arguments(Body::new())
    }

    fn handle(reference: Expr<Any>) -> Self {
        Self(reference)
    }
}

impl Value for Untyped {
    type Type = Self;
    fn into_value(self) -> Expr<Self> {
        self.0.cast()
    }
}
