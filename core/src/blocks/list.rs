//! The blocks of one stack.

use std::ops::{Index, IndexMut};

use super::block::Block;
use crate::expr::node::{BlockId, Kind, Node};

/// The blocks of one stack, in the order they were added. Removing one changes no other block's id.
#[derive(Default)]
pub(crate) struct Blocks(Vec<Option<Box<Block>>>);

impl Blocks {
    /// The id that the next block will get.
    pub fn next_id(&self) -> BlockId {
        BlockId(self.0.len())
    }

    pub fn push(&mut self, mut block: Block) -> &Block {
        block.block_id = self.next_id();
        self.0.push(Some(Box::new(block)));
        &self[BlockId(self.0.len() - 1)]
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Block) -> bool) {
        self.0.iter_mut().for_each(|entry| drop(entry.take_if(|block| !keep(block))));
    }

    pub fn get(&self, id: BlockId) -> Option<&Block> {
        self.0.get(id.0)?.as_deref()
    }

    pub fn get_mut(&mut self, id: BlockId) -> Option<&mut Block> {
        self.0.get_mut(id.0)?.as_deref_mut()
    }

    /// The block that `value` is, or is an attribute or instance of.
    pub fn owner_of(&self, value: &Node) -> Option<&Block> {
        match value.kind()? {
            Kind::Attribute(inner, _) | Kind::Index(inner, _) => self.owner_of(inner),
            _ => self.get(value.instance_of()?.block),
        }
    }

    pub fn ids(&self) -> Vec<BlockId> {
        let mut ids = Vec::with_capacity(self.0.len());
        ids.extend(self.iter().map(|block| block.block_id));
        ids
    }

    pub fn iter(&self) -> impl Iterator<Item = &Block> {
        self.0.iter().filter_map(Option::as_deref)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.since_mut(BlockId(0))
    }

    /// The block `first`, and those that were added after it.
    pub fn since_mut(&mut self, first: BlockId) -> impl Iterator<Item = &mut Block> {
        self.0[first.0..].iter_mut().filter_map(Option::as_deref_mut)
    }
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        self.get(id).expect("the block is in this stack")
    }
}

impl IndexMut<BlockId> for Blocks {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        self.get_mut(id).expect("the block is in this stack")
    }
}
