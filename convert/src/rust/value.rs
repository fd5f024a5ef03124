//! A translated expression. Literals and conditionals are kept as trees, since their Rust depends on where they go.

use serde_json::Value as Json;

use super::{plain::Plain, types::Type};

#[derive(Clone)]
pub struct Value {
    pub form: Form,
    pub r#type: Type,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Form {
    Null,
    /// A string, number or boolean.
    Literal(Json),
    List(Vec<Member>),
    Object(Vec<Member>),
    /// A condition and its two results.
    Choice(Box<[Value; 3]>),
    /// `jsonencode` of a list or object.
    Encoded(Box<Value>),
    /// Code that makes an `Expr`.
    Expr(String),
    /// The same, which needs parentheses before a method call.
    Operation(String),
    /// The name of an `Expr`.
    Variable(String),
    /// The name of what `add` returned for one block.
    Handle(String),
    Plain(Place),
    Condition(Condition),
}

#[derive(Clone)]
pub struct Member {
    pub comments: Vec<String>,
    pub key: Option<Value>,
    pub value: Value,
}

/// An ordinary Rust value.
#[derive(Clone)]
pub struct Place {
    pub code: String,
    pub plain: Plain,
    pub is_reference: bool,
}

/// Code that makes a `bool`.
#[derive(Clone)]
pub struct Condition {
    pub code: String,
    pub negation: String,
    /// Its outermost operator, or nothing.
    pub operator: &'static str,
    /// What it compares with a number, and that number.
    pub bound: Option<(String, String)>,
}

/// Where a value comes from.
#[derive(Clone, Default)]
pub struct Origin {
    /// Some part of it is not known at synth.
    pub is_computed: bool,
    /// It may be literal text, or a collection of such.
    pub is_exposed: bool,
    /// It is a reference, or an attribute or member of one.
    pub is_reference: bool,
    /// The variable that it is.
    pub setting: Option<String>,
    /// That variable declares a type.
    pub is_declared: bool,
    /// The type that its variable declares for it, if it is a collection or an object in a setting.
    pub constraint: Option<String>,
    /// It is an optional field of a setting.
    pub is_optional: bool,
}

impl Value {
    pub fn null() -> Self {
        Self { form: Form::Null, r#type: Type::Open, origin: Origin::default() }
    }

    pub fn literal(value: impl Into<Json>) -> Self {
        let value = value.into();
        let r#type = match value {
            Json::String(_) => Type::String,
            Json::Number(_) => Type::Number,
            _ => Type::Bool,
        };
        let is_exposed = value.as_str().is_some_and(|text| !text.is_empty());
        Self { form: Form::Literal(value), r#type, origin: Origin { is_exposed, ..Origin::default() } }
    }

    pub fn list(members: Vec<Member>) -> Self {
        let (member, origin) = of_members(&members);
        Self { form: Form::List(members), r#type: Type::list(member), origin }
    }

    pub fn object(members: Vec<Member>) -> Self {
        let (member, origin) = of_members(&members);
        Self { form: Form::Object(members), r#type: Type::map(member), origin }
    }

    pub fn choice(condition: Self, then: Self, otherwise: Self) -> Self {
        let (r#type, mut origin) = (then.r#type.join(&otherwise.r#type), Origin::one_of([&then, &otherwise]));
        origin.is_computed |= condition.origin.is_computed;
        Self { form: Form::Choice([condition, then, otherwise].into()), r#type, origin }
    }

    /// What `code` computes from `inputs`.
    pub fn computed<'a>(code: String, r#type: Type, inputs: impl IntoIterator<Item = &'a Self>) -> Self {
        Self { form: Form::Expr(code), r#type: r#type.closed(), origin: Origin::computed_from(inputs) }
    }

    pub fn reference(form: Form, r#type: Type) -> Self {
        Self { form, r#type, origin: Origin { is_computed: true, is_reference: true, ..Origin::default() } }
    }

    pub fn plain(code: String, plain: Plain, is_reference: bool) -> Self {
        let (r#type, is_secret) = (Type::of_plain(&plain), *plain.required() == Plain::Secret);
        let is_exposed = !is_secret && !matches!(r#type.leaf(), Type::Number | Type::Bool);
        let origin = Origin { is_computed: is_secret, is_exposed, ..Origin::default() };
        Self { form: Form::Plain(Place { code, plain, is_reference }), r#type, origin }
    }

    pub fn as_literal(&self) -> Option<&Json> {
        if let Form::Literal(value) = &self.form { Some(value) } else { None }
    }

    pub fn as_place(&self) -> Option<&Place> {
        if let Form::Plain(place) = &self.form { Some(place) } else { None }
    }

    /// The value as a Rust `bool`, if it is known at synth.
    pub fn as_condition(&self) -> Option<Condition> {
        match &self.form {
            Form::Condition(condition) => Some(condition.clone()),
            Form::Plain(place) if place.plain == Plain::Bool => Some(Condition::of(place.copied())),
            _ => None,
        }
    }

    /// Whether it is null, or a literal collection with no members.
    pub fn is_empty(&self) -> bool {
        matches!(&self.form, Form::Null) || matches!(&self.form, Form::List(all) | Form::Object(all) if all.is_empty())
    }
}

fn of_members(members: &[Member]) -> (Type, Origin) {
    let values = || members.iter().map(|member| &member.value);
    (Type::join_all(values().map(|value| &value.r#type)), Origin::one_of(values()))
}

impl Origin {
    /// That of a value which is one of `values`, or holds them.
    pub fn one_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self::default(), |all, Value { origin, .. }| Self {
            is_computed: all.is_computed || origin.is_computed,
            is_exposed: all.is_exposed || origin.is_exposed,
            ..all
        })
    }

    pub fn computed_from<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let is_computed = values.into_iter().any(|value| value.origin.is_computed);
        Self { is_computed, is_exposed: !is_computed, ..Self::default() }
    }
}

impl Place {
    /// The value, if its type is `Copy`.
    pub fn copied(&self) -> String {
        format!("{}{}", if self.is_reference { "*" } else { "" }, self.code)
    }

    pub fn borrowed(&self) -> String {
        format!("{}{}", if self.is_reference { "" } else { "&" }, self.code)
    }
}

impl Condition {
    /// One that needs no parentheses after `!`.
    pub fn of(code: String) -> Self {
        Self { negation: format!("!{code}"), code, operator: "", bound: None }
    }

    pub fn negated(self) -> Self {
        let operator = match self.operator {
            "&&" => "||",
            "||" => "&&",
            same => same,
        };
        Self { code: self.negation, negation: self.code, operator, bound: None }
    }

    /// The code, before a method call.
    pub fn receiver(&self) -> String {
        let is_term = self.operator.is_empty() && !self.code.starts_with(['!', '*']);
        if is_term { self.code.clone() } else { format!("({})", self.code) }
    }
}

impl From<Condition> for Value {
    fn from(condition: Condition) -> Self {
        Self { form: Form::Condition(condition), r#type: Type::Bool, origin: Origin::default() }
    }
}

impl From<Value> for Member {
    fn from(value: Value) -> Self {
        Self { comments: Vec::new(), key: None, value }
    }
}
