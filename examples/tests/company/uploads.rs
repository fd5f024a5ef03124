//! The smallest service on moto.

use serde_json::{Value, json};

use crate::{
    emulator::{self, assert_has, call, elements, query, request},
    project::{Project, app},
};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn uploads_applies_and_plans_empty() {
    let project = Project::company();
    project.synth(emulator::prepare(app()), &["staging/*/uploads"]);
    let dev = emulator::engine("terraform", &project, "staging/dev/uploads");
    dev.apply();
    dev.assert_no_changes();
    let outputs = dev.outputs();

    let bucket = outputs["bucket"].as_str().unwrap();
    let suffix = bucket.strip_prefix("dev-uploads-files-").unwrap();
    assert!(suffix.len() == 6 && u32::from_str_radix(suffix, 16).is_ok(), "{bucket}");
    let read = |part: &str| request("s3", &format!("/{bucket}?{part}="), &[]);
    assert_eq!(read("publicAccessBlock").matches(">true<").count(), 4);
    assert_has(&read("encryption"), &["aws:kms", "arn:aws:kms:eu-west-1:123456789012:key/"]);
    assert_has(&read("versioning"), &["<Status>Enabled</Status>"]);
    assert_has(&read("lifecycle"), &["<Days>7</Days>"]);
    let policy: Value = read("policy").parse().unwrap();
    assert_eq!(policy["Statement"][0]["Effect"], "Deny");
    assert_eq!(policy["Statement"][0]["Condition"], json!({ "Bool": { "aws:SecureTransport": "false" } }));

    let input = json!({ "QueueUrl": outputs["queue_url"], "AttributeNames": ["RedrivePolicy"] });
    let attributes = call("sqs", "AmazonSQS.GetQueueAttributes", input);
    let redrive: Value = attributes["Attributes"]["RedrivePolicy"].as_str().unwrap().parse().unwrap();
    assert_eq!(redrive["deadLetterTargetArn"], "arn:aws:sqs:eu-west-1:123456789012:dev-uploads-jobs-dead");
    assert_eq!(redrive["maxReceiveCount"], 2);
    assert_has(
        &policies_of("dev-uploads-worker"),
        &[bucket, "s3:PutObject", "sqs:ReceiveMessage", "logs:PutLogEvents"],
    );
}

/// The text of all the inline policies of a role.
pub fn policies_of(role: &str) -> String {
    let ask = |action: &str| query("iam", &format!("Version=2010-05-08&RoleName={role}&Action={action}"));
    let names = ask("ListRolePolicies");
    let documents = elements(&names, "member").into_iter().map(|name| ask(&format!("GetRolePolicy&PolicyName={name}")));
    documents.collect::<String>().replace("%3A", ":")
}
