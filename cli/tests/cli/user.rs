//! A Cargo project that is really built, for the commands that change one.

use std::{ops::Deref, process::Command};

use serde_json::Value;
use terrane_rig::{Scratch, printed};

use crate::project::TERRANE;

pub const STACK: &str = "acme/dev/app";
pub const BY_PATH: &str = r#"terrane = { path = "$CHECKOUT/core" }"#;

pub struct User {
    pub project: Scratch,
    pub engine: &'static str,
}

impl User {
    /// One package with `dependencies`, whose one stack is empty.
    pub fn new(dependencies: &str) -> Self {
        let user = Self { project: Scratch::new(), engine: "no-engine-is-needed" };
        user.write("Cargo.toml", &package("user", dependencies));
        user.stack("", "");
        user
    }

    /// Writes the synth program of the package in `folder`, whose one stack has `body`.
    pub fn stack(&self, folder: &str, body: &str) {
        self.synth_program(folder, &format!("App::new().stack({STACK:?}, |stack: &Stack| {{ {body}; Ok(()) }})"));
    }

    pub fn synth_program(&self, folder: &str, app: &str) {
        let text = format!("#![allow(unused)]\nuse terrane::prelude::*;\nfn main() -> ExitCode {{\n{app}.run()\n}}\n");
        self.write(&format!("./{folder}/src/bin/synth.rs"), &text);
    }

    pub fn terrane(&self, line: &str) -> Command {
        let mut command = self.command(TERRANE, &[]);
        command.args(shlex::split(line).unwrap()).env("TERRANE_ENGINE", self.engine);
        if self.path("terraformrc").exists() {
            command.env("TF_CLI_CONFIG_FILE", self.path("terraformrc"));
        }
        command
    }

    /// Runs a command that must exit with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> String {
        let output = self.terrane(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "terrane {line}\n{}", printed(&output));
        printed(&output)
    }

    /// The JSON that `cargo run --bin synth` writes, with no warning and no change to `Cargo.lock`.
    #[track_caller]
    pub fn synth(&self) -> Value {
        let output = self.command("cargo", &["run", "--locked", "--bin", "synth"]).output().unwrap();
        assert!(output.status.success() && !printed(&output).contains("warning"), "{}", printed(&output));
        self.read(&format!("terrane.out/{STACK}/main.tf.json")).parse().unwrap()
    }

    /// Has the engines find every pinned provider, and adds `more` to their configuration.
    pub fn use_mirrors(&self, more: &str) {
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

pub fn package(name: &str, dependencies: &str) -> String {
    format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n{dependencies}\n")
}
