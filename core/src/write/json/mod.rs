//! Writes blocks in Terraform's JSON syntax.

mod body;
mod file;
mod output;

pub(super) use file::{body, file};
