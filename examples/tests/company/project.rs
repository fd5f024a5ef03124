//! A copy of a live tree, synthesised outside the checkout.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use tempfile::TempDir;
use terrane::{App, Errors};

pub const EXAMPLES: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    folder: TempDir,
}

/// The company's app, wherever the test runs from.
pub fn app() -> App {
    terrane_examples::app().root(Path::new(EXAMPLES).join(".."))
}

impl Project {
    pub fn empty() -> Self {
        let project = Self { folder: TempDir::new().unwrap() };
        fs::create_dir(project.path("live")).unwrap();
        project
    }

    /// The example company.
    pub fn company() -> Self {
        Self::copy_of(Path::new(EXAMPLES))
    }

    /// The live tree and lock file in `home`.
    pub fn copy_of(home: &Path) -> Self {
        let project = Self::empty();
        copy(&home.join("live"), &project.path("live"));
        fs::copy(home.join("stacks.lock"), project.path("stacks.lock")).unwrap();
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Returns the paths of the stacks that it wrote.
    pub fn try_synth(&self, app: App, arguments: &[&str]) -> Result<Vec<String>, Errors> {
        let places = ["--live".into(), self.path("live"), "--out".into(), self.path("out")];
        Ok(app.synth(places.into_iter().chain(arguments.iter().map(PathBuf::from)))?.stacks)
    }

    #[track_caller]
    pub fn synth(&self, app: App, arguments: &[&str]) -> Vec<String> {
        self.try_synth(app, arguments).unwrap_or_else(|errors| panic!("{errors}"))
    }

    pub fn stack(&self, path: &str) -> PathBuf {
        self.path("out").join(path)
    }

    pub fn json(&self, stack: &str) -> Value {
        fs::read_to_string(self.stack(stack).join("main.tf.json")).unwrap().parse().unwrap()
    }
}

/// Each managed resource of a stack's JSON: its type, name and arguments.
pub fn resources(stack: &Value) -> impl Iterator<Item = (&str, &str, &Value)> {
    fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
        object.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }
    entries(&stack["resource"]).flat_map(|(kind, named)| entries(named).map(move |(name, body)| (kind, name, body)))
}

pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
