//! Paths as files and messages hold them.

use std::path::{Path, PathBuf};

pub use path_clean::clean;

/// The way from the folder `base` to `path`. Both are absolute, or both relative to one folder.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    clean(pathdiff::diff_paths(path, base).as_deref().unwrap_or(path))
}

/// `path` with `/` between its parts, whatever the platform.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` as someone in the folder `working` would type it.
pub fn shown<'a>(path: &'a Path, working: &Path) -> &'a Path {
    path.strip_prefix(working).ok().filter(|shown| !shown.as_os_str().is_empty()).unwrap_or(path)
}

/// `path` with the links in its existing part followed, since that is where `..` leads from.
pub fn resolve(path: &Path) -> PathBuf {
    let real = path
        .ancestors()
        .find_map(|existing| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?)));
    clean(real.as_deref().unwrap_or(path))
}

/// A relative `path` with `/` between its parts, and then each folder above it.
pub fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}
