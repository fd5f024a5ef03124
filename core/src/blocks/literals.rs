//! Finds secrets that would be written into the configuration as text.

use terrane_common::credentials;

use crate::expr::node::{Function, Kind, Node, mark};

/// Stands for a reference in the text of a template.
const COMPUTED: char = '\0';

/// Whether some whole value in `node`, or a part that has the form or the name of a credential, can be read off the JSON.
pub(crate) fn holds_literal_text(node: &Node) -> bool {
    match node.unconverted().kind() {
        None => node.as_text().is_some_and(|text| !text.is_empty()),
        Some(Kind::List(members)) => members.iter().any(holds_literal_text),
        Some(Kind::Object(fields)) => fields.iter().any(|field| holds_literal_text(&field.value)),
        Some(Kind::Entries(entries)) => entries.iter().any(|(_, value)| holds_literal_text(value)),
        Some(Kind::Select(_, a, b)) => holds_literal_text(a) || holds_literal_text(b),
        Some(Kind::Call(Function { name: "coalesce" | "try" | "merge" | "concat", .. }, choices)) => {
            choices.iter().any(holds_literal_text)
        }
        Some(Kind::Invalid(_)) => false,
        Some(_) => !node.has(mark::OUTSIDE) || mixes_in_credential(node),
    }
}

/// Whether a template or a document that holds references has a literal credential beside them.
fn mixes_in_credential(node: &Node) -> bool {
    match node.kind() {
        Some(Kind::Template(parts)) => {
            let mut text = String::new();
            parts.iter().for_each(|part| text.push_str(part.as_text().unwrap_or(COMPUTED.encode_utf8(&mut [0]))));
            let is_literal = |secret: &str| !secret.contains([COMPUTED, '$', '{', '%']);
            credentials::secrets_in(&text).any(is_literal)
        }
        Some(Kind::Call(Function { provider: None, name: "jsonencode" | "yamlencode" | "base64encode" }, inner)) => {
            inner.iter().any(|inner| mixes_in_credential(inner) || certain_credential("", inner).is_some())
        }
        _ => false,
    }
}

/// The name of a credential that is literal text, at any depth in the argument `name` of a provider's configuration.
pub(crate) fn credential<'a>(name: &'a str, node: &'a Node) -> Option<&'a str> {
    find(name, node, credentials::is_in_argument)
}

/// Like [`credential`], for a block with no schema or a document. There, a `secret` or a `token` is often only a name.
pub(crate) fn certain_credential<'a>(name: &'a str, node: &'a Node) -> Option<&'a str> {
    find(name, node, credentials::is_certainly_in)
}

fn find<'a>(name: &'a str, node: &'a Node, is_in: fn(&str, &str) -> bool) -> Option<&'a str> {
    match node.kind() {
        // The keys of these are the user's own words.
        _ if name.ends_with("tags") || name.ends_with("labels") => None,
        Some(Kind::Object(fields)) => fields.iter().find_map(|field| find(&field.name, &field.value, is_in)),
        Some(Kind::List(members)) => members.iter().find_map(|member| find(name, member, is_in)),
        Some(Kind::Dynamic(items)) => items.iter().find_map(|item| find(name, &item.body, is_in)),
        _ if mixes_in_credential(node) => Some(name),
        _ if holds_literal_text(node) => {
            let known = node.evaluate().unwrap_or_default();
            is_in(name, known.as_str().unwrap_or_default()).then_some(name)
        }
        _ => None,
    }
}
