//! Helpers that know nothing of stacks: the console, files, signals, child processes and git.

pub mod console;
pub mod exit;
pub mod files;
pub mod git;
pub mod interrupt;
pub mod process;
pub mod text;
