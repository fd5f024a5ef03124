//! Declares the variables of secret settings, and keeps secrets from the stacks that read this one.

use super::{existing::ExistingHcl, verify::SecretUses};
use crate::{
    Error,
    authoring::Draft,
    blocks::{Block, Blocks, Body},
    live::{Config, Feature},
    schema::{
        BlockKind,
        flag::{LITERAL, UNQUOTED},
    },
};

pub(super) fn declare_variables(blocks: &mut Blocks, secrets: SecretUses, config: &Config) {
    for (name, usage) in secrets {
        let body = Body::new().set::<String>("type", LITERAL | UNQUOTED, "string");
        let mut body = body.set::<bool>("sensitive", LITERAL, true);
        if !usage.stored && config.engines.support(Feature::EPHEMERAL).is_ok() {
            body = body.set::<bool>("ephemeral", LITERAL, true);
        }
        let variable = Block::new(BlockKind::Variable, "", body, usage.source.call);
        blocks.push(Block { name: name.to_string(), source: usage.source, ..variable });
    }
}

/// A reader copies every output of a state into its own, and they lose their sensitivity on the way.
pub(super) fn refuse_readable_outputs(Draft { blocks, exports, errors, .. }: &mut Draft, existing: &ExistingHcl) {
    let Some(export) = exports.first() else { return };
    let message = |output: &str| format!("`{output}` is sensitive, and other stacks read this one's outputs");
    let generated = blocks.iter().filter(|block| block.kind == BlockKind::Output && block.is_true("sensitive"));
    let generated = generated.map(|output| output.error(message(&output.address())));
    let own = existing.sensitive_outputs.iter().map(|output| Error::at(&existing.declared[output], message(output)));
    errors.extend(generated.chain(own).map(|error| {
        error
            .see(&export.location, "the stack exports a contract here")
            .help("every reader gets a plain copy; store the secret in a secret manager and pass its id, or use `func::nonsensitive` if it is no secret")
    }));
}
