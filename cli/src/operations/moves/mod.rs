//! Moving resources within a state or between states.
//!
//! The engine edits local copies, the copies are planned against, and only then are they pushed. Destinations go
//! first, so that at every moment each resource is in at least one state. Before them, each source gets a note of what
//! is leaving, so that every checkout knows of a move that is unfinished.

pub mod journal;
pub mod prepare;
pub mod pull;
pub mod rehearsal;
pub mod request;
pub mod state_edits;
