//! Where a project's files are.

use std::path::{Component, Path, PathBuf};

use super::command::Options;
use crate::{App, Error};

const LIVE: &str = "live";

/// All are absolute.
#[derive(Clone)]
pub(crate) struct Paths {
    pub working: PathBuf,
    pub root: PathBuf,
    pub live: PathBuf,
    /// The folder of `stacks.lock` and local state.
    pub home: PathBuf,
    pub lock: PathBuf,
    pub out: PathBuf,
    /// `home`, relative to any stack's folder.
    pub home_from_stack: PathBuf,
}

impl Paths {
    pub fn new(app: &App, options: &Options) -> Result<Self, Error> {
        let working =
            std::env::current_dir().map_err(|error| Error::io("find", Path::new("the working folder"), &error))?;
        let given = |path: &PathBuf| resolve(&working.join(path));
        let root = app.root.as_ref().map(given).unwrap_or_else(|| {
            working.ancestors().find(|folder| folder.join("Cargo.lock").is_file()).unwrap_or(&working).to_owned()
        });
        let chosen =
            options.live.as_ref().map(|live| working.join(live)).or_else(|| Some(root.join(app.live.as_ref()?)));
        if let Some(missing) = chosen.as_ref().filter(|live| !live.is_dir()) {
            return Err(Error::nowhere(format!("there is no live tree at {}", missing.display())));
        }
        let live = normalize(&chosen.unwrap_or_else(|| root.join(LIVE)));
        // Each tree has a lock file and local state of its own, even beside another.
        let home = resolve(live.parent().filter(|_| live.ends_with(LIVE)).unwrap_or(&live));
        let out = options.out.as_ref().map_or_else(|| resolve(&root.join("terrane.out")), given);
        let lock = options.lock.as_ref().map_or_else(|| home.join("stacks.lock"), given);
        let home_from_stack = normalize(&Path::new("../../..").join(relative(&home, &out)));
        Ok(Self { working, root, live, home, lock, out, home_from_stack })
    }

    /// Whether `folder`, relative to the root, holds the output, the local state or the live tree.
    pub fn is_around_own_files(&self, folder: &Path) -> bool {
        let folder = resolve(&self.root.join(folder));
        [&self.out, &self.home, &self.live].iter().any(|own| own.starts_with(&folder))
    }

    /// `path` as the user would type it.
    pub fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.working).ok().filter(|shown| !shown.as_os_str().is_empty()).unwrap_or(path)
    }
}

pub(crate) fn relative(path: &Path, base: &Path) -> PathBuf {
    let relative = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}

/// `path` with `/` between its parts, whatever the platform.
pub(crate) fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` without `.`, and with `..` only at its start.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// `path` with the links in its existing part followed, since that is where `..` leads from.
fn resolve(path: &Path) -> PathBuf {
    let real = path
        .ancestors()
        .find_map(|existing| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?)));
    normalize(real.as_deref().unwrap_or(path))
}
