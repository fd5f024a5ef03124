//! Finds the references in a file's expressions.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use hcl_edit::{
    Span,
    expr::{Expression, Traversal, TraversalOperator},
    structure::Body,
    visit::{self, Visit},
};

use crate::value;

/// Where each `var.NAME` and `terraform.NAME` is.
#[derive(Default)]
pub(crate) struct Uses {
    pub references: HashMap<String, Vec<Range<usize>>>,
}

impl Uses {
    pub fn of(body: &Body) -> Self {
        let mut uses = Self::default();
        uses.visit_body(body);
        uses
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

impl Visit for Uses {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        let root =
            traversal.expr.as_variable().map(|root| root.as_str()).filter(|root| ["var", "terraform"].contains(root));
        if let (Some(root), Some(start), Some(step)) = (root, traversal.expr.span(), traversal.operators.first())
            && let (TraversalOperator::GetAttr(name), Some(end)) = (step.value(), step.span())
        {
            self.references.entry(format!("{root}.{}", name.as_str())).or_default().push(start.start..end.end);
        }
        visit::visit_traversal(self, traversal);
    }
}

/// What `expression` refers to, spelled as a plan does: `aws_vpc.main[0].id`.
pub(crate) fn mentions(expression: &Expression) -> BTreeSet<String> {
    struct Mentions(BTreeSet<String>);
    impl Visit for Mentions {
        fn visit_traversal(&mut self, traversal: &Traversal) {
            let steps = traversal.operators.iter().map_while(|step| match step.value() {
                TraversalOperator::GetAttr(name) => Some(format!(".{}", name.as_str())),
                TraversalOperator::LegacyIndex(index) => Some(format!("[{}]", index.value())),
                TraversalOperator::Index(key) => Some(format!("[{}]", value::literal(key)?)),
                _ => None,
            });
            self.0.extend(
                traversal.expr.as_variable().map(|root| format!("{}{}", root.as_str(), String::from_iter(steps))),
            );
            visit::visit_traversal(self, traversal);
        }
    }
    let mut found = Mentions(BTreeSet::new());
    found.visit_expr(expression);
    found.0
}
