//! A look into a local state, with no engine.

use std::{fs, io, path::Path};

use serde_json::Value;

/// Whether the local state in `file` has a managed resource, or cannot be told not to.
pub fn may_hold_resources(file: &Path) -> bool {
    let bytes = match fs::read(file) {
        Ok(bytes) => bytes,
        Err(error) => return error.kind() != io::ErrorKind::NotFound,
    };
    if bytes.is_empty() {
        return is_cut_off(file);
    }
    let state: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let is_held = |resource: &Value| resource["mode"] == "managed" && !resource["instances"][0].is_null();
    state["resources"].as_array().is_none_or(|resources| resources.iter().any(is_held))
}

/// Whether `file` has never had a state. An empty file counts as none.
pub fn is_missing(file: &Path) -> bool {
    !fs::metadata(file).is_ok_and(|file| file.len() > 0) && !is_cut_off(file)
}

/// Whether `file` is empty and its backup is not. OpenTofu empties a state while it applies, and leaves it so if it is
/// killed.
pub fn is_cut_off(file: &Path) -> bool {
    let size = |file: &Path| fs::metadata(file).ok().map(|file| file.len());
    size(file) == Some(0) && size(format!("{}.backup", file.display()).as_ref()).is_some_and(|size| size > 0)
}
