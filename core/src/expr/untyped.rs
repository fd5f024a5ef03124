//! Loops over a value whose type is not known in Rust.

use super::{
    Any, Collection, Expr, IntoExpr, List, Map, Value,
    node::{Binding, For, Kind, Node, Style},
};

/// The members of an untyped collection that pass a test. Each keeps the key or index that it had.
#[must_use = "call `map`, `to_map` or `group_by` on it"]
pub struct Filtered {
    over: Node,
    binding: Binding,
    item: Item,
    condition: Node,
}

/// The key of a map, the index of a list or the member of a set; and then the member.
type Item = (Expr<Any>, Expr<Any>);

#[diagnostic::do_not_recommend]
impl Collection for Any {
    type Item = Item;
    fn item(key: Expr<String>, value: Expr<Any>) -> Item {
        (key.untyped(), value)
    }
}

impl Expr<Any> {
    /// The members for which `test` holds.
    pub fn filter(&self, test: impl FnOnce(Item) -> Expr<bool>) -> Filtered {
        let (binding, item) = self.bind();
        Filtered { over: self.0.clone(), binding, condition: test(item.clone()).0, item }
    }

    /// `self[*].attribute`. A value that is not a list or set counts as a list of one, and null as an empty list.
    pub fn splat<U>(&self, f: impl FnOnce(Self) -> Expr<U>) -> Expr<List<U>> {
        let members = self.cast::<List<Any>>();
        let mapped = members.splat(f);
        match mapped.0.kind() {
            // An ordinary loop does not make a list of what it is given.
            Some(Kind::For(each)) if each.splat_names().is_none() => {
                Expr::of(For::new(&members.splat(|member| member).0, each.binding, None, each.value.clone()).into())
            }
            _ => mapped,
        }
    }

    /// `self == other`. Values of different types are never equal.
    pub fn equals(&self, other: impl IntoExpr<Any>) -> Expr<bool> {
        Expr::of(Node::new(Kind::Binary("==", self.0.clone(), other.into_expr().0)))
    }
}

impl Filtered {
    /// `[for key, value in collection : f(key, value) if test]`
    pub fn map<V: Value>(self, f: impl FnOnce(Item) -> V) -> Expr<List<V::Type>> {
        let value = f(self.item.clone()).into_value().0;
        Expr::of(self.finish(None, value, Style::Plain))
    }

    /// `{for key, value in collection : … if test}`, where `f` gives the new key and value.
    pub fn to_map<K: IntoExpr<String>, V: Value>(self, f: impl FnOnce(Item) -> (K, V)) -> Expr<Map<V::Type>> {
        let (key, value) = f(self.item.clone());
        Expr::of(self.finish(Some(key.into_expr().0), value.into_value().0, Style::Plain))
    }

    /// Like [`to_map`](Self::to_map), but values with the same key are collected in a list.
    pub fn group_by<K: IntoExpr<String>, V: Value>(self, f: impl FnOnce(Item) -> (K, V)) -> Expr<Map<List<V::Type>>> {
        let (key, value) = f(self.item.clone());
        Expr::of(self.finish(Some(key.into_expr().0), value.into_value().0, Style::Grouped))
    }

    fn finish(self, key: Option<Node>, value: Node, style: Style) -> Node {
        For { condition: Some(self.condition), style, ..For::new(&self.over, self.binding, key, value) }.into()
    }
}
