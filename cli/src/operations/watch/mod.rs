//! Synthesising on each save, and telling what changed.

pub mod saves;
pub mod snapshot;
