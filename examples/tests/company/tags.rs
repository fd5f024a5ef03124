//! The conventional tags take each cloud's legal form.

use serde_json::json;
use terrane::prelude::*;
use terrane_blueprints::google;
use terrane_kubernetes as kubernetes;

#[test]
fn labels_are_legal_for_google_and_kubernetes() {
    let app = App::new().settings("", json_expr!({ "terrane": { "team": "R&D Ops!" } }));
    let stack = app.stack("Acme/dev/app", |stack: &Stack| {
        stack.add("files", google::Bucket::builder().build());
        stack.add("namespace", kubernetes::NamespaceV1::builder().metadata(|metadata| metadata.name("app")).build());
        Ok(())
    });
    let stack = stack.preview("Acme/dev/app").unwrap();
    let labels = |org, team| json!({ "name": "dev-app", "provisioner": "terraform", "app": "app", "env": "dev", "org": org, "team": team });
    assert_eq!(stack.resources("google_storage_bucket")[0]["labels"], labels("acme", "r-d-ops-"));
    assert_eq!(stack.resource("kubernetes_namespace_v1.namespace")["metadata"][0]["labels"], labels("Acme", "R-D-Ops"));
}
