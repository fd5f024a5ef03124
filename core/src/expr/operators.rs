//! Arithmetic, comparison, logic and conditionals.

use std::ops;

use super::{
    Expr, IntoExpr, Number, Primitive, Value,
    node::{Kind, Node},
};

impl<T> Expr<T> {
    /// Whether the value is null.
    pub fn is_null(&self) -> Expr<bool> {
        self.binary("==", Node::Null)
    }

    /// The value, or `fallback` if it is null.
    pub fn or_if_null(&self, fallback: impl IntoExpr<T>) -> Self {
        match &self.0 {
            Node::Null | Node::Absent => fallback.into_expr(),
            _ => Self::of(Node::new(Kind::Select(self.is_null().0, fallback.into_expr().0, self.0.clone()))),
        }
    }

    fn binary<R>(&self, operator: &'static str, right: Node) -> Expr<R> {
        Expr::of(Node::new(Kind::Binary(operator, self.0.clone(), right)))
    }
}

macro_rules! comparisons {
    ($operand:ty: $($(#[$doc:meta])* $name:ident $operator:literal)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, other: impl IntoExpr<$operand>) -> Expr<bool> {
            self.binary($operator, other.into_expr().0)
        }
    )*};
}

// Terraform finds a list unequal to a tuple of the same members, so collections have no `eq`.
impl<T: Primitive> Expr<T> {
    comparisons! { T:
        /// `self == other`
        eq "=="
        /// `self != other`
        ne "!="
    }
}

impl Expr<Number> {
    comparisons! { Number:
        /// `self < other`
        lt "<"
        /// `self <= other`
        le "<="
        /// `self > other`
        gt ">"
        /// `self >= other`
        ge ">="
    }
}

impl Expr<bool> {
    comparisons! { bool:
        /// `self && other`. Terraform before 1.12 evaluates both sides; [`select`](Self::select) guards a failing one.
        and "&&"
        /// `self || other`
        or "||"
    }

    /// `self ? then : otherwise`
    pub fn select<V: Value>(&self, then: V, otherwise: impl IntoExpr<V::Type>) -> Expr<V::Type> {
        Expr::of(Node::new(Kind::Select(self.0.clone(), then.into_value().0, otherwise.into_expr().0)))
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $operator:literal),*) => {$(
        arithmetic!(Expr<Number>, $trait $method $operator);
        arithmetic!(&Expr<Number>, $trait $method $operator);
    )*};
    ($left:ty, $trait:ident $method:ident $operator:literal) => {
        impl<R: IntoExpr<Number>> ops::$trait<R> for $left {
            type Output = Expr<Number>;
            fn $method(self, right: R) -> Expr<Number> {
                self.binary($operator, right.into_expr().0)
            }
        }
    };
}
arithmetic!(Add add "+", Sub sub "-", Mul mul "*", Div div "/", Rem rem "%");

macro_rules! unary {
    ($($operand:ty => $type:ty, $trait:ident $method:ident $operator:literal;)*) => {$(
        impl ops::$trait for $operand {
            type Output = Expr<$type>;
            fn $method(self) -> Expr<$type> {
                Expr::of(Node::new(Kind::Unary($operator, self.0.clone())))
            }
        }
    )*};
}
unary! {
    Expr<Number> => Number, Neg neg "-";
    &Expr<Number> => Number, Neg neg "-";
    Expr<bool> => bool, Not not "!";
    &Expr<bool> => bool, Not not "!";
}
