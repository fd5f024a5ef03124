//! A stack that has passed every check of its own.

use std::collections::HashMap;

use super::providers::Requirements;
use crate::{
    authoring::{Export, Import, Scopes},
    blocks::{Block, Blocks},
    expr::{
        node::{BlockId, Field, Target},
        print::Names,
    },
    manifest::Waived,
    schema::{BlockKind, ProviderInfo},
};

/// A stack that nothing changes any longer. It is all that a writer sees.
///
/// Each block has its meta-arguments among its arguments, and each field's flags say whether it is a nested block.
pub(crate) struct FinishedStack {
    pub(super) terraform: Vec<Field>,
    pub(super) opentofu_terraform: Vec<Field>,
    pub(super) blocks: Blocks,
    pub(super) order: Vec<BlockId>,
    /// The data source of each check that has one.
    pub(super) owned: HashMap<BlockId, BlockId>,
    pub(super) overrides: Vec<BlockId>,
    pub(super) providers: Requirements,
    pub(super) scopes: Scopes,
    pub(super) imports: Vec<Import>,
    pub(super) exports: Vec<Export>,
    pub(super) waived: Vec<Waived>,
    pub(super) protected: Vec<String>,
}

impl FinishedStack {
    /// The body of the `terraform` block.
    pub fn terraform(&self) -> &[Field] {
        &self.terraform
    }

    /// What OpenTofu needs in place of parts of that.
    pub fn opentofu_terraform(&self) -> &[Field] {
        &self.opentofu_terraform
    }

    /// The blocks, sorted by kind, type and name.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.order.iter().map(|&id| &self.blocks[id])
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id]
    }

    /// The data source that is written inside `block`.
    pub fn inside(&self, block: &Block) -> Option<&Block> {
        self.owned.get(&block.block_id).map(|&id| &self.blocks[id])
    }

    pub fn blocks_of(&self, kind: BlockKind) -> impl Iterator<Item = &Block> {
        self.blocks().filter(move |block| block.kind == kind)
    }

    /// The blocks that go in an override file, over those of an HCL stack's own folder.
    pub fn overrides(&self) -> impl Iterator<Item = &Block> {
        self.overrides.iter().map(|&id| &self.blocks[id])
    }

    /// Each provider's source and version constraint, and whether the live tree has a table for it.
    pub fn providers(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        self.providers.iter().map(|provider| (&*provider.source, &*provider.version, provider.is_configured))
    }

    pub fn scopes(&self) -> &Scopes {
        &self.scopes
    }

    pub fn imports(&self) -> &[Import] {
        &self.imports
    }

    pub fn exports(&self) -> &[Export] {
        &self.exports
    }

    /// The policy findings that were waived.
    pub fn waived(&self) -> &[Waived] {
        &self.waived
    }

    /// The addresses of the resources with `prevent_destroy`. A retired stack has those that it had.
    pub fn protected(&self) -> &[String] {
        &self.protected
    }
}

impl Names for FinishedStack {
    fn write_reference(&self, out: &mut String, target: &Target) {
        match &self.blocks[target.block] {
            Block { kind: BlockKind::Provider, type_name, name, .. } => out.extend([type_name, ".", name]),
            block => block.write_address(out),
        }
    }

    fn provider_name(&self, provider: &ProviderInfo) -> &str {
        self.providers.name_of(provider.source)
    }
}
