//! What a blueprint uses to add blocks to a stack: scopes, components and contracts.

mod asset;
mod blueprint;
mod check;
mod context;
mod contracts;
mod draft;
mod inspection;
mod layout;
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
#[cfg(feature = "hcl")]
pub(crate) use provider_settings::ACCOUNT_CHECKS;
pub(crate) use provider_settings::{ALLOWED_ACCOUNTS, add_live_arguments, live_arguments, merged_values};
pub(crate) use rules::{Rule, Scopes, no_effect, no_state};
pub use scope::{Component, Scope, Scoped, Stack};
pub use values::{Local, Output, Variable};
