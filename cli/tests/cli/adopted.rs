//! The commands on a stack that is a folder of HCL.

use std::fs;

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

const ARCHIVE: &str = r#"
resource "archive_file" "kept" {
  type        = "zip"
  source_file = "${path.module}/src/index.js"
  output_path = "${path.module}/kept.zip"
}
data "archive_file" "code" {
  type        = "zip"
  source_file = "${path.module}/src/index.js"
  output_path = "${path.module}/code.zip"
}
resource "local_file" "deployed" {
  source   = data.archive_file.code.output_path
  filename = "deployed.zip"
}
"#;

#[test]
fn explain_and_diff_show_a_folders_variables() {
    let project = Project::new();
    project.write("hcl/main.tf", "variable \"labels\" {}\nvariable \"size\" {}\nvariable \"name\" {}");
    project.write("hcl/terraform.tfvars", "\nlabels = { team = \"a\" }");
    for (environment, size) in [("dev", 1), ("qa", 2)] {
        let settings = format!("size = {size}\nname = '{environment}-old'\nterrane.hcl.folder = 'hcl'");
        project.write(&format!("live/acme/{environment}/old.toml"), &settings);
    }
    assert_has(&project.run("explain acme/dev/old labels"), &["team", "hcl/terraform.tfvars:2"]);
    let difference = project.run("diff dev qa");
    assert_has(&difference, &["variable.size", "- size = 1\n    + size = 2"]);
    assert!(!difference.contains("variable.name") && !difference.contains("tfvars"), "{difference}");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_archive_that_a_plan_built_is_the_one_applied() {
    on_each_engine(|project| {
        project.write("hcl/main.tf", ARCHIVE);
        project.write("hcl/src/index.js", "new");
        project.write("hcl/code.zip", "left by an earlier run");
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.run("plan");
        fs::remove_dir_all(project.path("terrane.out")).unwrap();
        assert_has(&project.exits(REFUSED, "apply --yes"), &["code.zip has changed since the plan"]);

        project.run("plan");
        project.run("apply --yes");
        assert!(fs::read(project.path("terrane.out/acme/dev/old/hcl/deployed.zip")).unwrap().starts_with(b"PK"));
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'\nterrane.retired = true");
        project.run("apply --yes --allow-destroy-stack acme/dev/old");
        assert_eq!(project.resources("old"), [""; 0]);
    });
}

const READER: &str = r#"
variable "vpc" {
  nullable = false
  validation {
    condition     = var.vpc != ""
    error_message = "Give a network."
  }
}
module "shared" { source = "../../modules/shared" }
resource "terraform_data" "a" { input = [var.vpc, module.shared.file] }
"#;

fn write_reader(project: &Project) {
    project.stack("network", "items.vpc.input = 'vpc-1'\nexports = 'vpc'");
    project.write("envs/app/main.tf", READER);
    project.write("modules/shared/main.tf", "output \"file\" { value = \"${path.module}/a.zip\" }");
    project.write("live/acme/dev/app.toml", "[terrane.hcl]\nfolder = 'envs/app'\nimports.vpc = 'network#network.id'");
}

/// Changes a stack's state to what it was when the engine ran in the stack's own folder, with the rest in `_outside/`.
fn as_the_first_release_left(project: &Project, stack: &str) {
    let file = format!("terrane.state/acme/dev/{stack}.tfstate");
    let state = project.read(&file);
    assert_has(&state, &["\"../../../../../../terrane.state/", "../../modules/shared/a.zip"]);
    let state = state.replace("../../../../../../terrane.state/", "../../../../terrane.state/");
    project.write(&file, &state.replace("../../modules/", "_outside/modules/"));
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_is_the_same_from_a_folder_of_any_depth() {
    on_each_engine(|project| {
        write_reader(project);
        assert_eq!(project.statuses(0, "plan"), "app=waiting network=planned");
        project.run("apply --yes");
        project.write("envs/app/more.tf", "resource \"terraform_data\" \"b\" {}");
        project.run("plan acme/dev/app");
        let network = project.read("terrane.state/acme/dev/network.tfstate");
        project.write("terrane.state/acme/dev/network.tfstate", &network.replace("vpc-1", "vpc-2"));
        assert_has(&project.exits(REFUSED, "apply --yes acme/dev/app"), &["`network` of acme/dev/network changed"]);
        project.write("terrane.state/acme/dev/network.tfstate", &network);

        // Only the state now tells that the app reads the network.
        let is_refused = || {
            let destroy = "destroy --yes acme/dev/network --allow-destroy-stack acme/dev/network";
            assert_has(&project.exits(REFUSED, destroy), &["acme/dev/app reads it"]);
        };
        project.write("live/acme/dev/app.toml", "vpc = 'a'\nterrane.hcl.folder = 'envs/app'");
        is_refused();
        project.stack("app", "");
        is_refused();
        project.write("live/acme/dev/app.toml", "vpc = 'a'\nterrane.hcl.folder = 'envs/app'");
        as_the_first_release_left(project, "app");
        is_refused();
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_path_that_the_first_release_stored_changes_back_once() {
    on_each_engine(|project| {
        write_reader(project);
        project.run("apply --yes");
        as_the_first_release_left(project, "app");
        assert_eq!(project.statuses(0, "plan"), "app=planned network=unchanged");
        assert_has(&project.run("show acme/dev/app"), &["_outside/modules/shared/a.zip", "../../modules/shared/a.zip"]);
        project.run("apply --yes");
        assert_eq!(project.statuses(0, "plan"), "app=unchanged network=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_move_is_rehearsed_with_what_the_folder_reaches() {
    on_each_engine(|project| {
        write_reader(project);
        project.write("envs/.terraform-version", "1");
        project.write("envs/app/more.tf", "resource \"terraform_data\" \"b\" {}");
        project.run("apply --yes");
        fs::create_dir(project.path("other")).unwrap();
        fs::rename(project.path("envs/app/more.tf"), project.path("other/main.tf")).unwrap();
        project.write("live/acme/dev/other.toml", "terrane.hcl.folder = 'other'");
        project.wrap_engine("[[ $PWD != */envs/app || -f ../.terraform-version ]] || exit 9");
        project.run("move acme/dev/app:terraform_data.b acme/dev/other --yes");
        assert_eq!([project.names("app"), project.names("other")], ["a", "b"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_path_that_only_the_plan_has_is_refused_until_it_is_included() {
    on_each_engine(|project| {
        let hcl = r#"variable "pages" { default = "own" }
            data "terraform_remote_state" "other" {
              backend = "local"
              config  = { path = "STATE" }
            }
            output "pages" { value = join(" ", fileset("${path.module}/${var.pages}", "*")) }
            output "found" { value = fileexists(data.terraform_remote_state.other.outputs.file) }
        "#;
        project.write("hcl/main.tf", &hcl.replace("STATE", project.path("other.out").to_str().unwrap()));
        let outputs = r#"{"file": {"value": "../notes/a.txt", "type": "string"}}"#;
        project.write("other.out", &format!(r#"{{"version": 4, "serial": 1, "lineage": "a", "outputs": {outputs}}}"#));
        ["site/index.html", "notes/a.txt"].into_iter().for_each(|file| project.write(file, ""));
        let apply = |include: &str, code: i32| {
            project
                .write("live/acme/dev/old.toml", &format!("terrane.hcl = {{ folder = 'hcl', include = [{include}] }}"));
            project.exits_with(&[("TF_VAR_pages", "../site")], code, "apply --yes")
        };
        assert_has(&apply("", 1), &["hcl/main.tf:1", "add `site` to `terrane.hcl.include`"]);
        assert_has(&apply("'site'", 1), &["hcl/main.tf:2", "add `notes/a.txt` to"]);
        apply("'site', 'notes'", 0);
        assert_has(&project.run("output"), &["found = true", "pages = \"index.html\""]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_path_that_only_the_apply_has_is_refused_until_its_files_are_listed() {
    on_each_engine(|project| {
        let hcl = r#"resource "terraform_data" "first" {}
            data "terraform_remote_state" "other" {
              backend    = "local"
              config     = { path = "STATE" }
              depends_on = [terraform_data.first]
            }
            locals {
              read  = data.terraform_remote_state.other.outputs
              sites = { a = { folder = "own", id = terraform_data.first.id } }
            }
            output "own" { value = [for site in local.sites : fileset(site.folder, "*")] }
            module "pages" {
              source = "./pages"
              from   = local.read.pages
            }
            output "pages" { value = module.pages.names }
        "#;
        project.write("hcl/main.tf", &hcl.replace("STATE", project.path("other.out").to_str().unwrap()));
        let listing = "variable \"from\" {}\noutput \"names\" { value = join(\" \", fileset(var.from, \"*\")) }";
        project.write("hcl/pages/main.tf", listing);
        let outputs = r#"{"pages": {"value": "../site", "type": "string"}}"#;
        project.write("other.out", &format!(r#"{{"version": 4, "serial": 1, "lineage": "a", "outputs": {outputs}}}"#));
        project.write("site/index.html", "");
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        let text = project.exits(1, "apply --yes");
        assert_has(&text, &["hcl/pages/main.tf:2", "`data.terraform_remote_state.other`", "terrane.hcl.include"]);
        assert!(!text.contains("hcl/main.tf:11"), "{text}");
        project.write("live/acme/dev/old.toml", "terrane.hcl = { folder = 'hcl', include = ['other.txt'] }");
        project.write("other.txt", "");
        assert_has(&project.exits(1, "apply --yes"), &["terrane.hcl.include_for"]);
        let included = "include_for.'data.terraform_remote_state.other' = ['site']";
        project.write("live/acme/dev/old.toml", &format!("terrane.hcl = {{ folder = 'hcl', {included} }}"));
        project.run("apply --yes");
        assert_eq!(project.run("output --raw pages"), "index.html");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_rename_in_hcl_gets_advice_in_hcl() {
    on_each_engine(|project| {
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.write("hcl/main.tf", "resource \"terraform_data\" \"a\" { input = 1 }");
        project.run("apply --yes");
        project.write("hcl/main.tf", "resource \"terraform_data\" \"b\" { input = 1 }");
        assert_has(&project.run("plan"), &["renamed to terraform_data.b, add a moved block"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn another_local_state_is_read_where_it_is() {
    on_each_engine(|project| {
        let read = |name: &str, path: &str| {
            let data = format!(
                "data \"terraform_remote_state\" \"{name}\" {{\n backend = \"local\"\n config = {{ path = \"{path}\" }}\n}}"
            );
            format!("{data}\noutput \"{name}\" {{ value = data.terraform_remote_state.{name}.outputs.id }}\n")
        };
        let state =
            r#"{"version": 4, "serial": 1, "lineage": "a", "outputs": {"id": {"value": "vpc-1", "type": "string"}}}"#;
        project.write("envs/net/terraform.tfstate", state);
        let module =
            "module \"m\" { source = \"../../modules/m\" }\noutput \"m\" { value = \"${module.m.a} ${module.m.b}\" }";
        project.write("envs/app/main.tf", &(read("a", "../net/${terraform.workspace}.tfstate") + module));
        let inner =
            read("a", "${path.module}/../../envs/net/terraform.tfstate") + &read("b", "../net/terraform.tfstate");
        project.write("modules/m/main.tf", &inner);
        project.write(
            "envs/app/given.tf",
            &(read("given", "${var.state}") + "variable \"state\" { default = \"../net/terraform.tfstate\" }"),
        );
        let json = r#"{"data": {"terraform_remote_state": {"j": {"backend": "local", "config": {"path": "${path.root}/../net/terraform.tfstate"}}}}}"#;
        project.write("envs/app/more.tf.json", json);
        project.write("live/acme/dev/app.toml", "terrane.hcl = { folder = 'envs/app', workspace = 'terraform' }");
        project.run("apply --yes");
        assert_has(&project.run("output"), &["a = \"vpc-1\"", "given = \"vpc-1\"", "m = \"vpc-1 vpc-1\""]);
        assert!(!project.path("terrane.out/acme/dev/app/envs/net").exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_live_tree_imports_into_a_folders_resource() {
    on_each_engine(|project| {
        project.write(
            "live/acme/dev/old.toml",
            "terrane.hcl.folder = 'hcl'\nterrane.import_ids.'terraform_data.a' = 'kept'",
        );
        project.write("hcl/main.tf", "resource \"terraform_data\" \"a\" {}");
        project.run("apply --yes");
        assert_eq!(project.resources("old"), ["a=\"kept\""]);
    });
}
