//! Rust values as expressions.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use super::{Any, Expr, Fits, List, Map, Nominal, Number, Set, iterators::nodes, node::Node};

/// What a setter of a `T` takes: a Rust value, a reference or an expression.
///
/// | `T` | Rust values |
/// |---|---|
/// | `String`, `Number`, `bool` | `&str`, `String`, integers, floats and `bool` |
/// | `List<T>`, `Set<T>` | arrays, `Vec`s, any other iterator, and [`list_expr!`](crate::list_expr) |
/// | `Map<T>` | an iterator of `(key, value)` pairs, and [`map_expr!`](crate::map_expr) |
/// | `Any` | any [`Value`] |
///
/// An `Option` is null when it is `None`. That holds for an `Option` of a string, number, boolean or map, and of a list
/// or set of strings, numbers or booleans. For an `Option` of any other list, pass `Expr::from(&option)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a Terraform `{T}`",
    label = "expected a `{T}`, or an expression of that type"
)]
pub trait IntoExpr<T> {
    /// Converts the value.
    fn into_expr(self) -> Expr<T>;
}

/// A Rust value that has one Terraform type. Implement it to pass your own enums and newtypes to setters.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a Terraform value")]
pub trait Value {
    /// Its Terraform type.
    type Type;
    /// Converts the value.
    fn into_value(self) -> Expr<Self::Type>;
}

/// Terraform's `null`, of any type.
#[derive(Clone, Copy, Debug)]
pub struct Null;

/// An empty list, set or map.
#[derive(Clone, Copy, Debug)]
pub struct Empty;

/// A member of an array or `Vec`. Pairs make a map, and anything else a list.
#[doc(hidden)]
pub trait Element: Sized {
    type Collection;
    fn collect(members: impl IntoIterator<Item = Self>) -> Expr<Self::Collection>;
}

#[diagnostic::do_not_recommend]
impl<T: Nominal, V: Value> IntoExpr<T> for V
where
    V::Type: Fits<T>,
{
    fn into_expr(self) -> Expr<T> {
        Expr::of(self.into_value().0)
    }
}

#[diagnostic::do_not_recommend]
impl<V: Value> IntoExpr<Any> for V {
    fn into_expr(self) -> Expr<Any> {
        Expr::of(self.into_value().0)
    }
}

#[diagnostic::do_not_recommend]
impl<T> IntoExpr<T> for Null {
    fn into_expr(self) -> Expr<T> {
        Expr::of(Node::Null)
    }
}

macro_rules! collection_conversions {
    ($($from:ident => $to:ident: $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Fits<U>, U> IntoExpr<$to<U>> for Expr<$from<T>> {
            fn into_expr(self) -> Expr<$to<U>> {
                Expr::of($convert(self.0))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Fits<U>, U> IntoExpr<$to<U>> for &Expr<$from<T>> {
            fn into_expr(self) -> Expr<$to<U>> {
                self.clone().into_expr()
            }
        }
    )*};
}
collection_conversions! {
    List => List: std::convert::identity;
    Set => Set: std::convert::identity;
    Map => Map: std::convert::identity;
    List => Set: |list| Node::call("toset", vec![list]);
    Set => List: |set| Node::call("tolist", vec![set]);
}

macro_rules! empty_collections {
    ($($type:ident: $make:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> IntoExpr<$type<T>> for Empty {
            fn into_expr(self) -> Expr<$type<T>> {
                Expr::of($make(Vec::new()))
            }
        }

        impl<T> Default for Expr<$type<T>> {
            fn default() -> Self {
                Empty.into_expr()
            }
        }
    )*};
}
empty_collections! {
    List: Node::list;
    Set: Node::set;
    Map: Node::map;
}

/// Implements [`Value`], and `From`, which typed-builder's `setter(into)` needs.
macro_rules! literals {
    ($type:ty: $($rust:ty),* => $convert:expr) => {$(
        impl Value for $rust {
            type Type = $type;
            fn into_value(self) -> Expr<$type> {
                let convert: fn(Self) -> Node = $convert;
                Expr::of(convert(self))
            }
        }

        impl From<$rust> for Expr<$type> {
            fn from(value: $rust) -> Self {
                value.into_value()
            }
        }
    )*};
}
literals!(String: &str => Node::text);
literals!(String: String, Cow<'_, str> => |text| Node::text(&text));
literals!(bool: bool => Node::Bool);
literals!(Any: serde_json::Value => |value| Node::from_json(&value));
literals!(Number: i64 => Node::Int);
literals!(Number: i8, i16, i32, u8, u16, u32 => |number| Node::Int(number.into()));
literals!(Number: i128, isize, u64, u128, usize => |number| {
    i64::try_from(number).map_or_else(|_| Node::Decimal(number.to_string().into()), Node::Int)
});
literals!(Number: f32, f64 => |number| match number.is_finite() {
    true => Node::Decimal(number.to_string().into()),
    false => Node::invalid(format!("Terraform cannot store the number {number}; use a finite one")),
});

impl<V: Value + Clone> From<&V> for Expr<V::Type> {
    fn from(value: &V) -> Self {
        value.into_value()
    }
}

impl<T, V: IntoExpr<T>, const N: usize> From<[V; N]> for Expr<List<T>> {
    fn from(members: [V; N]) -> Self {
        members.into_expr()
    }
}

impl<T, V: IntoExpr<T>> From<Vec<V>> for Expr<List<T>> {
    fn from(members: Vec<V>) -> Self {
        members.into_expr()
    }
}

impl<T> Value for Expr<T> {
    type Type = T;
    fn into_value(self) -> Self {
        self
    }
}

impl<V: Value + Clone> Value for &V {
    type Type = V::Type;
    fn into_value(self) -> Expr<V::Type> {
        self.clone().into_value()
    }
}

impl<V: Value> Value for Option<V> {
    type Type = V::Type;
    fn into_value(self) -> Expr<V::Type> {
        self.map_or(Expr::of(Node::Null), V::into_value)
    }
}

impl<V: Value> Element for V {
    type Collection = List<V::Type>;
    fn collect(members: impl IntoIterator<Item = Self>) -> Expr<Self::Collection> {
        Expr::of(Node::list(nodes::<Any>(members)))
    }
}

impl<K: IntoExpr<String>, V: Value> Element for (K, V) {
    type Collection = Map<V::Type>;
    fn collect(members: impl IntoIterator<Item = Self>) -> Expr<Self::Collection> {
        Expr::of(Expr::<Map<Any>>::new(members).0)
    }
}

macro_rules! containers {
    ($([$($generics:tt)*] $rust:ty => $type:ty: $convert:expr;)*) => {$(
        impl<$($generics)*> Value for $rust {
            type Type = $type;
            fn into_value(self) -> Expr<$type> {
                $convert(self)
            }
        }
    )*};
}
containers! {
    [E: Element, const N: usize] [E; N] => E::Collection: E::collect;
    [E: Element] Vec<E> => E::Collection: E::collect;
    [E: Element + Clone] &[E] => E::Collection: |members: Self| E::collect(members.iter().cloned());
    [K: IntoExpr<String>, V: Value] BTreeMap<K, V> => Map<V::Type>: Element::collect;
    [K: IntoExpr<String>, V: Value, S] HashMap<K, V, S> => Map<V::Type>: Element::collect;
    [V: Value] BTreeSet<V> => Set<V::Type>: |members| Expr::of(Node::set(nodes::<Any>(members)));
    [V: Value<Type = String>, S] HashSet<V, S> => Set<String>: |members| Expr::of(Node::set(nodes::<Any>(members)));
}
