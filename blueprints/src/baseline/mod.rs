//! The logic of the baseline policies that is the same on every cloud.
//!
//! Each cloud's `rules` folder builds on this, and `policies.rs` combines those rules into the policies.

pub mod arguments;
pub mod names;
pub mod network;
pub mod pinning;
pub mod values;
