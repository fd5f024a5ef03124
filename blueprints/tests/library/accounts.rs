//! Grants and connections whose two ends use different provider configurations.

use serde_json::{Value, json};
use terrane::{
    Errors,
    prelude::*,
    testing::{Preview, STACK},
};
use terrane_aws as aws;
use terrane_blueprints::{aws::*, google};

use crate::{assert_fails, build};

const ROLE: &str = r#""Principal" = {"AWS" = aws_iam_role.role__role.arn}"#;

/// Builds a stack in the account 111111111111, with an alias for 222222222222.
fn two_accounts(add: fn(&Stack, &Network, &aws::Provider)) -> Result<Preview, Errors> {
    let aws = json!({ "region": "eu-west-1", "allowed_account_ids": ["111111111111"] });
    let blueprint = move |stack: &Stack| {
        let other = aws::Provider::builder().allowed_account_ids(["222222222222"]);
        let other = other.assume_role(|role| role.role_arn("arn:aws:iam::222222222222:role/deploy"));
        add(stack, &stack.import("network")?, &stack.add("other", other.build()));
        Ok(())
    };
    App::new()
        .settings("", json!({ "terrane": { "providers": { "aws": aws } } }))
        .stack(STACK, blueprint)
        .preview(STACK)
}

fn role() -> Role {
    Role::builder().trust(Trust::lambda()).build()
}

fn policy<'a>(stack: &'a Preview, address: &str) -> &'a str {
    stack.resource(address)["policy"].as_str().unwrap()
}

fn algorithm(stack: &Preview) -> &Value {
    let encryption = stack.resources("aws_s3_bucket_server_side_encryption_configuration")[0];
    &encryption["rule"][0]["apply_server_side_encryption_by_default"][0]["sse_algorithm"]
}

#[test]
fn a_bucket_lets_in_a_role_of_another_account() {
    let stack = two_accounts(|stack, _, other| {
        let bucket = Bucket::builder().statement(|arn| json_expr!({ "Sid": "Own", "Effect": "Deny", "Resource": arn }));
        stack.add("files", bucket.build().provider(other)).grant_read(&stack.add("role", role()));
    });
    let stack = stack.unwrap();
    assert_eq!(stack.resource("aws_iam_role_policy.files__read_role").get("provider"), None);
    assert_eq!(stack.resource("aws_s3_bucket_policy.files__policy")["provider"], "aws.other");
    let text = policy(&stack, "aws_s3_bucket_policy.files__policy");
    assert_eq!(text.matches(ROLE).count(), 2, "{text}");
    assert!(["DenyPlainHttp", "Own", "s3:ListBucket", "s3:GetObject"].iter().all(|part| text.contains(part)), "{text}");
    assert_eq!(algorithm(&stack), "AES256");
}

#[test]
fn queues_secrets_and_their_key_let_in_a_role_of_another_account() {
    let stack = two_accounts(|stack, _, other| {
        let (role, key) =
            (stack.add("role", role().provider(other)), stack.add("key", EncryptionKey::builder().build()));
        stack.add("files", Bucket::builder().key(&key).build()).grant_write(&role);
        stack.add("token", ManagedSecret::builder().key(&key).build()).grant_read(&role);
        let jobs = stack.add("jobs", Queue::builder().key(&key).build());
        jobs.grant_send(&role);
        jobs.grant_consume(&role);
    });
    let stack = stack.unwrap();
    let providers: Vec<_> = stack.resources("aws_iam_role_policy").iter().map(|policy| &policy["provider"]).collect();
    assert_eq!(providers, ["aws.other"; 4]);
    for (address, count) in [
        ("aws_s3_bucket_policy.files__policy", 1),
        ("aws_secretsmanager_secret_policy.token__policy", 1),
        ("aws_sqs_queue_policy.jobs__policy", 2),
        ("aws_kms_key.key__key", 4),
    ] {
        assert_eq!(policy(&stack, address).matches(ROLE).count(), count, "{address}");
        assert_eq!(stack.resource(address).get("provider"), None, "{address}");
    }
    let key = policy(&stack, "aws_kms_key.key__key");
    assert!(key.contains("LeaveAccessToIam") && key.matches("kms:ViaService").count() == 4, "{key}");
    assert_eq!(algorithm(&stack), "aws:kms");
}

#[test]
fn another_region_of_one_account_needs_no_resource_policy() {
    let stack = two_accounts(|stack, _, _| {
        let (us, role) =
            (stack.add("us", aws::Provider::builder().region("us-east-1").build()), stack.add("role", role()));
        stack.add("files", Bucket::builder().build().provider(&us)).grant_read(&role);
        stack.add("logs", LogGroup::builder().build().provider(&us)).grant_write(&role);
    });
    let stack = stack.unwrap();
    assert!(!stack.to_string().contains("aws_iam_role.role__role.arn"), "{stack}");
    assert_eq!(algorithm(&stack), "aws:kms");
}

#[test]
fn a_grant_that_could_not_work_across_accounts_is_refused() {
    let errors = two_accounts(|stack, network, other| {
        let role = stack.add("role", role().provider(other));
        stack.add("files", Bucket::builder().key(&network.key).build()).grant_read(&role);
        stack.add("token", ManagedSecret::builder().build()).grant_read(&role);
        stack.add("logs", LogGroup::builder().build()).grant_write(&role);
        stack.add("cache", Redis::builder().network(network).build()).grant_login(&role);
        let db = stack.add("db", Postgres::builder().network(network).build());
        db.grant_login(&role, "app");
        db.credentials().grant_read(&role);
    });
    let expected = [
        "the key belongs to another stack",
        "give the secret a `key`",
        "writing to a log group cannot be granted",
        "logging in to a cache cannot",
        "logging in to a database cannot",
        "a database's password cannot",
        file!(),
    ];
    assert_fails(errors, &expected);
}

#[test]
fn each_rule_of_a_connection_is_made_in_its_own_groups_account() {
    let stack = two_accounts(|stack, network, other| {
        let peer = stack.add("peer", SecurityGroup::builder().network(network).name("peer").build());
        stack.add("db", Postgres::builder().network(network).build().provider(other)).allow_from(&peer);
    });
    let stack = stack.unwrap();
    let rule =
        |address| ["provider", "referenced_security_group_id"].map(|name| stack.resource(address)[name].as_str());
    let [own, peer] =
        ["222222222222/${aws_security_group.db__firewall.id}", "111111111111/${aws_security_group.peer__firewall.id}"];
    assert_eq!(rule("aws_vpc_security_group_ingress_rule.db__from_peer__in"), [Some("aws.other"), Some(peer)]);
    assert_eq!(rule("aws_vpc_security_group_egress_rule.db__from_peer__out"), [None, Some(own)]);

    let apart = two_accounts(|stack, network, _| {
        let us = stack.add("us", aws::Provider::builder().region("us-east-1").build());
        let peer = stack.add("peer", SecurityGroup::builder().network(network).name("peer").build().provider(&us));
        stack.add("db", Postgres::builder().network(network).build()).allow_from(&peer);
    });
    assert_fails(apart, &[r#"a security group in "eu-west-1" cannot refer to one in "us-east-1""#]);
}

#[test]
fn impersonation_is_granted_in_the_service_accounts_project() {
    let stack = build("production", |stack, _| {
        let other = stack.add("other", terrane_google::Provider::builder().project("other").build());
        let gke = stack.add("gke", google::Gke::builder().network(&stack.import("google-network").unwrap()).build());
        let account = stack.add("account", google::ServiceAccount::builder().build().provider(&other));
        gke.grant_impersonation("service", "app", &account);
    });
    assert_eq!(stack.unwrap().resources("google_service_account_iam_member")[0]["provider"], "google.other");
}

#[test]
fn a_grant_on_what_another_accounts_stack_shares_is_refused() {
    let shared_from = |account: &str| {
        let settings = |account| json!({ "terrane": { "providers": { "aws": { "allowed_account_ids": [account] } } } });
        let service = |sharing: Sharing| {
            move |stack: &Stack| {
                stack.add("jobs", Queue::builder().sharing(&sharing).build()).grant_send(&stack.add("role", role()));
                Ok(())
            }
        };
        let app = App::new().settings("acme", json!({ "terrane": { "tier": "staging" } }));
        let app = app.settings("acme/dev", settings(account)).settings("acme/qa", settings("111111111111"));
        let app = app.stack("acme/dev/app", service(Sharing::default()));
        app.stack("acme/qa/app", service(Sharing::shared_from("dev/app"))).preview("acme/qa/app")
    };
    shared_from("111111111111").unwrap();
    assert_fails(shared_from("222222222222"), &["shared from `acme/dev/app`, which is in another account", file!()]);
}

#[test]
fn a_block_must_be_in_the_region_of_its_network() {
    let region = |name: &str| json!({ "terrane": { "providers": { "aws": { "region": name } } } });
    let network = |stack: &Stack| stack.add("network", Vpc::builder().cidr("10.0.0.0/16".parse().unwrap()).build());
    let database = |network: &Network| Postgres::builder().network(network).build();
    let by_alias = move |stack: &Stack| {
        let us = stack.add("us", aws::Provider::builder().region("us-east-1").build());
        stack.add("db", database(&network(stack)).provider(&us));
        Ok(())
    };
    let by_import = move |stack: &Stack| {
        stack.add("db", database(&stack.import("test/us/network")?));
        Ok(())
    };
    let app = || {
        let exporting = move |stack: &Stack| {
            stack.export(&network(stack));
            Ok(())
        };
        App::new()
            .settings("", region("eu-west-1"))
            .settings("test/us", region("us-east-1"))
            .stack("test/us/network", exporting)
    };
    for refused in [app().stack(STACK, by_alias).preview(STACK), app().stack(STACK, by_import).preview(STACK)] {
        let errors = refused.err().unwrap().to_string();
        assert!(errors.contains("but its network is in"), "{errors}");
    }
}
