//! Tests on the values of arguments. Where synth knows a value the result is a constant, and otherwise an expression.

use std::cell::RefCell;

use serde_json::Value;
use terrane::{Block, BlockKind, Reference, Review, prelude::*};

/// What an argument refers to, ignoring the instance key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Literal(String),
    /// The memory address of a block of the stack, and one of its attributes.
    Block(String, String),
}

impl Identity {
    /// The identity of `value`, and the key of the instance that it is read from, or null.
    pub fn of(review: &Review<'_>, value: &Expr<Any>) -> Option<(Self, Expr<Any>)> {
        if let Some(known) = value.known() {
            return Some((Self::Literal(known.to_string()), Expr::new(Null)));
        }
        let Reference { block, key, attribute, .. } = review.reference(value)?;
        // A cloud resource's id, name and ARN all identify that resource. Other blocks' attributes may be unrelated.
        let is_cloud_resource = block.kind() == BlockKind::Resource && block.type_name() != "terraform_data";
        Some((Self::Block(block.address(), if is_cloud_resource { String::new() } else { attribute }), key))
    }

    pub fn block(block: &Block) -> Self {
        Self::Block(block.address(), String::new())
    }
}

/// Whether `value`, converted to a string, is one of `texts`. As in providers, `true` equals `"true"`.
pub fn is_any(value: &Expr<Any>, texts: &[&str]) -> Expr<bool> {
    match value.known() {
        Some(Value::String(text)) => Expr::new(texts.contains(&text.as_str())),
        Some(other) => Expr::new(texts.contains(&other.to_string().as_str())),
        None => func::anytrue(texts.iter().map(|text| func::tostring(value).eq(*text))),
    }
}

pub fn is_on(value: &Expr<Any>) -> Expr<bool> {
    is_any(value, &["true"])
}

pub fn is_off(value: &Expr<Any>) -> Expr<bool> {
    is_any(value, &["false"])
}

/// Whether an argument may have a value. In state, and so in later plans, providers turn null into `""` or `[]`.
pub fn is_set(value: &Expr<Any>) -> bool {
    value.known().is_none_or(|known| !(known.is_null() || known == "" || known.as_array().is_some_and(Vec::is_empty)))
}

/// Whether `value`, an argument of `block`, has a value. Where that exempts the block from a rule, [`is_set`] is not
/// enough: a variable may be null, and so may one instance's value.
pub fn is_given(review: &Review<'_>, block: &Block, value: &Expr<Any>) -> Expr<bool> {
    let may_be_null = || match review.referent(value) {
        Some(other) => matches!(other.kind(), BlockKind::Variable | BlockKind::Local),
        // In a plan, the value may be one that the provider computes in place of null.
        None => (review.is_plan() || !block.is_single()) && func::length(value).known().is_none(),
    };
    if value.known().is_some() || value.is_null().known().is_some() || !may_be_null() {
        return Expr::new(is_set(value));
    }
    (!value.is_null()).and(value.cast::<String>().ne(""))
}

/// What `value`, made from the arguments of `block`, is in each instance. `None` if synth cannot count them.
pub fn instances(review: &Review<'_>, block: &Block, value: impl IntoExpr<Any>) -> Option<Vec<Expr<Any>>> {
    if block.is_single() {
        Some(vec![value.into_expr()])
    } else {
        members(&review.per_instance(block, value).untyped())
    }
}

/// Like [`instances`], but returns just `value` if it is the same in every instance, or synth cannot count them.
pub fn variants(review: &Review<'_>, block: &Block, value: Expr<Any>) -> Vec<Expr<Any>> {
    let varies = !block.is_single() && value.known().is_none();
    varies.then(|| instances(review, block, &value)).flatten().unwrap_or_else(|| vec![value])
}

/// A condition that cannot be decided before `value`, which is not known, is.
pub fn undecided(value: &Expr<Any>) -> Expr<bool> {
    value.cast()
}

pub fn literal(value: &Expr<Any>) -> Option<String> {
    value.known()?.as_str().map(str::to_owned)
}

/// Whether `test` holds for each member of a list, or each nested block of a type.
pub fn each(list: &Expr<Any>, test: impl Fn(&Expr<Any>) -> Expr<bool>) -> Expr<bool> {
    list.cast::<List<Any>>().all(|member| test(&member))
}

/// Whether `test` holds for some member.
pub fn some(list: &Expr<Any>, test: impl Fn(&Expr<Any>) -> Expr<bool>) -> Expr<bool> {
    !each(list, |member| !test(member))
}

/// Whether a string, or a list of them, has one of `texts`.
pub fn has_any(value: &Expr<Any>, texts: &[&str]) -> Expr<bool> {
    match value.known() {
        Some(Value::String(_)) => is_any(value, texts),
        None if func::length(value).known().is_none() => {
            some(&raw_expr!("try(flatten([{value}]), [])"), |member| is_any(member, texts))
        }
        _ => some(value, |member| is_any(member, texts)),
    }
}

/// The members of a list, if synth can count them.
pub fn members(list: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    func::length(list).known()?;
    let found = RefCell::new(Vec::new());
    each(list, |member| {
        found.borrow_mut().push(member.clone());
        Expr::new(true)
    });
    Some(found.into_inner())
}
