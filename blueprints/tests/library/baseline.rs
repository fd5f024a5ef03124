//! Each rule refuses a raw resource that breaks it, and is silent about one that keeps it.

use serde_json::{Value, json};
use terrane::{Errors, prelude::*, testing::Preview};
use terrane_aws as aws;

use crate::{assert_fails, build};

fn raw(kind: &'static str, arguments: Value) -> Result<Preview, Errors> {
    build("production", move |stack, _| {
        let fields = arguments.as_object().unwrap().iter();
        stack.add(
            "it",
            Untyped::resource(kind, |block| fields.fold(block, |block, (name, value)| block.set(name, value))),
        );
    })
}

/// `good` passes, and breaks `policy` once any one of `changes` is made to it.
#[track_caller]
fn check(policy: &str, kind: &'static str, good: &Value, changes: Value) {
    raw(kind, good.clone()).unwrap_or_else(|errors| panic!("{errors}"));
    for change in changes.as_array().unwrap() {
        let mut bad = good.clone();
        bad.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        assert_fails(raw(kind, bad), &[&format!("`{kind}.it` breaks policy `{policy}`"), file!()]);
    }
}

#[test]
fn databases() {
    let db = &json!({ "storage_encrypted": true, "deletion_protection": "true", "multi_az": true, "backup_retention_period": 7 });
    let kind = "aws_db_instance";
    check("encrypted-storage", kind, db, json!([{ "storage_encrypted": null }, { "storage_encrypted": false }]));
    check("private-network", kind, db, json!([{ "publicly_accessible": true }]));
    check("no-stored-secrets", kind, db, json!([{ "password": "x" }]));
    check("database-tls", kind, db, json!([{ "engine": "postgres", "engine_version": "14.9" }]));
    let unsafe_for_production = json!([
        { "deletion_protection": null }, { "multi_az": false }, { "skip_final_snapshot": true }, { "backup_retention_period": 0 },
    ]);
    check("production-data", kind, db, unsafe_for_production);
    raw(kind, json!({ "replicate_source_db": "primary" })).unwrap();

    let cache = &json!({ "at_rest_encryption_enabled": "true", "transit_encryption_enabled": true });
    check("database-tls", "aws_elasticache_replication_group", cache, json!([{ "transit_encryption_enabled": null }]));
    let off = json!([{ "parameter": [{ "name": "tls", "value": "disabled" }] }]);
    check("database-tls", "aws_docdb_cluster_parameter_group", &json!({}), off);
    check("encrypted-storage", "aws_sqs_queue", &json!({}), json!([{ "sqs_managed_sse_enabled": false }]));

    let sql = |ip: Value| json!({ "settings": [{ "availability_type": "REGIONAL", "backup_configuration": [{ "enabled": true }], "ip_configuration": [ip] }] });
    let (kind, good) = ("google_sql_database_instance", &sql(json!({ "ssl_mode": "ENCRYPTED_ONLY" })));
    check("database-tls", kind, good, json!([sql(json!({}))]));
    let open = sql(json!({ "ssl_mode": "ENCRYPTED_ONLY", "authorized_networks": [{ "value": "0.0.0.0/0" }] }));
    check("private-network", kind, good, json!([open]));
    check("production-data", kind, good, json!([{ "deletion_protection": false }]));
}

#[test]
fn ports() {
    let rule = json!({ "cidr_ipv4": "0.0.0.0/0", "ip_protocol": "tcp", "from_port": 443, "to_port": 443 });
    let open = json!([{ "from_port": 22 }, { "to_port": 65535 }, { "ip_protocol": "-1", "from_port": null }]);
    check("private-network", "aws_vpc_security_group_ingress_rule", &rule, open);
    let inline = |range: &str| json!({ "ingress": [{ "cidr_blocks": [range], "protocol": "tcp", "from_port": 22, "to_port": 22 }] });
    check("private-network", "aws_security_group", &inline("10.0.0.0/8"), json!([inline("0.0.0.0/0")]));
    let egress = json!({ "type": "egress", "cidr_blocks": ["0.0.0.0/0"], "protocol": "-1" });
    check("private-network", "aws_security_group_rule", &egress, json!([{ "type": "ingress" }]));
    let firewall = json!({ "source_ranges": ["0.0.0.0/0"], "allow": [{ "protocol": "tcp", "ports": ["443"] }] });
    let open = json!([{ "allow": [{ "protocol": "tcp", "ports": ["20-30"] }] }, { "allow": [{ "protocol": "all" }] }]);
    check("private-network", "google_compute_firewall", &firewall, open);
    let redirect = json!({ "protocol": "HTTP", "default_action": [{ "type": "redirect" }] });
    check("https-only", "aws_lb_listener", &redirect, json!([{ "default_action": [{ "type": "forward" }] }]));
}

#[test]
fn iam_policies() {
    let policy = |statement: Value| json!({ "policy": json!({ "Statement": statement }).to_string() });
    let good = policy(json!([{ "Effect": "Deny", "Action": "*" }, { "Effect": "Allow", "Action": ["s3:*"] }]));
    let bad = [json!([{ "Effect": "Allow", "Action": ["s3:*", "*"] }]), json!({ "Effect": "Allow", "Action": "*" })];
    check("no-admin-policies", "aws_iam_policy", &good, json!(bad.map(policy)));
}

#[test]
fn names() {
    let named = |argument: &str, names: &[&str]| Value::from_iter(names.iter().map(|name| json!({ argument: name })));
    let long = "a".repeat(33);
    check(
        "name-limits",
        "aws_lb",
        &json!({ "name": long[1..] }),
        named("name", &[&long, "a_b", "a-", "internal-a", ""]),
    );
    check("name-limits", "aws_sqs_queue", &json!({ "name": "Jobs_1.fifo" }), named("name", &["a.b", "é"]));
    let bad = named("cluster_id", &["1a", "a--b", "Ab"]);
    check("name-limits", "aws_elasticache_cluster", &json!({ "cluster_id": "a-1" }), bad);
    check("name-limits", "google_service_account", &json!({ "account_id": "dev-app" }), named("account_id", &["app"]));
}

#[test]
fn one_name_may_be_used_in_two_places() {
    let queue = || aws::SqsQueue::builder().name("jobs");
    let apart = build("production", move |stack, _| {
        let other = stack.add("other", aws::Provider::builder().region("us-east-2").build());
        stack.add("here", queue().build());
        stack.add("by_alias", queue().build().provider(&other));
        stack.add("by_region", queue().region("us-west-2").build());
        stack.add("unused", count(0, |_| queue().build()));
        for id in ["a", "b"] {
            let vpc = stack.add(id, aws::Vpc::builder().build());
            stack.add(&format!("{id}_web"), aws::SecurityGroup::builder().name("web").vpc_id(vpc.id()).build());
        }
    });
    assert_eq!(apart.unwrap().resources("aws_sqs_queue").len(), 4);
    let together = build("production", move |stack, _| {
        stack.add("typed", queue().build());
        stack.add("untyped", Untyped::resource("aws_sqs_queue", |queue| queue.set("name", "jobs")));
    });
    assert_fails(together, &["`aws_sqs_queue.untyped` breaks policy `unique-names`"]);
}

#[test]
fn buckets() {
    assert_fails(raw("aws_s3_bucket", json!({})), &["policy `private-buckets`", "policy `https-only`"]);
    check("private-buckets", "aws_s3_bucket_acl", &json!({ "acl": "private" }), json!([{ "acl": "public-read" }]));
    let private = json!({ "public_access_prevention": "enforced", "uniform_bucket_level_access": true });
    check("private-buckets", "google_storage_bucket", &private, json!([{ "public_access_prevention": "inherited" }]));
    let grant = json!({ "member": "group:a@example.com" });
    check("private-buckets", "google_storage_bucket_iam_member", &grant, json!([{ "member": "allUsers" }]));

    let several = |is_restricted: bool, effect: &'static str| {
        build("production", move |stack, _| {
            let buckets = stack.add("files", for_each(["a", "b"], |_| aws::S3Bucket::builder().build()));
            let private = for_each(&buckets, |(_, bucket)| {
                let block = aws::S3BucketPublicAccessBlock::builder().bucket(bucket.id()).block_public_acls(true);
                block.block_public_policy(true).ignore_public_acls(true).restrict_public_buckets(is_restricted).build()
            });
            stack.add("private", private);
            let policy = for_each(["a", "b"], |key| {
                let (bucket, condition) = (buckets.get(key), json_expr!({ "Bool": { "aws:SecureTransport": false } }));
                let policy = json_expr!({ "Statement": [{ "Effect": effect, "Resource": bucket.arn(), "Condition": condition }] });
                aws::S3BucketPolicy::builder().bucket(bucket.id()).policy(policy).build()
            });
            stack.add("policy", policy);
        })
    };
    several(true, "Deny").unwrap();
    assert_fails(several(false, "Deny"), &["policy `private-buckets`"]);
    assert_fails(several(true, "Allow"), &["policy `https-only`"]);
}

#[test]
fn a_waiver_is_listed_and_other_tiers_may_lose_data() {
    let db = || aws::DbInstance::builder().instance_class("db.t4g.small").skip_final_snapshot(true).build();
    let stack =
        build("staging", move |stack, _| _ = stack.add("db", db().waive("encrypted-storage", "Holds test data")));
    assert_eq!(stack.unwrap().waived()[0].reason, "Holds test data");
}
