//! One stack: what a blueprint adds to it, and the steps from there to JSON.

mod component;
mod contracts;
pub(crate) mod finish;
mod inspection;
mod literals;
mod moves;
pub(crate) mod providers;
mod rules;
mod scope;
mod site;
mod tags;
mod verify;

pub use component::{Blueprint, Component, Scoped};
pub(crate) use contracts::{Export, Import};
pub(crate) use rules::Rule;
pub(crate) use scope::{Contents, Rules};
pub use scope::{Scope, Stack};
pub use site::Site;
