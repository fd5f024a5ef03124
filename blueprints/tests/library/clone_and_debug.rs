//! Inputs and handles can be cloned and printed, and builders can be cloned.

use std::fmt::Debug;

use terrane::prelude::*;
use terrane_blueprints::{aws::*, google, kubernetes::*};

use crate::build;

#[test]
fn a_cloned_builder_keeps_its_inputs() {
    let stack = build("development", |stack, _| {
        let common = Bucket::builder().expire_after_days(3).statement(|arn| {
            json_expr!({ "Sid": "Keep", "Effect": "Deny", "Principal": "*", "Action": "s3:DeleteBucket", "Resource": arn })
        });
        stack.add("a", common.clone().name("a").build());
        stack.add("b", common.name("b").build());
    });
    let stack = stack.unwrap();
    for id in ["a", "b"] {
        assert!(stack.resource(&format!("aws_s3_bucket_policy.{id}__policy")).to_string().contains("s3:DeleteBucket"));
        let lifecycle = stack.resource(&format!("aws_s3_bucket_lifecycle_configuration.{id}__lifecycle"));
        assert_eq!(lifecycle["rule"][0]["expiration"][0]["days"], 3);
    }
}

#[test]
fn inputs_and_handles_print_their_values() {
    /// Adds `input`, and returns how it and its handle print.
    fn print<C: Component<Handle: Clone + Debug> + Clone + Debug>(stack: &Stack, id: &str, input: C) -> String {
        format!("{input:?} {:?}", stack.add(id, input.clone()))
    }
    let stack = build("development", |stack, network| {
        let queue = stack.add("jobs", Queue::builder().build());
        let cluster = stack.import::<Cluster>("cluster").unwrap().connect(stack);
        let api = HttpService::builder().network(network).image("app");
        let worker = QueueWorker::builder().network(network).image("app").queue(&queue);
        for (text, input, handle) in [
            (print(stack, "files", Bucket::builder().name("files").build()), r#"name: "files""#, "BucketRef { name: "),
            (print(stack, "api", api.build()), "port: 8080", "role: RoleRef { name: "),
            (print(stack, "worker", worker.build()), "queue: QueueRef {", "QueueWorkerRef {"),
            (
                print(stack, "db", Postgres::builder().network(network).build()),
                "storage_gb: 20",
                "PostgresRef { host: ",
            ),
            (
                print(stack, "pods", Workload::builder().cluster(&cluster).build()),
                "ConnectedCluster {",
                "WorkloadRef {",
            ),
            (print(stack, "topic", google::Queue::builder().build()), "attempts: 5", "QueueRef { topic: "),
        ] {
            assert!(text.contains(input) && text.contains(handle), "{text}");
        }
    });
    stack.unwrap();
}
