//! A temporary folder in which projects are generated and built.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use terrane_rig::succeed;

pub static CHECKOUT: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned());

/// A git URL of this checkout as it is now, uncommitted changes included.
pub static TERRANE_GIT: LazyLock<String> = LazyLock::new(|| {
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("terrane.git");
    _ = fs::remove_dir_all(&repository);
    succeed(Command::new("git").args(["init", "--quiet", "--bare", "--initial-branch=main"]).arg(&repository));
    for arguments in [&["add", "--all"][..], &["commit", "--quiet", "--message=Now"]] {
        succeed(git(&CHECKOUT).env("GIT_DIR", &repository).env("GIT_WORK_TREE", &*CHECKOUT).args(arguments));
    }
    format!("file://{}", repository.display())
});

/// Every project's `synth` is built to one path, so only one workshop is open at a time.
static TURN: Mutex<()> = Mutex::new(());

pub struct Workshop {
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Workshop {
    pub fn open() -> Self {
        Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner), folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces `old`, which must be there, in one file.
    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "`{old}` is not in {relative}:\n{text}");
        self.write(relative, &text.replace(old, new));
    }

    /// Makes the project `name` from a template, with the real cargo-generate.
    pub fn generate(&self, template: &str, name: &str, definitions: &[&str]) {
        let mut command = Command::new(terrane_rig::tools().join("cargo-generate/bin/cargo-generate"));
        command.current_dir(self.path("")).env("USER", "test").args(["generate", "--silent", "--name", name]);
        command.args(["--git", &TERRANE_GIT, &format!("templates/{template}")]);
        for definition in definitions.iter().copied().chain([&*format!("terrane_git={}", *TERRANE_GIT)]) {
            command.args(["--define", definition]);
        }
        succeed(&mut command);
        self.pin_dependencies(name);
    }

    /// Starts from this checkout's versions of other crates, so that each is built once.
    pub fn pin_dependencies(&self, project: &str) {
        fs::copy(CHECKOUT.join("Cargo.lock"), self.path(project).join("Cargo.lock")).unwrap();
    }

    /// `program`, to be run in `project`.
    pub fn command(&self, project: &str, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("scratch");
        // The proxy is the AWS emulator, which these tests do not use and Cargo must not.
        command.current_dir(self.path(project)).env("CARGO_TARGET_DIR", target).env_remove("HTTP_PROXY");
        command
    }

    #[track_caller]
    pub fn cargo(&self, project: &str, arguments: &[&str]) -> String {
        succeed(self.command(project, env!("CARGO")).args(arguments))
    }

    /// Everything that the `terrane` command prints.
    #[track_caller]
    pub fn terrane(&self, project: &str, arguments: &[&str]) -> String {
        let output = self.command(project, env!("CARGO_BIN_EXE_terrane")).args(arguments).output().unwrap();
        assert!(output.status.success(), "terrane {arguments:?}:\n{}", terrane_rig::printed(&output));
        terrane_rig::printed(&output)
    }

    /// Commits everything in `project` under `tag`, and gives the repository's URL.
    pub fn release(&self, project: &str, tag: &str) -> String {
        for arguments in
            [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message", tag], &["tag", tag]]
        {
            succeed(git(&self.path(project)).args(arguments));
        }
        format!("file://{}", self.path(project).display())
    }
}

/// Equal content gives an equal commit, so Cargo's earlier builds of it stay valid.
fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder);
    for role in ["AUTHOR", "COMMITTER"] {
        for (field, value) in [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2027-01-01T00:00:00Z")] {
            command.env(format!("GIT_{role}_{field}"), value);
        }
    }
    command
}
