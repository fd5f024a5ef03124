//! Synthesise one stack in memory, then query or snapshot it. Nothing here touches the output folder or the lock file.

use crate::{
    App, Blueprint, Errors, Result,
    live::{reference, schema::Schema},
};

pub use crate::synth::Preview;

/// The path of the stack that [`preview`] builds.
pub const STACK: &str = "test/dev/service";

/// Builds `blueprint` as the stack [`STACK`], with the default policies and no live tree, so in the production tier.
///
/// What it imports is not checked. For another tier, a provider's settings or your own policies, use [`App::preview`].
#[track_caller]
pub fn preview(blueprint: impl Blueprint + Send + Sync + 'static) -> Result<Preview, Errors> {
    App::new().stack(STACK, blueprint).preview(STACK)
}

/// The Markdown reference page of a blueprint, or of any other type of settings.
pub fn reference_page<T: schemars::JsonSchema>(name: &str) -> String {
    reference::page(name, &Schema::of::<T>())
}
