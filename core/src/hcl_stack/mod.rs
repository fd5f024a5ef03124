//! Stacks that are folders of existing `.tf` files.
//!
//! The folder stays the root module, so every address stays as it is. Synth writes a copy of it beside the generated
//! JSON, changed only where the two would clash or a path would break.

mod build;
mod contracts;
mod files;
mod folder;
mod plan_facts;
mod providers;
mod root;
mod state;
mod variables;
mod workspace;

pub(crate) use build::add_to;
pub(crate) use folder::HclFolder;
pub(crate) use plan_facts::source_facts;
pub(crate) use root::OtherStacks;
