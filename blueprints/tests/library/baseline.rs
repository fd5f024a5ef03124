//! Each rule refuses a raw resource that breaks it, and is silent about one that keeps it.

use serde_json::{Value, json};
use terrane::{Errors, prelude::*, testing::Preview};
use terrane_aws as aws;
use terrane_blueprints::aws::{Role, Trust};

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

    let sql = |ip: Value| json!({ "settings": [{ "availability_type": "REGIONAL", "backup_configuration": [{ "enabled": true }], "ip_configuration": [ip] }] });
    let (kind, good) = ("google_sql_database_instance", &sql(json!({ "ssl_mode": "ENCRYPTED_ONLY" })));
    check("database-tls", kind, good, json!([sql(json!({}))]));
    let open = sql(json!({ "ssl_mode": "ENCRYPTED_ONLY", "authorized_networks": [{ "value": "0.0.0.0/0" }] }));
    check("private-network", kind, good, json!([open]));
    check("production-data", kind, good, json!([{ "deletion_protection": false }]));
}

/// Once a module's resource exists, its plan has `""` or `[]` for each argument that was given null.
#[test]
fn a_blank_argument_is_not_set() {
    let db = json!({ "replicate_source_db": "", "snapshot_identifier": "", "restore_to_point_in_time": [] });
    assert_fails(raw("aws_db_instance", db), &["policy `encrypted-storage`", "policy `production-data`"]);
}

#[test]
fn a_queue_has_either_kind_of_key() {
    let with_key = json!({ "sqs_managed_sse_enabled": false, "kms_master_key_id": "alias/jobs" });
    check("encrypted-storage", "aws_sqs_queue", &with_key, json!([{ "kms_master_key_id": "" }]));
}

#[test]
fn aurora_forces_tls_by_default_only_from_version_17() {
    let cluster = json!({
        "engine": "aurora-postgresql", "engine_version": "17.4", "storage_encrypted": true, "deletion_protection": true,
    });
    check("database-tls", "aws_rds_cluster", &cluster, json!([{ "engine_version": "16.8" }]));
    let forced = build("development", |stack, _| {
        let group = Untyped::resource("aws_rds_cluster_parameter_group", |group| {
            group.block("parameter", |parameter| parameter.set("name", "rds.force_ssl").set("value", "1"))
        });
        let group = stack.add("group", group).attribute("name");
        let cluster = Untyped::resource("aws_rds_cluster", |cluster| {
            let cluster = cluster.set("engine", "aurora-postgresql").set("engine_version", "16.8");
            cluster.set("storage_encrypted", true).set("db_cluster_parameter_group_name", group)
        });
        stack.add("cluster", cluster);
    });
    forced.unwrap();
}

#[test]
fn warehouses_and_lone_caches() {
    check("private-network", "aws_redshift_cluster", &json!({}), json!([{ "publicly_accessible": true }]));
    check("encrypted-storage", "aws_redshift_cluster", &json!({}), json!([{ "encrypted": "false" }]));
    let member = json!({ "engine": "redis", "replication_group_id": "cache" });
    for policy in ["encrypted-storage", "database-tls"] {
        check(policy, "aws_elasticache_cluster", &member, json!([{ "replication_group_id": null }]));
    }
}

#[test]
fn disks() {
    let vm = json!({ "root_block_device": [{ "encrypted": true }], "ebs_block_device": [{ "snapshot_id": "snap-1" }] });
    let plain = json!([{ "root_block_device": null }, { "ebs_block_device": [{ "volume_size": 8 }] }]);
    check("encrypted-storage", "aws_instance", &vm, plain);
    let template = |disk: Value| json!({ "block_device_mappings": [{ "ebs": [disk] }, { "no_device": "true" }] });
    let plain = json!([template(json!({ "volume_size": 8 }))]);
    check("encrypted-storage", "aws_launch_template", &template(json!({ "encrypted": "true" })), plain);
}

#[test]
fn stored_secrets() {
    let cache = json!({ "at_rest_encryption_enabled": true, "transit_encryption_enabled": true });
    check("no-stored-secrets", "aws_elasticache_replication_group", &cache, json!([{ "auth_token": "x" }]));
    check("no-stored-secrets", "aws_elasticache_user", &json!({}), json!([{ "passwords": ["x"] }]));
    check("no-stored-secrets", "aws_secretsmanager_secret_version", &json!({}), json!([{ "secret_binary": "eA==" }]));
    let parameter = json!({ "type": "String", "value": "x" });
    check("no-stored-secrets", "aws_ssm_parameter", &parameter, json!([{ "type": "SecureString" }]));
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
    check("private-network", "aws_default_security_group", &inline("10.0.0.0/8"), json!([inline("0.0.0.0/0")]));
}

#[test]
fn listeners() {
    let forward = json!([{ "type": "forward" }]);
    let redirect = json!({ "port": 80, "protocol": "HTTP", "default_action": [{ "type": "redirect" }] });
    let plain = ["HTTP", "http", ""].map(|protocol| json!({ "protocol": protocol, "default_action": forward }));
    check("https-only", "aws_lb_listener", &redirect, json!(plain));
    let unstated = json!({ "port": 443, "certificate_arn": "arn", "default_action": forward });
    check("https-only", "aws_lb_listener", &unstated, json!([{ "certificate_arn": null }]));
    // A gateway's listener has neither a port nor a protocol.
    raw("aws_lb_listener", json!({ "default_action": forward })).unwrap();
}

#[test]
fn a_rule_cannot_forward_what_its_listener_refuses() {
    let with = |protocol: &'static str| {
        build("production", move |stack, _| {
            let listener = aws::LbListener::builder().load_balancer_arn(unchecked("arn")).port(8443).protocol(protocol);
            let listener = stack.add("in", listener.default_action(|action| action.r#type("fixed-response")).build());
            let rule = aws::LbListenerRule::builder().listener_arn(listener.arn()).condition(|all| all);
            stack.add("rule", rule.action(|action| action.r#type("forward")).build());
        })
    };
    with("HTTPS").unwrap();
    assert_fails(with("HTTP"), &["`aws_lb_listener_rule.rule` breaks policy `https-only`"]);
}

#[test]
fn plain_http_is_denied_to_everyone_for_every_action_and_object() {
    let policy = |change: Value| {
        let mut statement = json!({
            "Effect": "Deny",
            "Principal": { "AWS": "*" },
            "Action": "s3:*",
            "Resource": ["arn:aws:s3:::files", "arn:aws:s3:::files/*"],
            "Condition": { "Bool": { "aws:SecureTransport": "false" } },
        });
        statement.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        json!({ "policy": json!({ "Statement": [statement] }).to_string() })
    };
    let narrower = [
        json!({ "Action": "s3:PutObject" }),
        json!({ "Principal": { "AWS": "arn:aws:iam::123456789012:root" } }),
        json!({ "Resource": "arn:aws:s3:::files" }),
        json!({ "Resource": "arn:aws:s3:::files/private/*" }),
    ];
    check("https-only", "aws_s3_bucket_policy", &policy(json!({})), json!(narrower.map(policy)));
}

#[test]
fn iam_policies() {
    let policy = |statement: Value| json!({ "policy": json!({ "Statement": statement }).to_string() });
    let good = policy(json!([{ "Effect": "Deny", "Action": "*" }, { "Effect": "Allow", "Action": ["s3:*"] }]));
    let bad = [
        json!([{ "Effect": "Allow", "Action": ["s3:*", "*"] }]),
        json!({ "Effect": "Allow", "Action": "*" }),
        json!({ "Effect": "Allow", "NotAction": "iam:*" }),
    ];
    let bad = bad.map(policy);
    check("no-admin-policies", "aws_iam_policy", &good, json!(bad));
    let inline = |policy: &Value| json!({ "inline_policy": [policy, {}] });
    check("no-admin-policies", "aws_iam_role", &inline(&good), bad.iter().map(inline).collect());
}

#[test]
fn administrators() {
    let [admin, reader] =
        ["AdministratorAccess", "ReadOnlyAccess"].map(|name| format!("arn:aws:iam::aws:policy/{name}"));
    for kind in ["aws_iam_role_policy_attachment", "aws_iam_user_policy_attachment", "aws_iam_policy_attachment"] {
        check("no-admin-policies", kind, &json!({ "policy_arn": reader }), json!([{ "policy_arn": admin }]));
    }
    for (kind, list) in
        [("aws_iam_role", "managed_policy_arns"), ("aws_iam_role_policy_attachments_exclusive", "policy_arns")]
    {
        check("no-admin-policies", kind, &json!({ list: [reader] }), json!([{ list: [reader, admin] }]));
    }
    for kind in ["google_project_iam_member", "google_folder_iam_binding"] {
        let basic = json!([{ "role": "roles/owner" }, { "role": "roles/editor" }]);
        check("no-admin-policies", kind, &json!({ "role": "roles/viewer" }), basic);
    }
    let attach = |name: &'static str| {
        build("production", move |stack, _| {
            let role = stack.add("role", Role::builder().trust(Trust::lambda()).build());
            role.attach_aws_policy("aws", name);
            let own = aws::IamPolicy::builder().policy(json_expr!({ "Statement": [] }));
            let own = aws::IamRolePolicyAttachment::builder().policy_arn(stack.add("policy", own.build()).arn());
            stack.add("own", own.role(role.name()).build());
        })
    };
    // Only the engine knows the partition in the ARN, but its end is enough.
    assert!(attach("AdministratorAccess").unwrap_err().to_string().contains("breaks policy `no-admin-policies`"));
    assert!(!attach("ReadOnlyAccess").unwrap().to_string().contains("precondition"));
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
                let policy = json_expr!({ "Statement": [{
                    "Effect": effect,
                    "Principal": "*",
                    "Action": "s3:*",
                    "Resource": format_expr!("{}/*", bucket.arn()),
                    "Condition": condition,
                }] });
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
