//! What a blueprint uses to add blocks to a stack: scopes, components and contracts.

mod asset;
mod blueprint;
mod check;
mod context;
mod contracts;
mod draft;
mod inspection;
mod provider_settings;
mod resources;
mod rules;
mod scope;
mod values;

pub use asset::{Asset, AssetRef};
pub use blueprint::Blueprint;
pub use check::{Check, Removed};
pub(crate) use context::{Context, Naming, Producers};
pub(crate) use draft::{Draft, Export, Import};
pub(crate) use provider_settings::{live_arguments, put_beneath};
pub(crate) use rules::{Rule, Scopes, no_effect, no_state};
pub use scope::{Component, Scope, Scoped, Stack};
pub use values::{Local, Output, Variable};
