//! Generating a bindings crate for a provider or a module, and adding it to the project.

pub mod bindings;
pub mod edits;
pub mod fetch;
pub mod install;
pub mod manifest;
pub mod module;
pub mod origin;
pub mod provider;
pub mod workspace;
