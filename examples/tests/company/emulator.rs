//! All that the tests do because moto is not AWS. None of it belongs in a blueprint.

use std::{fs, process::Command};

use serde_json::{Value, json};
use terrane::App;
use terrane_rig::{Engine, succeed};

use crate::project::{Project, resources};

const REGION: &str = "eu-west-1";

/// What moto returns differently from how it was given. The tests read the important ones through the API.
const MISREPORTED: &[(&str, &[&str])] = &[
    ("aws_cloudfront_distribution", &["default_cache_behavior[0].forwarded_values", "viewer_certificate"]),
    ("aws_db_parameter_group", &["parameter"]),
    ("aws_docdb_cluster", &["storage_type"]),
    ("aws_ecs_service", &["health_check_grace_period_seconds"]),
    ("aws_eks_cluster", &["access_config"]),
    ("aws_eks_node_group", &["remote_access", "update_config"]),
    ("aws_launch_template", &["tag_specifications"]),
    ("aws_s3_bucket", &["tags", "tags_all"]),
    ("aws_sqs_queue", &["redrive_policy"]),
    ("aws_vpc_security_group_egress_rule", &["description"]),
    ("aws_vpc_security_group_ingress_rule", &["description"]),
];

/// What is left out.
const MISSING: [&str; 7] = [
    // moto has no API for these, or for their tags.
    "aws_appautoscaling_target",
    "aws_eks_access_entry",
    "aws_eks_access_policy_association",
    "aws_eks_addon",
    "aws_eks_pod_identity_association",
    // It gives every database instance one id, so with a second the provider finds neither.
    "aws_docdb_cluster_instance",
    // It fails on a log bucket's policy that has a `*` principal.
    "aws_s3_bucket_logging",
];

/// `app` with the staging organisation pointed at moto.
pub fn on_moto(app: App) -> App {
    let terrane = json!({
        "backend": { "use_path_style": true },
        "providers": { "aws": { "s3_use_path_style": true, "max_retries": 2 } },
    });
    app.settings("staging", json!({ "terrane": terrane }))
}

/// An engine in the folder of `stack`, with the overrides that moto needs.
pub fn engine(program: &'static str, project: &Project, stack: &str) -> Engine {
    let (json, mut overrides) = (project.json(stack), json!({}));
    for (kind, name, body) in resources(&json) {
        if let Some((_, attributes)) = MISREPORTED.iter().find(|(misreported, _)| *misreported == kind) {
            let mut ignored = body["lifecycle"]["ignore_changes"].as_array().cloned().unwrap_or_default();
            ignored.extend(attributes.iter().map(|attribute| json!(attribute)));
            overrides["resource"][kind][name] = json!({ "lifecycle": { "ignore_changes": ignored } });
        } else if MISSING.contains(&kind) {
            let none = if body.get("for_each").is_some() { json!({ "for_each": {} }) } else { json!({ "count": 0 }) };
            overrides["resource"][kind][name] = none;
        }
        if kind == "aws_appautoscaling_policy" {
            let target = format!("{}__scaling", name.split("__").next().unwrap());
            for argument in ["resource_id", "scalable_dimension", "service_namespace"] {
                overrides["resource"][kind][name][argument] =
                    json["resource"]["aws_appautoscaling_target"][&target][argument].clone();
            }
        }
        if kind == "aws_eks_addon" {
            overrides["resource"][kind][name]["addon_version"] = "v1.0.0-eksbuild.1".into();
            overrides["data"]["aws_eks_addon_version"][format!("{name}_version")] = json!({ "count": 0 });
        }
    }
    fs::write(project.stack(stack).join("moto_override.tf.json"), overrides.to_string()).unwrap();
    Engine::init(program, project.stack(stack))
}

/// EKS makes a security group for each cluster, and moto does not.
pub fn give_cluster_a_security_group(project: &Project, stack: &str) {
    let own = "aws_eks_cluster.eks__cluster.vpc_config[0].cluster_security_group_id";
    let mut json: Value = project.json(stack).to_string().replace(own, "aws_security_group.nodes.id").parse().unwrap();
    json["resource"]["aws_security_group"]["nodes"] = json!({ "vpc_id": json["output"]["cluster"]["value"]["vpc_id"] });
    project.write(&format!("out/{stack}/main.tf.json"), &json.to_string());
}

/// The text of all the inline policies of a role.
pub fn policies_of(role: &str) -> String {
    let ask = |action: &str| query("iam", &format!("Version=2010-05-08&RoleName={role}&Action={action}"));
    let names = ask("ListRolePolicies");
    let documents = elements(&names, "member").into_iter().map(|name| ask(&format!("GetRolePolicy&PolicyName={name}")));
    documents.collect::<String>().replace("%3A", ":")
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
