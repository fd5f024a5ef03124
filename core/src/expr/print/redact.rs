//! What `Debug` leaves out of an expression.

use terrane_common::credentials;

use crate::{
    expr::node::{Field, Function, Kind, Node},
    schema::flag,
};

pub(super) const HIDDEN: &str = "(sensitive)";

/// Whether `node` is marked sensitive, or is text that has the form of a credential.
pub(super) fn is_secret(node: &Node) -> bool {
    let is_in = |text: &str| {
        credentials::is_in_text(text) || credentials::is_in_command(&Vec::from_iter(text.split_whitespace()))
    };
    match node.kind() {
        Some(Kind::List(members)) => {
            credentials::is_in_command(&Vec::from_iter(members.iter().map(|member| member.as_text().unwrap_or("-"))))
        }
        Some(Kind::Call(Function { provider: None, name: "sensitive" }, _)) => true,
        Some(Kind::Template(parts) | Kind::Raw(parts)) => {
            is_in(&String::from_iter(parts.iter().map(|part| part.as_text().unwrap_or("x"))))
        }
        _ => node.as_text().is_some_and(is_in),
    }
}

/// Whether the schema or the name of `field` says that it is a secret, and its value is more than a reference.
pub(super) fn holds_secret(field: &Field) -> bool {
    fn is_reference(node: &Node) -> bool {
        match node.kind() {
            Some(Kind::Attribute(inner, _)) => is_reference(inner),
            kind => matches!(kind, Some(Kind::Reference(_) | Kind::Secret(_) | Kind::Bound(..))),
        }
    }
    let is_named = || credentials::is_in_variable(&field.name, field.value.as_text().unwrap_or_default());
    (field.is(flag::SENSITIVE) || is_named()) && !field.value.is_null() && !is_reference(&field.value)
}
