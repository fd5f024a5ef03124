//! `jsonencode`, with a guard against a fault that both engines have.
//!
//! They normalise its result to NFC like any string. A combining mark after an escaped character then joins the
//! escape's last letter: a line feed and U+0303 come out as `\ñ`, which is not JSON. So such marks in literal text are
//! fenced off while the document is encoded, and then replaced by their own escapes.

use std::{collections::BTreeSet, fmt::Write};

use super::node::{Field, Kind, Node};

/// A noncharacter, which Unicode keeps for such uses.
const FENCE: char = '\u{fdd0}';

impl Node {
    pub fn json_encoded(&self) -> Self {
        let mut runs = BTreeSet::new();
        let document = if has_marks(self) { fenced(self, &mut runs) } else { self.clone() };
        runs.into_iter().fold(Self::call("jsonencode", vec![document]), |text, run| {
            let mut escaped = String::new();
            run.encode_utf16().for_each(|unit| _ = write!(escaped, "\\u{unit:04x}"));
            Self::call("replace", vec![text, Self::text(&format!("{FENCE}{run}{FENCE}")), Self::text(&escaped)])
        })
    }
}

fn is_mark(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}

fn has_marks(node: &Node) -> bool {
    let is_in = |text: &str| !text.is_ascii() && text.contains(is_mark);
    match node.kind() {
        Some(Kind::List(nodes) | Kind::Template(nodes)) => nodes.iter().any(has_marks),
        Some(Kind::Object(fields)) => fields.iter().any(|field| is_in(&field.name) || has_marks(&field.value)),
        Some(Kind::Entries(entries)) => entries.iter().any(|(key, value)| has_marks(key) || has_marks(value)),
        _ => node.as_text().is_some_and(is_in),
    }
}

fn fenced(node: &Node, runs: &mut BTreeSet<String>) -> Node {
    match node.kind() {
        Some(Kind::List(members)) => Node::list(members.iter().map(|member| fenced(member, runs)).collect()),
        Some(Kind::Template(parts)) => Node::template(parts.iter().map(|part| fenced(part, runs)).collect()),
        Some(Kind::Object(fields)) => {
            let field =
                |field: &Field| Field::new(fenced_text(&field.name, runs), field.flags, fenced(&field.value, runs));
            Node::object(fields.iter().map(field).collect())
        }
        Some(Kind::Entries(entries)) => {
            Node::map(entries.iter().map(|(key, value)| (fenced(key, runs), fenced(value, runs))).collect())
        }
        _ => node.as_text().map_or_else(|| node.clone(), |text| Node::text(&fenced_text(text, runs))),
    }
}

fn fenced_text(text: &str, runs: &mut BTreeSet<String>) -> String {
    let is_escaped = |c: char| c < ' ' || matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
    let mut out = String::new();
    for (index, piece) in text.split_inclusive(is_escaped).enumerate() {
        let rest = piece.trim_start_matches(is_mark);
        let run = &piece[..piece.len() - rest.len()];
        if index == 0 || run.is_empty() {
            out.push_str(piece);
        } else {
            _ = write!(out, "{FENCE}{run}{FENCE}{rest}");
            runs.insert(run.to_owned());
        }
    }
    out
}
