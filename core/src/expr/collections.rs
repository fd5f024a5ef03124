//! Indexing and for-expressions over lists, sets and maps.

use super::{
    Any, Expr, IntoExpr, List, Map, Number, Set, Value,
    node::{Binding, For, Kind, Node, Style},
};

/// A list, set or map. Loops over one get the items that Rust's own collections give.
pub trait Collection {
    /// `Expr<T>` for a list or set of `T`, and `(Expr<String>, Expr<T>)` for a map.
    type Item;
    #[doc(hidden)]
    fn item(key: Expr<String>, value: Expr<Any>) -> Self::Item;
}

/// What a nested block can be repeated over: any Rust iterator, or a list, set or map expression.
#[diagnostic::on_unimplemented(message = "a block cannot be repeated over `{Self}`", label = "not a collection")]
pub trait Repeat {
    /// What the closure gets for each block.
    type Item;
    #[doc(hidden)]
    fn repeat(self, visit: &mut dyn FnMut(Self::Item, Option<Loop>));
}

/// The collection and variables of a dynamic block.
#[doc(hidden)]
pub struct Loop(pub(crate) Node, pub(crate) Binding);

impl<T> Collection for List<T> {
    type Item = Expr<T>;
    fn item(_: Expr<String>, value: Expr<Any>) -> Expr<T> {
        value.cast()
    }
}

impl<T> Collection for Set<T> {
    type Item = Expr<T>;
    fn item(_: Expr<String>, value: Expr<Any>) -> Expr<T> {
        value.cast()
    }
}

impl<T> Collection for Map<T> {
    type Item = (Expr<String>, Expr<T>);
    fn item(key: Expr<String>, value: Expr<Any>) -> Self::Item {
        (key, value.cast())
    }
}

#[diagnostic::do_not_recommend]
impl<I: IntoIterator> Repeat for I {
    type Item = I::Item;
    fn repeat(self, visit: &mut dyn FnMut(I::Item, Option<Loop>)) {
        for item in self {
            visit(item, None);
        }
    }
}

impl<C: Collection> Repeat for &Expr<C> {
    type Item = C::Item;
    fn repeat(self, visit: &mut dyn FnMut(C::Item, Option<Loop>)) {
        let (binding, item) = self.bind();
        visit(item, Some(Loop(self.0.clone(), binding)));
    }
}

impl<C: Collection> Repeat for Expr<C> {
    type Item = C::Item;
    fn repeat(self, visit: &mut dyn FnMut(C::Item, Option<Loop>)) {
        (&self).repeat(visit);
    }
}

impl<C: Collection> Expr<C> {
    /// `[for item in self : f(item)]`
    pub fn map<V: Value>(&self, f: impl FnOnce(C::Item) -> V) -> Expr<List<V::Type>> {
        let (binding, item) = self.bind();
        Expr::of(For::new(&self.0, binding, None, f(item).into_value().0).into())
    }

    /// `{for item in self : key => value}`, where `f` gives the key and the value.
    pub fn to_map<K: IntoExpr<String>, V: Value>(&self, f: impl FnOnce(C::Item) -> (K, V)) -> Expr<Map<V::Type>> {
        Expr::of(self.keyed(f).into())
    }

    /// Like [`to_map`](Self::to_map), but values with the same key are collected in a list.
    pub fn group_by<K: IntoExpr<String>, V: Value>(
        &self,
        f: impl FnOnce(C::Item) -> (K, V),
    ) -> Expr<Map<List<V::Type>>> {
        Expr::of(For { style: Style::Grouped, ..self.keyed(f) }.into())
    }

    /// Whether `test` holds for every member. An argument that is not set has no members.
    pub fn all(&self, test: impl Fn(C::Item) -> Expr<bool>) -> Expr<bool> {
        Expr::of(all(&self.0, &|key, value| test(C::item(Expr::of(key), Expr::of(value))).0))
    }

    /// Whether `test` holds for some member.
    pub fn any(&self, test: impl Fn(C::Item) -> Expr<bool>) -> Expr<bool> {
        !self.all(|item| !test(item))
    }

    pub(crate) fn bind(&self) -> (Binding, C::Item) {
        let binding = Binding::new();
        (binding, C::item(Expr::of(binding.key()), Expr::of(binding.value(&self.0))))
    }

    fn keyed<K: IntoExpr<String>, V: Value>(&self, f: impl FnOnce(C::Item) -> (K, V)) -> For {
        let (binding, item) = self.bind();
        let (key, value) = f(item);
        For::new(&self.0, binding, Some(key.into_expr().0), value.into_value().0)
    }

    fn filtered(&self, keep_keys: bool, test: impl FnOnce(C::Item) -> Expr<bool>) -> Node {
        let (binding, item) = self.bind();
        let each = For::new(&self.0, binding, keep_keys.then(|| binding.key()), binding.value(&self.0));
        For { condition: Some(test(item).0), ..each }.into()
    }
}

impl<T> Expr<List<T>> {
    /// The member at `index`, counted from 0.
    pub fn get(&self, index: impl IntoExpr<Number>) -> Expr<T> {
        Expr::of(Node::new(Kind::Index(self.0.clone(), index.into_expr().0)))
    }

    /// The only member, or null if there is none.
    pub fn one(&self) -> Expr<T> {
        Expr::of(one(&self.0))
    }

    /// The members for which `test` holds.
    pub fn filter(&self, test: impl FnOnce(Expr<T>) -> Expr<bool>) -> Self {
        Self::of(self.filtered(false, test))
    }

    /// `[for index, item in self : f(index, item)]`
    pub fn map_indexed<V: Value>(&self, f: impl FnOnce(Expr<Number>, Expr<T>) -> V) -> Expr<List<V::Type>> {
        let (binding, item) = self.bind();
        Expr::of(For::new(&self.0, binding, None, f(Expr::of(binding.key()), item).into_value().0).into())
    }

    /// `self[*].attribute`. Where `f` does more than read attributes, this is [`map`](Self::map).
    pub fn splat<U>(&self, f: impl FnOnce(Expr<T>) -> Expr<U>) -> Expr<List<U>> {
        let (binding, item) = self.bind();
        Expr::of(For { style: Style::Splat, ..For::new(&self.0, binding, None, f(item).0) }.into())
    }
}

impl<T> Expr<Set<T>> {
    /// The only member, or null if there is none.
    pub fn one(&self) -> Expr<T> {
        Expr::of(one(&self.0))
    }

    /// The members for which `test` holds.
    pub fn filter(&self, test: impl FnOnce(Expr<T>) -> Expr<bool>) -> Self {
        Self::of(Node::call("toset", vec![self.filtered(false, test)]))
    }
}

impl<T> Expr<Map<T>> {
    /// The value at `key`.
    pub fn get(&self, key: impl IntoExpr<String>) -> Expr<T> {
        Expr::of(Node::new(Kind::Index(self.0.clone(), key.into_expr().0)))
    }

    /// The entries for which `test` holds.
    pub fn filter(&self, test: impl FnOnce((Expr<String>, Expr<T>)) -> Expr<bool>) -> Self {
        Self::of(self.filtered(true, test))
    }
}

impl For {
    pub(crate) fn new(over: &Node, binding: Binding, key: Option<Node>, value: Node) -> Self {
        Self { over: over.clone(), binding, key, value, condition: None, style: Style::Plain }
    }
}

impl From<For> for Node {
    fn from(each: For) -> Self {
        Self::new(Kind::For(each))
    }
}

fn one(collection: &Node) -> Node {
    match collection.kind() {
        Some(Kind::List(members)) if members.len() < 2 => members.first().cloned().unwrap_or(Node::Null),
        None if collection.is_null() => Node::Null,
        _ => Node::call("one", vec![collection.clone()]),
    }
}

/// Applies `test` to each literal member in Rust, so that synth can decide a policy whenever the members are known.
fn all(collection: &Node, test: &dyn Fn(Node, Node) -> Node) -> Node {
    let every = |over: &Node, binding, result: Node| match result.evaluate() {
        Some(serde_json::Value::Bool(true)) => Node::Bool(true),
        _ => {
            let each = Node::call("alltrue", vec![For::new(over, binding, None, result).into()]);
            let is_null = Node::new(Kind::Binary("==", over.clone(), Node::Null));
            Node::new(Kind::Select(is_null, Node::Bool(true), each))
        }
    };
    let results = match collection.unconverted().kind() {
        None if collection.is_null() => Vec::new(),
        Some(Kind::List(members)) => members.iter().map(|member| test(Node::Null, member.clone())).collect(),
        Some(Kind::Object(fields)) => fields.iter().map(|f| test(Node::text(&f.name), f.value.clone())).collect(),
        Some(Kind::Dynamic(items)) => {
            let results = items.iter().map(|item| {
                let result = test(item.key.clone().unwrap_or(Node::Null), item.body.clone());
                match &item.each {
                    Some((over, binding)) => every(over, *binding, result),
                    None => result,
                }
            });
            results.collect()
        }
        _ => {
            let binding = Binding::new();
            return every(collection, binding, test(binding.key(), binding.value(collection)));
        }
    };
    Node::call("alltrue", vec![Node::list(results)])
}
