//! Stacks that are folders of existing `.tf` files.
//!
//! The folder stays the root module, so every address stays as it is. Synth writes the generated configuration
//! into a copy of it, which keeps its name and its place among what it reaches. No path is changed.

mod build;
mod contracts;
mod files;
mod folder;
mod imports;
mod path_values;
mod plan_facts;
mod providers;
mod root;
mod state;
mod variables;
mod workspace;

pub(crate) use build::{add_to, check_planned_paths};
pub(crate) use folder::HclFolder;
pub(crate) use plan_facts::source_facts;
pub(crate) use root::OtherStacks;
