//! Empties a retired stack, so that its plan destroys everything.

use crate::{
    authoring::Draft,
    expr::node::{BlockId, Kind},
    schema::BlockKind,
};

/// Removes everything but the provider configurations and what they refer to.
pub(super) fn apply(Draft { blocks, imports, exports, errors, .. }: &mut Draft) {
    let mut is_kept = vec![false; blocks.next_id().0];
    let providers = blocks.iter().filter(|block| block.kind == BlockKind::Provider);
    let mut pending: Vec<BlockId> = providers.map(|block| block.block_id).collect();
    while let Some(id) = pending.pop() {
        let Some(block) = blocks.get(id).filter(|_| !is_kept[id.0]) else { continue };
        if block.kind.has_state() {
            let error =
                block.error(format!("the stack cannot be retired, since a provider needs `{}`", block.address()));
            errors.push(error.help("take out `terrane.retired`, and run `terrane retire` on it"));
            continue;
        }
        is_kept[id.0] = true;
        block.for_each_node(u8::MAX, &mut |kind| {
            if let Kind::Reference(target) = kind {
                pending.push(target.block);
            }
        });
    }
    blocks.retain(|block| is_kept[block.block_id.0]);
    imports.retain(|import| is_kept[import.block.0]);
    exports.clear();
}
