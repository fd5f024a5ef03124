//! The order of the passes.

use super::{
    existing::ExistingHcl,
    finished::FinishedStack,
    inherit, moves,
    policy::{self, Policy},
    provider_rules,
    providers::Requirements,
    raw, retire, secrets, settings, switched_off, tags, verify,
};
use crate::{
    Error,
    authoring::{Context, Draft},
    blocks::{Block, Blocks},
    expr::node::{BlockId, Field, Node},
    files::Files,
    live::{Site, StackSettings},
    modules,
    schema::{
        BlockKind,
        flag::{BLOCK, LITERAL, UNWRITTEN},
    },
};

type Tagging = dyn Fn(&Site) -> Vec<(String, String)> + Send + Sync;
type Transform = dyn Fn(&mut Block, &Site) + Send + Sync;

/// What an app applies to every stack.
pub(crate) struct Conventions {
    pub tagging: Box<Tagging>,
    pub transforms: Vec<Box<Transform>>,
    pub policies: Vec<Policy>,
}

/// What the passes read besides the draft.
pub(crate) struct Inputs<'a> {
    pub settings: &'a StackSettings,
    pub context: &'a Context,
    pub conventions: &'a Conventions,
    pub existing: &'a ExistingHcl,
    /// Providers that the stack has used before. They stay configured, so that what they made can be destroyed.
    pub earlier_providers: &'a [String],
}

/// Runs every pass. Returns the stack, and the files that go beside its configuration.
pub(crate) fn run(mut draft: Draft, inputs: &Inputs<'_>) -> Result<(FinishedStack, Files), Vec<Error>> {
    let Inputs { settings, context, conventions, existing, earlier_providers } = *inputs;
    let (site, config) = (&settings.site, &*settings.site.config);

    // Complete the blocks.
    inherit::apply(&mut draft.blocks, &draft.scopes);
    let mut providers = Requirements::default();
    providers.require_typed(&draft.blocks, config);
    existing.require_providers(&mut providers, config);
    providers.require_untyped(&draft.blocks, config);
    earlier_providers.iter().for_each(|source| providers.require_source(source, config));
    providers.configure(&mut draft.blocks, settings, &mut draft.errors);
    tag_and_transform(&mut draft, conventions, settings);
    let overrides = existing.override_providers(&mut draft);
    let protected = protected_resources(&draft.blocks);
    if config.retired {
        retire::apply(&mut draft);
    }

    // Judge them. Nothing that a policy can see changes after this.
    let verdict = policy::enforce(&draft.blocks, &draft.scopes, &conventions.policies, site, &|_| true);
    let waived = verdict.apply(&mut draft.blocks, &mut draft.errors);

    // Put them in the form that is written.
    providers.assign_names(&mut draft.blocks);
    modules::connect(&mut draft, &|source| providers.name_of(source), context, settings);
    moves::add(&mut draft, site);
    moves::add_live_imports(&mut draft, settings, existing);
    switched_off::hide_arguments(&mut draft.blocks);
    provider_rules::check(&draft.blocks, &providers, settings, &mut draft.errors);
    flatten(&mut draft.blocks, &overrides);
    let secrets = verify::verify(site, &draft.blocks, &mut draft.errors);
    secrets::declare_variables(&mut draft.blocks, secrets, config);

    // Check the whole.
    let mut order = draft.blocks.ids();
    order.sort_by(|&a, &b| sort_key(&draft.blocks[a]).cmp(&sort_key(&draft.blocks[b])));
    refuse_repeated_addresses(&draft.blocks, &order, &mut draft.errors);
    existing.refuse_repeated_addresses(&draft.blocks, &overrides, &mut draft.errors);
    raw::check_references(&draft.blocks, existing, &mut draft.errors);
    secrets::refuse_readable_outputs(&mut draft, existing);
    settings::check(&mut draft, settings);

    let Draft { blocks, scopes, imports, exports, files, errors, .. } = draft;
    if !errors.is_empty() {
        return Err(errors);
    }
    let (overrides, order) = order.into_iter().partition(|id| overrides.contains(id));
    let version = |constraint| Field::new("required_version", LITERAL, Node::text(constraint));
    let mut terraform = vec![settings.state.seen_from(settings.workdir()).declaration()];
    terraform.extend(providers.declaration().map(|all| Field::new("required_providers", LITERAL | BLOCK, all)));
    terraform.push(version(config.engines.required_version()));
    let opentofu_terraform = Vec::from_iter(config.engines.opentofu_version().map(version));
    let owned = blocks.iter().filter_map(|data| Some((data.meta.check?, data.block_id))).collect();
    let stack = FinishedStack {
        terraform,
        opentofu_terraform,
        blocks,
        order,
        owned,
        overrides,
        providers,
        scopes,
        imports,
        exports,
        waived,
        protected,
    };
    Ok((stack, files))
}

fn tag_and_transform(draft: &mut Draft, conventions: &Conventions, settings: &StackSettings) {
    let site = &settings.site;
    let conventional = site.config.tagging.then(|| (conventions.tagging)(site));
    if let Some(conventional) = &conventional {
        tags::apply(&mut draft.blocks, conventional, settings, &mut draft.errors);
    }
    for transform in &conventions.transforms {
        for block in draft.blocks.iter_mut() {
            // A transform may put another block in this one's place.
            let place = (block.block_id, block.scope);
            transform(block, site);
            (block.block_id, block.scope) = place;
        }
    }
    if let Some(conventional) = conventional.filter(|_| !conventions.transforms.is_empty()) {
        tags::yield_to_transforms(&mut draft.blocks, &conventional);
    }
}

fn protected_resources(blocks: &Blocks) -> Vec<String> {
    let is_protected = |block: &&Block| {
        // An escape hatch sets `lifecycle` as a plain argument.
        let typed = block.meta.lifecycle.get("prevent_destroy").cloned();
        let protection = typed.unwrap_or_else(|| block.get("lifecycle.prevent_destroy").0);
        block.kind == BlockKind::Resource && matches!(protection, Node::Bool(true))
    };
    blocks.iter().filter(is_protected).map(Block::address).collect()
}

/// Moves meta-arguments in among the arguments, and removes the provider blocks that would say nothing.
fn flatten(blocks: &mut Blocks, overrides: &[BlockId]) {
    for block in blocks.iter_mut() {
        block.flatten();
        block.arguments.retain(|field| !field.is(UNWRITTEN));
    }
    blocks.retain(|block| {
        let is_optional = block.name.is_empty() || overrides.contains(&block.block_id);
        !(block.kind == BlockKind::Provider && is_optional && block.arguments.is_empty())
    });
}

fn sort_key(block: &Block) -> (BlockKind, &str, &str) {
    (block.kind, if block.kind.has_type() { &block.type_name } else { "" }, &block.name)
}

fn refuse_repeated_addresses(blocks: &Blocks, order: &[BlockId], errors: &mut Vec<Error>) {
    for pair in order.windows(2) {
        let [first, second] = [&blocks[pair[0]], &blocks[pair[1]]];
        // A repeated id has been reported already.
        let is_new = first.id != second.id || first.id.is_empty() || errors.is_empty();
        if sort_key(first) == sort_key(second) && is_new {
            let message = match second.kind {
                BlockKind::Moved => format!("`{}` is moved to two places", second.name),
                _ => format!("`{}` is declared twice", second.address()),
            };
            errors.push(second.error(message).see(first.source.call, "the other is here"));
        }
    }
}
