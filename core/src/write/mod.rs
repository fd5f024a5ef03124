//! Writes a checked stack as Terraform JSON.
//!
//! Checkov takes each member of a section for a labelled block, and gives up on a file where one is no object. So
//! `required_version` and blocks with no label are written in forms that HCL's JSON syntax allows and that it passes over.

mod body;
mod expression;
mod json;
mod text;

use body::BodyWriter;
use expression::Printer;
use json::JsonWriter;
pub(crate) use text::json_string;

use crate::{
    Block, BlockKind,
    bindings::flag::LITERAL,
    expr::node::{Field, Node},
    stack::providers::Requirements,
};

const NOTICE: &str = "Written by Terrane. Change the Rust or the live tree, then run synth.";

/// Whether a file is one that [`stack`] wrote.
pub(crate) fn is_generated(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(&bytes[..bytes.len().min(2 * NOTICE.len())]).contains(NOTICE)
}

/// A stack's JSON, and the bytes that each block takes in it.
pub(crate) struct Written {
    pub json: String,
    /// The start and end of each block, with its index.
    pub spans: Vec<(usize, usize, usize)>,
}

/// Writes `terraform` as the settings block, and then the blocks at `order`, which is sorted by kind, type and name.
pub(crate) fn stack(terraform: &Block, blocks: &[Block], order: &[usize], providers: &Requirements) -> Written {
    let printer = Printer { out: String::new(), blocks, providers, block: terraform, loops: Vec::new() };
    let body = BodyWriter { json: JsonWriter::default(), printer };
    let (owned, order): (Vec<usize>, Vec<usize>) =
        order.iter().partition(|&&index| blocks[index].meta.within.is_some());
    let mut writer = StackWriter { body, blocks, owned, spans: Vec::with_capacity(order.len()) };
    writer.json().out.reserve(1024 + 700 * order.len());

    writer.json().open('{');
    writer.json().key("//");
    writer.json().string(NOTICE);
    // The engines read both blocks. Other readers keep the last of a repeated key, which has the backend.
    let settings = terraform.arguments.chunk_by(|_, next| next.name != "required_version");
    for fields in settings.rev() {
        writer.json().key("terraform");
        writer.json().open('{');
        writer.body.fields(fields);
        writer.json().close('}');
    }
    for section in order.chunk_by(|&a, &b| blocks[a].kind == blocks[b].kind) {
        writer.section(section);
    }
    writer.json().close('}');
    writer.json().out.push('\n');
    Written { json: writer.body.json.out, spans: writer.spans }
}

struct StackWriter<'a> {
    body: BodyWriter<'a>,
    blocks: &'a [Block],
    /// The data sources that are written inside a check.
    owned: Vec<usize>,
    spans: Vec<(usize, usize, usize)>,
}

impl StackWriter<'_> {
    fn json(&mut self) -> &mut JsonWriter {
        &mut self.body.json
    }

    /// Writes blocks of one kind.
    fn section(&mut self, indices: &[usize]) {
        let blocks = self.blocks;
        let kind = blocks[indices[0]].kind;
        self.json().key(keyword(kind));
        if !kind.has_type() {
            return self.group(indices, kind.is_anonymous());
        }
        self.json().open('{');
        for group in indices.chunk_by(|&a, &b| blocks[a].type_name == blocks[b].type_name) {
            self.json().key(&blocks[group[0]].type_name);
            self.group(group, kind == BlockKind::Provider);
        }
        self.json().close('}');
    }

    fn group(&mut self, indices: &[usize], as_array: bool) {
        let blocks = self.blocks;
        self.json().open(if as_array { '[' } else { '{' });
        for &index in indices {
            // The span takes in the block's key, where some diagnostics point.
            let start = self.json().out.len() + 1;
            if as_array {
                self.json().member()
            } else {
                self.json().key(&blocks[index].name)
            }
            if blocks[index].kind.is_anonymous() {
                // A body may be a list of objects.
                self.json().open('[');
                self.json().member();
                self.block(index);
                self.json().close(']');
            } else {
                self.block(index);
            }
            let end = self.json().out.len();
            self.spans.push((start, end, index));
        }
        self.json().close(if as_array { ']' } else { '}' });
    }

    fn block(&mut self, index: usize) {
        let block = &self.blocks[index];
        self.body.printer.block = block;
        if block.kind == BlockKind::Local {
            return self.body.value(&block.arguments[0].value);
        }
        self.json().open('{');
        if block.kind == BlockKind::Provider && !block.name.is_empty() {
            self.body.fields(&[Field::new("alias", LITERAL, Node::text(&block.name))]);
        }
        self.body.fields(&block.arguments);
        if block.kind == BlockKind::Check {
            let owned: Vec<_> =
                self.owned.iter().copied().filter(|&data| self.blocks[data].meta.within == Some(index)).collect();
            if !owned.is_empty() {
                self.section(&owned);
            }
        }
        self.json().close('}');
    }
}

fn keyword(kind: BlockKind) -> &'static str {
    match kind {
        BlockKind::Provider => "provider",
        BlockKind::Variable => "variable",
        BlockKind::Local => "locals",
        BlockKind::Data => "data",
        BlockKind::Ephemeral => "ephemeral",
        BlockKind::Resource => "resource",
        BlockKind::Module => "module",
        BlockKind::Action => "action",
        BlockKind::Check => "check",
        BlockKind::Output => "output",
        BlockKind::Moved => "moved",
        BlockKind::Import => "import",
        BlockKind::Removed => "removed",
    }
}
