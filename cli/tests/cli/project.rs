//! A project in a temporary folder.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use cargo_metadata::Message;
use serde_json::Value;
use tempfile::TempDir;
use terrane_rig::{ENGINES, printed, succeed};

pub const TERRANE: &str = env!("CARGO_BIN_EXE_terrane");
pub const REFUSED: i32 = 4;
/// The environment of machines that share a key.
pub const KEY: &[(&str, &str)] = &[("TERRANE_KEY", "0123456789abcdef0123456789abcdef")];

/// The fixture's synth program. `.ci/run` and `scripts/e2e` have built it already.
pub static SYNTH: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(built) = std::env::var_os("TERRANE_TEST_FIXTURE") {
        return built.into();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--example=fixture", "--message-format=json"]);
    let messages = succeed(&mut cargo);
    let executables = Message::parse_stream(messages.as_bytes()).filter_map(|message| match message.unwrap() {
        Message::CompilerArtifact(artifact) => artifact.executable,
        _ => None,
    });
    executables.last().expect("Cargo names the program").into()
});

pub struct Project {
    dir: TempDir,
    pub engine: PathBuf,
}

/// Runs `test` on a new project for each engine.
pub fn on_each_engine(test: impl Fn(&mut Project)) {
    terrane_rig::tools();
    for engine in ENGINES {
        println!("With {engine}:");
        test(&mut Project { engine: engine.into(), ..Project::new() });
    }
}

impl Project {
    pub fn new() -> Self {
        let project = Self { dir: TempDir::new().unwrap(), engine: "no-engine-is-needed".into() };
        project.write(".gitignore", "terrane.out/\nterrane.state/\nbin/\n*.out\n");
        project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\n");
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.dir.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        // Another program writes it, since a child forked meanwhile would keep this one's handle, and the file busy.
        self.write("bin/source", &format!("#!/usr/bin/env bash\n{body}\n"));
        succeed(Command::new("cp").arg(self.path("bin/source")).arg(self.path(path)));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(path)
    }

    /// Runs the shell commands `before` ahead of each engine command. `$engine` is the real one, and `$root` is here.
    pub fn wrap_engine(&mut self, before: &str) {
        let engine = self.engine.file_name().unwrap().to_str().unwrap().to_owned();
        let body = format!("engine={engine} root={:?}\n{before}\nexec $engine \"$@\"", self.dir.path());
        self.engine = self.script(&format!("bin/{engine}"), &body);
    }

    /// Writes the file of a stack, which is in `acme/dev` unless it has a whole path.
    pub fn stack(&self, name: &str, settings: &str) {
        self.write(&format!("live/{}.toml", whole(name)), &format!("terrane.blueprint = 'parts'\n{settings}\n"));
    }

    /// A network, and an app that reads it.
    pub fn pair(&self) {
        self.stack("network", "items.vpc.input = 'vpc-1'\nexports = 'vpc'");
        self.stack("app", "items.db = {}\nreads = 'network'");
    }

    /// Keeps all states in a new bucket of the emulator.
    pub fn use_s3(&self) -> String {
        let name: String = self.dir.path().file_name().unwrap().to_str().unwrap().to_lowercase().replace('.', "");
        let url = format!("{}/{name}", std::env::var("AWS_ENDPOINT_URL").unwrap());
        succeed(Command::new("curl").args(["-sSf", "-X", "PUT", &url]));
        self.name_bucket(&name);
        url
    }

    /// Says that all states are in `bucket`, which need not exist until an engine runs.
    pub fn name_bucket(&self, bucket: &str) {
        let backend = format!("[terrane.backend]\ntype = 's3'\nbucket = '{bucket}'\nregion = 'us-east-1'\n");
        self.write("live/acme/_org.toml", &(backend + "use_path_style = true\n"));
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(TERRANE);
        command.current_dir(self.dir.path()).args(shlex::split(line).unwrap()).stdin(Stdio::null());
        command.env("TERRANE_SYNTH", &*SYNTH).env("TERRANE_ENGINE", &self.engine).env("TERRANE_JOBS", "3");
        command
    }

    /// Runs a command that must exit with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> String {
        self.exits_with(&[], code, line)
    }

    /// The same, with more in its `environment`.
    #[track_caller]
    pub fn exits_with(&self, environment: &[(&str, &str)], code: i32, line: &str) -> String {
        let output = self.command(line).envs(environment.iter().copied()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "terrane {line}\n{}", printed(&output));
        printed(&output)
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        succeed(&mut self.command(line))
    }

    /// `name=status` for each stack of a command that must exit with `code`.
    #[track_caller]
    pub fn statuses(&self, code: i32, line: &str) -> String {
        let output = self.command(line).arg("--json").output().unwrap();
        assert_eq!(output.status.code(), Some(code), "terrane {line}\n{}", printed(&output));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let stacks = report["stacks"].as_object().unwrap().iter();
        let status = |(stack, it): (&String, &Value)| {
            format!("{}={}", stack.trim_start_matches("acme/dev/"), it["status"].as_str().unwrap())
        };
        Vec::from_iter(stacks.map(status)).join(" ")
    }

    /// The managed resources in a stack's local state, as `name=id`.
    pub fn resources(&self, stack: &str) -> Vec<String> {
        let state = fs::read_to_string(self.path(&format!("terrane.state/{}.tfstate", whole(stack))));
        let state: Value = serde_json::from_str(&state.unwrap_or_default()).unwrap_or_default();
        let managed = state["resources"].as_array().into_iter().flatten().filter(|it| it["mode"] == "managed");
        managed
            .map(|it| format!("{}={}", it["name"].as_str().unwrap(), it["instances"][0]["attributes"]["id"]))
            .collect()
    }

    pub fn commit(&self) {
        self.run("list");
        self.git("init -q -b main");
        self.git("add -A");
        self.git("commit -qm Change --allow-empty");
    }

    pub fn git_command(&self, line: &str) -> Command {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]);
        command.current_dir(self.dir.path()).args(shlex::split(line).unwrap());
        command
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        succeed(&mut self.git_command(line))
    }

    /// Commits, and pushes to a remote that is kept in `bin/`.
    pub fn push(&self) {
        self.commit();
        if self.git("remote").is_empty() {
            self.git("init -q --bare -b main bin/origin");
            self.git(&format!("remote add origin {:?}", self.path("bin/origin")));
        }
        self.git("push -qu origin HEAD");
    }

    /// Has all clones keep their local states in this project's folder.
    pub fn share_state(&self) {
        let prefix = self.path("terrane.state/");
        self.write("live/_global.toml", &format!("terrane.backend.key_prefix = {prefix:?}"));
    }

    /// Another checkout of what has been pushed.
    pub fn cloned(&self) -> Self {
        let clone = Self { dir: TempDir::new().unwrap(), engine: self.engine.clone() };
        clone.git(&format!("clone -q {} .", self.git("remote get-url origin")));
        clone
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// The names of the managed resources in a stack's local state.
    pub fn names(&self, stack: &str) -> String {
        Vec::from_iter(self.resources(stack).iter().map(|it| it.split('=').next().unwrap())).join(" ")
    }

    /// Applies `folder` of `acme/dev` in the output folder with the engine alone, and returns what that printed.
    pub fn apply_alone(&self, folder: &str) -> String {
        let program = ENGINES.into_iter().find(|name| self.engine.ends_with(name)).unwrap();
        terrane_rig::Engine::init(program, self.path("terrane.out/acme/dev").join(folder)).apply()
    }

    /// Runs synth itself, which must exit with `code`.
    #[track_caller]
    pub fn synth(&self, code: i32, line: &str) -> String {
        let output = Command::new(&*SYNTH).current_dir(self.dir.path()).args(line.split_whitespace()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "synth {line}\n{}", printed(&output));
        printed(&output)
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen in time");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn whole(name: &str) -> String {
    if name.contains('/') { name.to_owned() } else { format!("acme/dev/{name}") }
}
