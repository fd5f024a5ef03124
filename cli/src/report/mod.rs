//! Showing the outcomes of a run: for a terminal, for a pull request, and for programs.

pub mod graph;
pub mod lines;
pub mod markdown;
pub mod summary;
pub mod terminal;

pub use self::summary::{Report, ReportArgs};
