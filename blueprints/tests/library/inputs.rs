//! Inputs that the types cannot rule out fail at synth, at the line that added the block.

use terrane::prelude::*;
use terrane_blueprints::{Playbook, aws::*, google, kubernetes::*};

use crate::{assert_fails, build};

macro_rules! refused {
    ($(|$network:pat_param| $builder:expr => $message:literal;)*) => {$(
        assert_fails(build("production", |stack, $network| _ = stack.add("it", $builder.build())), &[$message, file!()]);
    )*};
}

#[test]
fn tls_cannot_be_turned_off() {
    let with = |name: &str| {
        let mut settings = PostgresSettings::default();
        settings.parameters.insert(name.to_owned(), "0".to_owned());
        settings
    };
    for name in ["rds.force_ssl", "RDS.Force_SSL", "ssl", "ssl_min_protocol_version"] {
        let db = move |stack: &Stack, network: &Network| {
            stack.add("db", Postgres::builder().network(network).settings(&with(name)).build());
        };
        assert_fails(build("development", db), &["TLS is always required"]);
    }
    let edited = build("development", |stack, network| {
        stack.add("db", Postgres::builder().network(network).build());
        stack.edit::<terrane_aws::DbParameterGroup>("db/parameters", |group| {
            group.parameter(|parameter| parameter.name("rds.force_ssl").value("0")).build()
        });
    });
    assert_fails(edited, &["breaks policy `database-tls`"]);
}

#[test]
fn a_second_command_does_not_drop_the_first() {
    let stack = build("production", |stack, network| {
        stack.add("api", HttpService::builder().network(network).image("app").command(["a"]).command(["b"]).build());
    });
    assert_fails(stack, &["`command` is set twice", file!()]);
}

#[test]
fn bad_storage_and_networks_are_refused() {
    refused! {
        |_| Vpc::builder().cidr(cidr("10.0.0.0/24")) => "from a /16 to a /21";
        |_| Vpc::builder().cidr(cidr("10.0.0.0/32")).zones(0) => "must be from 2 to 4";
        |_| google::Vpc::builder().cidr(cidr("10.0.0.0/31")) => "from a /12 to a /20";
        |_| WildcardDomain::builder().domain("dev.badexample.com").dns_zone("example.com") => "not within the zone";
        |_| Bucket::builder().expire_after_days(0) => "at least 1";
        |_| Bucket::builder().name("Receipts") => "may contain only lower-case";
        |_| Queue::builder().attempts(0) => "1 to 1000";
        |_| google::Queue::builder().attempts(2) => "from 5 to 100";
        |_| LogGroup::builder().expire_after_days(10) => "cannot keep logs for 10 days";
        |_| Role::builder().trust(Trust::principal("*")) => "any AWS account";
        |_| ManagedSecret::builder().value("hunter2") => "its text would be written into the configuration";
        |_| ManagedSecret::builder().value(Secret::named("key")).filled_elsewhere(true) => "cannot have a `value`";
        |network| Postgres::builder().network(network).version("17.2") => "not a major version";
    }
}

#[test]
fn bad_services_are_refused() {
    macro_rules! api {
        ($network:ident) => {
            HttpService::builder().network($network).image("app")
        };
    }
    refused! {
        |n| api!(n).task_size(TaskSize::new(256, 4096)) => "does not support `memory_mib = 4096`";
        |n| api!(n).task_size(TaskSize::new(300, 512)) => "does not support `cpu = 300`";
        |n| api!(n).replicas(3).max_replicas(2) => "must be at least 3";
        |n| api!(n).env("KEY", Secret::named("key")) => "`KEY` is sensitive";
        |n| api!(n).env("A=B", "") => "not a valid environment variable name";
        |n| api!(n).volume("tmp") => "absolute path";
        |n| api!(n).subdomain("My_App") => "not a valid subdomain";
        |n| api!(n).exposure(&Exposure::AllowList(Vec::new())) => "allow-list is empty";
        |n| api!(n).name("a-name-that-is-far-too-long") => "must have from 1 to 32";
        |n| Eks::builder().network(n).settings(&cluster(&[], "192.0.2.0/24")) => "nobody could use the cluster";
        |n| Eks::builder().network(n).settings(&cluster(&["arn:aws:iam::1:role/a"], "0.0.0.0/0")) => "whole internet";
        |_| Playbook::builder().folder("src").host("h").user("u").machine_id("i").variable("a", Secret::named("a"))
            => "`a` is sensitive";
    }
    let listed = build("production", |stack, _| {
        let api = google::HttpService::builder().network(&stack.import("google-network").unwrap()).image("app");
        stack.add(
            "api",
            api.exposure(&Exposure::AllowList(vec![cidr("192.0.2.0/24")])).replicas(2).max_replicas(1).build(),
        );
    });
    assert_fails(listed, &["Cloud Run has no allow-list", "`max_replicas` is 1"]);
    let without_domain = build("production", |stack, _| {
        let network = &stack.add("vpc", Vpc::builder().cidr(cidr("10.0.0.0/16")).build());
        stack.add("api", api!(network).build());
    });
    assert_fails(without_domain, &["TLS needs a domain"]);
}

#[test]
fn two_blocks_of_one_kind_need_two_names() {
    let queues = build("production", |stack, _| {
        stack.add("first", Queue::builder().build());
        stack.add("second", Queue::builder().build());
    });
    assert_fails(queues, &["`aws_sqs_queue.first__queue` is also called `dev-service-queue`"]);
}

fn cidr(text: &str) -> Cidr {
    text.parse().unwrap()
}

fn cluster(admins: &[&str], allowed: &str) -> ClusterSettings {
    let mut settings = ClusterSettings::new("1.34", admins);
    settings.api_allow_list.push(cidr(allowed));
    settings
}
