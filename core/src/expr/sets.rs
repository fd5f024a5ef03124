//! Conversions between lists and sets, worked out at synth wherever the result is sure to be the engine's.

use std::cmp::Ordering;

use super::node::{Field, Function, Kind, Node};

impl Node {
    /// The collection beneath any conversions between list and set, for a reader that minds neither order nor repeats.
    pub fn unconverted(&self) -> &Self {
        self.conversion().map_or(self, |(_, inner)| inner.unconverted())
    }

    /// The value for an argument that the engine itself converts to a list, or to a set if `is_set`.
    pub fn for_sequence(&self, is_set: bool) -> Self {
        match self.conversion() {
            Some(("toset", inner)) => match set_members(inner.unconverted()) {
                Some(members) => Self::list(members),
                None if is_set => inner.unconverted().clone(),
                None => self.clone(),
            },
            Some((_, inner)) => inner.for_sequence(is_set),
            None => self.clone(),
        }
    }

    /// The value with its conversions worked out at every depth, for a place where the engine calls no function. A
    /// conversion that synth cannot work out stays.
    pub fn for_literal(&self) -> Self {
        let value = self.for_sequence(matches!(self.conversion(), Some(("toset", _))));
        match value.kind() {
            Some(Kind::List(members)) => Self::list(members.iter().map(Self::for_literal).collect()),
            Some(Kind::Object(fields)) => {
                let field = |field: &Field| Field { value: field.value.for_literal(), ..field.clone() };
                Self::object(fields.iter().map(field).collect())
            }
            Some(Kind::Public(inner)) => Self::marked(Kind::Public(inner.for_literal()), |_| value.marks()),
            _ => value,
        }
    }

    fn conversion(&self) -> Option<(&'static str, &Self)> {
        match self.kind()? {
            Kind::Call(Function { provider: None, name: name @ ("toset" | "tolist") }, arguments) => {
                Some((name, &arguments[0]))
            }
            _ => None,
        }
    }
}

/// The distinct members of a literal list, in the order that the engine gives a set of them.
pub(super) fn set_members(list: &Node) -> Option<Vec<Node>> {
    let Kind::List(members) = list.kind()? else { return None };
    if !members.iter().all(|member| order(&members[0], member).is_some()) {
        return None;
    }
    let mut members = members.clone();
    members.sort_by(|a, b| order(a, b).unwrap_or(Ordering::Equal));
    members.dedup_by(|a, b| order(a, b) == Some(Ordering::Equal));
    Some(members)
}

fn order(a: &Node, b: &Node) -> Option<Ordering> {
    match (a, b) {
        (Node::Text(a), Node::Text(b)) if is_normalized(a) && is_normalized(b) => Some(a.cmp(b)),
        (Node::Int(a), Node::Int(b)) => Some(a.cmp(b)),
        (Node::Bool(a), Node::Bool(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// Whether the text is surely in Unicode NFC, to which the engines normalise every string.
pub(super) fn is_normalized(text: &str) -> bool {
    // Latin, Greek, Cyrillic, kana, Han and Hangul letters, none of which joins the one before it.
    let is_whole = |c: char| matches!(c as u32, ..0x300 | 0x388..0x483 | 0x3041..0x3097 | 0x30a1..0x3100 | 0x4e00..0xa000 | 0xac00..0xd7a4);
    text.is_ascii() || text.chars().all(is_whole)
}
