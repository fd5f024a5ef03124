//! The attributes and nested blocks in a block's body.

use super::untyped::could_be_blocks;
use crate::{
    expr::{
        node::{Binding, Field, Item, Kind, Node},
        print::{Printer, attribute_value, is_free, text, write_aligned},
    },
    schema::flag::{BARE, BLOCK, LITERAL, MAP, UNQUOTED},
    write::parts::{bare_address, dynamic_items, ignores_all},
};

/// Lists of addresses that are longer than this get a line for each.
const MAX_LIST_LENGTH: usize = 90;

pub(super) struct BodyWriter<'a> {
    pub out: String,
    pub printer: Printer<'a>,
    indent: usize,
}

/// The order of one body. Attributes and blocks that are not named here stay in the order of their names.
pub(super) struct Layout {
    /// The meta-arguments, which come first and in a group of their own.
    pub first: &'static [&'static str],
    /// The attributes that come before the others.
    pub leading: &'static [&'static str],
    /// The nested blocks that come last.
    pub last: &'static [&'static str],
    pub keeps_nulls: bool,
}

impl Layout {
    pub const NESTED: Self = Self { first: &[], leading: &["name"], last: &[], keeps_nulls: false };
}

impl<'a> BodyWriter<'a> {
    pub fn new(out: String, printer: Printer<'a>) -> Self {
        Self { out, printer, indent: 0 }
    }

    /// Starts a block.
    pub fn open(&mut self, name: &str, labels: &[&str]) {
        self.separate();
        self.out.extend([&" ".repeat(self.indent), name]);
        for label in labels {
            self.out.push(' ');
            text::quoted(&mut self.out, label, false);
        }
        self.out.push_str(" {\n");
        self.indent += 2;
    }

    pub fn close(&mut self) {
        self.indent -= 2;
        match self.out.ends_with("{\n") {
            true => _ = self.out.pop(),
            false => self.out.push_str(&" ".repeat(self.indent)),
        }
        self.out.push_str("}\n");
    }

    /// Leaves an empty line, unless a block has just been opened.
    pub fn separate(&mut self) {
        if !self.out.ends_with("{\n") && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    pub fn fields(&mut self, fields: &[Field], layout: &Layout) {
        let rank = |names: &[&str], field: &Field| names.iter().position(|name| field.name == *name);
        let (mut first, mut attributes, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for field in fields {
            if field.value.is_null() && (field.is(BLOCK) || !layout.keeps_nulls) {
                continue;
            }
            match (rank(layout.first, field), is_blocks(field)) {
                (Some(rank), _) => first.push((rank, field)),
                (None, true) => blocks.push((rank(layout.last, field).map_or(0, |rank| rank + 1), field)),
                (None, false) => attributes.push((rank(layout.leading, field).unwrap_or(usize::MAX), field)),
            }
        }
        for group in [&mut first, &mut attributes, &mut blocks] {
            group.sort_by_key(|(rank, _)| *rank);
        }
        for group in [first, attributes] {
            let entries = group.into_iter().map(|(_, field)| (field.name.to_string(), self.value(field))).collect();
            self.attributes(entries);
        }
        blocks.into_iter().for_each(|(_, field)| self.nested(field));
    }

    /// Writes the attributes that take one line together, and then each of the others apart.
    fn attributes(&mut self, entries: Vec<(String, String)>) {
        let (short, long): (Vec<_>, Vec<_>) = entries.into_iter().partition(|(_, value)| !value.contains('\n'));
        for group in [&short[..]].into_iter().chain(long.chunks(1)).filter(|group| !group.is_empty()) {
            self.separate();
            write_aligned(&mut self.out, group, self.indent);
        }
    }

    fn value(&mut self, field: &Field) -> String {
        let mut bare = |node: &Node| match node.as_text() {
            // A type constraint is the only such text with braces.
            Some(text) if field.name == "type" => text.replace("({", "({ ").replace("})", " })").replace("{  }", "{}"),
            Some(text) => text.to_owned(),
            None => bare_address(&mut self.printer, node).to_owned(),
        };
        let (inner, outer) = (" ".repeat(self.indent + 2), " ".repeat(self.indent));
        match field.value.kind() {
            _ if field.is(LITERAL) && !field.is(UNQUOTED) => {
                attribute_value(&mut self.printer, &field.name, &field.value.for_literal(), self.indent)
            }
            _ if !field.is(BARE | UNQUOTED) => {
                attribute_value(&mut self.printer, &field.name, &field.value, self.indent)
            }
            _ if ignores_all(field) => "all".to_owned(),
            Some(Kind::List(members)) => match Vec::from_iter(members.iter().map(bare)) {
                members if members.join(", ").len() <= MAX_LIST_LENGTH => format!("[{}]", members.join(", ")),
                members => format!("[\n{inner}{},\n{outer}]", members.join(&format!(",\n{inner}"))),
            },
            Some(Kind::Object(members)) => {
                let entries: Vec<_> = members.iter().map(|own| (own.name.to_string(), bare(&own.value))).collect();
                let mut text = "{\n".to_owned();
                write_aligned(&mut text, &entries, self.indent + 2);
                text + &outer + "}"
            }
            _ => bare(&field.value),
        }
    }

    fn nested(&mut self, field: &Field) {
        if let Some(items) = dynamic_items(field) {
            return items.iter().for_each(|item| self.item(&field.name, item));
        }
        // The label of a provisioner is the one key of an object around it.
        let has_labels = field.is(MAP) || (field.name == "provisioner" && self.indent == 2);
        self.blocks(&field.name, &[], has_labels, &field.value);
    }

    fn blocks(&mut self, name: &str, labels: &[&str], has_labels: bool, value: &Node) {
        match value.kind() {
            Some(Kind::List(members)) => members.iter().for_each(|one| self.blocks(name, labels, has_labels, one)),
            Some(Kind::Object(fields)) if has_labels => {
                fields.iter().for_each(|labelled| self.blocks(name, &[&labelled.name], false, &labelled.value));
            }
            Some(Kind::Object(fields)) => {
                self.open(name, labels);
                self.fields(fields, &Layout::NESTED);
                self.close();
            }
            _ => {}
        }
    }

    /// Writes one of several blocks, of which some are dynamic.
    fn item(&mut self, name: &str, Item { key, body, each }: &Item) {
        let label = key.as_ref().map(Node::as_text);
        if each.is_none() && label != Some(None) {
            return self.blocks(name, label.flatten().as_slice(), false, body);
        }
        let mut names = [name.to_owned()].into_iter().chain((1..).map(|number| format!("{name}_{number}")));
        let is_usable =
            |own: &String| !self.printer.has_variable(own) && key.iter().chain([body]).all(|node| is_free(own, node));
        let iterator = names.find(is_usable).unwrap_or_default();

        self.open("dynamic", &[name]);
        // Only a dynamic block can have a computed label, so a single one is a loop of one.
        let over = each.as_ref().map_or_else(|| Node::list(vec![Node::Int(0)]), |(over, _)| over.clone());
        let mut entries =
            vec![("for_each".to_owned(), attribute_value(&mut self.printer, "for_each", &over, self.indent))];
        entries.extend((iterator != name).then(|| ("iterator".to_owned(), iterator.clone())));
        self.printer.enter_dynamic(each.as_ref().map_or_else(Binding::new, |(_, binding)| *binding), &iterator);
        if let Some(key) = key {
            let labels = Node::list(vec![key.clone()]);
            entries.push(("labels".to_owned(), attribute_value(&mut self.printer, "labels", &labels, self.indent)));
        }
        self.attributes(entries);
        self.blocks("content", &[], false, body);
        self.printer.leave();
        self.close();
    }
}

/// Whether `field` holds nested blocks. If `raw_argument` has put anything else in their place, the engine says so.
fn is_blocks(field: &Field) -> bool {
    field.is(BLOCK) && (could_be_blocks(&field.value) || dynamic_items(field).is_some())
}
