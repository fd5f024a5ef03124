//! Cargo projects that tests write and build.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

/// The checkout's root.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in scripts/rig")
}

/// A Cargo project in a temporary folder, with the checkout's `Cargo.lock`.
///
/// All share one target folder, so that core is compiled once. Cargo would take packages of one name in two projects
/// for the same, so only one project exists at a time.
pub struct Scratch {
    folder: TempDir,
    target: PathBuf,
    _turn: fs::File,
}

impl Scratch {
    /// An empty project, once no other exists.
    #[allow(clippy::new_without_default, reason = "it waits")]
    pub fn new() -> Self {
        let target = env::var_os("CARGO_TARGET_DIR").map_or(checkout().join("target"), PathBuf::from).join("scratch");
        fs::create_dir_all(&target).unwrap();
        let turn = fs::File::create(target.join("turn.lock")).unwrap();
        turn.lock().unwrap();
        let folder = tempfile::Builder::new().prefix("terrane-").tempdir().unwrap();
        fs::copy(checkout().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
        Self { folder, target, _turn: turn }
    }

    /// The shared target folder.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// The path of `file` in the project.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// Writes `file`, with the checkout's path in place of `$CHECKOUT`.
    pub fn write(&self, file: &str, text: &str) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("$CHECKOUT", &checkout().to_string_lossy().replace('\\', "/"))).unwrap();
    }

    /// The text of `file`.
    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("cannot read {file}: {error}"))
    }

    /// `program` in the project's root. Any Cargo that it starts uses the shared target folder.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path());
        command.env("CARGO_TARGET_DIR", &self.target).env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    }
}
