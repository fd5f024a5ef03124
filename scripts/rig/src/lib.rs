//! Runs the real engines for Terrane's own tests. `scripts/e2e` provides the tools and their settings.

mod checkov;
mod plans;
mod scratch;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

pub use checkov::judged_by_checkov;
pub use plans::assert_same_plans;
pub use scratch::{Scratch, checkout};
use serde_json::Value;

/// The programs that every result is checked on.
pub const ENGINES: [&str; 2] = ["terraform", "tofu"];

/// The folder of installed tools. Panics outside `scripts/e2e`, whose settings keep the engines on loopback.
pub fn tools() -> PathBuf {
    env::var_os("TERRANE_TOOLS").expect("this test needs real engines: run it through scripts/e2e").into()
}

/// Runs `command`, and returns its standard output. Panics with everything it printed if it fails.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", printed(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Standard output followed by standard error.
pub fn printed(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// Creates an S3 bucket in the emulator.
#[track_caller]
pub fn create_bucket(name: &str) {
    tools();
    let url = format!("{}/{name}", env::var("AWS_ENDPOINT_URL").expect("scripts/with-rig sets the endpoint"));
    succeed(Command::new("curl").args(["--silent", "--show-error", "--fail", "--request", "PUT", &url]));
}

/// One engine in one stack's folder.
pub struct Engine {
    program: &'static str,
    dir: PathBuf,
}

impl Engine {
    /// An engine that has not run `init`.
    pub fn new(program: &'static str, dir: impl AsRef<Path>) -> Self {
        tools();
        Self { program, dir: dir.as_ref().to_owned() }
    }

    /// Runs `init`.
    #[track_caller]
    pub fn init(program: &'static str, dir: impl AsRef<Path>) -> Self {
        let engine = Self::new(program, dir);
        engine.run(&["init"]);
        engine.drop_checksums();
        engine
    }

    /// Keeps only the versions in the lock file. Each command would spend a second on the aws provider's checksum.
    fn drop_checksums(&self) {
        let file = self.dir.join(".terraform.lock.hcl");
        if file.exists() {
            let text = fs::read_to_string(&file).unwrap();
            let is_checksum = |line: &str| line == "hashes = [" || line == "]" || line.starts_with('"');
            let kept = text.split_inclusive('\n').filter(|line| !is_checksum(line.trim()));
            fs::write(&file, String::from_iter(kept)).unwrap();
        }
    }

    /// The command for `args`, to adjust and run.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.program);
        command.current_dir(&self.dir).args(args).env("TF_INPUT", "0").env("TF_CLI_ARGS", "-no-color");
        command
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    /// Runs a command that must fail, and returns what it printed.
    #[track_caller]
    pub fn fail(&self, args: &[&str]) -> String {
        let output = self.command(args).output().expect("the engine starts");
        assert!(!output.status.success(), "{} {args:?} succeeded:\n{}", self.program, printed(&output));
        printed(&output)
    }

    /// Applies without asking.
    #[track_caller]
    pub fn apply(&self) -> String {
        self.run(&["apply", "-auto-approve", "-parallelism=30"])
    }

    /// The value of every output, by name.
    #[track_caller]
    pub fn outputs(&self) -> Value {
        let outputs: serde_json::Map<_, _> = serde_json::from_str(&self.run(&["output", "-json"])).expect("JSON");
        outputs.into_iter().map(|(name, mut output)| (name, output["value"].take())).collect()
    }

    /// Panics, showing what `fmt` would change, unless the folder has HCL that it leaves as it is.
    #[track_caller]
    pub fn assert_formatted(&self) {
        assert!(self.dir.join("main.tf").is_file() && !self.dir.join("main.tf.json").exists());
        self.run(&["fmt", "-check", "-diff"]);
    }

    /// Panics, showing the plan, unless it is empty.
    #[track_caller]
    pub fn assert_no_changes(&self) {
        self.run(&["plan", "-detailed-exitcode"]);
    }
}

/// Runs the calling program's own tests that match `filters` again, with 512 MiB of memory and 20 seconds of CPU.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn assert_passes_under_caps(filters: &[&str]) {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 524288 && ulimit -t 20 && exec "$0" "$@""#]).arg(env::current_exe().unwrap());
    let output = command.args(["--test-threads", "1"]).args(filters).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    let passed = format!("ok. {} passed", filters.len());
    assert!(said.contains(&passed), "{}\n{said}{}", output.status, String::from_utf8_lossy(&output.stderr));
}
