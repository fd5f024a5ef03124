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

/// `rules` follow what the schema says of it.
pub(super) fn field(out: &mut String, field: &Field, rules: &str) {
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
    summary.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact).chain([".", rules]));
    write(out, &summary, &field.docs);
    deprecation(out, &field.docs);
}

pub(super) fn block_summary(provider: &Schema, block: &Block) -> String {
    let kind = ["resource", "data source", "ephemeral resource", "action"][block.kind as usize];
    let link = page(provider, block).map(|page| format!(" See [its page]({page}).")).unwrap_or_default();
    format!("The {kind} {}.{link}", code(&block.name))
}

/// The address of the provider's page about `block`, if the provider is a public one.
pub(super) fn page(provider: &Schema, block: &Block) -> Option<String> {
    let page = block.name.strip_prefix(provider.prefix())?.strip_prefix('_')?;
    let version = if provider.version.is_empty() { "latest" } else { &provider.version };
    let section = ["resources", "data-sources", "ephemeral-resources", "actions"][block.kind as usize];
    (provider.source.split('/').count() == 2 && is_word(page))
        .then(|| format!("https://registry.terraform.io/providers/{}/{version}/docs/{section}/{page}", provider.source))
}

/// For each nested shape, the page of the first of `blocks` that has it.
pub(super) fn nested_pages(provider: &Schema, blocks: &[&Block]) -> Vec<Option<String>> {
    let mut pages = vec![None; provider.shapes.len()];
    for block in blocks {
        let (page, mut open) = (page(provider, block), vec![&block.shape]);
        while let Some(shape) = open.pop().filter(|_| page.is_some()) {
            for index in shape.fields.iter().filter_map(|field| field.r#type.object()) {
                if pages[index].is_none() {
                    pages[index].clone_from(&page);
                    open.push(&provider.shapes[index].shape);
                }
            }
        }
    }
    pages
}

/// A link to where `page` first has the argument `name`.
pub(super) fn link(page: &str, name: &str) -> Option<String> {
    is_word(name).then(|| format!("[Provider's docs]({page}#:~:text={name})"))
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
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
