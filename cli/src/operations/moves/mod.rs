//! Moving resources within a state or between states.
//!
//! The engine edits local copies of the states. They are pushed only after the code has been planned against them.
//! Destinations are pushed first, so that each resource is always in at least one state. Before that, each source gets
//! metadata that lists what is leaving, so that every checkout can detect an unfinished move.

pub mod journal;
pub mod prepare;
pub mod pull;
pub mod rehearsal;
pub mod request;
pub mod state_edits;
