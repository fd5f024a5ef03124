//! The user's project as it is on disk: its synth program, its stacks, their secrets and their provider locks.

pub mod base;
pub mod fleet;
pub mod key;
mod outside_crates;
pub mod promotion;
pub mod provider_locks;
pub mod secret_files;
pub mod secrets;
pub mod selection;
pub mod synth;

pub use self::{
    fleet::{Fleet, Stacks},
    synth::{Project, ProjectArgs},
};
