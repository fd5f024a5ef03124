//! Comparing the configuration of two commits or two environments.

pub mod blocks;
mod lines;
mod names;
pub mod read;
pub mod render;
pub mod stacks;
