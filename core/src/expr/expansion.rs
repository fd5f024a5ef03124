//! What the macros expand to.

use std::fmt::Display;

use super::{
    Any, Collection, Expr, IntoExpr, Json, List, Map, Number, Set, Value,
    node::{Field, Kind, Node, Str},
};

/// `json_expr!`. Each part of `outline` is a bracket, `null`, text after a `'`, or `?` for the next of `values`. In
/// braces, keys and values take turns.
pub fn document(outline: &[&'static str], values: &[Expr<Any>]) -> Json {
    let (mut values, mut nodes, mut starts) = (values.iter(), Vec::with_capacity(16), Vec::new());
    for part in outline {
        let node = match part.as_bytes()[0] {
            b'[' | b'{' => {
                starts.push(nodes.len());
                continue;
            }
            b']' => Node::list(nodes.split_off(starts.pop().unwrap_or(0))),
            b'}' => {
                let mut members = nodes.drain(starts.pop().unwrap_or(0)..);
                let mut pairs = Vec::with_capacity(members.len() / 2);
                while let (Some(key), Some(value)) = (members.next(), members.next()) {
                    pairs.push((key, value));
                }
                entries("json_expr", pairs)
            }
            b'\'' => Node::Text(part[1..].into()),
            b'?' => values.next().map_or(Node::Null, |value| value.0.clone()),
            _ => Node::Null,
        };
        nodes.push(node);
    }
    Json::new(Expr::<Any>::of(nodes.pop().unwrap_or(Node::Null)))
}

/// An object in braces. A key that is written twice, such as an operator of a policy's condition, would lose a value.
fn entries(macro_name: &str, entries: Vec<(Node, Node)>) -> Node {
    let keys = || entries.iter().filter_map(|(key, _)| key.as_text());
    match keys().enumerate().find(|(index, key)| keys().take(*index).any(|earlier| earlier == *key)) {
        Some((_, key)) => Node::invalid(format!("a `{macro_name}!` has the key `{key}` twice; join the two values")),
        None => Node::map(entries),
    }
}

/// A value after the first in `list_expr!`, `map_expr!` or a function's macro. It is [`IntoExpr`] with its own message.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a Terraform `{T}`",
    label = "expected a `{T}`, like the first value",
    note = "all values must have one type; for a list or map of mixed types, write `list_expr![Any; …]` or `map_expr! {{ Any; … }}`"
)]
pub trait LikeFirst<T> {
    /// Converts the value.
    fn convert(self) -> Expr<T>;
}

#[diagnostic::do_not_recommend]
impl<T, V: IntoExpr<T>> LikeFirst<T> for V {
    fn convert(self) -> Expr<T> {
        self.into_expr()
    }
}

/// The first of several values, which gives them all their type.
pub fn first<V: Value>(value: V) -> Expr<V::Type> {
    value.into_value()
}

/// The same, where it must be a list.
pub fn first_list<T>(list: impl Value<Type = List<T>>) -> Expr<List<T>> {
    list.into_value()
}

/// The same, where it must be a map.
pub fn first_map<T>(map: impl Value<Type = Map<T>>) -> Expr<Map<T>> {
    map.into_value()
}

/// The same, for a parameter that the engine converts to a set.
pub fn first_set<T>(set: impl Value<Type: Collection<Item = Expr<T>>>) -> Expr<Set<T>> {
    Expr::of(set.into_value().0)
}

/// `list_expr!`
pub fn list<T>(members: &[Expr<T>]) -> Expr<List<T>> {
    Expr::of(Node::list(nodes(members)))
}

/// `map_expr!`
pub fn map<T>(pairs: &[(Expr<String>, Expr<T>)]) -> Expr<Map<T>> {
    let mut nodes = Vec::new();
    for (key, value) in pairs {
        nodes.push((key.0.clone(), value.0.clone()));
    }
    Expr::of(entries("map_expr", nodes))
}

/// A call of a function whose result has the type of its arguments.
pub fn call<T>(name: &'static str, arguments: &[Expr<T>]) -> Expr<T> {
    Expr::of(Node::call(name, nodes(arguments)))
}

/// `func::join!`
pub fn join(separator: impl IntoExpr<String>, lists: &[Expr<List<String>>]) -> Expr<String> {
    let mut arguments = nodes(lists);
    arguments.insert(0, separator.into_expr().0);
    Expr::of(Node::call("join", arguments))
}

/// `func::setproduct!`
pub fn setproduct<T>(lists: &[Expr<List<T>>]) -> Expr<List<List<T>>> {
    Expr::of(Node::call("setproduct", nodes(lists)))
}

/// `func::try_!`
pub fn try_<T>(values: &[Expr<T>]) -> Expr<T> {
    Expr::of(try_call(nodes(values)))
}

/// An attribute that a literal lacks would be written as null, which does not fail. So it is left out here.
fn try_call(mut values: Vec<Node>) -> Node {
    let last = values.pop().unwrap_or(Node::Null);
    values.retain(|value| !matches!(value, Node::Absent));
    if values.is_empty() {
        return last;
    }
    values.push(last);
    Node::call("try", values)
}

/// The arguments for the variadic parameter of a provider's function.
pub fn variadic<T>(function: &str, values: impl IntoExpr<List<T>>) -> Vec<Expr<Any>> {
    members(function, &values.into_expr().0)
}

fn members(function: &str, list: &Node) -> Vec<Expr<Any>> {
    match list.kind() {
        Some(Kind::List(members)) => members.iter().cloned().map(Expr::of).collect(),
        _ => vec![Expr::of(Node::invalid(format!(
            "synth must know how many values the function `{function}` gets; pass an array or a `list_expr!`, or \
             expand a list with `...` in `raw_expr!`"
        )))],
    }
}

fn nodes<T>(values: &[Expr<T>]) -> Vec<Node> {
    let mut nodes = Vec::new();
    for value in values {
        nodes.push(value.0.clone());
    }
    nodes
}

/// A record, from the names of its fields and their values.
pub fn object(names: &[&'static str], values: &[Expr<Any>]) -> Expr<Any> {
    Expr::of(Node::object(
        names.iter().zip(values).map(|(name, value)| Field::new(*name, 0, value.0.clone())).collect(),
    ))
}

/// `format_expr!`, from its pieces of text and the values between them.
pub fn template(texts: &[&'static str], values: &[Expr<Any>]) -> Expr<String> {
    Expr::of(Node::template(in_turn(texts, values)))
}

/// `raw_expr!`, from the same.
pub fn raw(texts: &[&'static str], values: &[Expr<Any>]) -> Expr<Any> {
    Expr::of(Node::raw(in_turn(texts, values)))
}

fn in_turn(texts: &[&'static str], values: &[Expr<Any>]) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(texts.len() + values.len());
    for (index, text) in texts.iter().enumerate() {
        nodes.push(Node::Text(Str::Static(text)));
        nodes.extend(values.get(index).map(|value| value.0.clone()));
    }
    nodes
}

/// What `format_expr!` can put in a string: anything with `Display`, and expressions of strings, numbers and booleans.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a string",
    label = "not a string, number or boolean",
    note = "`func::join` and `func::jsonencode` turn collections into text"
)]
pub trait Fragment {
    /// Its text, or the expression itself.
    fn fragment(&self) -> Expr<Any>;
}

#[diagnostic::do_not_recommend]
impl<T: Display + ?Sized> Fragment for T {
    fn fragment(&self) -> Expr<Any> {
        display(&self)
    }
}

fn display(value: &dyn Display) -> Expr<Any> {
    Expr::of(Node::text(&value.to_string()))
}

macro_rules! fragments {
    ($($type:ty),*) => {$(
        fragments!(@ Expr<$type>, &Expr<$type>, &&Expr<$type>);
    )*};
    (@ $($expr:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Fragment for $expr {
            fn fragment(&self) -> Expr<Any> {
                Expr::new(self)
            }
        }
    )*};
}
fragments!(String, Number, bool, Any);
fragments!(@ crate::Secret, &crate::Secret);
