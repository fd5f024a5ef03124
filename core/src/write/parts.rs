//! What the JSON and HCL writers share.

use crate::{
    blocks::{Block, Role},
    expr::{
        node::{BlockId, Field, Item, Kind, Node},
        print::Printer,
    },
    schema::{BlockKind, flag::BLOCK},
};

/// The comment at the top of each file.
pub(super) const NOTICE: &str = "Written by Terrane. Change the Rust or the live tree, then run synth.";

/// What goes in one file.
pub(super) struct Contents<'a> {
    /// The body of its `terraform` block. If this is empty, it has none.
    pub terraform: &'a [Field],
    /// Sorted by kind, type and name.
    pub blocks: Vec<&'a Block>,
}

/// The text of one file.
pub(crate) struct Text {
    pub text: String,
    pub spans: Vec<Span>,
}

/// The bytes that one block takes in its file.
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    pub block: BlockId,
}

impl<'a> Contents<'a> {
    /// The blocks that are written at the top level.
    pub fn top_level(&self) -> Vec<&'a Block> {
        self.blocks.iter().copied().filter(|block| block.meta.check.is_none()).collect()
    }
}

/// Tells `printer` what `block` calls its own variables.
pub(super) fn start_block(printer: &mut Printer<'_>, block: &Block) {
    let variables = block.meta.bindings.iter().map(|&(binding, role)| {
        let value = match role {
            Role::Each | Role::ImportIndex => "each.value".to_owned(),
            Role::Count => "count.index".to_owned(),
            Role::Own if block.kind == BlockKind::Variable => block.address(),
            Role::Own => "self".to_owned(),
        };
        (binding, if role == Role::Each { "each.key".to_owned() } else { value.clone() }, value)
    });
    printer.start_block(variables.collect());
}

/// The text of one member of `depends_on`, `ignore_changes` or their like.
pub(super) fn bare_address<'a>(printer: &'a mut Printer<'_>, node: &Node) -> &'a str {
    printer.out.clear();
    printer.expression(node);
    // `ignore_changes` names attributes of the block without saying whose they are.
    printer.out.strip_prefix("self.").unwrap_or(&printer.out)
}

/// Whether `field` is `ignore_changes = all`.
pub(super) fn ignores_all(field: &Field) -> bool {
    matches!(field.value.kind(), Some(Kind::List(members)) if members.iter().any(|member| member.as_text() == Some("all")))
}

/// The blocks of `field`, if some of them need `dynamic`.
pub(super) fn dynamic_items(field: &Field) -> Option<Vec<Item>> {
    match field.value.kind().filter(|_| field.is(BLOCK))? {
        Kind::Dynamic(items) => Some(items.clone()),
        Kind::Call(_, arguments) => match arguments.first()?.kind()? {
            Kind::Dynamic(items) => Some(items.clone()),
            _ => None,
        },
        Kind::Entries(entries) => Some(
            entries.iter().map(|(key, body)| Item { key: Some(key.clone()), body: body.clone(), each: None }).collect(),
        ),
        _ => None,
    }
}
