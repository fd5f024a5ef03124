//! What the blocks write.

use serde_json::json;
use terrane::prelude::*;
use terrane_blueprints::{aws::*, google};

use crate::build;

#[test]
fn the_tier_sets_availability_backups_and_protection() {
    let data = |stack: &Stack, network: &Network| {
        stack.add("db", Postgres::builder().network(network).build());
        stack.add("cache", Redis::builder().network(network).build());
        stack.add("documents", DocumentDb::builder().network(network).build());
        stack.add("files", Bucket::builder().build());
    };
    let unstated =
        terrane::testing::preview(move |stack: &Stack| stack.import("network").map(|network| data(stack, &network)));
    let tiers = [
        (build("development", data), false, 1, false),
        (build("staging", data), true, 7, false),
        (build("production", data), true, 30, true),
        (unstated, true, 30, true),
    ];
    for (stack, is_redundant, days, is_protected) in tiers {
        let stack = stack.unwrap();
        let db = stack.resource("aws_db_instance.db__instance");
        assert_eq!(db["multi_az"], is_redundant);
        for db in [db, stack.resource("aws_docdb_cluster.documents__cluster")] {
            assert_eq!(db["backup_retention_period"], days);
            assert_eq!(db["deletion_protection"], is_protected);
            assert_eq!(db["skip_final_snapshot"], !is_protected);
            assert_eq!(db["final_snapshot_identifier"].is_string(), is_protected);
            assert_eq!(db["manage_master_user_password"], true);
        }
        assert_eq!(stack.resources("aws_docdb_cluster_instance").len(), 1 + usize::from(is_redundant));
        let cache = stack.resource("aws_elasticache_replication_group.cache__cache");
        assert_eq!(cache["automatic_failover_enabled"], is_redundant);
        let bucket = stack.resource("aws_s3_bucket.files__bucket");
        assert_eq!(bucket["force_destroy"], !is_redundant);
        assert_eq!(bucket["lifecycle"]["prevent_destroy"], is_protected);
    }
}

#[test]
fn each_zone_has_its_own_way_out_except_in_development() {
    let network = |zones| {
        move |stack: &Stack, _: &Network| {
            stack.add("vpc", Vpc::builder().cidr("10.0.0.0/16".parse().unwrap()).zones(zones).build());
        }
    };
    let (small, large) = (build("development", network(2)).unwrap(), build("staging", network(4)).unwrap());
    assert_eq!(small.resources("aws_nat_gateway").len(), 1);
    assert_eq!(
        large.resource("aws_route.vpc__zone4__nat_route")["nat_gateway_id"],
        "${aws_nat_gateway.vpc__zone4__nat.id}"
    );
    for address in small.addresses().iter().filter(|address| address.starts_with("aws_subnet.")) {
        assert_eq!(small.resource(address)["cidr_block"], large.resource(address)["cidr_block"], "{address}");
    }
}

#[test]
fn one_set_of_settings_feeds_rds_and_cloud_sql() {
    let stack = build("production", |stack, network| {
        let parameters = [("work_mem".to_owned(), "8192".to_owned())].into();
        let settings = PostgresSettings { version: "16".into(), size: Size::Medium, storage_gb: 100, parameters };
        stack.add("rds", Postgres::builder().network(network).settings(&settings).build());
        let network = stack.import("google-network").unwrap();
        stack.add("sql", google::Postgres::builder().network(&network).settings(&settings).build());
    });
    let stack = stack.unwrap();
    let (rds, sql) = (stack.resources("aws_db_instance")[0], stack.resources("google_sql_database_instance")[0]);
    assert_eq!((&rds["engine_version"], &sql["database_version"]), (&json!("16"), &json!("POSTGRES_16")));
    assert_eq!((&rds["allocated_storage"], &sql["settings"][0]["disk_size"]), (&json!(100), &json!(100)));
    let group = stack.resources("aws_db_parameter_group")[0];
    for parameters in [&group["parameter"], &sql["settings"][0]["database_flags"]] {
        assert!(parameters.as_array().unwrap().iter().any(|p| p["name"] == "work_mem" && p["value"] == "8192"));
    }
}

#[test]
fn cloud_names_do_not_depend_on_ids() {
    let names = |id: &'static str| {
        let stack = build("production", move |stack, network| {
            let scope = stack.scope(id);
            let jobs = scope.add("jobs", Queue::builder().build());
            let api = scope.add("api", HttpService::builder().network(network).image("app").build());
            scope.add("db", Postgres::builder().network(network).build()).allow_from(&api);
            scope.add("files", Bucket::builder().build()).grant_read(&api);
            jobs.grant_send(&api);
        });
        stack.unwrap().to_string().replace(&format!("{id}__"), "")
    };
    assert_eq!(names("one"), names("other"));
}

#[test]
fn a_grant_names_the_key_only_if_there_is_one() {
    let stack = build("production", |stack, network| {
        let role = stack.add("role", Role::builder().trust(Trust::Lambda).build());
        stack.add("plain", Bucket::builder().build()).grant_read(&role);
        stack.add("keyed", Bucket::builder().name("keyed").key(&network.key).build()).grant_read(&role);
    });
    let stack = stack.unwrap();
    let policy = |id: &str| stack.resource(&format!("aws_iam_role_policy.{id}__read_role"))["policy"].to_string();
    assert!(!policy("plain").contains("kms:") && !policy("plain").contains("s3:Put"), "{}", policy("plain"));
    assert!(policy("keyed").contains("kms:Decrypt") && policy("keyed").contains("network.key.arn"));
}

#[test]
fn tasks_may_pull_only_their_own_repository() {
    let stack = build("production", |stack, network| {
        let image = "111122223333.dkr.ecr.us-east-2.amazonaws.com/shop/orders@sha256:00";
        stack.add("api", HttpService::builder().network(network).image(image).build());
    });
    let policy = stack.unwrap().resource("aws_iam_role_policy.api__start__image_and_logs")["policy"].to_string();
    assert!(policy.contains(r#":ecr:us-east-2:111122223333:repository/shop/orders\""#), "{policy}");
}

#[test]
fn a_generated_secret_is_ephemeral_and_write_only() {
    let stack = build("production", |stack, _| _ = stack.add("token", ManagedSecret::builder().build())).unwrap();
    let version = stack.resource("aws_secretsmanager_secret_version.token__value");
    assert_eq!(version["secret_string_wo"], "${ephemeral.random_password.token__random.result}");
}
