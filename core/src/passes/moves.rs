//! The `moved` and `import` blocks that resources ask for.

use std::collections::HashMap;

use terrane_common::address;

use super::existing::ExistingHcl;
use crate::{
    Error, Expr, Number,
    authoring::{Draft, Rule, Scopes, no_effect, no_state},
    blocks::{Block, Blocks, Body, Role, Source, ids},
    error::Caller,
    expr::node::{Field, Kind, Node},
    func,
    live::{Site, StackSettings},
    schema::{
        BlockKind,
        flag::{BARE, LITERAL, UNQUOTED},
    },
};

/// A resource's earlier places multiply with those of each scope around it.
const MAX_EARLIER_ADDRESSES: usize = 256;

/// Adds a `moved` block for each earlier address of each resource, and an `import` block for each that is adopted.
pub(super) fn add(Draft { blocks, scopes, errors, .. }: &mut Draft, site: &Site) {
    let mut added = Vec::new();
    let has_moved_scope = scopes.rules().any(|(rule, _)| matches!(rule, Rule::MovedFrom(_)));
    for block in blocks.iter() {
        if !block.kind.has_state() {
            let calls = block.meta.moved_from.iter().map(|(_, call)| *call);
            let calls = calls.chain(block.meta.import.as_ref().map(|_| block.source.call));
            errors.extend(calls.map(|call| no_effect(&no_state(block), call)));
            continue;
        }
        if let Some(id) = &block.meta.import {
            added.push(import(block, block.reference(&site.path, 0), id));
        }
        if !has_moved_scope && block.meta.moved_from.is_empty() {
            continue;
        }
        // Terraform lets only one move end at an address, so the earlier addresses form a chain. A state holds at
        // most one of them, and follows the chain from there.
        let mut to = block.address();
        let earlier = earlier_addresses(block, scopes).unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        });
        for (from, call) in earlier {
            let body = Body::new().set::<String>("from", LITERAL | UNQUOTED, &from).set::<String>(
                "to",
                LITERAL | UNQUOTED,
                to,
            );
            let source = Source { call, ..block.source };
            added.push(Block { name: from.clone(), source, ..Block::new(BlockKind::Moved, "", body, call) });
            to = from;
        }
    }
    added.into_iter().for_each(|block| _ = blocks.push(block));
    refuse_declared_sources(blocks, errors);
}

/// Adds an `import` block for each of the live tree's `terrane.import_ids`.
pub(super) fn add_live_imports(draft: &mut Draft, settings: &StackSettings, existing: &ExistingHcl) {
    let config = &settings.site.config;
    for (to, id) in config.import_ids.iter().filter(|_| !config.retired) {
        let stored = draft.blocks.iter().filter(|block| block.kind.has_state()).map(Block::address);
        let declared = Vec::from_iter(stored.chain(existing.declared.keys().cloned()));
        let location = settings.location_at(&["terrane", "import_ids", to]);
        if address::is_address(to) && declared.iter().any(|outer| address::is_at_or_below(to, outer)) {
            let body = Body::new().set::<String>("to", LITERAL | UNQUOTED, to).set::<String>("id", 0, id);
            draft.blocks.push(Block { name: to.clone(), ..Block::new(BlockKind::Import, "", body, settings.call) });
        } else {
            let error = Error::at(location, format!("the stack has no resource `{to}` to import into"));
            draft.errors.push(error.suggest(to, declared.iter().map(String::as_str)));
        }
    }
}

fn earlier_addresses(block: &Block, scopes: &Scopes) -> Result<Vec<(String, Caller)>, Error> {
    // A pinned address does not change with the scopes around it.
    let pinned = block.name != ids::name_of(&block.id);
    let mut ids = vec![(block.id.to_string(), block.source.call)];
    let mut addresses = Vec::new();
    for entry in scopes.around(block).take(if pinned { 1 } else { usize::MAX }) {
        let scope = &*entry.id;
        let is_own = scope.len() == block.id.len();
        let own = block.meta.moved_from.iter().filter(|_| is_own).map(|(old, call)| (old, *call));
        let inherited = entry.rules.iter().filter_map(|(rule, call)| match rule {
            Rule::MovedFrom(old) => Some((old, *call)),
            _ => None,
        });
        let inner = ids.clone();
        for (old, call) in own.chain(inherited) {
            let is_present = || {
                let message = format!("`{old}` is where it is now, so this call would have no effect");
                Error::at(call, message).help("give the id that it had before, or remove the call")
            };
            if is_own && address::is_address(old) {
                if *old == block.address() {
                    return Err(is_present());
                }
                addresses.push((old.clone(), call));
                continue;
            }
            if old.starts_with("module.") && address::is_address(old) {
                let prefix = block.address().strip_suffix(&block.name).unwrap_or_default().to_owned();
                let rests = inner.iter().filter_map(|(id, _)| id.strip_prefix(scope)?.strip_prefix('/'));
                addresses.extend(rests.map(|rest| (format!("{old}.{prefix}{}", ids::name_of(rest)), call)));
                continue;
            }
            let parent = scope.rsplit_once('/').map_or("", |(parent, _)| parent);
            let resolved = ids::resolve(parent, old).map_err(|problem| {
                Error::at(call, problem).help(
                    "give the earlier ids, joined with `/`; only a single resource takes the address of a resource",
                )
            })?;
            if resolved == scope && !pinned {
                return Err(is_present());
            }
            let rests = inner.iter().filter_map(|(id, _)| id.strip_prefix(scope));
            let rests = rests.filter(|rest| rest.is_empty() || rest.starts_with('/'));
            ids.extend(rests.map(|rest| (format!("{resolved}{rest}").trim_start_matches('/').to_owned(), call)));
        }
        if ids.len() > MAX_EARLIER_ADDRESSES {
            let message = format!("`{}` has more than {MAX_EARLIER_ADDRESSES} earlier addresses", block.id);
            return Err(block.error(message).help("remove each `moved_from` that every state has applied"));
        }
    }
    let current = block.address();
    let prefix = &current[..current.len() - block.name.len()];
    let by_id = ids.into_iter().skip(1).filter(|(id, _)| !id.is_empty());
    let mut earlier: Vec<(String, Caller)> = Vec::new();
    for (old, call) in by_id.map(|(id, call)| (format!("{prefix}{}", ids::name_of(&id)), call)).chain(addresses) {
        if old != current && earlier.iter().all(|(seen, _)| *seen != old) {
            earlier.push((old, call));
        }
    }
    Ok(earlier)
}

fn import(block: &Block, reference: Node, id: &Field) -> Block {
    let mut body = Body::new().with(id.name.clone(), id.flags, id.value.clone());
    let mut bindings = Vec::new();
    let mut to = reference;
    for &(binding, role) in &block.meta.bindings {
        let (role, over) = match (role, block.meta.field("for_each"), block.meta.field("count")) {
            (Role::Each, Some(collection), _) => (Role::Each, collection.clone()),
            // OpenTofu takes a tuple here, which a loop gives, but no list.
            (Role::Count, _, Some(count)) => {
                (Role::ImportIndex, func::range(0, Expr::<Number>::of(count.clone()), 1).map(|index| index).0)
            }
            _ => continue,
        };
        body.put("for_each", 0, over);
        bindings.push((binding, role));
        to = Node::new(Kind::Index(to, binding.key()));
    }
    let mut import = Block::new(BlockKind::Import, "", body.with("to".into(), BARE, to), block.source.call);
    import.meta.bindings = bindings;
    Block { name: block.address(), source: block.source, ..import }
}

fn refuse_declared_sources(blocks: &Blocks, errors: &mut Vec<Error>) {
    let is_source = |block: &&Block| matches!(block.kind, BlockKind::Moved | BlockKind::Removed);
    if !blocks.iter().any(|block| is_source(&block)) {
        return;
    }
    let stored = blocks.iter().filter(|block| block.kind.has_state());
    let declared: HashMap<String, &Block> = stored.map(|block| (block.address(), block)).collect();
    // A resource that gains `for_each` is moved from its own address to one of its instances.
    let stays = |block: &Block| {
        let to = Field::find(&block.arguments, "to").and_then(|to| to.value.instance_of());
        to.and_then(|to| blocks.get(to.block)).is_some_and(|target| target.address() == block.name)
    };
    for block in blocks.iter().filter(is_source).filter(|block| !stays(block)) {
        if let Some(declared) = declared.get(&block.name) {
            let verb = if block.kind == BlockKind::Moved { "moved away" } else { "removed" };
            let error = block.error(format!("`{}` cannot be {verb}, since it is still declared", block.name));
            errors.push(error.see(declared.source.call, "declared here").help("give that one another id"));
        }
    }
}
