//! The smallest service on moto.

use serde_json::{Value, json};

use crate::{
    emulator::{assert_has, call, elements, policies_of, request},
    environment::converge,
    project::Project,
};

pub fn dev_has_its_own_bucket_and_qa_shares_it(project: &Project) {
    let dev = converge("terraform", project, "staging/dev/uploads");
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

    let qa = converge("tofu", project, "staging/qa/uploads");
    assert_eq!(qa.outputs()["bucket"], bucket);
    assert!(!qa.run(&["state", "list"]).contains("aws_s3_bucket.files"));
    let key = elements(&read("encryption"), "KMSMasterKeyID")[0].to_owned();
    assert_has(&policies_of("qa-uploads-worker"), &[bucket, "s3:PutObject", key.rsplit('/').next().unwrap()]);
}
