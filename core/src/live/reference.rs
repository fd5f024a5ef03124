//! A blueprint's reference page, from the schema of its settings.

use std::fmt::Write;

use serde_json::Value;
use terrane_common::text::{code_span, sorted};

use super::schema::{Schema, View};

/// How far nested tables are listed. It also ends a type that holds itself.
const MAX_DEPTH: usize = 4;

pub(crate) fn page(name: &str, schema: &Schema) -> String {
    let view = schema.view();
    let mut page = format!("# `{name}`\n\n");
    if let Some(description) = schema.0["description"].as_str() {
        _ = write!(page, "{description}\n\n");
    }
    if view.keys().next().is_none() {
        return page + "It has no settings.\n";
    }
    page.push_str("| Setting | Type | Default | Description |\n|---|---|---|---|\n");
    rows(&mut page, &view, "", 1);
    page
}

fn rows(page: &mut String, table: &View<'_>, prefix: &str, depth: usize) {
    for (key, entry) in sorted(&mut table.keys()).into_iter().filter_map(|key| Some((key, table.entry(key)?))) {
        let default = match entry.keyword("default").filter(|default| !default.is_null()) {
            Some(default) => code(&default.to_string()),
            None if entry.is_secret() || table.is_enum() => String::new(),
            None if table.required().any(|required| required == key) => "required".to_owned(),
            None => String::new(),
        };
        let description = entry.keyword("description").and_then(Value::as_str).unwrap_or_default();
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        _ = writeln!(
            page,
            "| {} | {} | {default} | {description} |",
            code(&format!("{prefix}{key}")),
            kind(&entry, depth)
        );
        if depth < MAX_DEPTH {
            rows(page, &entry, &format!("{prefix}{key}."), depth + 1);
            rows(page, &entry.members(), &format!("{prefix}{key}[]."), depth + 1);
        }
    }
}

fn kind(view: &View<'_>, depth: usize) -> String {
    if view.is_secret() {
        return "secret".to_owned();
    }
    let mut kinds: Vec<String> = view.choices().map(|choice| code(&choice.to_string())).collect();
    let scalars = ["string", "integer", "number", "boolean"].into_iter().filter(|name| view.has_type(name));
    if kinds.is_empty() {
        kinds.extend(scalars.map(str::to_owned));
    }
    if view.has_type("array") {
        kinds.push(if depth < MAX_DEPTH {
            format!("list of {}", kind(&view.members(), depth + 1))
        } else {
            "list".to_owned()
        });
    }
    kinds.extend(view.has_type("object").then(|| "table".to_owned()));
    if kinds.is_empty() { "any".to_owned() } else { kinds.join(" or ") }
}

/// `text` as a code span in a table's cell.
fn code(text: &str) -> String {
    code_span(&text.replace('|', "\\|"))
}
