//! What `json_expr!`, `format_expr!` and `raw_expr!` expand to.

use std::fmt::Display;

use super::{
    Any, Expr, IntoExpr, Number, Value,
    node::{Function, Kind, Node},
};

/// A JSON document that may hold references. [`json_expr!`](crate::json_expr) makes one.
///
/// A string argument takes it as JSON text. Inside another document, or as an untyped value, it stays a structure.
#[derive(Clone, Debug)]
pub struct Json(Expr<Any>);

impl Json {
    /// A document of one value, such as a `Vec` of other documents.
    pub fn new(value: impl IntoExpr<Any>) -> Self {
        Self(value.into_expr())
    }

    /// The document as JSON text.
    pub fn encode(&self) -> Expr<String> {
        Expr::of(self.0.0.json_encoded())
    }

    /// The document behind JSON text, so that a policy can look inside one that holds references.
    pub fn decode(text: &Expr<String>) -> Self {
        Self(Expr::of(match text.0.kind() {
            Some(Kind::Call(Function { provider: None, name: "jsonencode" }, document)) => document[0].clone(),
            _ => match text.0.as_text().and_then(|text| text.parse().ok()) {
                Some(document) => Node::from_json(&document),
                None => Node::call("jsondecode", vec![text.0.clone()]),
            },
        }))
    }

    #[doc(hidden)]
    pub fn array(members: &[Expr<Any>]) -> Expr<Any> {
        Expr::of(Node::list(members.iter().map(|member| member.0.clone()).collect()))
    }

    #[doc(hidden)]
    pub fn object(entries: &[(Expr<String>, Expr<Any>)]) -> Expr<Any> {
        Expr::of(Node::map(entries.iter().map(|(key, value)| (key.0.clone(), value.0.clone())).collect()))
    }
}

impl Value for Json {
    type Type = Any;
    fn into_value(self) -> Expr<Any> {
        self.0
    }
}

impl From<Json> for Expr<String> {
    fn from(document: Json) -> Self {
        document.encode()
    }
}

/// What `format_expr!` can put in a string: anything with `Display`, and expressions of strings, numbers and booleans.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a string",
    label = "not a string, number or boolean",
    note = "`func::join` and `func::jsonencode` turn collections into text"
)]
pub trait Fragment {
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

impl Expr<String> {
    #[doc(hidden)]
    pub fn template(parts: &[Expr<Any>]) -> Self {
        Self::of(Node::template(parts.iter().map(|part| part.0.clone()).collect()))
    }
}

impl Expr<Any> {
    /// `parts` alternate between source text and values.
    #[doc(hidden)]
    pub fn raw_template(parts: &[Expr<Any>]) -> Self {
        Self::of(Node::raw(parts.iter().map(|part| part.0.clone()).collect()))
    }
}

#[diagnostic::do_not_recommend]
impl IntoExpr<String> for Json {
    fn into_expr(self) -> Expr<String> {
        self.encode()
    }
}

#[diagnostic::do_not_recommend]
impl IntoExpr<String> for &Json {
    fn into_expr(self) -> Expr<String> {
        self.encode()
    }
}
