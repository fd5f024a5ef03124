//! Lets a component look at what has been added, so that it can wire two things whose providers differ.

use super::{
    provider_settings::{add_live_arguments, live_arguments},
    scope::Scope,
};
use crate::{
    Expr,
    blocks::{Block, Body},
    live::Site,
    schema::BlockKind,
};

impl Scope {
    /// A copy of the block of this stack that `value` is an attribute of, as it is now.
    pub fn block_of<T>(&self, value: &Expr<T>) -> Option<Block> {
        self.shared.blocks.borrow().owner_of(&value.0).cloned()
    }

    /// The id of the provider alias that the block of `value` uses, if it has one. A component gets its alias only
    /// after it has added its blocks, so ask in [`finally`](Self::finally).
    pub fn alias_of<T>(&self, value: &Expr<T>) -> Option<String> {
        let (scopes, blocks) = (self.shared.scopes.borrow(), self.shared.blocks.borrow());
        let (_, alias) = scopes.alias_of(blocks.owner_of(&value.0)?, &blocks)?;
        Some(alias.instance_of()?.id.to_string())
    }

    /// The provider configuration that the block of `value` uses, with what the live tree gives it. As with
    /// [`alias_of`](Self::alias_of), ask in [`finally`](Self::finally).
    pub fn provider_of<T>(&self, value: &Expr<T>) -> Option<Block> {
        let (scopes, blocks) = (self.shared.scopes.borrow(), self.shared.blocks.borrow());
        let block = blocks.owner_of(&value.0)?;
        let provider = block.provider?;
        let own = match scopes.alias_of(block, &blocks) {
            Some((_, alias)) => blocks.owner_of(alias),
            None => blocks.iter().find(|block| block.is_default_configuration(provider)),
        };
        let mut configuration = own.cloned().unwrap_or_else(|| Block {
            provider: Some(provider),
            ..Block::new(BlockKind::Provider, provider.name(), Body::new(), block.source.call)
        });
        // What is wrong with the live tree's settings is reported when the stack is finished.
        let arguments = live_arguments(provider.source, Some(provider), self.settings(), &mut Vec::new());
        add_live_arguments(&mut configuration, &arguments);
        Some(configuration)
    }

    /// The stack of this project that `value` is imported from, if it is.
    pub fn producer_of<T>(&self, value: &Expr<T>) -> Option<&Site> {
        let state = self.shared.blocks.borrow().owner_of(&value.0)?.block_id;
        let contracts = self.shared.contracts.borrow();
        self.context().producers.site(&contracts.imports.iter().find(|import| import.block == state)?.entry.stack)
    }
}
