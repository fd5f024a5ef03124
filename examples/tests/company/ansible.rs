//! The bastion's playbook, run by real Ansible on this machine in place of a VM.

use std::fs;

use serde_json::json;
use terrane::prelude::*;
use terrane_blueprints::Playbook;
use terrane_rig::{Engine, succeed, tools};

use crate::project::{EXAMPLES, Project, copy};

const BANNER: &str = "{{ 7 * 7 }} $(echo no) `echo no` ${no} 'single' \"double\"";

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_playbook_runs_again_only_when_it_changes() {
    let project = Project::empty();
    copy(format!("{EXAMPLES}/playbooks/bastion").as_ref(), &project.path("playbook"));
    let local = json!({ "ansible_connection": "local", "ansible_become": false });
    project.write("playbook/group_vars/all.json", &local.to_string());
    let banner = project.path("banner");
    let apply = || {
        let file = banner.to_str().unwrap().to_owned();
        let blueprint = move |stack: &Stack| {
            let playbook = Playbook::builder().folder("playbook").host("127.0.0.1").user("nobody").machine_id("i-1");
            let playbook = playbook.variable("banner", BANNER).variable("env", "dev").variable("banner_file", &file);
            stack.add("setup", playbook.build());
            Ok(())
        };
        project.synth(App::new().root(project.path("")).stack("test/dev/vm", blueprint), &[]);
        let mut apply = Engine::init("terraform", project.stack("test/dev/vm")).command(&["apply", "-auto-approve"]);
        let path = format!("{}:{}", tools().join("ansible/bin").display(), std::env::var("PATH").unwrap());
        let home = project.path("home");
        apply.env("PATH", path).env("HOME", &home).env("ANSIBLE_REMOTE_TEMP", &home).env("LC_ALL", "C.UTF-8");
        succeed(&mut apply)
    };
    apply();
    assert_eq!(fs::read_to_string(&banner).unwrap(), format!("[dev] {BANNER}\n"));

    fs::remove_file(&banner).unwrap();
    assert!(apply().contains("No changes") && !banner.exists());

    project.write("playbook/templates/banner.j2", "Now {{ env }}\n");
    apply();
    assert_eq!(fs::read_to_string(&banner).unwrap(), "Now dev\n");
}
