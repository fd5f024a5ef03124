//! Prints an expression on one line.

use std::fmt::Write;

use terrane_common::address;

use super::{
    loop_names,
    precedence::{Binds, binary, binds},
    redact, text,
};
use crate::{
    expr::node::{Binding, Field, For, Item, Kind, Node, Part, Str, Style, Target},
    schema::ProviderInfo,
};

/// Who reads the text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Only the engine does, from a JSON string. The text is ASCII, and loop variables are numbered.
    Compact,
    /// A person does too, in a `.tf` file. The text is spaced as `terraform fmt` would have it.
    Readable,
    /// A person does, in a log. This is like `Readable`, but secrets are left out.
    Debug,
}

/// What an expression calls the things outside it.
pub(crate) trait Names {
    fn write_reference(&self, out: &mut String, target: &Target);

    fn provider_name<'a>(&'a self, provider: &'a ProviderInfo) -> &'a str;
}

/// Prints expressions to `out`.
pub(crate) struct Printer<'a> {
    pub out: String,
    pub(super) mode: Mode,
    names: &'a dyn Names,
    /// The variables in scope, outermost first, each with the text for its key and for its value.
    variables: Vec<(Binding, String, String)>,
    /// How many of them are a block's own, and not a loop's.
    own_variables: usize,
}

impl<'a> Printer<'a> {
    pub fn new(mode: Mode, names: &'a dyn Names) -> Self {
        Self { out: String::with_capacity(512), mode, names, variables: Vec::new(), own_variables: 0 }
    }

    /// Starts a block that has these variables of its own, such as `each`.
    pub fn start_block(&mut self, variables: Vec<(Binding, String, String)>) {
        self.own_variables = variables.len();
        self.variables = variables;
    }

    /// How many loops and dynamic blocks are open.
    pub fn depth(&self) -> usize {
        self.variables.len() - self.own_variables
    }

    /// Whether a variable in scope is called `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        let is_named = |text: &String| text.split('.').next() == Some(name);
        self.variables.iter().any(|(_, key, value)| is_named(key) || is_named(value))
    }

    /// Opens a dynamic block with this `iterator`.
    pub fn enter_dynamic(&mut self, binding: Binding, iterator: &str) {
        self.variables.push((binding, format!("{iterator}.key"), format!("{iterator}.value")));
    }

    /// Closes the innermost loop or dynamic block.
    pub fn leave(&mut self) {
        self.variables.pop();
    }

    /// Prints the template for a JSON string.
    pub fn template(&mut self, node: &Node) {
        match (node, node.kind()) {
            (Node::Text(literal), _) => text::template_literal(&mut self.out, literal, false),
            (_, Some(Kind::Template(parts))) => self.parts(parts, &mut text::template_literal),
            _ => self.interpolate(node),
        }
    }

    pub fn expression(&mut self, node: &Node) {
        if self.mode == Mode::Debug && redact::is_secret(node) {
            return self.push(redact::HIDDEN);
        }
        let kind = match node {
            Node::Null | Node::Absent => return self.push("null"),
            Node::Bool(value) => return self.push(if *value { "true" } else { "false" }),
            Node::Int(number) => return self.push(itoa::Buffer::new().format(*number)),
            Node::Decimal(digits) => return self.push(digits),
            Node::Text(literal) => return text::quoted(&mut self.out, literal, self.mode == Mode::Compact),
            Node::Branch(branch) => &branch.kind,
        };
        match kind {
            Kind::Invalid(message) => _ = write!(self.out, "(invalid: {message})"),
            Kind::Public(node) => self.operand(node, Binds::Term),
            Kind::List(members) => self.sequence("[", members, "]", Self::expression),
            Kind::Object(fields) => self.braces(fields, |printer, field| {
                printer.key(&field.name);
                printer.push(" = ");
                match printer.hides(field) {
                    true => printer.push(redact::HIDDEN),
                    false => printer.expression(&field.value),
                }
            }),
            Kind::Entries(entries) => self.braces(entries, |printer, (key, value)| printer.entry(key, value)),
            Kind::Dynamic(items) => {
                let members: Vec<_> = items.iter().map(item_collection).collect();
                self.push(joining_function(items));
                self.sequence("(", &members, ")", Self::expression);
            }
            Kind::Template(parts) => {
                let is_ascii = self.mode == Mode::Compact;
                self.push("\"");
                self.parts(parts, &mut |out, text, before_value| {
                    text::quoted_literal(out, text, before_value, is_ascii)
                });
                self.push("\"");
            }
            Kind::Raw(parts) => self.raw(parts),
            Kind::Call(function, arguments) => {
                self.function_name(function.provider, function.name);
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
            Kind::Reference(target) => self.names.write_reference(&mut self.out, target),
        }
    }

    pub(super) fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub(super) fn hides(&self, field: &Field) -> bool {
        self.mode == Mode::Debug && redact::holds_secret(field)
    }

    pub(super) fn hides_entry(&self, key: &Node, value: &Node) -> bool {
        let is_hidden = |name| self.hides(&Field::new(Str::copy_of(name), 0, value.clone()));
        self.mode == Mode::Debug && key.as_text().is_some_and(is_hidden)
    }

    /// Prints the key of an object. It is ASCII, so that its length is its width.
    pub(super) fn key(&mut self, name: &str) {
        let is_bare = self.mode != Mode::Compact
            && name.is_ascii()
            && address::is_name(name)
            && !matches!(name, "for" | "null" | "true" | "false");
        if is_bare { self.push(name) } else { text::quoted(&mut self.out, name, true) }
    }

    pub(super) fn computed_key(&mut self, key: &Node) {
        match (key, key.kind()) {
            (Node::Text(name), _) if self.mode != Mode::Compact => self.key(name),
            (_, Some(Kind::Template(_))) if self.mode != Mode::Compact => self.expression(key),
            // Without parentheses, a key that is one name would be taken as text.
            _ => self.sequence("(", std::slice::from_ref(key), ")", Self::expression),
        }
    }

    pub(super) fn function_name(&mut self, provider: Option<&ProviderInfo>, name: &str) {
        if let Some(provider) = provider {
            _ = write!(self.out, "provider::{}::", self.names.provider_name(provider));
        }
        self.push(name);
    }

    /// Prints the parts of a template. `literal` gets each piece of text, and whether a value follows it.
    pub(super) fn parts(&mut self, parts: &[Node], literal: &mut dyn FnMut(&mut String, &str, bool)) {
        for (index, part) in parts.iter().enumerate() {
            match part {
                Node::Text(text) => literal(&mut self.out, text, index + 1 < parts.len()),
                _ => self.interpolate(part),
            }
        }
    }

    /// Prints `for … in … :` and any `key =>`, and opens the loop.
    pub(super) fn for_head(&mut self, each: &For) {
        let is_key = |kind: &Kind| matches!(kind, Kind::Bound(binding, Part::Key, _) if *binding == each.binding);
        let uses_key = each.body().any(|node| node.contains(&is_key));
        let (key, value) = match self.mode {
            Mode::Compact => (format!("k{}", self.depth()), format!("v{}", self.depth())),
            _ => loop_names::choose(each, &|name| self.has_variable(name)),
        };
        _ = if uses_key { write!(self.out, "for {key}, {value} ") } else { write!(self.out, "for {value} ") };
        self.after_keyword("in", &each.over, Binds::Or);
        self.push(" :");
        self.variables.push((each.binding, if uses_key { key } else { String::new() }, value));
        if let Some(key) = &each.key {
            self.push(" ");
            self.operand(key, Binds::Or);
            self.push(" =>");
        }
        self.push(" ");
    }

    /// Prints the value of a loop, after its head.
    pub(super) fn for_value(&mut self, each: &For) {
        let start = self.out.len();
        self.operand(&each.value, Binds::Or);
        if each.key.is_some() {
            self.guard_minus(start);
        }
    }

    /// Prints `keyword` and then `node`.
    pub(super) fn after_keyword(&mut self, keyword: &str, node: &Node, needs: Binds) {
        self.out.extend([keyword, " "]);
        let start = self.out.len();
        self.operand(node, needs);
        self.guard_minus(start);
        // `terraform fmt` takes the keyword for the name of a function or a list.
        let touching: &[char] = if keyword.ends_with("if") { &['(', '['] } else { &['('] };
        if self.mode != Mode::Compact && self.out[start..].starts_with(touching) {
            self.out.remove(start - 1);
        }
    }

    /// Puts parentheses around the text from `start` on, if it is negative. In some places `terraform fmt` takes the
    /// sign for a subtraction.
    fn guard_minus(&mut self, start: usize) {
        if self.mode != Mode::Compact && self.out[start..].starts_with('-') {
            self.out.insert(start, '(');
            self.out.push(')');
        }
    }

    fn operand(&mut self, node: &Node, needs: Binds) {
        let wrap = binds(node) < needs;
        self.push(if wrap { "(" } else { "" });
        self.expression(node);
        self.push(if wrap { ")" } else { "" });
    }

    fn interpolate(&mut self, node: &Node) {
        self.push("${");
        let start = self.out.len();
        self.expression(node);
        self.guard_minus(start);
        // `terraform fmt` puts a space between the braces of an object and those of the interpolation.
        if self.mode != Mode::Compact && self.out[start..].starts_with('{') {
            self.out.insert(start, ' ');
        }
        self.push(if self.mode != Mode::Compact && self.out.ends_with('}') { " }" } else { "}" });
    }

    fn sequence<T>(&mut self, open: &str, members: &[T], close: &str, print: fn(&mut Self, &T)) {
        self.push(open);
        for (index, member) in members.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            print(self, member);
        }
        self.push(close);
    }

    fn braces<T>(&mut self, members: &[T], print: fn(&mut Self, &T)) {
        let (open, close) = if self.mode == Mode::Compact || members.is_empty() { ("{", "}") } else { ("{ ", " }") };
        self.sequence(open, members, close, print);
    }

    fn entry(&mut self, key: &Node, value: &Node) {
        self.computed_key(key);
        self.push(" = ");
        if self.hides_entry(key, value) { self.push(redact::HIDDEN) } else { self.expression(value) }
    }

    fn attribute(&mut self, name: &str) {
        if name.is_ascii() && address::is_name(name) {
            self.push(".");
            self.push(name);
        } else {
            self.push("[");
            text::quoted(&mut self.out, name, true);
            self.push("]");
        }
    }

    fn raw(&mut self, parts: &[Node]) {
        // Outside an interpolation, a line break would end the argument.
        let has_lines = |part: &Node| part.as_text().is_some_and(|source| source.contains('\n'));
        let wrap = self.mode != Mode::Compact && parts.iter().step_by(2).any(has_lines);
        self.push(if wrap { "(" } else { "" });
        for (index, part) in parts.iter().enumerate() {
            match part {
                Node::Text(source) if index % 2 == 0 => self.push(source),
                _ => self.operand(part, Binds::Term),
            }
        }
        self.push(if wrap { ")" } else { "" });
    }

    fn for_expression(&mut self, each: &For) {
        if let Some(names) = each.splat_names() {
            self.operand(&each.over, Binds::Term);
            self.push("[*]");
            return names.into_iter().for_each(|name| self.attribute(name));
        }
        let (open, close, ellipsis) = match (each.key.is_some(), self.mode) {
            (false, _) => ("[", "]", ""),
            (true, Mode::Compact) => ("{", "}", " ..."),
            (true, _) => ("{ ", " }", "..."),
        };
        self.push(open);
        self.for_head(each);
        self.for_value(each);
        self.push(if each.style == Style::Grouped { ellipsis } else { "" });
        if let Some(condition) = &each.condition {
            self.after_keyword(" if", condition, Binds::Conditional);
        }
        self.leave();
        self.push(close);
    }

    fn bound(&mut self, binding: Binding, part: Part) {
        // Only `Debug` meets a variable outside its block.
        let found = self.variables.iter().rfind(|(own, ..)| *own == binding);
        let (key, value) = found.map_or(("each.key", "each.value"), |(_, key, value)| (key, value));
        self.out.push_str(if part == Part::Key { key } else { value });
    }
}

/// The function that makes one list or map of the [collections](item_collection) of `items`.
pub(super) fn joining_function(items: &[Item]) -> &'static str {
    if items.iter().any(|item| item.key.is_some()) { "merge" } else { "concat" }
}

/// One nested object, or a loop of them, as a list or map.
pub(super) fn item_collection(item: &Item) -> Node {
    match (&item.each, &item.key) {
        (Some((over, binding)), key) => For::new(over, *binding, key.clone(), item.body.clone()).into(),
        (None, Some(key)) => Node::new(Kind::Entries(vec![(key.clone(), item.body.clone())])),
        (None, None) => Node::list(vec![item.body.clone()]),
    }
}
