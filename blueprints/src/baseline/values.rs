//! Questions about arguments. Synth answers them where it can, and otherwise the answer is an expression.

use std::cell::RefCell;

use serde_json::Value;
use terrane::{Block, BlockKind, Review, prelude::*};

/// What an argument points at.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    Literal(String),
    /// The place in memory of a block of the stack.
    Block(usize),
}

impl Identity {
    pub fn of(review: &Review<'_>, value: &Expr<Any>) -> Option<Self> {
        value.known().map(|known| Self::Literal(known.to_string())).or_else(|| review.referent(value).map(Self::block))
    }

    pub fn block(block: &Block) -> Self {
        Self::Block(std::ptr::from_ref(block).addr())
    }
}

pub fn resources<'a>(review: &Review<'a>) -> impl Iterator<Item = &'a Block> + use<'a> {
    review.blocks().filter(|block| block.kind() == BlockKind::Resource)
}

/// Whether `value` reads as one of `texts`. Providers take `true` and `"true"` alike, and so does this.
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

pub fn is_set(value: &Expr<Any>) -> bool {
    value.is_null().known() != Some(Value::Bool(true))
}

/// Whether `test` holds for each member of a list, or each nested block of a type.
pub fn each(list: &Expr<Any>, test: impl Fn(&Expr<Any>) -> Expr<bool>) -> Expr<bool> {
    list.cast::<List<Any>>().all(|member| test(&member))
}

/// Whether a string, or a list of them, has one of `texts`.
pub fn has_any(value: &Expr<Any>, texts: &[&str]) -> Expr<bool> {
    match value.known() {
        Some(Value::String(_)) => is_any(value, texts),
        None if value.cast::<List<Any>>().length().known().is_none() => {
            !each(&raw_expr!("try(flatten([{value}]), [])"), |member| !is_any(member, texts))
        }
        _ => !each(value, |member| !is_any(member, texts)),
    }
}

/// The statements of a policy document, if synth can see them.
pub fn statements(text: &Expr<Any>) -> Option<Vec<Expr<Any>>> {
    let list = Expr::<Any>::new(Json::decode(&text.cast())).attribute("Statement");
    if list.attribute("Effect").known().is_some() {
        return Some(vec![list]);
    }
    list.cast::<List<Any>>().length().known()?;
    let found = RefCell::new(Vec::new());
    each(&list, |statement| {
        found.borrow_mut().push(statement.clone());
        Expr::new(true)
    });
    Some(found.into_inner())
        .filter(|found| found.iter().all(|statement| statement.attribute("Effect").known().is_some()))
}
