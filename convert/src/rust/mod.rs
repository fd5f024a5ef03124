//! Rust source text, and the types and values that it stands for. Nothing here knows HCL.

pub mod library;
pub mod names;
pub mod plain;
mod render;
pub mod scan;
pub mod text;
pub mod types;
pub mod value;
