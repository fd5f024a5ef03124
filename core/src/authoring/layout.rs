//! Where the engine runs, and the paths that lead from there.

use std::path::{Component, Path, PathBuf};

use terrane_common::{
    paths::{clean, portable, relative},
    text::strings_in,
};

use super::scope::{Scope, Stack};
use crate::{
    Value,
    files::{Purpose, is_configuration},
};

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

    /// Copies each file or folder that a string in `setting` names, as a path from the folder of [`run_in`](Self::run_in).
    /// A string that names nothing there is left alone. Call this after any [`Asset`](crate::Asset) is added.
    #[track_caller]
    pub fn copy_paths_in(&self, setting: impl Value) {
        let (Some(top), Some(value)) = (self.settings().mirrored.get(), setting.into_value().0.evaluate()) else {
            return self.fail("`copy_paths_in` takes a value that is made of literals, and must follow `run_in`");
        };
        let (folder, mut copies) = (top.join(self.settings().workdir()), self.context().copies(Purpose::Asset));
        // A command may have a path in any of its words.
        for path in strings_in(&value).into_iter().flat_map(|text| text.split([' ', '"', '\'', '=', '@']).chain([text]))
        {
            let target = clean(folder.join(path));
            if Path::new(path).is_absolute()
                || folder.starts_with(&target)
                || path.contains(".tfstate")
                || !target.exists()
            {
                continue;
            }
            let place = relative(&target, &folder);
            let copied = match target.starts_with(top) && !is_configuration(&portable(&place)) {
                true => copies.add(&target, &place),
                false => {
                    Err(format!("`{path}` is outside the stack's layout, or is Terraform code; name another file"))
                }
            };
            copied.unwrap_or_else(|problem| self.fail(problem));
        }
        self.add_missing_files(copies.files);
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
