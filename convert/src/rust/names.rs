//! Rust names and Terrane ids for Terraform's names.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// Names that generated code uses for something else, and those that clippy refuses.
const TAKEN_VALUES: [&str; 10] =
    ["baz", "count", "foo", "for_each", "not_secret", "own", "quux", "settings", "stack", "mod"];
const TAKEN_TYPES: &str = "Any App Asset BTreeMap BTreeSet Blueprint Box Check Clone Component Connection Contract Default \
    Deserialize Empty Err Error ExitCode Expr Handles IntoExpr Json JsonSchema List Local Map None Null Number Ok Option \
    Output Policy Provisioner Record Removed Result Scope Secret Self Set Some Stack String TerraformData Tier Untyped \
    Value Variable Vec";

/// Names of which no two are the same.
#[derive(Clone, Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn of_values() -> Self {
        Self(TAKEN_VALUES.into_iter().map(str::to_owned).collect())
    }

    pub fn of_types() -> Self {
        Self(TAKEN_TYPES.split_whitespace().map(str::to_owned).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Takes the first of `wanted` that is free, or else the last with a number after `separator`.
    pub fn take(&mut self, wanted: &[String], separator: &str) -> String {
        let last = wanted.last().map_or("", |last| last.trim_start_matches("r#").trim_end_matches('_'));
        let numbered = |number| format!("{last}{separator}{number}");
        // Starting from the size keeps many equal names from taking quadratic time.
        let numbers = (2..10).chain(self.0.len().max(10)..);
        let free = wanted.iter().cloned().chain(numbers.map(numbered)).find(|name| !self.has(name)).unwrap_or_default();
        self.0.insert(free.clone());
        free
    }

    pub fn release(&mut self, name: &str) {
        self.0.remove(name);
    }
}

/// The name of a field. It is also a getter's, so it avoids the methods of an expression.
pub fn field(name: &str) -> String {
    let words = words(name);
    let method = terrane_gen::names::method(&words);
    if method.contains("__") { words } else { method }
}

/// The name of a variable or a module.
pub fn variable(name: &str) -> String {
    field(name).strip_prefix("r#").map_or_else(|| field(name), |keyword| format!("{keyword}_"))
}

pub fn of_type(name: &str) -> String {
    words(name).to_upper_camel_case()
}

/// The nearest id to `name`. It is `name` itself if that can be one.
pub fn id(name: &str) -> String {
    let words = name.split(|next: char| !next.is_ascii_alphanumeric() && next != '-').filter(|word| !word.is_empty());
    with_letter(Vec::from_iter(words).join("_"))
}

fn words(name: &str) -> String {
    with_letter(name.replace(|next: char| !next.is_ascii_alphanumeric(), "_").to_snake_case())
}

fn with_letter(name: String) -> String {
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("n{name}") }
}
