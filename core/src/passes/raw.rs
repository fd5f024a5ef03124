//! Checks that the addresses in `raw_expr!` text are declared in the stack.

use std::collections::HashSet;

use super::existing::ExistingHcl;
use crate::{
    Error,
    blocks::{Block, Blocks},
    expr::{
        node::{Kind, Node, mark},
        raw::traversals,
    },
    schema::{BlockKind, flag::BARE},
};

/// What Terraform defines by itself.
const BUILT_IN: [&str; 6] = ["count", "each", "path", "self", "terraform", "tofu"];

pub(super) fn check_references(blocks: &Blocks, existing: &ExistingHcl, errors: &mut Vec<Error>) {
    let mut declared: Option<HashSet<String>> = None;
    for block in blocks.iter() {
        let mut used = Vec::new();
        // The other bare arguments name providers, or attributes of the block itself.
        let fields = block.arguments.iter().filter(|field| !field.is(BARE) || field.name == "depends_on");
        fields.for_each(|field| collect(&field.value, &mut used));
        for address in used {
            let address = address.strip_prefix("resource.").unwrap_or(&address);
            let declared = declared.get_or_insert_with(|| addresses(blocks, existing));
            if !declared.contains(address) {
                errors.push(undeclared(block, address, declared));
            }
        }
    }
}

/// Adds the addresses that the raw text in `node` refers to.
fn collect(node: &Node, used: &mut Vec<String>) {
    let Some(kind) = node.kind().filter(|_| node.has(mark::RAW)) else { return };
    match kind {
        Kind::Object(fields) => {
            fields.iter().filter(|field| !field.is(BARE)).for_each(|field| collect(&field.value, used));
        }
        Kind::Raw(parts) => {
            let found = traversals(parts);
            let mut inner = Vec::new();
            kind.for_each_child(&mut |child| collect(child, &mut inner));
            let own = found.steps.iter().filter(|steps| !BUILT_IN.contains(&&*steps[0])).filter_map(|steps| {
                let length = if ["action", "data", "ephemeral", "resource"].contains(&&*steps[0]) { 3 } else { 2 };
                Some(steps.get(..length)?.join("."))
            });
            // Raw text may be put inside a loop that other raw text declares.
            let is_free =
                |address: &String| !found.loop_variables.iter().any(|name| address.split('.').next() == Some(name));
            used.extend(own.chain(inner).filter(is_free));
        }
        _ => kind.for_each_child(&mut |child| collect(child, used)),
    }
}

fn addresses(blocks: &Blocks, existing: &ExistingHcl) -> HashSet<String> {
    let generated = blocks.iter().filter(|block| !block.kind.is_anonymous() && block.kind != BlockKind::Provider);
    generated.map(Block::address).chain(existing.declared.keys().chain(&existing.locals).cloned()).collect()
}

fn undeclared(block: &Block, address: &str, declared: &HashSet<String>) -> Error {
    let message = format!("a raw expression in `{}` refers to `{address}`, which is not declared", block.address());
    let candidates = declared.iter().map(String::as_str).filter(|known| !known.starts_with("output."));
    block.error(message).help("use the handle that `add` returns, or correct the address").suggest(address, candidates)
}
