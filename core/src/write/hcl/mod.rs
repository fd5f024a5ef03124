//! Writes blocks in Terraform's native syntax, laid out as its style guide and `terraform fmt` have them.

mod body;
mod file;
mod untyped;

pub(super) use file::file;
pub(super) use untyped::{block_needs_json, needs_json};
