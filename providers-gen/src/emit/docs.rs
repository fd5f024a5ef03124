//! Documentation for generated items: what the schema says, then the provider's description as plain text.

use std::fmt::Write;

use crate::model::{Block, Docs, Field, Schema};

pub(super) fn write(out: &mut String, summary: &str, docs: &Docs) {
    let mut text = summary.to_owned();
    for paragraph in
        docs.description.replace("\r\n", "\n").split("\n\n").filter(|paragraph| !paragraph.trim().is_empty())
    {
        text.push_str("\n\n");
        escape(&mut text, paragraph);
    }
    _ = writeln!(out, "#[doc = {text:?}]");
}

pub(super) fn deprecation(out: &mut String, docs: &Docs) {
    match docs.deprecated.as_deref() {
        Some("") => out.push_str("#[deprecated = \"the provider deprecates this\"]\n"),
        Some(reason) => _ = writeln!(out, "#[deprecated = {:?}]", one_line(reason).replace("```", "`")),
        None => {}
    }
}

pub(super) fn field(out: &mut String, field: &Field) {
    let mut summary = String::from(match (field.required, field.optional, field.computed) {
        (true, ..) => "Required",
        (_, true, true) => "Optional, computed if unset",
        (_, true, _) => "Optional",
        _ => "Computed",
    });
    let at_least = format!(", at least {}", field.at_least);
    let facts = [
        (field.block, ", a block"),
        (field.at_least > 1, &at_least),
        (field.at_most_one, ", at most one"),
        (field.sensitive, ", sensitive"),
        (field.write_only, ", write-only"),
    ];
    summary.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact).chain(["."]));
    write(out, &summary, &field.docs);
    deprecation(out, &field.docs);
}

pub(super) fn block_summary(provider: &Schema, block: &Block) -> String {
    let index = block.kind as usize;
    let summary =
        format!("The {} {}.", ["resource", "data source", "ephemeral resource", "action"][index], code(&block.name));
    let page = block.name.strip_prefix(provider.prefix()).and_then(|rest| rest.strip_prefix('_'));
    let is_public = provider.source.split('/').count() == 2;
    let Some(page) = page.filter(|page| is_public && page.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'))
    else {
        return summary;
    };
    let version = if provider.version.is_empty() { "latest" } else { &provider.version };
    let section = ["resources", "data-sources", "ephemeral-resources", "actions"][index];
    format!(
        "{summary} See [its page](https://registry.terraform.io/providers/{}/{version}/docs/{section}/{page}).",
        provider.source
    )
}

pub(super) fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

/// Writes a paragraph on one line, so that nothing in it starts a code block, which would be run as a test.
/// Code spans and links stay, and other markup is shown as it was written.
fn escape(out: &mut String, paragraph: &str) {
    let line = one_line(paragraph);
    let has_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let mut in_span = false;
    for (index, character) in line.char_indices() {
        if has_spans && character == '`' {
            in_span = !in_span;
        } else if !in_span && ("\\`<>*~#|&".contains(character) || (index == 0 && "-+=_".contains(character))) {
            out.push('\\');
        }
        out.push(character);
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
