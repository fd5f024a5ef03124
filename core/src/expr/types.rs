//! Terraform's types, as the parameter of [`Expr`](super::Expr). Strings are `String` and booleans are `bool`.

use std::marker::PhantomData;

/// Terraform's number, of any size and precision.
pub enum Number {}

/// A value whose type is not known in Rust.
pub enum Any {}

/// Terraform's list: values in order.
pub struct List<T>(PhantomData<T>);

/// Terraform's set: distinct values in no order. It cannot be indexed.
pub struct Set<T>(PhantomData<T>);

/// Terraform's map: values with string keys.
pub struct Map<T>(PhantomData<T>);

/// A type that a variable or a contract's field can have.
pub trait Type {
    /// The type as Terraform spells it, such as `list(string)`.
    fn constraint() -> String;
}

/// A string, number or boolean.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a string, number or boolean")]
pub trait Primitive: Nominal {}

/// A type that can index an untyped value.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "a `{Self}` cannot be an index", label = "expected a number or a string")]
pub trait Key {}

#[diagnostic::do_not_recommend]
impl Key for String {}
#[diagnostic::do_not_recommend]
impl Key for Number {}
#[diagnostic::do_not_recommend]
impl Key for Any {}

/// A type that is not a collection and not [`Any`].
#[doc(hidden)]
pub trait Nominal {}

/// A generated type with getters: a resource, or an object nested in one.
///
/// # Safety
///
/// The type must be `#[repr(transparent)]` over `Expr<Any>`.
#[doc(hidden)]
pub unsafe trait Object {}

/// A value of this type can be used where a `T` is expected.
#[doc(hidden)]
pub trait Fits<T> {}

macro_rules! primitives {
    ($($type:ty = $name:literal),*) => {$(
        impl Nominal for $type {}
        impl Primitive for $type {}
        impl Type for $type {
            fn constraint() -> String {
                $name.to_owned()
            }
        }
    )*};
}
primitives!(String = "string", Number = "number", bool = "bool");

macro_rules! collections {
    ($($type:ident = $name:literal),*) => {$(
        impl<T: Fits<U>, U> Fits<$type<U>> for $type<T> {}
        impl<T: Type> Type for $type<T> {
            fn constraint() -> String {
                format!("{}({})", $name, T::constraint())
            }
        }
    )*};
}
collections!(List = "list", Set = "set", Map = "map");

impl Type for Any {
    fn constraint() -> String {
        "any".to_owned()
    }
}

impl<T: Object> Type for T {
    fn constraint() -> String {
        Any::constraint()
    }
}

impl<T: Object> Nominal for T {}
impl<T: Nominal> Fits<T> for T {}
impl<T> Fits<Any> for T {}
