//! Turns a Terraform module into the Rust of a blueprint. It reads the module's folder, and writes nothing.
//!
//! This crate is a part of `terrane convert`. It is not for other programs, and any release may change it.

mod assets;
mod blueprint;
mod component;
mod files;
mod items;
mod job;
mod order;
mod rust;
mod settings;
mod source;
mod translate;

pub use blueprint::convert;
pub use job::{Conversion, Job, Note};
pub use rust::{library::Library, names::variable as module_name};
pub use settings::{WORKSPACE, comments_in, variables_in, variables_of};
pub use source::{ComponentSource, ModuleCall, Source};
