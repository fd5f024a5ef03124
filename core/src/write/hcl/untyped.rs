//! Finds the blocks that only JSON can hold.
//!
//! JSON writes a nested block and an object alike, and the engine tells them apart by the provider's schema. HCL writes
//! them differently. So where synth has no schema for an argument, as with `raw_argument`, it must not guess.

use terrane_common::address;

use crate::{
    blocks::Block,
    expr::node::{Field, Kind, Node},
    schema::{
        BlockKind,
        flag::{BARE, BLOCK, MAP, SINGLE, TRANSIENT, UNQUOTED, UNTYPED},
    },
};

/// In these, JSON has addresses and keywords as strings.
const META_ARGUMENTS: [&str; 6] = ["connection", "depends_on", "lifecycle", "provider", "providers", "provisioner"];

pub(in crate::write) fn block_needs_json(block: &Block) -> bool {
    let is_set_by_hand =
        |field: &Field| META_ARGUMENTS.contains(&&*field.name) && !field.is(BARE | UNQUOTED | SINGLE | TRANSIENT);
    // A module takes no nested blocks.
    block.arguments.iter().any(is_set_by_hand) || (block.kind != BlockKind::Module && needs_json(&block.arguments))
}

/// Whether one of the `fields` of a body, at any depth, may be a nested block or an attribute.
pub(in crate::write) fn needs_json(fields: &[Field]) -> bool {
    fields.iter().any(|field| match field.value.kind() {
        Some(Kind::Object(labelled)) if field.is(BLOCK) && field.is(MAP) => {
            labelled.iter().any(|block| blocks_need_json(&block.value))
        }
        // Where the provider takes blocks for an attribute, an empty list is not the same as no block.
        Some(Kind::List(blocks)) if field.is(UNTYPED) && blocks.is_empty() => true,
        _ if field.is(BLOCK) => blocks_need_json(&field.value),
        _ => field.is(UNTYPED) && (could_be_blocks(&field.value) || !address::is_name(&field.name)),
    })
}

fn blocks_need_json(blocks: &Node) -> bool {
    match blocks.kind() {
        Some(Kind::Object(fields)) => needs_json(fields),
        Some(Kind::List(members) | Kind::Call(_, members)) => members.iter().any(blocks_need_json),
        Some(Kind::Dynamic(items)) => items.iter().any(|item| blocks_need_json(&item.body)),
        Some(Kind::Entries(entries)) => entries.iter().any(|(_, body)| blocks_need_json(body)),
        _ => false,
    }
}

/// Whether `value` is an object, or a list of nothing but objects.
pub(super) fn could_be_blocks(value: &Node) -> bool {
    match value.kind() {
        Some(Kind::List(members)) => members.iter().all(could_be_blocks),
        kind => matches!(kind, Some(Kind::Object(_))),
    }
}
