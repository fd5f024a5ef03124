//! The git operations that Terrane needs.

pub mod command;
pub mod remote;
pub mod repository;

pub use self::{
    remote::{Branches, Remote},
    repository::Repository,
};
