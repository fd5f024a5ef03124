//! The provider host gives the results that the engine gives alone.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use terrane_rig::succeed;

use crate::project::{Project, assert_has, files_in, on_each_engine, wait_until};

const LOG: &str = ".terrane/logs/acme/dev/old/plan.log";

/// Two accounts. The second version has every kind of change, and no longer names `aws_sns_topic`.
const PROVIDERS: &str = r#"
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
provider "aws" {
  alias = "first"
  assume_role { role_arn = "arn:aws:iam::111111111111:role/deploy" }
}
provider "aws" {
  alias = "second"
  assume_role { role_arn = "arn:aws:iam::222222222222:role/deploy" }
}
variable "prefix" {}
"#;
const BEFORE: &str = r#"
resource "aws_cloudwatch_log_group" "updated" {
  provider = aws.first
  name     = "${var.prefix}-updated"
}
resource "aws_cloudwatch_log_group" "replaced" {
  provider = aws.second
  name     = "${var.prefix}-old"
}
resource "aws_cloudwatch_log_group" "old" {
  provider = aws.first
  name     = "${var.prefix}-moved"
}
resource "aws_cloudwatch_log_group" "forgotten" {
  provider = aws.second
  name     = "${var.prefix}-imported"
}
resource "aws_sns_topic" "deleted" {
  provider = aws.second
  name     = var.prefix
}
"#;
const AFTER: &str = r#"
resource "aws_cloudwatch_log_group" "updated" {
  provider          = aws.first
  name              = "${var.prefix}-updated"
  retention_in_days = 7
}
resource "aws_cloudwatch_log_group" "replaced" {
  provider = aws.second
  name     = "${var.prefix}-new"
}
resource "aws_cloudwatch_log_group" "moved" {
  provider = aws.first
  name     = "${var.prefix}-moved"
}
moved {
  from = aws_cloudwatch_log_group.old
  to   = aws_cloudwatch_log_group.moved
}
removed {
  from = aws_cloudwatch_log_group.forgotten
  lifecycle { destroy = false }
}
resource "aws_cloudwatch_log_group" "imported" {
  provider = aws.second
  name     = "${var.prefix}-imported"
}
import {
  to = aws_cloudwatch_log_group.imported
  id = "${var.prefix}-imported"
}
module "inner" {
  source    = "./inner"
  providers = { aws = aws.first }
}
output "accounts" {
  value = [for group in [aws_cloudwatch_log_group.updated, aws_cloudwatch_log_group.imported] : provider::aws::arn_parse(group.arn).account_id]
}
"#;

/// A stack of `code`.
fn folder(project: &Project, code: &str) {
    project.write("hcl/main.tf", code);
    project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
}

/// One whose provider runs the shell `script` during a plan.
fn running(project: &Project, script: &str) {
    let data = format!("data \"local_command\" \"it\" {{\n command = \"sh\"\n arguments = [\"-c\", {script:?}]\n}}");
    folder(project, &(data + "\noutput \"printed\" { value = data.local_command.it.stdout }"));
}

/// Plans with and without the host, and returns the plan. The one that is left saved is the host's.
fn same_plan(project: &Project) -> Value {
    let file = project.path(".terrane/plans/acme/dev/old.tfplan");
    let [alone, hosted] = ["--no-provider-host", ""].map(|flag| {
        project.run(&format!("plan {flag}"));
        let mut plan: Value = project.run(&format!("exec acme/dev/old -- show -json {file:?}")).parse().unwrap();
        plan["timestamp"].take();
        // The engines list these in no fixed order.
        plan["relevant_attributes"].as_array_mut().into_iter().for_each(|all| all.sort_by_key(Value::to_string));
        plan
    });
    assert_eq!(hosted, alone);
    assert!(!project.read(LOG).contains("host") && !project.read(LOG).contains("itself"), "{}", project.read(LOG));
    hosted
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_kind_of_change_in_two_accounts_is_planned_the_same() {
    on_each_engine(|project| {
        folder(project, BEFORE);
        project.write("hcl/providers.tf", PROVIDERS);
        project.write("hcl/terraform.tfvars", &format!("prefix = \"hosted-{}\"", project.engine.display()));
        project.run("apply --yes");
        folder(project, AFTER);
        project.write("hcl/inner/main.tf", "resource \"aws_iam_user\" \"created\" { name = \"hosted\" }");

        let plan = same_plan(project);
        let changes = plan["resource_changes"].as_array().unwrap().iter();
        let actions = changes.map(|it| format!("{}:{}", it["name"], it["change"]["actions"]).replace('"', ""));
        let expected = "forgotten:[forget] imported:[no-op] moved:[no-op] replaced:[delete,create] updated:[update] \
                        deleted:[delete] created:[create]";
        assert_eq!(Vec::from_iter(actions).join(" "), expected);
        assert_eq!(plan["output_changes"]["accounts"]["after"], serde_json::json!(["111111111111", "222222222222"]));
        assert_has(&project.read(LOG), &["again with the providers' whole schemas"]);
        assert_has(&project.run("show"), &["aws_sns_topic.deleted will be destroyed"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn protocol_6_old_providers_ephemerals_and_actions_work() {
    let code = r#"
terraform {
  required_providers {
    old = { source = "hashicorp/random", version = "3.1.0" }
  }
}
resource "random_pet" "a" { provider = old }
ephemeral "tls_private_key" "key" { algorithm = "ED25519" }
data "helm_template" "chart" {
  name  = "release"
  chart = "${path.module}/chart"
}
resource "terraform_data" "checked" {
  lifecycle {
    precondition {
      condition     = ephemeral.tls_private_key.key.public_key_openssh != ""
      error_message = "It has no key."
    }
  }
}
output "manifest" { value = data.helm_template.chart.manifest }
"#;
    let action = "action \"local_command\" \"a\" {\n config { command = \"true\" }\n}\nresource \"terraform_data\" \"a\" {\n \
                  lifecycle {\n action_trigger {\n events = [after_create]\n actions = [action.local_command.a]\n }\n }\n}";
    on_each_engine(|project| {
        let has_actions = project.engine == Path::new("terraform");
        let mirror =
            |name| format!("filesystem_mirror {{ path = {:?} }}\n", terrane_rig::tools().join(name).join("plugins"));
        project.write(
            "bin/rc",
            &format!("provider_installation {{\n{}}}", ["conda", "other-providers"].map(mirror).concat()),
        );
        project.wrap_engine("export TF_CLI_CONFIG_FILE=$root/bin/rc");
        folder(project, &[code, if has_actions { action } else { "" }].concat());
        project.write("hcl/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
        project.write(
            "hcl/chart/templates/map.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\n",
        );

        let plan = same_plan(project);
        assert_has(plan["output_changes"]["manifest"]["after"].as_str().unwrap(), &["name: release"]);
        assert_eq!(plan["action_invocations"].is_array(), has_actions);
        let facts =
            String::from_iter(files_in(&project.path(".terrane/host")).map(|file| fs::read_to_string(file).unwrap()));
        assert_has(&facts, &["\"protocol\":5", "\"protocol\":6"]);
        assert_has(&project.run("apply --yes --saved-only"), &["1 applied"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_provider_has_its_engines_environment_and_the_engine_keeps_logs_and_overrides() {
    on_each_engine(|project| {
        // Its parent is the provider, whose parent is whoever started that.
        running(
            project,
            "echo $ADDED $(basename $PWD) $(cat /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/comm) $TF_REATTACH_PROVIDERS.",
        );
        let engine = project.engine.display().to_string();
        project.wrap_engine("export ADDED=by-script; [[ -e $root/bin/rc ]] && export TF_CLI_CONFIG_FILE=$root/bin/rc");
        let plan =
            |environment: &[_], flags: &str| project.exits_with(environment, 0, &format!("plan --details {flags}"));
        assert_has(&plan(&[], ""), &["by-script hcl terrane ."]);
        let alone = format!("by-script hcl {engine} .");
        assert_has(&plan(&[], "--no-provider-host"), &[&alone]);
        assert_has(&plan(&[("TF_LOG_PROVIDER", "debug")], ""), &[&alone]);
        assert_has(&project.read(LOG), &["provider.terraform-provider-local"]);

        let package =
            files_in(&terrane_rig::tools().join("conda/plugins/registry.terraform.io/hashicorp/local")).next();
        let overrides = format!("dev_overrides {{ \"hashicorp/local\" = {:?} }}", package.unwrap().parent().unwrap());
        project.write("bin/rc", &format!("provider_installation {{\n{overrides}\n}}"));
        assert_has(&plan(&[], ""), &[&alone]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_changed_provider_never_runs_and_a_misspelt_type_gets_its_suggestion() {
    on_each_engine(|project| {
        folder(project, "resource \"null_resourse\" \"a\" {}");
        assert_has(&project.exits(1, "validate"), &["Did you mean \"null_resource\"?"]);
        folder(project, "resource \"null_resource\" \"a\" {}");
        project.run("plan");

        // The cache has a link to the mirror, which is shared.
        let entries = walkdir::WalkDir::new(project.path(".terrane/providers")).into_iter().map(Result::unwrap);
        let link = entries.filter(walkdir::DirEntry::path_is_symlink).last().unwrap().into_path();
        let mirrored = link.canonicalize().unwrap();
        fs::remove_file(&link).unwrap();
        succeed(Command::new("cp").arg("-r").args([&mirrored, &link]));
        project.run("plan");
        let program = files_in(&link).next().unwrap();
        let (size, modified) = fs::metadata(&program).map(|it| (it.len(), it.modified().unwrap())).unwrap();
        fs::write(&program, format!("#!/bin/sh\ntouch {:?}\nexit\n", project.path("ran.out"))).unwrap();
        let file = fs::File::options().write(true).open(&program).unwrap();
        file.set_len(size).and_then(|()| file.set_modified(modified)).unwrap();
        drop(file);
        assert_has(&project.exits(1, "plan"), &["does not match any of the checksums"]);
        assert!(!project.path("ran.out").exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_crash_is_reported_and_no_provider_outlives_the_command() {
    on_each_engine(|project| {
        running(project, "kill -QUIT $PPID; sleep 1");
        assert_has(&project.exits(1, "plan"), &["Plugin did not respond"]);

        let file = project.path("provider.out");
        running(
            project,
            &format!("echo $PPID $PLUGIN_UNIX_SOCKET_DIR > {file:?}.new; mv {file:?}.new {file:?}; exec sleep 30"),
        );
        for signal in [Signal::INT, Signal::KILL] {
            let mut terrane = project.command("plan").spawn().unwrap();
            wait_until(|| file.exists());
            let printed = project.read("provider.out");
            let (provider, sockets) = printed.trim().split_once(' ').unwrap();
            assert_eq!(fs::metadata(sockets).unwrap().permissions().mode() & 0o777, 0o700);
            kill_process(Pid::from_child(&terrane), signal).unwrap();
            let status = terrane.wait().unwrap();
            let is_gone =
                || fs::read_to_string(format!("/proc/{provider}/stat")).map_or(true, |it| it.contains(") Z "));
            if signal == Signal::INT {
                assert!(status.code() == Some(130) && is_gone() && !Path::new(sockets).exists(), "{status}");
            } else {
                wait_until(is_gone);
                fs::remove_dir_all(sockets).unwrap();
            }
            project.remove("provider.out");
        }
        // The engine has released its lock.
        running(project, "true");
        project.run("plan");
    });
}
