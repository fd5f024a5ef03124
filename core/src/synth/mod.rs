//! Synth: from an app and its live tree to the output folder. `run.rs` has the steps.

mod blocks;
mod broken;
mod build;
mod check_plan;
mod command;
mod entry;
mod explain;
mod fleet;
mod graph;
mod hcl_folders;
mod index;
mod load;
mod lock;
mod names;
mod options;
mod output;
mod preview;
mod program;
mod run;
mod states;
mod summary;
mod unseen_modules;
mod versions;
mod workers;

pub(crate) use check_plan::check_plan;
pub(crate) use command::{run_command, run_silently};
pub(crate) use options::Options;
pub use preview::Preview;
pub(crate) use program::{Builder, Loaded, Program, Registration};
pub use summary::Summary;
