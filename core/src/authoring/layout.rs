//! Where the engine runs, and the paths that lead from there.

use std::path::{Component, Path, PathBuf};

use terrane_common::paths::{clean, portable, relative};

use super::scope::{Scope, Stack};

impl Stack {
    /// Lays the stack's folder out like the project, and has the engine run at the place of `folder`. This keeps the
    /// relative paths of code that was in that folder, which a state may hold.
    ///
    /// Local modules are copied to their own places, and [`Asset::at`](crate::Asset::at) may lead through `../`.
    /// `folder` is relative to the project's root, and need not exist. Call this before anything is added.
    #[track_caller]
    pub fn run_in(&self, folder: &str) {
        let (settings, path) = (self.settings(), clean(folder));
        let ups = path.components().take_while(|step| *step == Component::ParentDir).count();
        let inside = Vec::from_iter(path.components().skip(ups));
        if inside.is_empty() || inside.iter().any(|step| !matches!(step, Component::Normal(_))) {
            return self.fail(format!("a stack cannot run in `{folder}`: give a relative path that ends in a name"));
        }
        let workdir = portable(&PathBuf::from_iter(inside));
        if !self.is_empty() || *settings.workdir.get_or_init(|| workdir.clone()) != workdir {
            return self.fail("`run_in` must be a blueprint's first call, and be called once");
        }
        settings.mirrored.get_or_init(|| clean(self.context().paths.root.join("../".repeat(ups))));
    }
}

impl Scope {
    /// The path from where the engine runs to `path`, which is relative to the project's root. Nothing is copied, so
    /// this suits another configuration's local state. For other files, use an [`Asset`](crate::Asset).
    pub fn project_path(&self, path: impl AsRef<Path>) -> String {
        let paths = &self.context().paths;
        let to_stack = "../".repeat(Path::new(self.settings().workdir()).components().count());
        let from_home = relative(&clean(paths.root.join(path)), &paths.home);
        portable(&clean(Path::new(&to_stack).join(&paths.home_from_stack).join(from_home)))
    }
}
