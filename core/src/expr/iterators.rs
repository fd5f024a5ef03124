//! Rust iterators, and an `Option` of a collection, as lists, sets and maps.
//!
//! An `Option` is an iterator too, so one impl has to serve both. The type of the item tells them apart: `Some("a")`
//! yields one member of a list of strings, and `Some(vec!["a"])` yields the whole list.

use std::collections::{BTreeSet, HashSet};

use super::{Expr, IntoExpr, List, Map, Number, Set, Value, node::Node};

/// The role of an item that is one member of the collection.
pub enum Member {}

/// The role of an item that is the whole collection.
pub enum Whole {}

/// What an iterator may yield to make a list or set of `T`.
pub trait SequenceItem<T> {
    type Role;
}

/// What an iterator may yield to make a map.
pub trait MapItem {
    type Role;
}

/// Makes the collection `C` from an iterator `I` whose items have this role.
pub trait Collect<C, I> {
    fn collect(items: I) -> Expr<C>;
}

/// A key with a value of type `T`.
pub trait Pair<T> {
    fn into_pair(self) -> (Expr<String>, Expr<T>);
}

macro_rules! from_iterators {
    ($($collection:ident: $item:path;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, I: IntoIterator<Item: $item>> IntoExpr<$collection<T>> for I
        where
            <I::Item as $item>::Role: Collect<$collection<T>, I>,
        {
            fn into_expr(self) -> Expr<$collection<T>> {
                <I::Item as $item>::Role::collect(self)
            }
        }
    )*};
}
from_iterators! {
    List: SequenceItem<T>;
    Set: SequenceItem<T>;
    Map: MapItem;
}

impl<T, I: IntoIterator<Item: IntoExpr<T>>> Collect<List<T>, I> for Member {
    fn collect(items: I) -> Expr<List<T>> {
        Expr::of(Node::list(nodes(items)))
    }
}

impl<T, I: IntoIterator<Item: IntoExpr<T>>> Collect<Set<T>, I> for Member {
    fn collect(items: I) -> Expr<Set<T>> {
        Expr::of(Node::set(nodes(items)))
    }
}

impl<T, I: IntoIterator<Item: Pair<T>>> Collect<Map<T>, I> for Member {
    fn collect(items: I) -> Expr<Map<T>> {
        let mut entries = Vec::new();
        for pair in items {
            let (key, value) = pair.into_pair();
            entries.push((key.0, value.0));
        }
        Expr::of(Node::map(entries))
    }
}

impl<C, V: IntoExpr<C>> Collect<C, Option<V>> for Whole {
    fn collect(option: Option<V>) -> Expr<C> {
        option.map_or(Expr::of(Node::Null), V::into_expr)
    }
}

impl<'a, C, V> Collect<C, &'a Option<V>> for Whole
where
    Self: Collect<C, Option<&'a V>>,
{
    fn collect(option: &'a Option<V>) -> Expr<C> {
        <Self as Collect<C, Option<&V>>>::collect(option.as_ref())
    }
}

pub(crate) fn nodes<T>(members: impl IntoIterator<Item: IntoExpr<T>>) -> Vec<Node> {
    // A loop instantiates far less code in the user's crate than `collect` does.
    let mut nodes = Vec::new();
    for member in members {
        nodes.push(member.into_expr().0);
    }
    nodes
}

impl<T, K: IntoExpr<String>, V: IntoExpr<T>> Pair<T> for (K, V) {
    fn into_pair(self) -> (Expr<String>, Expr<T>) {
        (self.0.into_expr(), self.1.into_expr())
    }
}

impl<T, P: Pair<T> + Clone> Pair<T> for &P {
    fn into_pair(self) -> (Expr<String>, Expr<T>) {
        self.clone().into_pair()
    }
}

impl<K, V> MapItem for (K, V) {
    type Role = Member;
}

impl<K, V> MapItem for &(K, V) {
    type Role = Member;
}

impl<K, V> MapItem for &&(K, V) {
    type Role = Member;
}

impl<V: Value> MapItem for V {
    type Role = Whole;
}

impl<T, V: IntoExpr<T>> SequenceItem<T> for V {
    type Role = Member;
}

/// Lists the collections that are a whole list or set of `$type`. The compiler accepts these impls only where it can
/// tell that the collection is not also one member, and for a `Vec`, array or slice it needs the element's type for that.
macro_rules! whole_sequences {
    ($($type:ty: $($element:ty),*;)*) => {$(
        whole_sequences!(@ $type: [] Expr<List<$type>>, [] Expr<Set<$type>>, [V] BTreeSet<V>, [V, S] HashSet<V, S>);
        $(whole_sequences!(@ $type: [] Vec<$element>, [const N: usize] [$element; N]);
        impl SequenceItem<$type> for &[$element] {
            type Role = Whole;
        })*
    )*};
    (@ $type:ty: $([$($generics:tt)*] $collection:ty),*) => {$(
        impl<$($generics)*> SequenceItem<$type> for $collection {
            type Role = Whole;
        }

        impl<$($generics)*> SequenceItem<$type> for &$collection {
            type Role = Whole;
        }
    )*};
}
whole_sequences! {
    String: String, &String, &str, Expr<String>, &Expr<String>;
    Number: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, Expr<Number>, &Expr<Number>;
    bool: bool, Expr<bool>, &Expr<bool>;
}
