//! The `dev` environment on moto, from an empty account. Most of the time is the provider polling, so stacks that do
//! not depend on each other run side by side.

use std::{fs, thread};

use serde_json::json;
use terrane_rig::Engine;

use crate::{
    emulator::{self, assert_has, elements, query, request},
    kubernetes, orders,
    project::{Project, app},
    uploads,
};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn dev_applies_and_plans_empty() {
    let project = &Project::company();
    kubernetes::use_local_charts(project);
    bootstrap_state(project);
    create_dns_zone();
    thread::scope(|threads| {
        threads.spawn(|| uploads::dev_has_its_own_bucket_and_qa_shares_it(project));
        let network = emulator::engine("terraform", project, "staging/dev/network");
        network.apply();
        threads.spawn(|| orders::applies_and_survives_a_deploy(project));
        threads.spawn(|| {
            emulator::give_cluster_a_security_group(project, "staging/dev/cluster");
            converge("terraform", project, "staging/dev/cluster");
            check_cluster();
            kubernetes::addons_and_a_workload_apply(project);
        });
        threads.spawn(|| check_website(&converge("tofu", project, "staging/dev/website")));
        network.assert_no_changes();
        check_network(&network);
    });
}

/// Applies a stack, and checks that nothing is left to do.
pub fn converge(program: &'static str, project: &Project, stack: &str) -> Engine {
    let engine = emulator::engine(program, project, stack);
    engine.apply();
    engine.assert_no_changes();
    engine
}

/// The manual's "The state bucket", with the engine in place of `terrane apply` and `terrane migrate`.
fn bootstrap_state(project: &Project) {
    const STACK: &str = "staging/global/state";
    project.write("live/staging/global/state.toml", "[terrane]\nunset = [\"terrane.backend\"]\n");
    project.synth(emulator::on_moto(app()), &["--abandon", STACK, STACK]);
    let engine = emulator::engine("terraform", project, STACK);
    engine.apply();
    // moto ignores the condition of the statement that denies plain HTTP, and would deny everything.
    assert_has(&request("s3", "/example-staging-state?policy=", &[]), &["aws:SecureTransport", "s3:DeleteBucket"]);
    request("s3", "/example-staging-state?policy=", &["-X", "DELETE"]);

    fs::remove_file(project.path("live/staging/global/state.toml")).unwrap();
    project.synth(emulator::on_moto(app()), &["--abandon", STACK, "staging"]);
    engine.run(&["init", "-migrate-state", "-force-copy"]);
    let stored = request("s3", &format!("/example-staging-state/{STACK}.tfstate"), &[]);
    assert_has(&stored, &["state__bucket"]);
}

fn create_dns_zone() {
    let zone = "<CreateHostedZoneRequest xmlns=\"https://route53.amazonaws.com/doc/2013-04-01/\">\
                <Name>staging.example.com</Name><CallerReference>test</CallerReference></CreateHostedZoneRequest>";
    request("route53", "/2013-04-01/hostedzone", &["-H", "Content-Type: text/xml", "-d", zone]);
}

fn check_network(network: &Engine) {
    let network = &network.outputs()["network"];
    let describe = |what: &str, filter: &str| {
        let vpc = network["vpc_id"].as_str().unwrap();
        query("ec2", &format!("Version=2016-11-15&Action=Describe{what}&Filter.1.Name={filter}&Filter.1.Value.1={vpc}"))
    };
    let subnets = describe("Subnets", "vpc-id");
    let mut ranges = elements(&subnets, "cidrBlock");
    ranges.sort_unstable();
    let expected =
        ["0.0/19", "128.0/22", "132.0/22", "136.0/22", "160.0/22", "164.0/22", "168.0/22", "32.0/19", "64.0/19"];
    assert_eq!(ranges, expected.map(|range| format!("10.10.{range}")));
    assert_eq!(elements(&subnets, "mapPublicIpOnLaunch"), ["false"; 9]);
    assert_eq!(elements(&subnets, "availabilityZone").iter().filter(|zone| **zone == "eu-west-1c").count(), 3);
    assert_eq!(elements(&describe("NatGateways", "vpc-id"), "natGatewayId").len(), 1);
    assert_eq!(elements(&describe("FlowLogs", "resource-id"), "trafficType"), ["ALL"]);
    assert_eq!(network["domain"]["name"], "dev.staging.example.com");
}

fn check_cluster() {
    let cluster: serde_json::Value = request("eks", "/clusters/dev-cluster-eks", &[]).parse().unwrap();
    let cluster = &cluster["cluster"];
    assert_eq!(cluster["version"], "1.34");
    assert_eq!(cluster["resourcesVpcConfig"]["endpointPublicAccess"], false);
    assert_eq!(cluster["encryptionConfig"][0]["resources"], json!(["secrets"]));
}

fn check_website(website: &Engine) {
    assert_eq!(website.outputs()["url"], "https://www.dev.staging.example.com");
    let distributions = request("cloudfront", "/2020-05-31/distribution", &[]);
    assert_has(&distributions, &["www.dev.staging.example.com", "redirect-to-https", "TLSv1.2_2021"]);
    let publish = ["s3:ListBucket", "s3:PutObject", "s3:DeleteObject", "cloudfront:CreateInvalidation"];
    assert_has(&emulator::policies_of("dev-website-publisher"), &publish);
}
