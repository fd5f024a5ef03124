//! `synth --blocks`: the blocks of stacks in both syntaxes, for `terrane diff`.

use super::{build::build, load::load, options::Options, program::Program};
use crate::{
    Error, Errors,
    blocks::Block,
    manifest::{ListedBlock, StackBlocks},
    passes::FinishedStack,
    schema::BlockKind,
    write,
};

/// One line of JSON for each chosen stack. With `--keep-going`, other stacks may have errors.
pub(super) fn list_blocks(program: Program, options: &Options) -> Result<String, Errors> {
    let fleet = load(program, options)?;
    let (context, mut lines) = (fleet.context(false), String::new());
    for spec in fleet.stacks.iter().filter(|spec| options.chooses(spec.site.path())) {
        let built = build(&fleet, &context, spec).map_err(|errors| Errors::of(Some(&spec.site.path), errors))?;
        let line = StackBlocks { stack: spec.site.path.clone(), blocks: blocks(&built.stack) };
        lines += &serde_json::to_string(&line).map_err(Error::from)?;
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
