//! A project's folders, and the files that are copied from them into a stack's.

mod content;
mod copy;
mod mirror;
mod paths;
mod private;

pub(crate) use content::{Content, Files, content_hash};
pub(crate) use copy::{Copies, Purpose};
pub(crate) use mirror::Mirror;
pub(crate) use paths::{GivenPaths, Paths};
pub(crate) use private::Private;

/// The start of each asset's path in a stack's folder.
pub(crate) const ASSETS: &str = "assets/";

/// Whether the file `name` of a stack's folder was copied with HCL and is not configuration. A plan may rebuild such a
/// file, as it does an archive.
pub(crate) fn engine_may_write(name: &str) -> bool {
    !is_configuration(name) && !name.starts_with(ASSETS)
}

/// Whether the engine reads a file of this name for blocks or variables.
pub(crate) fn is_configuration(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    [".tf", ".tofu", ".tfvars"].iter().any(|ending| stem.ends_with(ending))
}
