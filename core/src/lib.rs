//! Typed Terraform in Rust.

pub mod manifest;
mod selector;

pub use selector::Selector;
