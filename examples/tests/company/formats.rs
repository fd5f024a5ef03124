//! Every stack of the company gives the same plan from HCL as from JSON.
//!
//! The stacks are child modules of one configuration, so that each engine starts each provider once.

use std::{env, fs, thread};

use serde_json::{Map, Value, json};
use terrane_rig::{ENGINES, Engine, assert_same_plans, succeed};

use crate::{
    kubernetes,
    project::{Project, app},
};

/// Data sources that nothing here can answer, each with an argument to make unknown, so that it is read at apply.
const UNANSWERED: [(&str, &str); 3] =
    [("aws_ami", "name_regex"), ("aws_route53_zone", "name"), ("google_project", "project_id")];

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_stack_gives_the_same_plan_in_both_formats() {
    let project = Project::company();
    project.write("live/_services/addons.toml", &kubernetes::local_charts());
    let stacks = project.synth(app(), &[]);
    write_root(&project, &stacks);
    for stack in &stacks {
        let mut json = project.json(stack);
        write_overrides(&project, stack, &json);
        for provider in json["provider"].as_object_mut().into_iter().flat_map(Map::values_mut) {
            provider[0]["alias"] = "unused".into();
        }
        json.as_object_mut().unwrap().retain(|_, section| !section.is_null());
        project.write(&format!("out/{stack}/main.tf.json"), &json.to_string());
    }
    let from_json = plans(&project);

    project.synth(app(), &["--format", "hcl"]);
    for stack in &stacks {
        ENGINES.iter().for_each(|program| Engine::new(program, project.stack(stack)).assert_formatted());
        assert!(!project.stack(stack).join("untyped.tf.json").exists(), "{stack}");
        // A provider block that nothing uses is still in the plan's configuration.
        let text = fs::read_to_string(project.stack(stack).join("main.tf")).unwrap();
        let lines = text.lines().map(|line| match line.starts_with("provider \"") {
            true => format!("{line}\n  alias = \"unused\"\n"),
            false => format!("{line}\n"),
        });
        project.write(&format!("out/{stack}/main.tf"), &String::from_iter(lines));
    }
    for ((program, from_json), from_hcl) in ENGINES.into_iter().zip(from_json).zip(plans(&project)) {
        assert!(from_json["resource_changes"].as_array().unwrap().len() > 1000, "{program}");
        assert_same_plans(&from_json, &from_hcl, program);
    }
}

/// The plan of each engine.
fn plans(project: &Project) -> [Value; 2] {
    thread::scope(|scope| {
        ENGINES.map(|program| scope.spawn(move || plan(program, project))).map(|thread| thread.join().unwrap())
    })
}

fn plan(program: &'static str, project: &Project) -> Value {
    let engine = Engine::init(program, project.path(program));
    // Google's provider asks who its token belongs to. With the emulator as the proxy, that stays on this machine.
    let mut plan = engine.command(&["plan", "-out=plan", "-parallelism=30"]);
    succeed(plan.env("HTTPS_PROXY", env::var("AWS_ENDPOINT_URL").unwrap()));
    engine.run(&["show", "-json", "plan"]).parse().unwrap()
}

/// Writes a configuration for each engine that calls every stack, and one state with every contract.
fn write_root(project: &Project, stacks: &[String]) {
    let endpoint = env::var("AWS_ENDPOINT_URL").unwrap();
    let mut root = json!({ "provider": {
        "aws": { "region": "eu-west-1" },
        "google": { "project": "example", "region": "europe-west1", "access_token": "test" },
        "kubernetes": { "host": endpoint },
        "helm": { "kubernetes": { "host": endpoint } },
    } });
    for stack in stacks {
        let name = stack.replace('/', "_");
        root["module"][&name]["source"] = format!("../out/{stack}").into();
        for variable in project.json(stack)["variable"].as_object().into_iter().flat_map(Map::keys) {
            root["module"][&name][variable] = "given at plan".into();
        }
        root["output"][&name] = json!({ "value": format!("${{module.{name}}}"), "sensitive": true });
    }
    ENGINES.iter().for_each(|program| project.write(&format!("{program}/main.tf.json"), &root.to_string()));

    let key = "arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab";
    let subnets = json!({ "ids": ["subnet-1", "subnet-2", "subnet-3"] });
    let bucket = json!({ "arn": "arn:aws:s3:::shared", "key_arns": [key], "name": "shared" });
    let contracts = json!({
        "network": {
            "cidr": "10.0.0.0/16", "vpc_id": "vpc-1", "key": { "arn": key }, "logs": { "name": "logs" },
            "database_subnets": subnets, "private_subnets": subnets, "public_subnets": subnets,
            "domain": { "certificate_arn": "arn:aws:acm:eu-west-1:123456789012:certificate/1", "name": "example.com", "zone_id": "Z1" },
        },
        "cluster": {
            "arn": "arn:aws:eks:eu-west-1:123456789012:cluster/a", "certificate_authority": "", "endpoint": endpoint,
            "key": { "arn": key }, "name": "a", "region": "eu-west-1", "security_group_id": "sg-1", "version": "1.34",
            "vpc_id": "vpc-1",
        },
        "google_network": {
            "id": "projects/example/global/networks/vpc", "region": "europe-west1",
            "subnet_id": "projects/example/regions/europe-west1/subnetworks/vpc",
        },
        "files": bucket,
        "receipts": bucket,
    });
    let outputs = contracts.as_object().unwrap().iter().map(|(name, value)| (name, json!({ "value": value })));
    project.write("contracts/main.tf.json", &json!({ "output": Value::from_iter(outputs) }).to_string());
    Engine::init("tofu", project.path("contracts")).apply();
}

/// Points a stack's imports at the state with every contract, and puts off what cannot be read.
fn write_overrides(project: &Project, stack: &str, json: &Value) {
    let names = |kind: &str| json["data"][kind].as_object().into_iter().flat_map(Map::keys);
    let mut overrides = json!({});
    for name in names("terraform_remote_state") {
        let config = json!({ "path": project.path("contracts/terraform.tfstate") });
        overrides["data"]["terraform_remote_state"][name] = json!({ "backend": "local", "config": config });
    }
    for (kind, argument) in UNANSWERED {
        names(kind).for_each(|name| overrides["data"][kind][name][argument] = "${terraform_data.later.id}".into());
    }
    project.write(&format!("out/{stack}/test_override.tf.json"), &overrides.to_string());
    project.write(&format!("out/{stack}/later.tf.json"), r#"{"resource": {"terraform_data": {"later": {}}}}"#);
}
