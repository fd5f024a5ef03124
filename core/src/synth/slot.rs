//! One stack of the fleet, and its settings.

use std::sync::Arc;

use terrane_common::SourceLocation;

use crate::{
    Site,
    app::Recipe,
    error::Caller,
    live::{Layer, Setting, State, TERRANE, schema::Schema},
};

/// One stack that is yet to be built.
pub(crate) struct Slot {
    pub site: Site,
    /// What declares the stack.
    pub place: SourceLocation,
    /// The Rust that stands for the stack, in errors about blocks that no one added.
    pub call: Caller,
    pub layers: Vec<Arc<Layer>>,
    /// None only for a retired stack whose blueprint is gone.
    pub recipe: Option<Arc<Recipe>>,
    pub state: State,
    /// Providers that the lock file says it has used. They stay configured, so that what they made can be destroyed.
    pub earlier_providers: Vec<String>,
    /// The stacks of other environments that the lock file says it has imported from. Its state may still read them.
    pub earlier_reads: Vec<crate::StackPath>,
}

impl Slot {
    /// The line that last set the dotted `key`, or else the nearest table around it, or else the stack's own place.
    pub fn place_of(&self, key: &str) -> SourceLocation {
        place_in(&self.layers, key, &self.place)
    }

    /// The settings for its blueprint. From a shared layer, it takes only keys that the blueprint has.
    pub fn settings(&self) -> Setting {
        let view = self.recipe.as_ref().and_then(|recipe| recipe.schema()).map(Schema::view);
        let is_known = |key: &str| view.as_ref().is_some_and(|view| view.declares(key));
        let mut merged = Setting::empty(self.place.clone());
        for layer in &self.layers {
            layer.apply(&mut merged, &|key| key != TERRANE && (!layer.is_shared() || is_known(key)));
        }
        merged
    }
}

/// Like [`Slot::place_of`], for any layers.
pub(super) fn place_in(layers: &[Arc<Layer>], key: &str, fallback: &SourceLocation) -> SourceLocation {
    let path: Vec<_> = key.split('.').collect();
    let own_table = usize::from(path[0] == TERRANE);
    let found = layers.iter().map(|layer| layer.settings.nearest(&path)).max_by_key(|(_, steps)| *steps);
    found.filter(|(_, steps)| *steps > own_table).map_or(fallback, |(setting, _)| &setting.place).clone()
}
