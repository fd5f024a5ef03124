//! `terrane get`, in Cargo projects that are really built.

mod modules;
mod providers;
mod takeover;

use std::{ops::Deref, path::Path, process::Command};

use serde_json::Value;
use terrane_rig::{Scratch, printed, succeed};

use crate::project::TERRANE;

const STACK: &str = "acme/dev/app";
const BY_PATH: &str = r#"terrane = { path = "$CHECKOUT/core" }"#;

struct User {
    project: Scratch,
    engine: &'static str,
}

impl User {
    /// One package with `dependencies`, whose one stack is empty.
    fn new(dependencies: &str) -> Self {
        let user = Self { project: Scratch::new(), engine: "no-engine-is-needed" };
        user.write("Cargo.toml", &package("user", dependencies));
        user.stack("", "");
        user
    }

    /// Writes the synth program of the package in `folder`, whose one stack has `body`.
    fn stack(&self, folder: &str, body: &str) {
        self.synth_program(folder, &format!("App::new().stack({STACK:?}, |stack: &Stack| {{ {body}; Ok(()) }})"));
    }

    fn synth_program(&self, folder: &str, app: &str) {
        let text = format!("#![allow(unused)]\nuse terrane::prelude::*;\nfn main() -> ExitCode {{\n{app}.run()\n}}\n");
        self.write(&format!("./{folder}/src/bin/synth.rs"), &text);
    }

    fn terrane(&self, line: &str) -> Command {
        let mut command = self.command(TERRANE, &[]);
        command.args(shlex::split(line).unwrap()).env("TERRANE_ENGINE", self.engine);
        if self.path("terraformrc").exists() {
            command.env("TF_CLI_CONFIG_FILE", self.path("terraformrc"));
        }
        command
    }

    /// Runs a command that must exit with `code`, and returns all that it printed.
    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> String {
        let output = self.terrane(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "terrane {line}\n{}", printed(&output));
        printed(&output)
    }

    /// The JSON that `cargo run --bin synth` writes, with no warning and no change to `Cargo.lock`.
    #[track_caller]
    fn synth(&self) -> Value {
        let output = self.command("cargo", &["run", "--locked", "--bin", "synth"]).output().unwrap();
        assert!(output.status.success() && !printed(&output).contains("warning"), "{}", printed(&output));
        self.read(&format!("terrane.out/{STACK}/main.tf.json")).parse().unwrap()
    }

    /// Has the engines find every pinned provider, and adds `more` to their configuration.
    fn use_mirrors(&self, more: &str) {
        let mirror =
            |name| format!("filesystem_mirror {{ path = {:?} }}\n", terrane_rig::tools().join(name).join("plugins"));
        let mirrors = ["conda", "other-providers"].map(mirror).concat();
        self.write("terraformrc", &format!("provider_installation {{\n{mirrors}}}\n{more}"));
    }
}

impl Deref for User {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.project
    }
}

fn package(name: &str, dependencies: &str) -> String {
    format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n{dependencies}\n")
}

/// Makes `folder` a repository of one commit, tagged `v1`, whose hash depends on the files alone.
fn commit(folder: &Path) {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
    for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Start"], &["tag", "v1"]] {
        let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2020-01-01T00:00:00Z"));
        succeed(Command::new("git").current_dir(folder).envs(dates).args(identity).args(args));
    }
}
