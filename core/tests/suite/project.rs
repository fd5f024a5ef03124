//! A project in a temporary folder, and assertions on errors.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use terrane::{Summary, manifest::Manifest, prelude::*, testing};
use terrane_rig::Engine;

/// The stack that [`Project::with`] synthesises.
pub const STACK: &str = "acme/dev/app";

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn of(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Errors name files from the project's folder on.
    pub fn try_synth(&self, app: App, arguments: &[&str]) -> std::result::Result<Summary, String> {
        let root = format!("{}/", self.0.path().canonicalize().unwrap().display());
        app.root(self.0.path()).synth(arguments).map_err(|errors| errors.to_string().replace(&root, ""))
    }

    #[track_caller]
    pub fn synth(&self, app: App) -> Summary {
        self.try_synth(app, &[]).unwrap_or_else(|errors| panic!("{errors}"))
    }

    /// The errors of a synth that must fail, and must change nothing.
    #[track_caller]
    pub fn errors(&self, app: App) -> String {
        let before = self.files();
        let errors = self.try_synth(app, &[]).expect_err("synth should fail");
        assert_eq!(self.files(), before, "a failed synth changed files");
        errors
    }

    /// Synthesises `blueprint` as [`STACK`].
    #[track_caller]
    pub fn with(&self, blueprint: impl Fn(&Stack) -> Result<()> + Send + Sync + 'static) -> &Self {
        self.synth(App::new().stack(STACK, blueprint));
        self
    }

    pub fn json(&self, stack: &str) -> Value {
        fs::read_to_string(self.workdir(stack).join("main.tf.json")).unwrap().parse().unwrap()
    }

    /// The folder that the engine runs in.
    pub fn workdir(&self, stack: &str) -> PathBuf {
        self.path("terrane.out").join(self.manifest().stacks[stack].path_of(stack, ""))
    }

    pub fn manifest(&self) -> Manifest {
        Manifest::read(&self.path("terrane.out")).unwrap()
    }

    #[track_caller]
    pub fn engine(&self, program: &'static str, stack: &str) -> Engine {
        Engine::init(program, self.workdir(stack))
    }

    /// Every file and folder, with its content.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        fn walk(folder: &Path, root: &Path, found: &mut BTreeMap<PathBuf, String>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let content = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
                found.insert(path.strip_prefix(root).unwrap().to_owned(), content);
                if path.is_dir() && !path.is_symlink() {
                    walk(&path, root, found);
                }
            }
        }
        let mut found = BTreeMap::new();
        walk(self.0.path(), self.0.path(), &mut found);
        found
    }
}

/// The JSON of one stack.
#[track_caller]
pub fn json_of(blueprint: impl Fn(&Stack) -> Result<()> + Send + Sync + 'static) -> Value {
    testing::preview(blueprint).unwrap().json().clone()
}

/// The errors of one stack.
#[track_caller]
pub fn errors_of(blueprint: impl Fn(&Stack) -> Result<()> + Send + Sync + 'static) -> String {
    testing::preview(blueprint).expect_err("synth should fail").to_string()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

pub fn data(input: impl IntoExpr<Any>) -> terrane::Resource<TerraformData> {
    TerraformData::builder().input(input).build()
}

/// A blueprint of one resource.
pub fn small(stack: &Stack) -> Result<()> {
    stack.add("value", data(stack.path()));
    Ok(())
}

/// `file:line` of the line above the caller's.
#[track_caller]
pub fn line_above() -> String {
    let here = std::panic::Location::caller();
    format!("{}:{}", here.file(), here.line() - 1)
}
