//! The folders of a project's HCL stacks.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use super::program::Registration;
use crate::{error::Caller, files::Paths, live::HclSettings};

/// Stacks with equal `[terrane.hcl]` settings share one registration, so that their folder is read once.
#[derive(Default)]
pub(super) struct HclFolders(Mutex<HashMap<HclSettings, Option<Arc<Registration>>>>);

impl HclFolders {
    /// The registration for `settings`. There is none without the feature `hcl`.
    pub fn get(&self, settings: &HclSettings, paths: &Paths, call: Caller) -> Option<Arc<Registration>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(settings.clone()).or_insert_with(|| register(settings, paths, call).map(Arc::new)).clone()
    }

    /// Whether some folder has the variable that a dotted `key` starts with. One that cannot be read may, and has an
    /// error of its own.
    pub fn declare(&self, key: &str) -> bool {
        let (known, name) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), key.split('.').next().unwrap_or(key));
        let mut schemas = known.values().map(|folder| folder.as_ref()?.schema());
        schemas.any(|schema| schema.is_none_or(|schema| schema.view().declares(name)))
    }
}

#[cfg(feature = "hcl")]
fn register(settings: &HclSettings, paths: &Paths, call: Caller) -> Option<Registration> {
    let name = format!("hcl:{}", terrane_common::paths::portable(&settings.folder));
    let builder = super::program::Builder::Hcl(Box::new(crate::hcl_stack::HclFolder::new(settings, paths)));
    Some(Registration { name, type_name: "", version: "", builder, call })
}

#[cfg(not(feature = "hcl"))]
fn register(_: &HclSettings, _: &Paths, _: Caller) -> Option<Registration> {
    None
}
