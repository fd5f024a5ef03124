//! Where a project's files are.

use std::path::{Path, PathBuf};

use terrane_common::{
    paths::{clean, relative, resolve, shown},
    stacks_lock,
};

use crate::{Error, manifest::DEFAULT_OUT};

const LIVE: &str = "live";

/// The paths that an `App` or synth's options give in place of the default ones.
#[derive(Default)]
pub(crate) struct GivenPaths {
    pub root: Option<PathBuf>,
    pub live: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    pub out: Option<PathBuf>,
}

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
    /// The app's live tree is relative to the root. The other given paths are relative to the working folder.
    pub fn new(app: &GivenPaths, options: &GivenPaths) -> Result<Self, Error> {
        let working =
            std::env::current_dir().map_err(|error| Error::io("find", Path::new("the working folder"), &error))?;
        let given = |path: &PathBuf| resolve(&working.join(path));
        let root = app.root.as_ref().map(given).unwrap_or_else(|| {
            working.ancestors().find(|folder| folder.join("Cargo.lock").is_file()).unwrap_or(&working).to_owned()
        });
        let chosen =
            options.live.as_ref().map(|live| working.join(live)).or_else(|| Some(root.join(app.live.as_ref()?)));
        if let Some(missing) = chosen.as_ref().filter(|live| !live.is_dir()) {
            return Err(Error::without_location(format!("there is no live tree at {}", missing.display())));
        }
        let live = clean(chosen.unwrap_or_else(|| root.join(LIVE)));
        if live.is_symlink() && !live.exists() {
            return Err(Error::without_location(format!(
                "the live tree, {}, is a link that leads nowhere",
                live.display()
            )));
        }
        // Each tree has a lock file and local state of its own, even beside another.
        let home = resolve(live.parent().filter(|_| live.ends_with(LIVE)).unwrap_or(&live));
        let out = options.out.as_ref().map_or_else(|| resolve(&root.join(DEFAULT_OUT)), given);
        let lock = options.lock.as_ref().map_or_else(|| home.join(stacks_lock::FILE), given);
        let home_from_stack = clean(Path::new("../../..").join(relative(&home, &out)));
        Ok(Self { working, root, live, home, lock, out, home_from_stack })
    }

    /// Whether `folder`, relative to the root, holds the output, the local state or the live tree.
    pub fn is_around_own_files(&self, folder: &Path) -> bool {
        let folder = resolve(&self.root.join(folder));
        [&self.out, &self.home, &self.live].iter().any(|own| own.starts_with(&folder))
    }

    /// The live tree, as the manifest gives it.
    pub fn live_from_out(&self) -> String {
        terrane_common::paths::portable(&relative(&self.live, &self.out))
    }

    /// `path` as the user would type it.
    pub fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        shown(path, &self.working)
    }
}
