//! Lets a component look at what has been added, so that it can wire two things whose providers differ.

use super::{Contents, Scope, Site, providers::Requirements};
use crate::{
    Block, BlockKind, Expr,
    expr::node::{Kind, Node},
};

impl Scope {
    /// A copy of the block of this stack that `value` is an attribute of, as it is now.
    pub fn block_of<T>(&self, value: &Expr<T>) -> Option<Block> {
        self.contents().block_of(&value.0).cloned()
    }

    /// The id of the provider alias that the block of `value` uses, if it has one. A component gets its alias only
    /// after it has added its blocks, so ask in [`finally`](Self::finally).
    pub fn alias_of<T>(&self, value: &Expr<T>) -> Option<String> {
        let contents = self.contents();
        let (_, alias) = contents.alias_of(contents.block_of(&value.0)?)?;
        Some(alias.instance_of()?.id.to_string())
    }

    /// The provider configuration that the block of `value` uses, with what the live tree gives it. As with
    /// [`alias_of`](Self::alias_of), ask in [`finally`](Self::finally).
    pub fn provider_of<T>(&self, value: &Expr<T>) -> Option<Block> {
        let contents = self.contents();
        let block = contents.block_of(&value.0)?;
        let provider = block.provider?;
        let own = match contents.alias_of(block) {
            Some((_, alias)) => contents.block_of(alias),
            None => contents.blocks.iter().find(|block| block.is_default_configuration(provider)),
        };
        let (mut blocks, mut providers) = (Vec::from_iter(own.cloned()), Requirements::default());
        providers.require(provider, block.source.call, &self.config);
        // What is wrong with the live tree's settings is reported when the stack is finished.
        providers.configure(&mut blocks, self.slot(), &mut Vec::new());
        blocks.into_iter().find(|block| block.kind == BlockKind::Provider)
    }

    /// The stack of this project that `value` is imported from, if it is.
    pub fn producer_of<T>(&self, value: &Expr<T>) -> Option<&Site> {
        let (contents, fleet) = (self.contents(), self.fleet());
        let state = contents.block_of(&value.0)?;
        let import = contents.imports.iter().find(|import| std::ptr::eq(&contents.blocks[import.block], state))?;
        Some(&fleet.slots[fleet.find(&import.entry.stack)?].site)
    }
}

impl Contents {
    pub(super) fn block_of(&self, value: &Node) -> Option<&Block> {
        match value.kind()? {
            Kind::Attribute(inner, _) | Kind::Index(inner, _) => self.block_of(inner),
            _ => self.blocks.get(value.instance_of()?.index),
        }
    }
}
