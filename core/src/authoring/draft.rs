//! What a blueprint has added to a stack, before any pass has run.

use terrane_common::SourceLocation;

use super::rules::Scopes;
use crate::{
    Error,
    blocks::Blocks,
    expr::node::BlockId,
    files::Files,
    manifest::{self, Fields},
};

/// Everything that a blueprint and its extensions have added to a stack.
#[derive(Default)]
pub(crate) struct Draft {
    pub blocks: Blocks,
    pub scopes: Scopes,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    pub files: Files,
    /// The kinds that cloud names were asked for, if `[terrane.names]` has any.
    pub named: Vec<String>,
    pub errors: Vec<Error>,
}

/// A contract that a stack offers.
pub(crate) struct Export {
    pub name: String,
    pub fields: Fields,
    pub location: SourceLocation,
}

/// A contract that a stack reads from another of the same project.
pub(crate) struct Import {
    pub entry: manifest::Import,
    pub location: SourceLocation,
    /// The block that reads the state.
    pub block: BlockId,
}
