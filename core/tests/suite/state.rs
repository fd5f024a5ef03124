//! Backends, state keys and `stacks.lock`.

use serde_json::json;
use terrane::prelude::*;
use terrane_aws as aws;

use crate::project::{Project, assert_says, small};

fn app(paths: &[&str]) -> App {
    paths.iter().fold(App::new(), |app, path| app.stack(path, small))
}

/// These keys are stored data: states in the field are under them.
#[test]
fn each_backend_has_a_stable_key() {
    let s3 = json!({ "bucket": "b", "key": "tf/acme/dev/a.tfstate", "encrypt": true, "use_lockfile": true });
    let azure = json!({ "storage_account_name": "s", "container_name": "c", "key": "acme/dev/a.tfstate" });
    for (settings, section, expected, location) in [
        (
            "",
            "backend",
            json!({ "local": { "path": "../../../../terrane.state/acme/dev/a.tfstate" } }),
            "local:terrane.state/acme/dev/a.tfstate",
        ),
        (
            "type = 's3'\nbucket = 'b'\nkey_prefix = 'tf/'",
            "backend",
            json!({ "s3": s3 }),
            "s3://b/tf/acme/dev/a.tfstate",
        ),
        (
            "type = 'gcs'\nbucket = 'b'",
            "backend",
            json!({ "gcs": { "bucket": "b", "prefix": "acme/dev/a" } }),
            "gcs://b/acme/dev/a",
        ),
        (
            "type = 'azurerm'\nstorage_account_name = 's'\ncontainer_name = 'c'",
            "backend",
            json!({ "azurerm": azure }),
            "azurerm://s/c/acme/dev/a.tfstate",
        ),
        (
            "type = 'cloud'\norganization = 'o'",
            "cloud",
            json!({ "organization": "o", "workspaces": { "name": "acme-dev-a" } }),
            "cloud:///o/acme-dev-a",
        ),
        (
            "type = 'consul'\nkey_argument = 'path'",
            "backend",
            json!({ "consul": { "path": "acme/dev/a" } }),
            r#"consul:{"path":"acme/dev/a"}"#,
        ),
    ] {
        let project = Project::of(&[("live/_global.toml", &format!("[terrane.backend]\n{settings}"))]);
        project.synth(app(&["acme/dev/a"]));
        assert_eq!(project.json("acme/dev/a")["terraform"][section], expected);
        assert_eq!(project.manifest().stacks["acme/dev/a"].state.as_str(), location);
        // The lock file that was just written reads back as current.
        project.try_synth(app(&["acme/dev/a"]), &["--locked"]).unwrap();
    }
}

#[test]
fn a_version_1_lock_file_keeps_opening() {
    let lock = "version = 1\r\n[stacks]\r\n\"acme/dev/a\" = { state = \"local:terrane.state/acme/dev/a.tfstate\", providers = [] }\r\n";
    let project = Project::of(&[("stacks.lock", lock)]);
    project.try_synth(app(&["acme/dev/a"]), &["--locked"]).unwrap();
    assert_eq!(project.read("stacks.lock"), lock);
}

#[test]
fn a_damaged_or_newer_lock_file_is_not_replaced() {
    for (lock, expected) in
        [("<<<<<<< HEAD\n", "keep the lines of both sides"), ("version = 3", "upgrade Terrane"), ("", "restore")]
    {
        assert_says(&Project::of(&[("stacks.lock", lock)]).errors(app(&["acme/dev/a"])), &[expected, "stacks.lock:1"]);
    }
}

#[test]
fn two_stacks_on_one_state_is_an_error() {
    let project = Project::of(&[("live/_global.toml", "\nterrane.backend.key = \"one.tfstate\"")]);
    assert_says(
        &project.errors(app(&["acme/dev/a", "acme/dev/b"])),
        &["`acme/dev/a` and `acme/dev/b` have one state", "_global.toml:2"],
    );
}

#[test]
fn a_vanished_stack_fails_every_run_until_it_is_forgotten() {
    let project = Project::new();
    project.synth(app(&["acme/dev/a", "acme/dev/b"]));
    for _ in 0..2 {
        assert_says(
            &project.errors(app(&["acme/dev/a"])),
            &["`acme/dev/b` is gone", "stacks.lock:6", "terrane retire acme/dev/b", "terrane forget acme/dev/b"],
        );
    }
    assert!(project.try_synth(app(&["acme/dev/a"]), &["acme/dev/a"]).is_err());
    assert_says(
        &project.try_synth(app(&["acme/dev/a"]), &["--forget", "acme/dev/b", "--locked"]).unwrap_err(),
        &["out of date"],
    );
    assert_eq!(project.try_synth(app(&["acme/dev/a"]), &["--forget", "acme/dev/b"]).unwrap().removed, ["acme/dev/b"]);
    assert!(!project.path("terrane.out/acme/dev/b").exists());
    project.synth(app(&["acme/dev/a"]));
}

#[test]
fn a_renamed_stack_keeps_its_state_by_pinning_it() {
    let project = Project::new();
    project.synth(app(&["acme/dev/old"]));
    project.errors(app(&["acme/dev/new"]));
    project.write("live/acme/dev/new.toml", "terrane.backend.key = \"./terrane.state/acme/dev/old.tfstate\"");
    project.synth(app(&["acme/dev/new"]));
    assert_eq!(
        project.json("acme/dev/new")["terraform"]["backend"]["local"]["path"],
        "../../../../terrane.state/acme/dev/old.tfstate"
    );
}

#[test]
fn a_state_does_not_change_place_unnoticed() {
    let project = Project::new();
    project.synth(app(&["acme/dev/a"]));
    project.write("live/_global.toml", "[terrane.backend]\ntype = \"s3\"\nbucket = \"b\"");
    assert_says(
        &project.errors(app(&["acme/dev/a"])),
        &["would move from local:", "to s3://b/acme/dev/a.tfstate", "_global.toml:1"],
    );
    assert_says(
        &project.try_synth(app(&["acme/dev/a", "acme/dev/b"]), &["--forget", "**", "--locked"]).unwrap_err(),
        &["`--locked`"],
    );
}

#[test]
fn a_provider_stays_configured_after_its_last_resource_and_in_retirement() {
    let project = Project::of(&[("live/_global.toml", "terrane.providers.aws.region = \"eu-west-1\"")]);
    let with_vpc = |stack: &Stack| {
        let region = stack.add("region", Local::new("us-east-1"));
        let us = stack.add("us", aws::Provider::builder().region(region).build());
        stack.output("id", stack.add("vpc", aws::Vpc::builder().build().provider(&us)).id());
        Ok(())
    };
    project.synth(App::new().stack("acme/dev/a", with_vpc));
    let default = json!({ "region": "eu-west-1" });
    project.synth(app(&["acme/dev/a"]));
    assert_eq!(project.json("acme/dev/a")["provider"]["aws"], json!([default]));

    project.write("live/acme/dev/a.toml", "terrane.retired = true");
    let sections = || project.json("acme/dev/a").as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    project.synth(App::new().stack("acme/dev/a", with_vpc));
    assert_eq!(sections(), ["//", "locals", "provider", "terraform"]);
    // The blueprint may be gone by then.
    project.synth(App::new());
    assert_eq!(sections(), ["//", "provider", "terraform"]);
    assert!(project.manifest().stacks["acme/dev/a"].retired);
}

#[test]
fn synth_forgets_only_a_state_that_it_sees_to_be_empty() {
    let full = json!({ "version": 4, "resources": [{ "mode": "managed", "instances": [{}] }] }).to_string();
    let s3 = "terrane.backend = { type = 's3', bucket = 'b' }";
    for (file, text) in [
        ("terrane.state/acme/dev/b.tfstate", &*full),
        ("terrane.state/acme/dev/b.tfstate", r#"{"encrypted_data": "x"}"#),
        ("live/_global.toml", s3),
    ] {
        let project = Project::of(&[(file, text)]);
        project.synth(app(&["acme/dev/a", "acme/dev/b"]));
        let synth = |arguments: &[&str]| project.try_synth(app(&["acme/dev/a"]), arguments);
        assert_says(&synth(&["--forget", "acme/dev/b"]).unwrap_err(), &["terrane forget acme/dev/b", "--abandon"]);
        assert_says(
            &synth(&["--abandon", "acme", "--forget", "acme/qa"]).unwrap_err(),
            &["no stack to forget matches"],
        );
        synth(&["--abandon", "acme/dev/b"]).unwrap();
        synth(&["--locked"]).unwrap();
    }
}

#[test]
fn losing_a_policy_is_an_error_until_the_lock_file_says_so() {
    let project = Project::new();
    let with =
        |names: &[&str]| names.iter().fold(app(&["acme/dev/a"]), |app, name| app.policy(Policy::new(name, |_| {})));
    project.synth(with(&["private", "tagged"]));
    assert_says(&project.try_synth(with(&["private", "tagged", "new"]), &["--locked"]).unwrap_err(), &["the policies"]);
    assert_says(&project.errors(with(&["tagged"])), &["no longer has the policies `private`", "stacks.lock:3"]);
    project.write("stacks.lock", project.read("stacks.lock").replace("\"private\", ", ""));
    project.try_synth(with(&["tagged"]), &["--locked"]).unwrap();
}

#[test]
fn one_cloud_name_is_not_given_to_two_stacks_of_one_account() {
    let named = |stack: &Stack| {
        stack.add("queue", aws::SqsQueue::builder().name(stack.name("jobs")).build());
        Ok(())
    };
    let app = || App::new().stack("acme/dev/a", named).stack("acme/qa/a", named);
    let project = Project::of(&[("live/_services/a.toml", "\nterrane.names.jobs = 'old-jobs'")]);
    let pin = |environment: &str, accounts: &str| {
        let settings = format!("terrane.providers.aws.allowed_account_ids = [{accounts}]");
        project.write(&format!("live/acme/{environment}/_env.toml"), settings);
    };
    let says = ["`acme/dev/a` and `acme/qa/a` both name their `jobs` `old-jobs`", "a.toml:2"];
    assert_says(&project.errors(app()), &says);
    pin("dev", "'1'");
    pin("qa", "'2', '1'");
    assert_says(&project.errors(app()), &says);
    pin("qa", "'2'");
    project.synth(app());
    pin("qa", "'1'");
    project.write("live/acme/qa/a.toml", "terrane.repeated_names = ['jobs']");
    project.synth(app());
}
