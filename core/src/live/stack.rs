//! What the live tree says of one stack.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use terrane_common::SourceLocation;

use super::{Layer, Setting, Site, State, TERRANE, schema::Schema};
use crate::error::Caller;

/// What the live tree says of one stack, and where it says so.
pub(crate) struct StackSettings {
    pub site: Site,
    /// The line that declares the stack.
    pub location: SourceLocation,
    /// The Rust line for errors about blocks that Terrane adds by itself.
    pub call: Caller,
    pub layers: Vec<Arc<Layer>>,
    /// A local state's path is relative to the stack's folder.
    pub state: State,
    /// Set by `run_in`, or for an HCL stack once its folder is copied, before any block is added. See [`workdir`](Self::workdir).
    pub workdir: OnceLock<String>,
    /// After `run_in`, the real folder that the stack's is laid out like.
    pub mirrored: OnceLock<PathBuf>,
}

impl StackSettings {
    /// The folder that the engine runs in, relative to the stack's.
    pub fn workdir(&self) -> &str {
        self.workdir.get().map_or("", String::as_str)
    }

    /// The line that last set the dotted `key`, or else the nearest table around it, or else the stack's own line.
    pub fn location_of(&self, key: &str) -> SourceLocation {
        location_in(&self.layers, key, &self.location)
    }

    /// The same for a path of keys, which may hold dots.
    pub fn location_at(&self, path: &[&str]) -> SourceLocation {
        location_by_path(&self.layers, path, &self.location)
    }

    /// The settings for a blueprint with `schema`. From a shared layer, it takes only keys that the blueprint has.
    pub fn merged(&self, schema: Option<&Schema>) -> Setting {
        let view = schema.map(Schema::view);
        let is_known = |key: &str| view.as_ref().is_some_and(|view| view.declares(key));
        let mut merged = Setting::empty(self.location.clone());
        for layer in &self.layers {
            layer.apply(&mut merged, &|key| key != TERRANE && (!layer.is_shared() || is_known(key)));
        }
        merged
    }
}

/// Like [`StackSettings::location_of`], for any layers.
pub(crate) fn location_in(layers: &[Arc<Layer>], key: &str, fallback: &SourceLocation) -> SourceLocation {
    location_by_path(layers, &Vec::from_iter(key.split('.')), fallback)
}

fn location_by_path(layers: &[Arc<Layer>], path: &[&str], fallback: &SourceLocation) -> SourceLocation {
    let own_table = usize::from(path[0] == TERRANE);
    let found = layers.iter().map(|layer| layer.settings.nearest(path)).max_by_key(|(_, steps)| *steps);
    found.filter(|(_, steps)| *steps > own_table).map_or(fallback, |(setting, _)| &setting.location).clone()
}
