//! Environment variables of containers.

use std::collections::BTreeMap;

use terrane::prelude::*;

/// Whether `text` can name an environment variable.
pub(crate) fn is_variable(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Refuses bad names of environment variables, and secrets, which would be stored in state and shown in consoles.
pub(crate) fn check_variables(scope: &Scope, env: &BTreeMap<String, Expr<String>>, remedy: &str) {
    for (name, value) in env {
        if !is_variable(name) {
            scope.fail(format!("`{name}` is not a valid environment variable name; use letters, digits and `_`"));
        } else if value.is_sensitive() {
            scope.fail(format!("the value of `{name}` is sensitive, and `env` would store it in plain text; {remedy}"));
        }
    }
}
