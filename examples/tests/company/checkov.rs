//! A security scanner on the output, as it is written.

use std::{collections::BTreeSet, process::Command};

use serde_json::Value;
use terrane::prelude::*;

use crate::project::{Project, app};

/// As CDKTF writes it. Synth takes the settings and the imported variable out of its copy.
const ADOPTED: &str = r#"{
  "terraform": { "required_version": ">= 1", "required_providers": { "aws": { "source": "hashicorp/aws" } } },
  "variable": { "vpc": { "type": "string" } },
  "resource": { "aws_security_group": { "adopted": { "vpc_id": "${var.vpc}" } } }
}"#;

fn refactored(stack: &Stack) -> Result<()> {
    let queue = || terrane_aws::SqsQueue::builder().build();
    // Checkov reads JSON as YAML, whose escapes are not all the same.
    stack.output("text", "caf\u{e9} \u{1f600}\n\u{7f}");
    stack.add("renamed", queue().moved_from("old").moved_from("older"));
    stack.add("imported", queue().import_id("https://sqs.example.com/1/jobs"));
    stack.add("forgotten", Removed::forget("aws_sqs_queue.forgotten"));
    Ok(())
}

#[test]
#[ignore = "needs Checkov: run scripts/e2e"]
fn checkov_reads_every_file() {
    let project = Project::company();
    project.write("adopted/cdk.tf.json", ADOPTED);
    let (folder, import) = (project.path("adopted"), "imports.vpc = 'network#network.vpc_id'");
    project.write("live/staging/dev/adopted.toml", &format!("[terrane.hcl]\nfolder = {folder:?}\n{import}"));
    project.synth(app().stack("staging/dev/refactored", refactored), &[]);

    let mut checkov = Command::new(terrane_rig::tools().join("checkov/bin/checkov"));
    checkov.args(["--skip-download", "--framework", "terraform_json", "--output", "json", "--compact", "--soft-fail"]);
    checkov.arg("--directory").arg(project.path("out")).current_dir(project.path(""));
    // It would otherwise ask for its newest version.
    let report: Value = terrane_rig::succeed(checkov.env("CKV_SKIP_PACKAGE_UPDATE_CHECK", "true")).parse().unwrap();

    assert_eq!(report["summary"]["parsing_errors"], 0, "{}", report["results"]["parsing_errors"]);
    let checks = ["passed_checks", "failed_checks"].iter().flat_map(|list| report["results"][list].as_array().unwrap());
    let judged: BTreeSet<_> = checks.map(|check| check["file_path"].as_str().unwrap()).collect();
    for file in
        ["production/eu/orders/main.tf.json", "staging/dev/refactored/main.tf.json", "staging/dev/adopted/cdk.tf.json"]
    {
        assert!(judged.contains(&*format!("/{file}")), "{file} is not among {judged:#?}");
    }
}
