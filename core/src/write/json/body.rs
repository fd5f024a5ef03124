//! Writes the body of a block, escaping each value for its position.

use super::output::JsonWriter;
use crate::{
    expr::{
        node::{Binding, Field, Item, Kind, Node},
        print::{Printer, text},
    },
    schema::flag::{BARE, BLOCK, LITERAL, MAP},
    write::parts::{bare_address, dynamic_items, ignores_all},
};

pub(super) struct BodyWriter<'a> {
    pub json: JsonWriter,
    pub printer: Printer<'a>,
}

impl BodyWriter<'_> {
    /// Writes the members of a block's body.
    pub fn fields(&mut self, fields: &[Field]) {
        let mut dynamic = Vec::new();
        for field in fields {
            match dynamic_items(field) {
                Some(items) => dynamic.push((field, items)),
                None => {
                    self.json.key(&field.name);
                    self.field(field);
                }
            }
        }
        if dynamic.is_empty() {
            return;
        }
        self.json.key("dynamic");
        self.json.open('{');
        for (field, items) in dynamic {
            self.json.key(&field.name);
            self.array(&items, Self::dynamic_block);
        }
        self.json.close('}');
    }

    /// Writes a value whose strings and keys the engine reads as templates.
    pub fn value(&mut self, node: &Node) {
        match (node, node.kind()) {
            (Node::Text(literal), _) if text::is_plain(literal) => self.json.plain_string(literal),
            (Node::Text(_), _) => self.template(node),
            (_, None) => self.scalar(node),
            (_, Some(Kind::Public(node))) => self.value(node),
            (_, Some(Kind::List(members))) => self.array(members, Self::value),
            (_, Some(Kind::Object(fields))) => self.object(fields, |writer, field| {
                if text::is_plain(&field.name) {
                    writer.json.key(&field.name);
                } else {
                    writer.printer.out.clear();
                    text::template_literal(&mut writer.printer.out, &field.name, false);
                    writer.json.key(&writer.printer.out);
                }
                writer.value(&field.value);
            }),
            _ => self.template(node),
        }
    }

    fn field(&mut self, field: &Field) {
        if field.is(BARE) {
            self.bare(field);
        } else if field.is(LITERAL) {
            self.literal(&field.value);
        } else if !field.is(BLOCK) {
            self.value(&field.value);
        } else if let (true, Some(Kind::Object(blocks))) = (field.is(MAP), field.value.kind()) {
            match blocks.as_slice() {
                [] => self.json.out.push_str("[]"),
                _ => self.object(blocks, |writer, block| {
                    writer.json.key(&block.name);
                    writer.blocks(&block.value);
                }),
            }
        } else {
            self.blocks(&field.value);
        }
    }

    fn blocks(&mut self, node: &Node) {
        match node.kind() {
            Some(Kind::List(blocks)) => self.array(blocks, Self::blocks),
            Some(Kind::Object(fields)) => {
                self.json.open('{');
                self.fields(fields);
                self.json.close('}');
            }
            _ => self.value(node),
        }
    }

    /// A block that is given once becomes a loop of one, which keeps its place among the others.
    fn dynamic_block(&mut self, item: &Item) {
        let (over, binding) = item.each.clone().unwrap_or_else(|| (Node::list(vec![Node::Int(0)]), Binding::new()));
        self.json.open('{');
        self.json.key("for_each");
        self.value(&over);
        self.json.key("iterator");
        let iterator = format!("item{}", self.printer.depth());
        self.json.string(&iterator);
        self.printer.enter_dynamic(binding, &iterator);
        if let Some(key) = &item.key {
            self.json.key("labels");
            self.array(std::slice::from_ref(key), Self::value);
        }
        self.json.key("content");
        self.blocks(&item.body);
        self.printer.leave();
        self.json.close('}');
    }

    fn bare(&mut self, field: &Field) {
        match field.value.kind() {
            _ if ignores_all(field) => {
                self.json.string("all");
            }
            Some(Kind::List(members)) => self.array(members, Self::address),
            Some(Kind::Object(members)) => self.object(members, |writer, member| {
                writer.json.key(&member.name);
                writer.address(&member.value);
            }),
            _ => self.address(&field.value),
        }
    }

    fn address(&mut self, node: &Node) {
        self.json.string(bare_address(&mut self.printer, node));
    }

    fn literal(&mut self, node: &Node) {
        match (node, node.unconverted().kind()) {
            (Node::Text(text), _) => self.json.string(text),
            (_, Some(Kind::Public(node))) => self.literal(node),
            (_, Some(Kind::List(members))) => self.array(members, Self::literal),
            (_, Some(Kind::Object(fields))) => self.object(fields, |writer, field| {
                writer.json.key(&field.name);
                writer.literal(&field.value);
            }),
            _ => self.scalar(node),
        }
    }

    fn scalar(&mut self, node: &Node) {
        let out = &mut self.json.out;
        match node {
            Node::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Node::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
            Node::Decimal(digits) => out.push_str(digits),
            _ => out.push_str("null"),
        }
    }

    fn template(&mut self, node: &Node) {
        self.printer.out.clear();
        self.printer.template(node);
        self.json.string(&self.printer.out);
    }

    fn array<T>(&mut self, members: &[T], write: fn(&mut Self, &T)) {
        self.json.open('[');
        for member in members {
            self.json.member();
            write(self, member);
        }
        self.json.close(']');
    }

    fn object(&mut self, fields: &[Field], write: fn(&mut Self, &Field)) {
        self.json.open('{');
        for field in fields {
            write(self, field);
        }
        self.json.close('}');
    }
}
