//! The steps from what a blueprint added to the files of a stack.

use super::{Contents, Export, Import, Rules, moves, providers::Requirements, rules, tags, verify};
use crate::{
    Block, BlockKind, Error,
    bindings::flag::{BLOCK, LITERAL, SINGLE, UNWRITTEN},
    blocks::body::Body,
    content::Content,
    expr::node::{Function, Kind, Node},
    live::Feature,
    manifest::Waived,
    policy,
    synth::{Fleet, Slot},
    write,
};

/// A stack that has passed every check of its own.
pub(crate) struct Finished {
    /// Its JSON first, then any other files.
    pub files: Vec<(String, Content)>,
    pub blocks: Vec<Block>,
    /// The start, end and index of each block in the JSON.
    pub spans: Vec<(usize, usize, usize)>,
    pub providers: Requirements,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    pub waived: Vec<Waived>,
    pub rules: Rules,
}

impl Finished {
    /// The blocks of its JSON, in the order they are written.
    pub fn written(&self) -> impl Iterator<Item = &Block> {
        self.spans.iter().map(|(.., index)| &self.blocks[*index])
    }
}

pub(crate) fn finish(mut contents: Contents, fleet: &Fleet, slot: &Slot) -> Result<Finished, Vec<Error>> {
    let (site, app) = (&slot.site, &fleet.app);
    refuse_unused_names(&mut contents, slot);
    check_remotes(&mut contents, slot);
    rules::apply(&mut contents);
    let mut providers = Requirements::default();
    require_function_providers(&mut providers, &contents.blocks, slot);
    providers.require_for(&contents.blocks, slot);
    for source in &slot.earlier_providers {
        providers.require_source(source, &site.config);
    }
    providers.configure(&mut contents.blocks, slot, &mut contents.errors);
    if site.config.tagging {
        tags::apply(&mut contents, &(app.tagging)(site), slot);
    }
    for transform in &app.transforms {
        contents.blocks.iter_mut().for_each(|block| transform(block, site));
    }
    if site.config.tagging && !app.transforms.is_empty() {
        tags::yield_to_transforms(&mut contents.blocks, &(app.tagging)(site));
    }
    slot.folder().inspect(|folder| folder.configure(&mut contents, slot));
    if site.config.retired {
        retire(&mut contents);
    }
    let waived = policy::enforce(&mut contents, &app.policies, slot);
    providers.assign_names(&mut contents.blocks);
    crate::adopt::module::connect(&mut contents, &providers, fleet);
    moves::add(&mut contents, site);

    for block in &mut contents.blocks {
        block.arguments = block.take_fields();
        block.arguments.retain(|field| !field.is(UNWRITTEN));
        let is_unconfigured = block.kind == BlockKind::Provider
            && (block.name.is_empty() || block.meta.overrides)
            && block.arguments.is_empty();
        block.meta.dropped |= is_unconfigured;
    }
    let kept = |blocks: &[Block]| (0..blocks.len()).filter(|&index| !blocks[index].meta.dropped).collect::<Vec<_>>();
    let secrets = verify::verify(site, &contents.blocks, &kept(&contents.blocks), &mut contents.errors);
    let can_be_ephemeral = site.config.engines.support(Feature::EPHEMERAL).is_ok();
    for (name, usage) in secrets {
        let mut body = Body::new().set::<String>("type", LITERAL, "string").set::<bool>("sensitive", LITERAL, true);
        if can_be_ephemeral && !usage.stored {
            body = body.set::<bool>("ephemeral", LITERAL, true);
        }
        let variable = Block::new(BlockKind::Variable, "", body, usage.source.call);
        contents.blocks.push(Block { name: name.to_string(), source: usage.source, ..variable });
    }

    let mut order = kept(&contents.blocks);
    order.sort_by(|&a, &b| contents.blocks[a].sort_key().cmp(&contents.blocks[b].sort_key()));
    refuse_repeated_addresses(&mut contents, &order);
    refuse_readable_secrets(&mut contents, &order);
    slot.folder().inspect(|folder| folder.check(&mut contents, fleet, slot));
    let Contents { blocks, errors, imports, exports, mut files, rules, .. } = contents;
    if !errors.is_empty() {
        return Err(errors);
    }

    let (overriding, order): (Vec<_>, Vec<_>) = order.into_iter().partition(|&index| blocks[index].meta.overrides);
    let written = write::stack(&settings_block(slot, &providers), &blocks, &order, &providers);
    files.extend(site.config.engines.opentofu_override().map(|(name, text)| (name.to_owned(), Content::file(text))));
    if !overriding.is_empty() {
        let nothing = Block::new(BlockKind::Provider, "", Body::new(), slot.call);
        let written = write::stack(&nothing, &blocks, &overriding, &providers);
        files.push(("terrane_override.tf.json".to_owned(), Content::file(written.json)));
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files.insert(0, ("main.tf.json".to_owned(), Content::file(written.json)));
    Ok(Finished { files, blocks, spans: written.spans, providers, imports, exports, waived, rules })
}

fn require_function_providers(providers: &mut Requirements, blocks: &[Block], slot: &Slot) {
    for block in blocks {
        block.for_each_node(crate::expr::node::mark::PROVIDER_CALL, &mut |kind| {
            if let Kind::Call(Function { provider: Some(info), .. }, _) = kind {
                providers.require(info, block.source.call, &slot.site.config);
            }
        });
    }
}

/// Drops everything but the provider configurations and what they refer to, so that a plan destroys the rest.
fn retire(contents: &mut Contents) {
    let blocks = &mut contents.blocks;
    blocks.iter_mut().for_each(|block| block.meta.dropped = true);
    let mut pending: Vec<usize> =
        (0..blocks.len()).filter(|&index| blocks[index].kind == BlockKind::Provider).collect();
    while let Some(index) = pending.pop() {
        let Some(block) = blocks.get_mut(index).filter(|block| block.meta.dropped) else { continue };
        if matches!(block.kind, BlockKind::Resource | BlockKind::Module) {
            let error =
                block.error(format!("the stack cannot be retired, since a provider needs `{}`", block.address()));
            contents.errors.push(error.help("take out `terrane.retired`, and run `terrane retire` on it"));
            continue;
        }
        block.meta.dropped = false;
        block.for_each_node(u8::MAX, &mut |kind| {
            if let Kind::Reference(target) = kind {
                pending.push(target.index);
            }
        });
    }
    contents.imports.retain(|import| !blocks[import.block].meta.dropped);
    contents.exports.clear();
}

/// Whoever adopts a resource by its old name would otherwise get a new, empty one.
fn refuse_unused_names(Contents { named, errors, .. }: &mut Contents, slot: &Slot) {
    let config = &slot.site.config;
    for kind in config.names.keys().filter(|kind| !config.retired && !named.contains(kind)) {
        let error = Error::at(
            slot.place_of(&format!("terrane.names.{kind}")),
            format!("nothing in the stack is named `{kind}`"),
        );
        errors.push(error.suggest(kind, named.iter().map(String::as_str)));
    }
}

/// A remote is checked even if nothing reads it, since `explain` would show a credential in it.
fn check_remotes(contents: &mut Contents, slot: &Slot) {
    for (name, remote) in &slot.site.config.remotes {
        if let Err(problem) = remote.check_remote() {
            let place = slot.place_of(&format!("terrane.remotes.{name}.{}", problem.key));
            contents.errors.push(Error::at(place, problem.message));
        }
    }
}

fn refuse_repeated_addresses(contents: &mut Contents, order: &[usize]) {
    for pair in order.windows(2) {
        let [first, second] = [&contents.blocks[pair[0]], &contents.blocks[pair[1]]];
        // A repeated id has been reported already.
        let is_new = first.id != second.id || first.id.is_empty() || contents.errors.is_empty();
        if first.sort_key() == second.sort_key() && is_new {
            let message = match second.kind {
                BlockKind::Moved => format!("`{}` is moved to two places", second.name),
                _ => format!("`{}` is declared twice", second.address()),
            };
            contents.errors.push(second.error(message).see(first.source.call, "the other is here"));
        }
    }
}

fn refuse_readable_secrets(contents: &mut Contents, order: &[usize]) {
    let outputs = order.iter().map(|&index| &contents.blocks[index]).filter(|block| block.kind == BlockKind::Output);
    for output in outputs.filter(|output| output.is_marked("sensitive")) {
        contents.errors.extend(readable_secret(&output.address(), &contents.exports, |message| output.error(message)));
    }
}

/// The error for a sensitive `output`, if the stack has readers. A reader copies every output of a state into its own,
/// and they lose their sensitivity on the way.
pub(crate) fn readable_secret(output: &str, exports: &[Export], error: impl Fn(String) -> Error) -> Option<Error> {
    let error = error(format!("`{output}` is sensitive, and other stacks read this one's outputs"));
    let help = "every reader gets a plain copy; store the secret in a secret manager and pass its id";
    Some(error.see(&exports.first()?.call, "the stack exports a contract here").help(help))
}

fn settings_block(slot: &Slot, providers: &Requirements) -> Block {
    let mut body = Body::new().set::<String>("required_version", LITERAL, slot.site.config.engines.required_version());
    if let Some(providers) = providers.declaration() {
        body.put("required_providers", LITERAL, providers);
    }
    let (name, backend): (_, Node) = slot.state.declaration();
    body.put(name, LITERAL | BLOCK | SINGLE, backend);
    Block::new(BlockKind::Provider, "", body, slot.call)
}

impl Block {
    fn sort_key(&self) -> (BlockKind, &str, &str) {
        (self.kind, &self.type_name, &self.name)
    }
}
