//! The types and file formats that synth and the `terrane` command share.
//!
//! This crate is a part of `terrane` and `terrane-cli`. Other programs use what `terrane` re-exports from it, and any
//! release may change the rest.

pub mod address;
pub mod copies;
pub mod credentials;
mod diagnostic;
pub mod manifest;
pub mod metadata;
pub mod paths;
mod selector;
pub mod stack_json;
mod stack_path;
pub mod stacks_lock;
pub mod state;
pub mod text;

pub use diagnostic::{Diagnostic, SourceLocation};
pub use selector::Selector;
pub use stack_path::{StackPath, check_name};
