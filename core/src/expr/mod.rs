//! Typed Terraform expressions.

mod collections;
mod convert;
mod debug;
mod document;
mod encode;
mod evaluate;
pub mod expansion;
pub(crate) mod iterators;
pub(crate) mod node;
mod operators;
pub(crate) mod print;
pub(crate) mod raw;
mod record;
mod secret;
mod sets;
mod string;
mod substitute;
mod types;
mod untyped;

use std::{fmt, marker::PhantomData, ops::Deref};

pub use collections::{Collection, Repeat};
pub use convert::{Empty, IntoExpr, Null, Value};
pub use document::Json;
use node::{Kind, Node, mark};
pub use record::{Contract, Record};
pub(crate) use secret::KEYWORD as SECRET_KEYWORD;
pub use secret::Secret;
pub use types::{Any, Fits, Key, List, Map, Nominal, Number, Object, Primitive, Set, Type};
pub use untyped::Filtered;

/// A Terraform value of type `T`: a literal, a reference to a block's attribute, or anything computed from them.
///
/// Cloning is cheap, and setters take `&Expr<T>` too. An expression of an object type has that type's getters.
#[repr(transparent)]
pub struct Expr<T>(pub(crate) Node, PhantomData<fn() -> T>);

impl<T> Expr<T> {
    /// Turns a Rust value or another expression into one of type `T`.
    pub fn new(value: impl IntoExpr<T>) -> Self {
        value.into_expr()
    }

    /// HCL source text, written as it is. Synth checks only the addresses in it. [`raw_expr!`](crate::raw_expr) can hold
    /// references as well.
    pub fn raw(source: &str) -> Self {
        Self::of(Node::raw(vec![Node::text(source)]))
    }

    /// The same value as an `Expr<Any>`.
    pub fn untyped(&self) -> Expr<Any> {
        Expr::of(self.0.clone())
    }

    /// The value, if synth can compute it without running Terraform.
    pub fn known(&self) -> Option<serde_json::Value> {
        self.0.evaluate()
    }

    /// Whether the value is sensitive, or holds a part that is.
    pub fn is_sensitive(&self) -> bool {
        self.0.has(mark::SECRET)
    }

    pub(crate) fn of(node: Node) -> Self {
        Self(node, PhantomData)
    }
}

impl Expr<Any> {
    /// Declares the type of an untyped value. Terraform checks it where the value is used.
    pub fn cast<T>(&self) -> Expr<T> {
        Expr::of(self.0.clone())
    }

    /// The attribute `name` of an untyped object.
    pub fn attribute(&self, name: &str) -> Expr<Any> {
        Expr::of(self.0.attribute_named(name, None))
    }

    /// `self[key]`: the member of an untyped list at a number, or of an untyped map or object at a string.
    pub fn get(&self, key: impl Value<Type: Key>) -> Expr<Any> {
        self.index(key)
    }

    /// The same as [`get`](Self::get), but the type of `key` is not checked.
    pub fn index(&self, key: impl IntoExpr<Any>) -> Expr<Any> {
        Expr::of(Node::new(Kind::Index(self.0.clone(), key.into_expr().0)))
    }
}

/// Declares that `value` is not a secret. Synth then allows it as a literal in an argument that the provider marks
/// sensitive.
pub fn not_secret<V: Value>(value: V) -> Expr<V::Type> {
    Expr::of(Node::marked(Kind::Public(value.into_value().0), |marks| marks | mark::OUTSIDE))
}

/// Has synth skip the provider's rules for `value`. The provider still checks it.
pub fn unchecked<V: Value>(value: V) -> Expr<V::Type> {
    Expr::of(Node::marked(Kind::Public(value.into_value().0), |marks| marks | mark::UNCHECKED))
}

impl<T> Clone for Expr<T> {
    fn clone(&self) -> Self {
        Self::of(self.0.clone())
    }
}

impl<T: Object> Deref for Expr<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `Expr<T>` is transparent over `Node` whatever `T` is, and `Object` promises that `T` is transparent
        // over `Expr<Any>`.
        unsafe { &*std::ptr::from_ref(self).cast::<T>() }
    }
}

/// Implemented by nothing. It exists so that the compiler names `format_expr!` when an expression meets `format!`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a Terraform expression has no text until it is applied",
    label = "use `format_expr!` in place of `format!`"
)]
pub trait KnownText {}

#[doc(hidden)]
impl<T: KnownText> fmt::Display for Expr<T> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Err(fmt::Error)
    }
}
