//! Makes the generated blocks fit beside those of an HCL stack's own folder.

use std::collections::HashMap;

use terrane_common::SourceLocation;

use super::{
    merge::{HclArgument, merge_field},
    providers::Requirements,
};
use crate::{
    Error,
    authoring::{ALLOWED_ACCOUNTS, Draft},
    blocks::{Block, Blocks},
    expr::node::{BlockId, Field},
    live::Config,
    manifest,
    schema::BlockKind,
};

/// What an HCL stack's own root module declares. For a stack that is made in Rust, this is empty.
#[derive(Default)]
pub(crate) struct ExistingHcl {
    pub requirements: Vec<HclRequirement>,
    /// Sorted by name and then by alias.
    pub configurations: Vec<HclConfiguration>,
    /// The line of each block, by its address.
    pub declared: HashMap<String, SourceLocation>,
    /// The addresses of its locals.
    pub locals: Vec<String>,
    pub sensitive_outputs: Vec<String>,
    /// The variables that take their value at plan time.
    pub variables: Vec<manifest::Variable>,
    /// The addresses of the resources with `prevent_destroy`, in it and in its local modules.
    pub protected: Vec<String>,
    /// The address, source and version of each call of a remote module, in it and in its local modules.
    pub remote_modules: Vec<(String, String, String)>,
    /// How many managed resources it has.
    pub resources: usize,
}

/// A provider that the HCL needs.
pub(crate) struct HclRequirement {
    /// The root module's name for it, if it has one.
    pub name: Option<String>,
    pub source: String,
    /// The same without the default registry's host, as bindings have it.
    pub short_source: String,
    pub constraint: String,
    /// The version in the folder's lock file.
    pub locked: String,
}

/// A `provider` block of the HCL.
pub(crate) struct HclConfiguration {
    pub name: String,
    pub alias: String,
    /// Without the default registry's host.
    pub source: Option<String>,
    pub location: SourceLocation,
    /// Whether it is an alias that takes what it leaves out from the default configuration's generated arguments.
    pub inherits: bool,
    /// Whether it says itself which accounts it may use.
    pub checks_account: bool,
    /// For policies to see. They are not written.
    pub arguments: Vec<Field>,
    /// The same for a default configuration, in a form that can be written.
    pub repeatable: Vec<(String, HclArgument)>,
}

impl ExistingHcl {
    pub(super) fn require_providers(&self, providers: &mut Requirements, config: &Config) {
        for HclRequirement { name, source, short_source, constraint, locked } in &self.requirements {
            let source =
                if providers.iter().any(|known| known.source == *short_source) { short_source } else { source };
            providers.require_as(name.as_deref(), source, constraint, locked, config);
        }
    }

    /// Turns the generated configuration of each provider that the HCL configures too into an override. Returns those.
    pub(super) fn override_providers(&self, Draft { blocks, files, errors, .. }: &mut Draft) -> Vec<BlockId> {
        let mut overrides = Vec::new();
        // Backwards, so that aliases copy a default configuration before it gains the folder's own arguments.
        for configuration in self.configurations.iter().rev() {
            let HclConfiguration { name, alias, source, arguments, .. } = configuration;
            let is_default = |block: &&Block| {
                let is_own = |info: &crate::schema::ProviderInfo| Some(info.source) == source.as_deref();
                let is_own = block.provider.map_or(block.type_name == *name, is_own);
                block.kind == BlockKind::Provider && block.name.is_empty() && is_own
            };
            let Some(default) = blocks.iter().find(is_default) else { continue };
            let id = match alias.is_empty() {
                true => default.block_id,
                false => blocks.push(Block { name: alias.clone(), ..default.clone() }).block_id,
            };
            let block = &mut blocks[id];
            if !alias.is_empty() && !configuration.inherits {
                // Anything else could move it to another account.
                block.arguments.retain(|field| field.name == ALLOWED_ACCOUNTS && !configuration.checks_account);
            }
            for (key, own) in &configuration.repeatable {
                let given = block.arguments.iter_mut().find(|field| field.name == **key);
                if given.is_some_and(|given| merge_field(own, given, files).is_err()) {
                    let message =
                        format!("the live tree's `{key}` cannot be merged with blocks that are repeated or `dynamic`");
                    let help = format!(
                        "remove one of the two, or replace these with a list: `[[terrane.providers.{name}.{key}]]`"
                    );
                    errors.push(Error::at(&configuration.location, message).help(help));
                }
            }
            // The live tree says where a stack runs, so it wins. An alias exists to differ, so there the folder does.
            let at = if alias.is_empty() { 0 } else { block.arguments.len() };
            block.arguments.splice(at..at, arguments.iter().cloned());
            Field::normalize(&mut block.arguments);
            overrides.push(id);
        }
        overrides
    }

    pub(super) fn refuse_repeated_addresses(&self, blocks: &Blocks, overrides: &[BlockId], errors: &mut Vec<Error>) {
        for block in blocks.iter().filter(|block| {
            !self.declared.is_empty() && block.kind != BlockKind::Import && !overrides.contains(&block.block_id)
        }) {
            if let Some(other) = self.declared.get(&block.address()) {
                let error = block.error(format!("`{}` is declared twice", block.address()));
                errors.push(error.see(other, "the other is here"));
            }
        }
    }
}
