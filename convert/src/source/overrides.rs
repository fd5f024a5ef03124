//! Override files, merged into the blocks that they change.

use std::path::Path;

use terrane_hcl::syntax::Block;

use super::{Item, walk};

pub fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".json")
        .rsplit_once('.')
        .is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
}

pub(super) fn apply(items: &mut Vec<Item>, mut change: Item, is_json: &dyn Fn(&Item) -> bool) -> Result<(), String> {
    let address = change.address();
    let Some(base) = items.iter_mut().find(|item| address.is_some() && item.address() == address) else {
        if ["terraform", "provider"].contains(&&*change.block.kind) {
            items.push(change);
            return Ok(());
        }
        return Err("this overrides nothing; remove it".to_owned());
    };
    // What is known of a variable has its overrides already.
    if is_json(base) != is_json(&change) && change.block.kind != "variable" {
        return Err("this overrides a block in the other syntax; make the change in that block".to_owned());
    }
    walk::relocate_block(&mut change.block, base.block.bytes.end);
    base.comments.extend(change.comments);
    merge(&mut base.block, change.block);
    Ok(())
}

/// Arguments replace those of their name, and nested blocks all of their type. `lifecycle` is merged in the same way.
fn merge(base: &mut Block, change: Block) {
    let names = change.attributes.iter().map(|own| &*own.name).chain(change.blocks.iter().map(walk::block_type));
    let names = Vec::from_iter(names.filter(|name| *name != "lifecycle"));
    base.attributes.retain(|own| !names.contains(&&*own.name));
    base.blocks.retain(|own| !names.contains(&walk::block_type(own)));
    base.attributes.extend(change.attributes);
    for nested in change.blocks {
        match base.blocks.iter_mut().find(|own| own.kind == "lifecycle" && nested.kind == "lifecycle") {
            Some(lifecycle) => merge(lifecycle, nested),
            None => base.blocks.push(nested),
        }
    }
}
