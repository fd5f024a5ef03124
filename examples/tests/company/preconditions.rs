//! What synth cannot decide, the engines must: the baseline's conditions, and a network that has no domain.

use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_aws as aws;
use terrane_blueprints::aws::{Cdn, Domain};
use terrane_rig::{ENGINES, Engine};

use crate::{emulator::assert_has, project::Project};

const TEST: &str = r#"
mock_provider "aws" {}
mock_provider "google" {}
run "plan" { command = plan }
"#;

fn from_variables(stack: &Stack) -> Result<()> {
    let given = stack.add("given", Variable::<Any>::new());
    let get = |name: &str| given.attribute(name);
    let add = |id: &str, kind: &str, arguments: &[(&str, Expr<Any>)]| {
        let set =
            |block: terrane::Arguments| arguments.iter().fold(block, |block, (name, value)| block.set(name, value));
        stack.add(id, Untyped::resource(kind, set));
    };
    let one_action = json_expr!({ "Statement": [{ "Effect": "Allow", "Action": get("action"), "Resource": "*" }] });
    add("document", "aws_iam_policy", &[("policy", get("policy"))]);
    add("action", "aws_iam_policy", &[("policy", one_action.encode().untyped())]);
    let managed = format_expr!("arn:aws:iam::aws:policy/{}", get("managed")).untyped();
    add("attachment", "aws_iam_role_policy_attachment", &[("role", Expr::new("app")), ("policy_arn", managed)]);
    add("bucket", "aws_s3_bucket_policy", &[("bucket", Expr::new("files")), ("policy", get("policy"))]);
    add(
        "volume",
        "aws_ebs_volume",
        &[("availability_zone", Expr::new("a")), ("size", Expr::new(1)), ("encrypted", get("on"))],
    );
    let rule = [
        ("security_group_id", Expr::new("sg-1")),
        ("cidr_ipv4", Expr::new("0.0.0.0/0")),
        ("ip_protocol", Expr::new("tcp")),
        ("from_port", get("port")),
        ("to_port", get("port")),
    ];
    add("rule", "aws_vpc_security_group_ingress_rule", &rule);
    let firewall = Untyped::resource("google_compute_firewall", |firewall| {
        let firewall = firewall.set("name", "web").set("network", "vpc").set("source_ranges", get("ranges"));
        firewall.block("allow", |allow| allow.set("protocol", "tcp").set("ports", [get("port")]))
    });
    stack.add("firewall", firewall);
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_engines_decide_what_synth_cannot() {
    let project = Project::company();
    let without_domain = |stack: &Stack| {
        let domain = stack.add("domain", Variable::<Domain>::new().default(Expr::<Domain>::new(Null).fields()));
        stack.add("cdn", Cdn::builder().domain(&domain.fields()).build());
        Ok(())
    };
    let app = crate::project::app().stack("staging/dev/raw", from_variables).stack("staging/dev/cdn", without_domain);
    project.synth(app, &["staging/dev/raw", "staging/dev/cdn"]);
    let start = |program, stack: &str| {
        project.write(&format!("out/{stack}/main.tftest.hcl"), TEST);
        let engine = Engine::new(program, project.stack(stack));
        engine.run(&["init", "-backend=false"]);
        engine
    };
    let given = |statement: Value, action: &str, managed: &str, on: bool, port: u16| {
        let policy = json!({ "Statement": statement }).to_string();
        let given = json!({
            "policy": policy, "action": action, "managed": managed, "on": on, "port": port, "ranges": ["0.0.0.0/0"],
        });
        format!("-var=given={given}")
    };
    let deny = |action: &str| {
        let (resource, plain) = (["arn:aws:s3:::files/*"], json!({ "Bool": { "aws:SecureTransport": "false" } }));
        json!({ "Effect": "Deny", "Principal": "*", "Action": action, "Resource": resource, "Condition": plain })
    };
    let good = given(deny("s3:*"), "s3:GetObject", "ReadOnlyAccess", true, 443);
    let bad = given(
        json!([deny("s3:PutObject"), { "Effect": "Allow", "NotAction": "iam:*" }]),
        "*",
        "AdministratorAccess",
        false,
        22,
    );
    for program in ENGINES {
        let engine = start(program, "staging/dev/raw");
        assert_has(&engine.run(&["test", &good]), &["1 passed"]);
        let refusal = engine.fail(&["test", &bad]);
        for (policy, count) in
            [("no-admin-policies", 3), ("https-only", 1), ("encrypted-storage", 1), ("private-network", 2)]
        {
            assert_eq!(refusal.matches(&format!("\nPolicy {policy}:")).count(), count, "{policy} in {refusal}");
        }
    }
    let engine = start("terraform", "staging/dev/cdn");
    project.write("out/staging/dev/cdn/main.tftest.hcl", &TEST.replace("mock_provider \"google\" {}", ""));
    assert_has(&engine.fail(&["test"]), &["TLS needs a domain"]);
}

fn buckets_from_variables(stack: &Stack) -> Result<()> {
    let [all, some] = ["all", "some"].map(|id| stack.add(id, Variable::<Set<String>>::new()));
    let private = |bucket: Expr<String>| {
        let block = aws::S3BucketPublicAccessBlock::builder().bucket(bucket).block_public_acls(true);
        block.block_public_policy(true).ignore_public_acls(true).restrict_public_buckets(true).build()
    };
    let bucket = || aws::S3Bucket::builder().build();
    let [chosen, whole] =
        ["chosen", "whole"].map(|id| stack.add(id, for_each(&all, |_| bucket()).waive("https-only", "Tested apart")));
    stack.add("chosen_private", for_each(&some, |key| private(chosen.get(key).id())));
    stack.add("whole_private", for_each(whole, |(_, bucket)| private(bucket.id())));
    let counted = stack.add("counted", count(func::length(all), |_| bucket()).waive("https-only", "Tested apart"));
    stack.add("counted_private", count(func::length(some), |index| private(counted.get(index).id())));

    let snapshot = stack.add("snapshot", Variable::<String>::new());
    let disk =
        |disk: terrane::Arguments| disk.set("availability_zone", "a").set("size", 1).set("snapshot_id", snapshot);
    let firewall = |ports: Expr<List<String>>| {
        let firewall =
            terrane_google::ComputeFirewall::builder().name("web").network("vpc").source_ranges(["0.0.0.0/0"]);
        firewall.allow(|allow| allow.protocol("tcp").ports(ports)).build()
    };
    let ports = stack.add("ports", Variable::<Map<List<String>>>::new());
    stack.add("firewall", for_each(ports, |(_, ports)| firewall(ports)));
    stack.add("disk", Untyped::resource("aws_ebs_volume", disk));
    Ok(())
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_engines_judge_each_instance_that_synth_cannot_list() {
    let (project, stack) = (Project::company(), "staging/dev/raw");
    project.synth(crate::project::app().stack(stack, buckets_from_variables), &[stack]);
    project.write(&format!("out/{stack}/main.tftest.hcl"), TEST);
    for program in ENGINES {
        let engine = Engine::new(program, project.stack(stack));
        engine.run(&["init", "-backend=false"]);
        let all = r#"-var=all=["a","b"]"#;
        assert_has(
            &engine.run(&["test", all, r#"-var=some=["a","b"]"#, "-var=snapshot=snap-1", r#"-var=ports={a=["443"]}"#]),
            &["1 passed"],
        );
        let refusal =
            engine.fail(&["test", all, r#"-var=some=["a"]"#, "-var=snapshot=", r#"-var=ports={a=["443"],b=[]}"#]);
        for (policy, count) in [("private-buckets", 2), ("encrypted-storage", 1), ("private-network", 1)] {
            assert_eq!(refusal.matches(&format!("\nPolicy {policy}:")).count(), count, "{policy} in {refusal}");
        }
    }
}
