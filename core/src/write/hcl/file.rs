//! The top-level blocks of an HCL file.

use super::body::{BodyWriter, Layout};
use crate::{
    blocks::Block,
    expr::{
        node::{Field, Node},
        print::{Mode, Printer},
    },
    passes::FinishedStack,
    schema::BlockKind,
    write::parts::{Contents, NOTICE, Span, Text, start_block},
};

pub(in crate::write) fn file(stack: &FinishedStack, contents: &Contents<'_>) -> Text {
    let body = BodyWriter::new(format!("# {NOTICE}\n"), Printer::new(Mode::Readable, stack));
    let mut writer = FileWriter { body, stack, spans: Vec::new() };
    if !contents.terraform.is_empty() {
        writer.body.open("terraform", &[]);
        writer.body.fields(contents.terraform, &Layout { first: &["required_version"], ..Layout::NESTED });
        writer.body.close();
    }
    for section in contents.top_level().chunk_by(|a, b| a.kind == b.kind) {
        match section[0].kind {
            BlockKind::Local => writer.locals(section),
            _ => section.iter().for_each(|block| writer.block(block)),
        }
    }
    Text { text: writer.body.out, spans: writer.spans }
}

struct FileWriter<'a> {
    body: BodyWriter<'a>,
    stack: &'a FinishedStack,
    spans: Vec<Span>,
}

impl FileWriter<'_> {
    fn locals(&mut self, locals: &[&Block]) {
        self.body.open("locals", &[]);
        for local in locals {
            self.spanned(local, |writer| {
                let field = Field::new(local.name.clone(), 0, local.arguments[0].value.clone());
                writer.body.fields(&[field], &Layout { keeps_nulls: true, ..Layout::NESTED });
            });
        }
        self.body.close();
    }

    fn block(&mut self, block: &Block) {
        self.spanned(block, |writer| {
            let labels = [&*block.type_name, &block.name];
            let labels = match block.kind {
                BlockKind::Provider => &labels[..1],
                kind if kind.is_anonymous() => &[],
                kind if kind.has_type() => &labels[..],
                _ => &labels[1..],
            };
            writer.body.open(block.kind.keyword(), labels);
            writer.stack.inside(block).into_iter().for_each(|data| writer.block(data));
            let mut fields = block.arguments.clone();
            if block.kind == BlockKind::Provider && !block.name.is_empty() {
                fields.push(Field::new("alias", 0, Node::text(&block.name)));
            }
            writer.body.fields(&fields, &layout(block.kind));
            writer.body.close();
        });
    }

    fn spanned(&mut self, block: &Block, write: impl FnOnce(&mut Self)) {
        start_block(&mut self.body.printer, block);
        self.body.separate();
        let start = self.body.out.len();
        write(self);
        self.spans.push(Span { start, end: self.body.out.len(), block: block.block_id });
    }
}

fn layout(kind: BlockKind) -> Layout {
    const LAST: &[&str] = &["connection", "provisioner", "lifecycle"];
    let first: &[&str] = match kind {
        BlockKind::Provider => &["alias"],
        BlockKind::Module => &["source", "version", "count", "for_each", "providers", "depends_on"],
        BlockKind::Variable | BlockKind::Output | BlockKind::Check | BlockKind::Moved | BlockKind::Removed => &[],
        _ => &["count", "for_each", "provider", "depends_on"],
    };
    let leading: &[&str] = match kind {
        BlockKind::Variable | BlockKind::Output => &["type", "description", "default", "value"],
        BlockKind::Moved | BlockKind::Import => &["from", "to"],
        _ => Layout::NESTED.leading,
    };
    // Null means that an argument is not set, except in these.
    let keeps_nulls = matches!(kind, BlockKind::Module | BlockKind::Variable | BlockKind::Output | BlockKind::Provider);
    Layout { first, leading, last: LAST, keeps_nulls }
}
