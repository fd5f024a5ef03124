//! `synth --blocks`: the blocks of stacks in both syntaxes, for `terrane diff`.

use std::io;

use terrane_common::StackPath;

use super::{build::build, entry::describe, load::load, lock::Lock, options::Options, program::Program};
use crate::{
    Error, Errors,
    blocks::Block,
    manifest::{Format, ListedBlock, StackBlocks},
    passes::FinishedStack,
    schema::BlockKind,
    write,
};

/// Reads a JSON list of `[STACK, FORMAT]` from standard input, and gives one line of JSON for each. With `--keep-going`,
/// other stacks may have errors.
pub(super) fn list_blocks(program: Program, options: &Options) -> Result<String, Errors> {
    let request = io::read_to_string(io::stdin()).map_err(Error::from)?;
    let request: Vec<(StackPath, Format)> = serde_json::from_str(&request).map_err(Error::from)?;
    let mut fleet = load(program, options)?;
    Lock::read(&fleet.paths)?.remind(&mut fleet);
    let (context, mut lines) = (fleet.context(false), String::new());
    for (stack, format) in request {
        let spec = &fleet.stacks[fleet.index_of(&stack)?];
        let mut built = build(&fleet, &context, spec).map_err(|errors| Errors::of(Some(&stack), errors))?;
        let hash = describe(spec, &mut built, format, None).entry.hash;
        lines +=
            &serde_json::to_string(&StackBlocks { stack, hash, blocks: blocks(&built.stack) }).map_err(Error::from)?;
        lines.push('\n');
    }
    Ok(lines)
}

fn blocks(stack: &FinishedStack) -> Vec<ListedBlock> {
    let listed = |block: Option<&Block>| {
        let (json, hcl) = write::in_both_formats(stack, block);
        ListedBlock { name: block.map_or_else(|| "terraform".to_owned(), name), json, hcl }
    };
    let blocks = stack.blocks().chain(stack.overrides()).filter(|block| block.meta.check.is_none());
    [None].into_iter().chain(blocks.map(Some)).map(listed).collect()
}

fn name(block: &Block) -> String {
    match block.kind {
        kind if kind.is_anonymous() => format!("{} {}", kind.keyword(), block.name),
        BlockKind::Variable | BlockKind::Local => format!("{}.{}", block.kind.keyword(), block.name),
        _ => block.address(),
    }
}
