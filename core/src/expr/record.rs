//! Structs of expressions, as Terraform objects.

use super::{Any, Expr, Type};
use crate::manifest::Fields;

/// A struct of expressions that stands for a Terraform object. Derive it.
///
/// Fields are `Expr`s or other records. A tuple struct of one field is that field under a name of its own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a record or contract",
    label = "use `Expr<_>`, or a struct that derives `Record`"
)]
pub trait Record: Sized {
    #[doc(hidden)]
    fn record_type() -> String;
    #[doc(hidden)]
    fn read(object: Expr<Any>) -> Self;
    #[doc(hidden)]
    fn write(&self) -> Expr<Any>;
}

/// Typed outputs that one stack [exports](crate::Scope::export) and others [import](crate::Scope::import). Derive it.
pub trait Contract: Record {
    /// The name of the output: the struct's in snake case, unless `#[contract(name = "…")]` gives another.
    const NAME: &'static str;
    #[doc(hidden)]
    fn fields() -> Fields;
}

impl<T: Type> Record for Expr<T> {
    fn record_type() -> String {
        T::constraint()
    }

    fn read(object: Expr<Any>) -> Self {
        object.cast()
    }

    fn write(&self) -> Expr<Any> {
        self.untyped()
    }
}

impl<R: Record> Expr<R> {
    /// The object's fields.
    pub fn fields(&self) -> R {
        R::read(self.untyped())
    }
}
