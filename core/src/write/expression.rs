//! Prints expressions in HCL syntax.

use std::fmt::Write;

use super::text;
use crate::{
    Block, BlockKind,
    blocks::{address, block::Role},
    expr::node::{Binding, For, Item, Kind, Node, Part, Style},
    stack::providers::Requirements,
};

/// How tightly an expression binds. An operand that binds less tightly than its place needs gets parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binds {
    Conditional,
    Or,
    And,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
    /// `a[*].b`, which would take a following step into the splat.
    Splat,
    Term,
}

/// Prints the expressions of one block. They have passed the checks, so every reference and variable is in reach.
pub(super) struct Printer<'a> {
    pub out: String,
    pub blocks: &'a [Block],
    pub providers: &'a Requirements,
    pub block: &'a Block,
    /// The enclosing loops, outermost first, and whether each is a dynamic block.
    pub loops: Vec<(Binding, bool)>,
}

impl Printer<'_> {
    /// Prints a string position's template.
    pub fn template(&mut self, node: &Node) {
        match (node, node.kind()) {
            (Node::Text(literal), _) => text::template_literal(&mut self.out, literal, false),
            (_, Some(Kind::Template(parts))) => self.parts(parts, text::template_literal),
            _ => self.interpolate(node),
        }
    }

    pub fn expression(&mut self, node: &Node) {
        let kind = match node {
            Node::Null | Node::Absent => return self.push("null"),
            Node::Bool(value) => return self.push(if *value { "true" } else { "false" }),
            Node::Int(number) => return self.push(&number.to_string()),
            Node::Decimal(digits) => return self.push(digits),
            Node::Text(literal) => return text::quoted(&mut self.out, literal),
            Node::Branch(branch) => &branch.kind,
        };
        match kind {
            Kind::Invalid(_) => self.push("null"),
            Kind::Public(node) => self.operand(node, Binds::Term),
            Kind::List(members) => self.sequence("[", members, "]", Self::expression),
            Kind::Object(fields) => self.sequence("{", fields, "}", |printer, field| {
                text::quoted(&mut printer.out, &field.name);
                printer.push(" = ");
                printer.expression(&field.value);
            }),
            Kind::Entries(entries) => {
                self.sequence("{", entries, "}", |printer, (key, value)| printer.entry(key, value))
            }
            Kind::Dynamic(items) if items.iter().any(|item| item.key.is_some()) => {
                self.sequence("merge(", items, ")", Self::item);
            }
            Kind::Dynamic(items) => self.sequence("concat(", items, ")", Self::item),
            Kind::Template(parts) => {
                self.push("\"");
                self.parts(parts, text::quoted_literal);
                self.push("\"");
            }
            Kind::Raw(parts) => self.raw(parts),
            Kind::Call(function, arguments) => {
                if let Some(provider) = function.provider {
                    _ = write!(self.out, "provider::{}::", self.providers.local_name(provider));
                }
                self.push(function.name);
                self.sequence("(", arguments, ")", Self::expression);
            }
            Kind::Attribute(object, name) => {
                self.operand(object, Binds::Term);
                self.attribute(name);
            }
            Kind::Index(collection, key) => {
                self.operand(collection, Binds::Term);
                self.sequence("[", std::slice::from_ref(key), "]", Self::expression);
            }
            Kind::Unary(operator, operand) => {
                self.push(operator);
                self.operand(operand, Binds::Splat);
            }
            Kind::Binary(operator, left, right) => {
                let (own, tighter) = binary(operator);
                self.operand(left, own);
                _ = write!(self.out, " {operator} ");
                self.operand(right, tighter);
            }
            Kind::Select(condition, then, otherwise) => {
                self.operand(condition, Binds::Or);
                self.push(" ? ");
                self.operand(then, Binds::Or);
                self.push(" : ");
                self.operand(otherwise, Binds::Or);
            }
            Kind::For(each) => self.for_expression(each),
            Kind::Bound(binding, part, _) => self.bound(*binding, *part),
            Kind::Secret(name) => _ = write!(self.out, "var.{name}"),
            Kind::Reference(target) => match &self.blocks[target.index] {
                Block { kind: BlockKind::Provider, provider: Some(provider), name, .. } => {
                    _ = write!(self.out, "{}.{name}", self.providers.local_name(provider));
                }
                block => block.write_address(&mut self.out),
            },
        }
    }

    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn operand(&mut self, node: &Node, needs: Binds) {
        let wrap = binds(node) < needs;
        self.push(if wrap { "(" } else { "" });
        self.expression(node);
        self.push(if wrap { ")" } else { "" });
    }

    fn interpolate(&mut self, node: &Node) {
        self.push("${");
        self.expression(node);
        self.push("}");
    }

    fn parts(&mut self, parts: &[Node], literal: fn(&mut String, &str, bool)) {
        for (index, part) in parts.iter().enumerate() {
            match part {
                Node::Text(text) => literal(&mut self.out, text, index + 1 < parts.len()),
                _ => self.interpolate(part),
            }
        }
    }

    fn sequence<T>(&mut self, open: &str, members: &[T], close: &str, print: fn(&mut Self, &T)) {
        self.push(open);
        for (index, member) in members.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            print(self, member);
        }
        self.push(close);
    }

    fn entry(&mut self, key: &Node, value: &Node) {
        // Without parentheses, a key that is one name would be taken as text.
        self.sequence("(", std::slice::from_ref(key), ") = ", Self::expression);
        self.expression(value);
    }

    fn attribute(&mut self, name: &str) {
        if name.is_ascii() && address::is_name(name) {
            self.push(".");
            self.push(name);
        } else {
            self.push("[");
            text::quoted(&mut self.out, name);
            self.push("]");
        }
    }

    fn raw(&mut self, parts: &[Node]) {
        for (index, part) in parts.iter().enumerate() {
            match part {
                Node::Text(source) if index % 2 == 0 => self.push(source),
                _ => self.operand(part, Binds::Term),
            }
        }
    }

    /// One nested object, or a loop of them, as a list or map.
    fn item(&mut self, item: &Item) {
        match (&item.each, &item.key) {
            (Some((over, binding)), key) => {
                self.for_expression(&For::new(over, *binding, key.clone(), item.body.clone()))
            }
            (None, Some(key)) => {
                self.sequence("{", &[(key, &item.body)], "}", |printer, (key, body)| printer.entry(key, body))
            }
            (None, None) => self.sequence("[", std::slice::from_ref(&item.body), "]", Self::expression),
        }
    }

    fn for_expression(&mut self, each: &For) {
        if let Some(names) = splat_names(each) {
            self.operand(&each.over, Binds::Term);
            self.push("[*]");
            return names.into_iter().for_each(|name| self.attribute(name));
        }
        let is_key = |kind: &Kind| matches!(kind, Kind::Bound(binding, Part::Key, _) if *binding == each.binding);
        let uses_key =
            [&each.value].into_iter().chain(&each.key).chain(&each.condition).any(|node| node.contains(&is_key));
        let depth = self.loops.len();
        self.push(if each.key.is_some() { "{for " } else { "[for " });
        _ = if uses_key { write!(self.out, "k{depth}, v{depth} in ") } else { write!(self.out, "v{depth} in ") };
        self.operand(&each.over, Binds::Or);
        self.push(" : ");
        self.loops.push((each.binding, false));
        if let Some(key) = &each.key {
            self.operand(key, Binds::Or);
            self.push(" => ");
        }
        self.operand(&each.value, Binds::Or);
        self.push(if each.style == Style::Grouped { " ..." } else { "" });
        if let Some(condition) = &each.condition {
            self.push(" if ");
            self.expression(condition);
        }
        self.loops.pop();
        self.push(if each.key.is_some() { "}" } else { "]" });
    }

    fn bound(&mut self, binding: Binding, part: Part) {
        let (letter, word) = if part == Part::Key { ('k', "key") } else { ('v', "value") };
        if let Some(depth) = self.loops.iter().rposition(|(enclosing, _)| *enclosing == binding) {
            _ = if self.loops[depth].1 {
                write!(self.out, "item{depth}.{word}")
            } else {
                write!(self.out, "{letter}{depth}")
            };
            return;
        }
        match self.block.meta.bindings.iter().find(|(own, _)| *own == binding).map(|(_, role)| role) {
            Some(Role::Each) => _ = write!(self.out, "each.{word}"),
            Some(Role::Count) => self.push("count.index"),
            Some(Role::ImportIndex) => self.push("each.value"),
            _ if self.block.kind == BlockKind::Variable => self.block.write_address(&mut self.out),
            _ => self.push("self"),
        }
    }
}

/// The attributes that a splat reads, if that is all its body does.
fn splat_names(each: &For) -> Option<Vec<&str>> {
    let (mut names, mut node) = (Vec::new(), &each.value);
    loop {
        match node.kind().filter(|_| each.style == Style::Splat)? {
            Kind::Attribute(object, name) => {
                names.insert(0, name.as_ref());
                node = object;
            }
            Kind::Bound(binding, Part::Value, _) if *binding == each.binding => return Some(names),
            _ => return None,
        }
    }
}

/// How tightly an operator binds, and how tightly its right operand must.
fn binary(operator: &str) -> (Binds, Binds) {
    match operator {
        "||" => (Binds::Or, Binds::And),
        "&&" => (Binds::And, Binds::Equality),
        "==" | "!=" => (Binds::Equality, Binds::Comparison),
        "+" | "-" => (Binds::Sum, Binds::Product),
        "*" | "/" | "%" => (Binds::Product, Binds::Unary),
        _ => (Binds::Comparison, Binds::Sum),
    }
}

fn binds(node: &Node) -> Binds {
    match (node, node.kind()) {
        (Node::Int(..0), _) | (_, Some(Kind::Unary(..))) => Binds::Unary,
        (Node::Decimal(digits), _) if digits.starts_with('-') => Binds::Unary,
        (_, Some(Kind::Raw(parts))) if matches!(parts.as_slice(), [Node::Text(path)] if address::is_address(path)) => {
            Binds::Term
        }
        (_, Some(Kind::Select(..) | Kind::Raw(_))) => Binds::Conditional,
        (_, Some(Kind::Binary(operator, ..))) => binary(operator).0,
        (_, Some(Kind::For(For { style: Style::Splat, .. }))) => Binds::Splat,
        _ => Binds::Term,
    }
}
