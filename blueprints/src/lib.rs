//! Building blocks and whole stacks for Terrane, with safe defaults in their types.

#[cfg(feature = "aws")]
pub mod aws;
mod names;
mod sharing;
mod tier;

pub use names::unique_name;
pub use sharing::Sharing;
pub use tier::TierDefaults;
