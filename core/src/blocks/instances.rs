//! `count` and `for_each`.

use std::{fmt, marker::PhantomData};

use super::{Resource, ResourceType, block::Role};
use crate::{
    Any, Collection, Expr, IntoExpr, List, Map, Number, Set, Value,
    expr::node::{Binding, Field, Kind, Node},
};

/// A resource with an instance for each member of a collection. Its handle is an `Expr<C>`: a list or map of `T`.
#[must_use = "a resource does nothing until it is given to `add`"]
pub struct Instances<T, C>(pub(crate) Resource<T>, PhantomData<fn() -> C>);

/// What [`for_each`] takes: a map, or strings, which are their own keys.
#[diagnostic::on_unimplemented(message = "`for_each` takes a map or strings, not `{Self}`", label = "has no keys")]
pub trait Keyed: Collection + Sized {
    #[doc(hidden)]
    fn keyed(collection: Expr<Self>) -> Expr<Self> {
        collection
    }
}

impl<T> Keyed for Map<T> {}
#[diagnostic::do_not_recommend]
impl Keyed for Any {}
impl Keyed for Set<String> {}
impl Keyed for List<String> {
    fn keyed(list: Expr<Self>) -> Expr<Self> {
        Expr::of(match list.0.kind() {
            Some(Kind::List(members)) => Node::set(members.clone()),
            _ => crate::func::toset(list).0,
        })
    }
}

/// `count` instances of a resource. The closure gets the index, from 0.
pub fn count<T: ResourceType>(
    count: impl IntoExpr<Number>,
    make: impl FnOnce(Expr<Number>) -> Resource<T>,
) -> Instances<T, List<T>> {
    let binding = Binding::new();
    let field = Field::new("count", 0, count.into_expr().0);
    Instances::new(make(Expr::of(binding.key())), field, binding, Role::Count)
}

/// One instance of a resource for each key. The closure gets `(key, value)` for a map, and the key for strings.
pub fn for_each<V: Value<Type: Keyed>, T: ResourceType>(
    collection: V,
    make: impl FnOnce(<V::Type as Collection>::Item) -> Resource<T>,
) -> Instances<T, Map<T>> {
    let collection = Keyed::keyed(collection.into_value());
    let (binding, item) = collection.bind();
    Instances::new(make(item), Field::new("for_each", 0, collection.0), binding, Role::Each)
}

impl<T, C> Instances<T, C> {
    fn new(mut resource: Resource<T>, field: Field, binding: Binding, role: Role) -> Self {
        resource.block.meta.fields.push(field);
        resource.block.meta.bindings.push((binding, role));
        Self(resource, PhantomData)
    }
}

impl<T, C> Clone for Instances<T, C> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T, C> fmt::Debug for Instances<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
