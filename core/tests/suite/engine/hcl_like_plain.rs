//! An HCL stack gives the values that the engine gives in the folder itself.

use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_rig::{ENGINES, Engine};

use crate::{
    hcl::adopting,
    project::{Project, STACK, assert_says},
};

/// Applies the stack, and then its `folder` as it is. Their outputs must be the same on each engine, and are returned.
///
/// A file whose text starts with `-> ` is a link.
#[track_caller]
pub fn same_outputs(folder: &str, files: &[(&str, &str)]) -> Value {
    let [first, _] = ENGINES.map(|program| {
        let project = Project::of(&[("project/live/_services/app.toml", &format!("terrane.hcl.folder = '{folder}'"))]);
        project.write("project/live/acme/dev/app.toml", "");
        for (name, text) in files {
            let name = format!("project/{name}");
            project.write(&name, text);
            #[cfg(unix)]
            if let Some(target) = text.strip_prefix("-> ") {
                std::fs::remove_file(project.path(&name)).unwrap();
                let target = target.replace("/ROOT/", &project.path("project/").to_string_lossy());
                std::os::unix::fs::symlink(target, project.path(&name)).unwrap();
            }
        }
        // The output is far from the folder, so that no path finds an original by chance.
        let out = project.path("far/away/out");
        let app = App::new().root(project.path("project"));
        app.synth(["--out", out.to_str().unwrap()]).unwrap_or_else(|errors| panic!("{errors}"));
        let workdir = &terrane::manifest::Manifest::read(&out).unwrap().stacks[STACK].workdir;
        let [stack, plain] = [out.join(STACK).join(workdir), project.path("project").join(folder)].map(|folder| {
            let engine = Engine::init(program, folder);
            engine.apply();
            engine.outputs()
        });
        assert_eq!(stack, plain, "with {program}");
        plain
    });
    first
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_folder_keeps_its_name_and_those_around_it() {
    let main = r#"
        output "own" { value = [basename(abspath(path.root)), basename(path.cwd), path.module] }
        output "around" { value = [basename(dirname(path.cwd)), basename(abspath("${path.module}/.."))] }"#;
    for (folder, around) in [("envs/eu/network", "eu"), ("network", "project")] {
        let outputs = same_outputs(folder, &[(&format!("{folder}/main.tf"), main)]);
        assert_eq!((outputs["own"][0].as_str(), outputs["around"][0].as_str()), (Some("network"), Some(around)));
    }
    let main = r#"output "own" { value = basename(abspath(path.root)) }"#;
    assert_eq!(same_outputs(".", &[("main.tf", main)])["own"], "project");
    assert_eq!(same_outputs("../beside", &[("../beside/main.tf", main)])["own"], "beside");
}

#[cfg(unix)]
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn paths_lead_where_they_did_and_no_text_changes() {
    let main = r#"
        variable "given" {}
        variable "from_file" {}
        module "linked" { source = "./app" }
        module "chained" { source = "../links/second" }
        locals { here = path.module }
        output "modules" { value = [module.linked, module.chained] }
        output "text" { value = { context = "../assets", both = "${path.module}/../assets/a.txt" } }
        output "site" { value = fileset("${path.module}/site", "**") }
        output "pattern" { value = fileset(path.module, "../patterned/*.{txt,md}") }
        output "computed" {
          value = [
            fileset(var.given, "*"), fileexists("${var.from_file}/a"), fileset("${local.here}/../by-local", "*"),
            fileexists(format("%s/../by-format/a", path.module)), fileexists("${dirname(abspath(path.module))}/by-dirname/a"),
          ]
        }
        output "outside" { value = [file("../../outside.txt"), file("../../project/again.txt"), fileexists("../../../missing")] }
        output "links" { value = [file("absolute.txt"), file("self/self/site/index.html")] }"#;
    let module = r#"
        module "sibling" { source = "../sibling" }
        output "all" { value = [path.module, fileset("${path.module}/../policies", "*.json"), module.sibling.path] }"#;
    let json = r#"{ "output": { "json": { "value": { "deep": ["${fileset(\"../by-json\", \"*\")}"] } } } }"#;
    let mut files = vec![
        ("tf/main.tf", main),
        ("tf/more.tf.json", json),
        ("tf/terraform.tfvars", "given = \"../by-live\"\nfrom_file = \"../by-file\""),
        // `dirname` could lead anywhere, so something must be included.
        ("live/acme/dev/app.toml", "given = '../by-live'\nterrane.hcl.include = ['assets']"),
        ("tf/app", "-> ../library/app"),
        ("tf/self", "-> ."),
        ("tf/absolute.txt", "-> /ROOT/target.txt"),
        ("links/second", "-> ../tf/app"),
        ("library/app/main.tf", module),
        ("library/sibling/main.tf", r#"output "path" { value = path.module }"#),
    ];
    let others = "library/policies/a.json assets/a.txt tf/site/index.html tf/site/free.plan tf/site/crash-course.log \
                  tf/site/plan.out tf/site/.DS_Store patterned/a.md by-live/a by-file/a by-local/a by-format/a by-dirname/a \
                  by-json/a ../outside.txt again.txt target.txt";
    files.extend(others.split_whitespace().map(|name| (name, name)));
    let outputs = same_outputs("tf", &files);
    assert_eq!(outputs["computed"], json!([["a"], true, ["a"], true, true]));
    assert_eq!(outputs["modules"][0]["all"][1][0], "a.json");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_module_around_the_folder_is_called_as_it_is() {
    let files = [
        (
            "main.tf.json",
            r#"{ "output": { "path": { "value": "${path.module} ${file(\"${path.module}/a.txt\")}" } } }"#,
        ),
        ("a.txt", "a"),
        ("examples/full/main.tf", "module \"it\" { source = \"../..\" }\noutput \"it\" { value = module.it.path }"),
    ];
    assert_eq!(same_outputs("examples/full", &files)["it"], "../.. a");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_functions_of_the_built_in_provider_can_be_called() {
    let main = r#"
        terraform {
          required_providers {
            terraform = { source = "terraform.io/builtin/terraform" }
          }
        }
        resource "terraform_data" "a" {}
        output "text" { value = provider::terraform::encode_expr([1]) }"#;
    assert_eq!(same_outputs("tf", &[("tf/main.tf", main)])["text"], "[1]");
}

const IMPORTED: &str = r#"
variable "rules" {
  type = map(object({ port = number, note = optional(string, "none"), peers = optional(set(string), []) }))
  validation {
    condition     = alltrue([for rule in var.rules : rule.port <= var.highest && rule.port != local.reserved])
    error_message = <<-TEXT
      No port may be above ${var.highest}.
    TEXT
  }
}
variable "highest" { type = number }
variable "source_name" {
  type     = string
  nullable = false
  default  = "fallback"
}
variable "hidden" {
  type      = list(number)
  sensitive = true
}
locals { reserved = 22 }
resource "terraform_data" "each" { for_each = var.rules }
output "all" { value = [var.rules, var.source_name, nonsensitive(var.hidden), issensitive(var.hidden), var.json] }
"#;

const IMPORTED_JSON: &str = r#"{ "variable": { "json": {
  "type": "object({ a = optional(number, 1) })", "nullable": false, "default": { "a": 2 },
  "validation": [{ "condition": "${var.json.a < 5}", "error_message": "Too large." }]
} } }"#;

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_imported_variable_is_converted_and_validated_as_a_given_one_is() {
    let good = json!({ "rules": { "web": { "port": "80", "peers": ["b", "a", "b"] } }, "highest": 100,
                       "source_name": null, "hidden": ["1"], "json": null });
    let names = Vec::from_iter(good.as_object().unwrap().keys().cloned());
    let with = |name: &str, value: Value| {
        let mut values = good.clone();
        values[name] = value;
        values
    };
    let cases = [
        (good.clone(), None),
        (with("json", json!({})), None),
        (with("highest", json!(79)), Some("No port may be above 79.")),
        (with("rules", json!({ "ssh": { "port": 22 } })), Some("No port may be above 100.")),
        (with("rules", json!({ "web": {} })), Some("\"port\"")),
        (with("json", json!({ "a": 5 })), Some("Too large.")),
    ];
    for program in ENGINES {
        let imports = String::from_iter(names.iter().map(|name| format!("imports.{name} = 'base#c.{name}'\n")));
        let project = adopting(IMPORTED, &format!("[terrane.hcl]\n{imports}"));
        project.write("infra/cdk.tf.json", IMPORTED_JSON);
        project.write("plain/main.tf", IMPORTED);
        project.write("plain/cdk.tf.json", IMPORTED_JSON);
        let exports = "rules = 'any', highest = 'number', source_name = 'string', hidden = 'any', json = 'any'";
        project.write(
            "live/acme/dev/base.toml",
            format!("terrane.hcl = {{ folder = 'base', exports.c = {{ {exports} }} }}"),
        );
        for (values, refusal) in &cases {
            let outputs = Value::from_iter(names.iter().map(|name| (name.clone(), json!({ "value": values[name] }))));
            project.write("base/main.tf.json", json!({ "output": outputs }).to_string());
            project.write("plain/terraform.tfvars.json", values.to_string());
            project.synth(App::new());
            project.engine(program, "acme/dev/base").apply();
            let both = [project.engine(program, STACK), Engine::init(program, project.path("plain"))];
            if let Some(refusal) = refusal {
                both.iter().for_each(|engine| assert_says(&engine.fail(&["plan"]), &[refusal]));
                continue;
            }
            let [stack, plain] = both.map(|engine| {
                engine.apply();
                engine.assert_no_changes();
                let addresses = engine.run(&["state", "list"]).replace("data.terraform_remote_state.base\n", "");
                (engine.outputs(), addresses)
            });
            assert_eq!(stack, plain);
        }
    }
}

const PROVIDERS: &str = r#"
provider "aws" {
  region = "us-east-1"
  default_tags { tags = local.tags }
  assume_role {
    role_arn     = "arn:aws:iam::222222222222:role/own"
    session_name = var.session
  }
}
provider "aws" {
  alias  = "shell"
  region = "us-east-1"
}
variable "session" { default = "kept" }
locals { tags = { team = "own", site = "own" } }
module "inner" { source = "./inner" }
data "aws_caller_identity" "default" {}
data "aws_caller_identity" "shell" { provider = aws.shell }
data "aws_default_tags" "default" {}
data "aws_default_tags" "shell" { provider = aws.shell }
output "default" { value = [data.aws_caller_identity.default.arn, data.aws_default_tags.default.tags] }
output "others" { value = [data.aws_caller_identity.shell.arn, data.aws_default_tags.shell.tags, module.inner.arn] }
"#;

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_live_tree_adds_to_the_default_provider_and_moves_no_other() {
    let inner = "provider \"aws\" { region = \"us-east-1\" }\ndata \"aws_caller_identity\" \"a\" {}\n\
                 output \"arn\" { value = data.aws_caller_identity.a.arn }";
    let late = r#"{ "provider": { "aws": { "default_tags": [{ "tags": { "team": "${local.tags.team}", "site": "late" } }] } } }"#;
    let live = "[terrane.providers.aws]\nassume_role.role_arn = 'arn:aws:iam::111111111111:role/live'\n\
                default_tags.tags.site = 'live'";
    for program in ENGINES {
        let project = adopting(PROVIDERS, live);
        project.write("infra/inner/main.tf", inner);
        if program == ENGINES[1] {
            project.write("live/_global.toml", "terrane.format = 'hcl'");
            project.write("infra/z_override.tf.json", late);
        }
        project.synth(App::new());
        let [stack, plain] =
            [project.engine(program, STACK), Engine::init(program, project.path("infra"))].map(|engine| {
                engine.apply();
                engine.outputs()
            });
        assert_eq!(stack["others"], plain["others"]);
        let expected = json!(["arn:aws:sts::111111111111:assumed-role/live/kept", { "team": "own", "site": "live" }]);
        assert_eq!(stack["default"], expected);

        // The alias and the module's own configuration are still in the shell's account.
        project.write("live/acme/dev/app.toml", format!("{live}\nallowed_account_ids = ['111111111111']"));
        project.synth(App::new());
        let refusal = project.engine(program, STACK).fail(&["plan"]);
        assert_says(&refusal, &["not allowed", "aws\"].shell", "module.inner.provider"]);
    }
}
