//! Comparing the configuration of two commits or two environments.

pub mod blocks;
pub mod render;
pub mod stacks;
