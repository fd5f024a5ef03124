//! The sections of a JSON file.
//!
//! Checkov takes each member of a section for a labelled block, and gives up on a file where one is no object. So
//! `required_version` and blocks with no label are written in forms that HCL's JSON syntax allows and that it passes over.

use super::{body::BodyWriter, output::JsonWriter};
use crate::{
    blocks::Block,
    expr::{
        node::{Field, Node},
        print::{Mode, Printer},
    },
    passes::FinishedStack,
    schema::{BlockKind, flag::LITERAL},
    write::parts::{Contents, NOTICE, Span, Text, start_block},
};

pub(in crate::write) fn file(stack: &FinishedStack, contents: &Contents<'_>) -> Text {
    let mut writer = FileWriter::new(stack, contents);
    writer.json().out.reserve(1024 + 700 * contents.blocks.len());
    writer.json().open('{');
    writer.json().key("//");
    writer.json().string(NOTICE);
    // The engines read both blocks. Other readers keep the last of a repeated key, which has the backend.
    let settings = contents.terraform.chunk_by(|_, next| next.name != "required_version");
    for fields in settings.rev() {
        writer.json().key("terraform");
        writer.terraform(fields);
    }
    for section in contents.top_level().chunk_by(|a, b| a.kind == b.kind) {
        writer.section(section);
    }
    writer.json().close('}');
    writer.json().out.push('\n');
    Text { text: writer.body.json.out, spans: writer.spans }
}

/// The body of the first block of `contents`, or else that of its `terraform` block.
pub(in crate::write) fn body(stack: &FinishedStack, contents: &Contents<'_>) -> String {
    let mut writer = FileWriter::new(stack, contents);
    match contents.blocks.first() {
        Some(block) => writer.block(block),
        None => writer.terraform(contents.terraform),
    }
    writer.body.json.out
}

struct FileWriter<'a> {
    body: BodyWriter<'a>,
    stack: &'a FinishedStack,
    spans: Vec<Span>,
}

impl<'a> FileWriter<'a> {
    fn new(stack: &'a FinishedStack, contents: &Contents<'_>) -> Self {
        let body = BodyWriter { json: JsonWriter::default(), printer: Printer::new(Mode::Compact, stack) };
        Self { body, stack, spans: Vec::with_capacity(contents.blocks.len()) }
    }

    fn json(&mut self) -> &mut JsonWriter {
        &mut self.body.json
    }

    fn terraform(&mut self, fields: &[Field]) {
        self.json().open('{');
        self.body.fields(fields);
        self.json().close('}');
    }

    /// Writes blocks of one kind.
    fn section(&mut self, blocks: &[&Block]) {
        let kind = blocks[0].kind;
        self.json().key(kind.keyword());
        if !kind.has_type() {
            return self.group(blocks, kind.is_anonymous());
        }
        self.json().open('{');
        for group in blocks.chunk_by(|a, b| a.type_name == b.type_name) {
            self.json().key(&group[0].type_name);
            self.group(group, kind == BlockKind::Provider);
        }
        self.json().close('}');
    }

    fn group(&mut self, blocks: &[&Block], as_array: bool) {
        self.json().open(if as_array { '[' } else { '{' });
        for block in blocks {
            // The span takes in the block's key, where some diagnostics point.
            let start = self.json().out.len() + 1;
            if as_array {
                self.json().member()
            } else {
                self.json().key(&block.name)
            }
            if block.kind.is_anonymous() {
                // A body may be a list of objects.
                self.json().open('[');
                self.json().member();
                self.block(block);
                self.json().close(']');
            } else {
                self.block(block);
            }
            let end = self.json().out.len();
            self.spans.push(Span { start, end, block: block.block_id });
        }
        self.json().close(if as_array { ']' } else { '}' });
    }

    fn block(&mut self, block: &Block) {
        start_block(&mut self.body.printer, block);
        if block.kind == BlockKind::Local {
            return self.body.value(&block.arguments[0].value);
        }
        self.json().open('{');
        if block.kind == BlockKind::Provider && !block.name.is_empty() {
            self.body.fields(&[Field::new("alias", LITERAL, Node::text(&block.name))]);
        }
        self.body.fields(&block.arguments);
        if let Some(data) = self.stack.inside(block) {
            self.section(&[data]);
        }
        self.json().close('}');
    }
}
