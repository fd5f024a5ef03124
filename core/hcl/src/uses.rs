//! Finds the references in a file's expressions.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use crate::{
    syntax::{Block, Expression, Step},
    value,
};

/// Where each `var.NAME` and `terraform.NAME` is.
#[derive(Default)]
pub(crate) struct Uses {
    pub references: HashMap<String, Vec<Range<usize>>>,
}

impl Uses {
    pub fn of(body: &Block) -> Self {
        let mut uses = Self::default();
        uses.add(body);
        uses.references.values_mut().for_each(|all| all.sort_by_key(|bytes| bytes.start));
        uses
    }

    fn add(&mut self, block: &Block) {
        for attribute in &block.attributes {
            attribute.value.for_each_reference(&mut |root, steps, start| {
                if let ("var" | "terraform", Some(Step::Attribute(name, end))) = (root, steps.first()) {
                    self.references.entry(format!("{root}.{name}")).or_default().push(start..*end);
                }
            });
        }
        block.blocks.iter().for_each(|nested| self.add(nested));
    }

    pub fn of_json(source: &str) -> Self {
        let mut uses = Self::default();
        for bytes in json_references(source) {
            uses.references.entry(source[bytes.clone()].to_owned()).or_default().push(bytes);
        }
        uses
    }
}

/// Each `var.NAME` and `terraform.NAME` in the expressions of JSON text, and none that is only text.
fn json_references(source: &str) -> Vec<Range<usize>> {
    let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
    // What is open within the current JSON string: a brace of an expression, or a quoted string inside one.
    let (mut found, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(next) = source[at..].chars().next() {
        let (rest, is_code) = (&source[at..], open.last() == Some(&'{'));
        let starts =
            |prefixes: &[&str]| prefixes.iter().find(|prefix| rest.starts_with(**prefix)).map(|prefix| prefix.len());
        let mut length = next.len_utf8();
        if let Some(escape) = starts(&[r#"\\\""#, r"\\\\", "$${", "%%{"]).filter(|_| !is_code) {
            length = escape;
        } else if next == '\\' {
            length = rest.chars().take(2).map(char::len_utf8).sum();
            match (rest.starts_with(r#"\""#), is_code) {
                (true, true) => open.push('"'),
                (true, false) => drop(open.pop()),
                _ => {}
            }
        } else if next == '"' {
            open.clear();
        } else if let Some(opening) = starts(if is_code { &["{"] } else { &["${", "%{"] }) {
            open.push('{');
            length = opening;
        } else if is_code && next == '}' {
            open.pop();
        } else if is_code && (is_word(next) || next == '.') && next != '-' {
            let root = starts(&["var.", "terraform."]);
            let start = root.unwrap_or(length);
            length = start + rest[start..].find(|c| !is_word(c)).unwrap_or(rest.len() - start);
            found.extend(root.map(|_| at..at + length));
        }
        at += length;
    }
    found
}

/// What `expression` refers to, spelled as a plan does: `aws_vpc.main[0].id`.
pub(crate) fn mentions(expression: &Expression) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    expression.for_each_reference(&mut |root, steps, _| {
        let steps = steps.iter().map_while(|step| match step {
            Step::Attribute(name, _) => Some(format!(".{name}")),
            Step::Index(key) => Some(format!("[{}]", value::literal(key)?)),
            Step::Splat(_) => None,
        });
        found.insert(format!("{root}{}", String::from_iter(steps)));
    });
    found
}
