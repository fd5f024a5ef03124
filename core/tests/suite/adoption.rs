//! What existing code needs to keep its state: imports, moves out of a module, and fixed names and paths.

use serde_json::json;
use terrane::prelude::*;
use terrane_aws as aws;

use crate::project::{Project, STACK, assert_says, data, errors_of, json_of};

struct Store;

impl Component for Store {
    type Handle = TerraformData;

    fn add_to(self, scope: &Scope) -> TerraformData {
        scope.add("disk", data(1))
    }
}

#[test]
fn a_component_that_was_a_module_moves_its_resources() {
    let json = json_of(|stack| {
        stack.add("store", Store.moved_from("module.old"));
        Ok(())
    });
    assert_eq!(json["moved"], json!([{"from": "module.old.terraform_data.disk", "to": "terraform_data.store__disk"}]));
}

#[test]
fn the_live_tree_imports_into_a_component_and_names_a_wrong_address() {
    let app = || {
        App::new().stack(STACK, |stack: &Stack| {
            stack.add("store", Store);
            Ok(())
        })
    };
    let file = |address: &str| format!("[terrane.import_ids]\n{address:?} = \"${{id}}\"\n");
    let project = Project::of(&[("live/acme/dev/app.toml", &file("terraform_data.store__disk"))]);
    project.synth(app());
    assert_eq!(project.json(STACK)["import"], json!([[{"to": "terraform_data.store__disk", "id": "$${id}"}]]));
    project.write("live/acme/dev/app.toml", file("terraform_data.store_disk"));
    assert_says(&project.errors(app()), &["app.toml:2", "no resource `terraform_data.store_disk`", "store__disk"]);
}

#[test]
fn an_output_and_an_asset_keep_their_old_names() {
    let project = Project::new();
    project.with(|stack| {
        let code = stack.add("code", Asset::bytes("code.zip", "text").at("build/old.zip"));
        stack.add("path", Output::new(code.path()).pin_name("code__path"));
        Ok(())
    });
    assert_eq!(project.json(STACK)["output"]["code__path"]["value"], "${path.module}/build/old.zip");
    assert_eq!(project.read("terrane.out/acme/dev/app/build/old.zip"), "text");
}

#[test]
fn rules_that_come_to_nothing_can_leave_their_argument_unset() {
    let json = json_of(|stack| {
        let unknown = stack.add("ports", Variable::<List<Number>>::new());
        for (id, ports) in [("none", Expr::new(Empty)), ("one", Expr::new([443])), ("unknown", unknown)] {
            let group = aws::SecurityGroup::builder().egress_each(None, |rule, ()| rule);
            let group = group.ingress_each(ports, |rule, port| rule.from_port(port));
            stack.add(id, group.unset_if_empty("ingress").unset_if_empty("egress").build());
        }
        Ok(())
    });
    let groups = &json["resource"]["aws_security_group"];
    assert_eq!([&groups["none"]["ingress"], &groups["none"]["egress"]], [&json!(null); 2]);
    assert!(groups["one"]["ingress"].as_str().unwrap().starts_with("${concat([for"), "{groups}");
    let unknown = groups["unknown"]["ingress"].as_str().unwrap();
    assert!(unknown.starts_with("${length(var.ports) > 0 ? ") && unknown.ends_with(" : null}"), "{unknown}");
}

#[test]
fn an_asset_cannot_leave_the_folder_or_replace_a_file() {
    let errors = errors_of(|stack| {
        let paths = ["taken", "taken/below", "../up", "/top", "extra.tf", "terraform.tfstate", ".terraform/x"];
        for (index, path) in paths.into_iter().enumerate() {
            stack.add(&format!("file{index}"), Asset::bytes("file", "text").at(path));
        }
        Ok(())
    });
    assert_eq!(errors.matches("an asset cannot be at").count(), 6, "{errors}");
}
