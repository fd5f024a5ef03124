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

#[test]
fn google_labels_take_each_form_and_yield_to_the_providers_defaults() {
    let provider = json_expr!({ "default_labels": { "org": "mine" } });
    let app = App::new().settings("", json_expr!({ "terrane": { "providers": { "google": provider } } }));
    let stack = app.stack("acme/dev/app", |stack: &Stack| {
        stack.add("run", terrane_google::CloudRunService::builder().name("app").location("europe-west1").build());
        let deployment = terrane_google::DeploymentManagerDeployment::builder().name("app");
        let deployment = deployment.labels(|label| label.key("env").value("own"));
        stack.add("old", deployment.target(|target| target.config(|config| config.content("{}"))).build());
        Ok(())
    });
    let stack = stack.preview("acme/dev/app").unwrap();
    let labels = json!({ "app": "app", "env": "dev", "name": "dev-app", "org": "mine", "provisioner": "terraform" });
    assert_eq!(stack.resource("google_cloud_run_service.run")["metadata"]["labels"], labels);
    let pairs = [("env", "own"), ("app", "app"), ("name", "dev-app"), ("org", "mine"), ("provisioner", "terraform")];
    let pairs = pairs.map(|(key, value)| json!({ "key": key, "value": value }));
    assert_eq!(stack.resource("google_deployment_manager_deployment.old")["labels"], json!(pairs));
}
