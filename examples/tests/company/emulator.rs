//! All that the tests do because moto is not AWS. None of it belongs in a blueprint.

use std::{fs, process::Command};

use serde_json::{Value, json};
use terrane::App;
use terrane_rig::{Engine, succeed};

use crate::project::{Project, resources};

const REGION: &str = "eu-west-1";

/// What moto returns differently from how it was given. The tests read these through the API.
const MISREPORTED: [(&str, &[&str]); 1] = [("aws_sqs_queue", &["redrive_policy"])];

/// `app` with the staging organisation pointed at moto, which gets the state bucket.
pub fn prepare(app: App) -> App {
    let location = format!(
        "<CreateBucketConfiguration><LocationConstraint>{REGION}</LocationConstraint></CreateBucketConfiguration>"
    );
    // Another test may have made it.
    request(
        "s3",
        "/example-staging-state",
        &["--no-fail", "-X", "PUT", "-H", "Content-Type: text/xml", "-d", &location],
    );
    let terrane = json!({
        "backend": { "use_path_style": true },
        "providers": { "aws": { "s3_use_path_style": true, "max_retries": 2 } },
    });
    app.settings("staging", json!({ "terrane": terrane }))
}

/// An engine in the folder of `stack`, with the overrides that moto needs.
pub fn engine(program: &'static str, project: &Project, stack: &str) -> Engine {
    let mut overrides = json!({});
    for (kind, name, _) in resources(&project.json(stack)) {
        if let Some((_, attributes)) = MISREPORTED.iter().find(|(misreported, _)| *misreported == kind) {
            overrides["resource"][kind][name] = json!({ "lifecycle": { "ignore_changes": attributes } });
        }
        // moto drops the tags that a bucket is created with.
        if kind == "aws_s3_bucket" {
            overrides["resource"][kind][name] = json!({ "lifecycle": { "ignore_changes": ["tags", "tags_all"] } });
        }
    }
    fs::write(project.stack(stack).join("moto_override.tf.json"), overrides.to_string()).unwrap();
    Engine::init(program, project.stack(stack))
}

/// Calls an API that takes JSON, such as `("sqs", "AmazonSQS.GetQueueUrl")`.
pub fn call(service: &str, target: &str, input: Value) -> Value {
    let (target, input) = (format!("X-Amz-Target: {target}"), input.to_string());
    request(service, "/", &["-H", &target, "-H", "Content-Type: application/x-amz-json-1.0", "-d", &input])
        .parse()
        .unwrap()
}

/// Calls an API that takes a query string, and returns its XML.
pub fn query(service: &str, parameters: &str) -> String {
    request(service, "/", &["-d", parameters])
}

pub fn request(service: &str, path: &str, arguments: &[&str]) -> String {
    let endpoint = std::env::var("AWS_ENDPOINT_URL").expect("this test needs moto: run it through scripts/e2e");
    assert!(endpoint.starts_with("http://127.0.0.1:"), "{endpoint} is not the emulator");
    let signature = format!("aws:amz:{REGION}:{service}");
    let common = ["--silent", "--show-error", "--fail", "--user", "test:test", "--aws-sigv4", &signature];
    succeed(Command::new("curl").args(common).args(arguments).arg(endpoint + path))
}

/// The text of each `<element>` in `xml`.
pub fn elements<'a>(xml: &'a str, element: &str) -> Vec<&'a str> {
    let open = format!("<{element}>");
    xml.split(&open).skip(1).filter_map(|rest| Some(rest.split_once(&format!("</{element}>"))?.0)).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "there is no `{part}` in:\n{text}");
    }
}
