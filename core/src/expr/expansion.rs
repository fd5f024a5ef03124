//! What the macros expand to.

use std::fmt::Display;

use super::{
    Any, Expr, Json, Number,
    node::{Field, Node},
};

/// `json_expr!`. Each part of `outline` is a bracket, `null`, text after a `'`, or `?` for the next of `values`. In
/// braces, keys and values take turns.
pub fn document(outline: &[&str], values: &[Expr<Any>]) -> Json {
    let (mut values, mut nodes, mut starts) = (values.iter(), Vec::new(), Vec::new());
    for part in outline {
        let node = match part.as_bytes()[0] {
            b'[' | b'{' => {
                starts.push(nodes.len());
                continue;
            }
            b']' => Node::list(nodes.split_off(starts.pop().unwrap_or(0))),
            b'}' => {
                let mut members = nodes.drain(starts.pop().unwrap_or(0)..);
                entries(std::iter::from_fn(|| members.next().zip(members.next())).collect())
            }
            b'\'' => Node::text(&part[1..]),
            b'?' => values.next().map_or(Node::Null, |value| value.0.clone()),
            _ => Node::Null,
        };
        nodes.push(node);
    }
    Json::new(Expr::<Any>::of(nodes.pop().unwrap_or(Node::Null)))
}

/// An object in braces. A key that is written twice, such as an operator of a policy's condition, would lose a value.
fn entries(entries: Vec<(Node, Node)>) -> Node {
    let keys = || entries.iter().filter_map(|(key, _)| key.as_text());
    match keys().enumerate().find(|(index, key)| keys().take(*index).any(|earlier| earlier == *key)) {
        Some((_, key)) => Node::invalid(format!("a `json_expr!` has the key `{key}` twice; join the two values")),
        None => Node::map(entries),
    }
}

/// A record, from the names of its fields and their values.
pub fn object(names: &[&'static str], values: &[Expr<Any>]) -> Expr<Any> {
    Expr::of(Node::object(
        names.iter().zip(values).map(|(name, value)| Field::new(*name, 0, value.0.clone())).collect(),
    ))
}

/// `format_expr!`, from its pieces of text and the values between them.
pub fn template(texts: &[&str], values: &[Expr<Any>]) -> Expr<String> {
    Expr::of(Node::template(in_turn(texts, values)))
}

/// `raw_expr!`, from the same.
pub fn raw(texts: &[&str], values: &[Expr<Any>]) -> Expr<Any> {
    Expr::of(Node::raw(in_turn(texts, values)))
}

fn in_turn(texts: &[&str], values: &[Expr<Any>]) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(texts.len() + values.len());
    for (index, text) in texts.iter().enumerate() {
        nodes.push(Node::text(text));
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
