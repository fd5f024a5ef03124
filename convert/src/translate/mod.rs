//! Blocks and expressions as Rust.

mod block;
mod expression;
mod translator;

pub use block::Naming;
pub use translator::{Interface, Known, Port, Statement, Translator};
