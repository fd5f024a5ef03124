//! `terrane watch`.

use std::{
    fs,
    process::{Child, Command},
};

use crate::{
    project::{Project, wait_until},
    user::{BY_PATH, User},
};

struct Watching {
    child: Child,
    log: tempfile::NamedTempFile,
    /// How much of the log has been matched.
    read: usize,
}

impl Watching {
    fn start(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let child = command.stdout(log.as_file().try_clone().unwrap()).stderr(log.as_file().try_clone().unwrap());
        Self { child: child.spawn().unwrap(), log, read: 0 }
    }

    fn printed(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    #[track_caller]
    fn expect(&mut self, text: &str) {
        wait_until(|| self.printed()[self.read..].contains(text));
        self.read += self.printed()[self.read..].find(text).unwrap() + text.len();
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        println!("{}", self.printed());
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn each_save_prints_its_errors_or_its_difference() {
    let project = Project::new();
    project.pair();
    project.stack("other", "items.a = {}");
    let mut watching = Watching::start(project.command("watch '**/network' '**/app'"));
    watching.expect("Watching 2 stacks.");

    project.stack("other", "items.a.input = 'unseen'");
    project.stack("network", "items.vpc.inputs = 'vpc-2'\nexports = 'vpc'");
    watching.expect("live/acme/dev/network.toml:2");
    // As editors save.
    project.write("live/acme/dev/.new", "terrane.blueprint = 'parts'\nitems.vpc.input = 'vpc-2'\nexports = 'vpc'");
    fs::rename(project.path("live/acme/dev/.new"), project.path("live/acme/dev/network.toml")).unwrap();
    watching.expect("acme/dev/network\n  ~ terraform_data.vpc\n");
    watching.expect("+ ");
    assert!(project.read("terrane.out/acme/dev/network/main.tf.json").contains("vpc-2"));

    let running = std::cell::OnceCell::new();
    wait_until(|| {
        terrane_common::manifest::lock_output(&project.path("terrane.out")).is_ok_and(|it| running.set(it).is_ok())
    });
    project.write("live/acme/qa/_env.toml", "");
    project.stack("acme/qa/app", "items.a = {}");
    watching.expect("waiting for another terrane command");
    drop(running);
    watching.expect("acme/qa/app\n  the stack is new");
    project.stack("acme/qa/app", "items.b = {}");
    watching.expect("Vanished addresses");

    project.write("files/.hidden/.first", "");
    project.stack("app", "asset = 'files'");
    watching.expect("terraform_data.hash");
    project.write("files/.hidden/.first", "changed");
    watching.expect("~ terraform_data.hash");
    assert!(!watching.printed().contains("unseen"));
    // Nothing that synth does to the project counts as a save.
    wait_until(|| {
        let before = watching.printed();
        std::thread::sleep(std::time::Duration::from_millis(500));
        watching.printed() == before
    });
}

#[test]
#[ignore = "builds a project: run scripts/e2e"]
fn code_is_built_again_and_the_live_tree_needs_no_cargo() {
    let user = User::new(BY_PATH);
    user.write("live/acme/dev/_env.toml", "");
    user.stack("", "stack.output(\"size\", 1)");
    user.exits(0, "synth");
    user.write("target/cargo", &format!("#!/bin/sh\necho Cargo runs. >&2\nexec {:?} \"$@\"\n", env!("CARGO")));
    terrane_rig::succeed(&mut user.command("install", &["-D", "target/cargo", ".bin/cargo"]));
    let mut command = user.terrane("watch");
    command.env("PATH", format!("{}:{}", user.path(".bin").display(), std::env::var("PATH").unwrap()));
    let mut watching = Watching::start(command);
    watching.expect("Watching 1 stack.");

    let start = watching.read;
    user.write("live/acme/dev/_env.toml", "terrane.engines.terraform = '>= 1.12'");
    watching.expect(">= 1.12");
    assert!(!watching.printed()[start..].contains("Cargo runs."));
    user.stack("", "stack.output(\"size\", no_such_name)");
    watching.expect("no_such_name");
    user.stack("", "stack.output(\"size\", 2)");
    watching.expect("value = 2");
}
