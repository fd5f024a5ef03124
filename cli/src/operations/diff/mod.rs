//! Comparing the configuration of two commits or two environments.

pub mod blocks;
mod lines;
mod names;
mod read;
pub mod render;
pub mod stacks;
