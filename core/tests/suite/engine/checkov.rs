//! A security scanner on each shape of JSON that synth writes.

use terrane::prelude::*;

use crate::hcl::adopting;

/// As CDKTF writes it. Synth takes the settings and the imported variable out of its copy.
const ADOPTED: &str = r#"{
  "terraform": { "required_version": ">= 1", "required_providers": { "aws": { "source": "hashicorp/aws" } } },
  "provider": { "aws": [{ "region": "us-east-1" }] },
  "variable": { "vpc": { "type": "string" } },
  "resource": { "aws_security_group": { "adopted": { "vpc_id": "${var.vpc}" } } },
  "output": { "id": { "value": "${aws_security_group.adopted.id}" } }
}"#;

const SETTINGS: &str = "terrane.providers.aws.region = 'eu-west-1'
terrane.hcl = { imports.vpc = 'rust#network.vpc_id', exports.group.id = 'string' }";

#[derive(Contract)]
struct Network {
    vpc_id: Expr<String>,
}

fn refactored(stack: &Stack) -> Result<()> {
    let queue = || terrane_aws::SqsQueue::builder().build();
    stack.add("renamed", queue().moved_from("old").moved_from("older"));
    stack.add("imported", queue().import_id("https://sqs.example.com/1/jobs"));
    stack.add("forgotten", Removed::forget("aws_sqs_queue.forgotten"));
    // Checkov reads JSON as YAML, whose escapes are not all the same.
    stack.export(&Network { vpc_id: Expr::new("caf\u{e9} \u{1f600}\n\u{7f}") });
    Ok(())
}

#[test]
#[ignore = "needs Checkov: run scripts/e2e"]
fn checkov_reads_moves_imports_and_adopted_json() {
    let project = adopting("", SETTINGS);
    project.write("infra/cdk.tf.json", ADOPTED);
    project.synth(App::new().stack("acme/dev/rust", refactored));
    let judged = terrane_rig::judged_by_checkov(&project.path("terrane.out"));
    for file in ["/acme/dev/rust/main.tf.json", "/acme/dev/app/infra/cdk.tf.json"] {
        assert!(judged.contains(file), "{file} is not among {judged:#?}");
    }
}
