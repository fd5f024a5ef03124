//! The command line. Each command is a module with its `Args` and a `run`.

pub mod apply;
pub mod args;
pub mod ci;
pub mod cli;
pub mod convert;
pub mod destroy;
pub mod diff;
pub mod drift;
pub mod exec;
pub mod explain;
pub mod forget;
pub mod get;
pub mod graph;
pub mod import;
pub mod list;
pub mod lock;
pub mod migrate;
pub mod moves;
pub mod output;
pub mod plan;
pub mod promote;
pub mod restore;
pub mod retire;
pub mod show;
pub mod synth;
pub mod validate;
mod watch;

pub use self::cli::Cli;
