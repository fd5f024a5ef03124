//! The baseline judges each instance of a repeated block.

use terrane::{Errors, Resource, prelude::*, testing::Preview};
use terrane_aws as aws;

use crate::{assert_fails, build};

fn private(bucket: impl IntoExpr<String>) -> Resource<aws::S3BucketPublicAccessBlock> {
    let block = aws::S3BucketPublicAccessBlock::builder().bucket(bucket).block_public_acls(true);
    block.block_public_policy(true).ignore_public_acls(true).restrict_public_buckets(true).build()
}

/// A stack whose buckets need no policy.
fn with_buckets(add: fn(&Stack)) -> Result<Preview, Errors> {
    let waivers = json_expr!({ "terrane": { "waivers": { "https-only": { "reason": "Tested apart" } } } });
    let app = App::new().settings("", waivers).stack("acme/dev/app", move |stack: &Stack| {
        add(stack);
        Ok(())
    });
    app.preview("acme/dev/app")
}

fn by_key(stack: &Stack) -> Expr<Map<aws::S3Bucket>> {
    stack.add("files", for_each(["a", "b"], |key| aws::S3Bucket::builder().bucket(format_expr!("files-{key}")).build()))
}

fn by_index(stack: &Stack) -> Expr<List<aws::S3Bucket>> {
    stack.add("files", count(2, |_| aws::S3Bucket::builder().build()))
}

fn untyped(kind: &str, arguments: &[(&str, Expr<Any>)]) -> Resource<Untyped> {
    Untyped::resource(kind, |block| arguments.iter().fold(block, |block, (name, value)| block.set(name, value)))
}

#[test]
fn one_private_bucket_does_not_excuse_the_others() {
    let partly: [fn(&Stack); 7] = [
        |stack| _ = stack.add("one", private(by_key(stack).get("a").id())),
        |stack| _ = stack.add("one", private(by_index(stack).get(0).id())),
        |stack| _ = stack.add("some", for_each(["a"], |key| private(by_key(stack).get(key).id()))),
        |stack| _ = stack.add("some", count(1, |index| private(by_index(stack).get(index).id()))),
        |stack| _ = stack.add("same", for_each(["a", "b"], |_| private(by_key(stack).get("a").id()))),
        |stack| _ = stack.add("none", count(0, |_| private(stack.add("files", aws::S3Bucket::builder().build()).id()))),
        |stack| {
            let names = stack.add("names", Variable::<Map<String>>::new());
            stack.add("files", aws::S3Bucket::builder().bucket(names.get("a")).build());
            stack.add("other", private(names.get("b")));
        },
    ];
    for add in partly {
        assert_fails(with_buckets(add), &["`aws_s3_bucket.files` breaks policy `private-buckets`", file!()]);
    }
    assert_fails(with_buckets(partly[0]), &[r#"in its instance `["b"]`"#]);
    let one_policy = build("development", |stack, _| {
        let bucket = by_key(stack).get("a").id();
        stack.add("policy", aws::S3BucketPolicy::builder().bucket(bucket).policy("{}").build());
    });
    assert_fails(one_policy, &["`aws_s3_bucket.files` breaks policy `https-only`"]);
}

#[test]
fn every_usual_way_to_cover_all_instances_passes_at_synth() {
    let wholly: [fn(&Stack); 5] = [
        |stack| _ = stack.add("all", for_each(by_key(stack), |(_, bucket)| private(bucket.id()))),
        |stack| {
            let files = by_key(stack);
            stack.add("all", for_each(func::keys(&files), |key| private(files.get(key).id())));
        },
        |stack| {
            let files = by_index(stack);
            stack.add("all", count(func::length(&files), |index| private(files.get(index).id())));
        },
        |stack| {
            stack.add("by_key", private(by_key(stack).get("a").id()));
            stack.add("by_name", private("files-b"));
        },
        |stack| {
            let keys = stack.add("keys", Local::new([("a", 1), ("b", 2)]));
            stack.add("all", for_each(keys, |(key, _)| private(by_key(stack).get(key).id())));
        },
    ];
    for add in wholly {
        assert!(!with_buckets(add).unwrap().to_string().contains("precondition"));
    }
}

#[test]
fn each_instance_needs_a_legal_name_of_its_own() {
    let queues = |name: fn(Expr<String>) -> Expr<String>| {
        build("production", move |stack, _| {
            stack.add("jobs", for_each(["a", "b.c"], |key| aws::SqsQueue::builder().name(name(key)).build()));
        })
    };
    assert_fails(queues(|key| format_expr!("jobs-{key}")), &["policy `name-limits`", "`jobs-b.c`"]);
    assert_fails(queues(|_| Expr::new("jobs")), &["two of its instances are called `jobs`"]);
    let apart = build("production", |stack, _| {
        let regions = ["us-east-1", "us-east-2"];
        stack.add("jobs", for_each(regions, |region| aws::SqsQueue::builder().name("jobs").region(region).build()));
        let vpcs = stack.add("vpcs", count(2, |_| aws::Vpc::builder().build()));
        for (id, index) in [("a", 0), ("b", 1)] {
            stack.add(id, aws::SecurityGroup::builder().name("web").vpc_id(vpcs.get(index).id()).build());
        }
    });
    apart.unwrap();
}

#[test]
fn one_instance_does_not_decide_which_rules_apply_to_the_rest() {
    let check =
        |policy: &str, kind: &'static str, argument: &'static str, good: &'static str, bad: Option<&'static str>| {
            let with = |second: Option<&'static str>| {
                build("development", move |stack, _| {
                    let block = |(_, value): (_, Expr<String>)| match argument {
                        "engine_version" => {
                            untyped(kind, &[(argument, value.untyped()), ("engine", Expr::new("postgres"))])
                        }
                        _ => untyped(kind, &[(argument, value.untyped())]),
                    };
                    let blocks = for_each([("a", Some(good)), ("b", second)], block);
                    match argument {
                        "engine_version" => stack.add("it", blocks.waive("encrypted-storage", "Tested apart")),
                        _ => stack.add("it", blocks),
                    };
                })
            };
            with(Some(good)).unwrap();
            assert_fails(with(bad), &[&format!("`{kind}.it` breaks policy `{policy}`")]);
        };
    check("encrypted-storage", "aws_db_instance", "snapshot_identifier", "snapshot", None);
    check("encrypted-storage", "aws_ebs_volume", "snapshot_id", "snap-1", Some(""));
    check("encrypted-storage", "aws_elasticache_cluster", "engine", "memcached", Some("redis"));
    check("database-tls", "aws_db_instance", "engine_version", "17", Some("14"));
    check("private-buckets", "google_storage_bucket_iam_member", "member", "group:a@example.com", Some("allUsers"));
}

#[test]
fn a_rule_is_judged_by_its_own_instance_of_a_listener() {
    let with = |key: &'static str| {
        build("production", move |stack, _| {
            let listeners = for_each([("plain", "HTTP"), ("secure", "HTTPS")], |(_, protocol)| {
                let listener =
                    aws::LbListener::builder().load_balancer_arn(unchecked("arn")).port(8443).protocol(protocol);
                listener.default_action(|action| action.r#type("fixed-response")).build()
            });
            let rule = aws::LbListenerRule::builder().listener_arn(stack.add("in", listeners).get(key).arn());
            stack.add("rule", rule.condition(|all| all).action(|action| action.r#type("forward")).build());
        })
    };
    with("secure").unwrap();
    assert_fails(with("plain"), &["`aws_lb_listener_rule.rule` breaks policy `https-only`"]);
}

#[test]
fn each_instances_bucket_policy_covers_every_object() {
    let with = |second: &'static str| {
        build("production", move |stack, _| {
            let policies = for_each([("a", "arn:aws:s3:::a/*"), ("b", second)], |(key, objects)| {
                let policy = json_expr!({ "Statement": [{
                    "Effect": "Deny",
                    "Principal": "*",
                    "Action": "s3:*",
                    "Resource": objects,
                    "Condition": { "Bool": { "aws:SecureTransport": "false" } },
                }] });
                aws::S3BucketPolicy::builder().bucket(key).policy(policy).build()
            });
            stack.add("policy", policies);
        })
    };
    with("arn:aws:s3:::b/*").unwrap();
    assert_fails(with("arn:aws:s3:::b/private/*"), &["`aws_s3_bucket_policy.policy` breaks policy `https-only`"]);
}
