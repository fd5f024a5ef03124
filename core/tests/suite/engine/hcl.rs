//! Folders of HCL, applied.

use serde_json::json;
use terrane::prelude::*;
use terrane_random as random;
use terrane_rig::{ENGINES, Engine};

use crate::{
    hcl::adopting,
    project::{STACK, assert_says, small},
};

const MAIN: &str = r#"
terraform {
  backend "local" { path = "unused.tfstate" }
  required_providers {
    dice = { source = "hashicorp/random" }
  }
}
provider "dice" {}
variable "name" {}
variable "zones" {
  type = set(string)
  validation {
    condition     = length(var.zones) > 0
    error_message = "Give a zone."
  }
}
resource "random_pet" "each" {
  provider = dice
  for_each = var.zones
}
module "inner" { source = "./inner" }
module "shared" { source = "../modules/a" }
output "level" { value = "base" }
output "zones" { value = keys(random_pet.each) }
output "text" {
  value = <<-TEXT
    ${var.name} in ${terraform.workspace}: ${join(",", var.zones)}
  TEXT
}
output "files" {
  value = [file("own.txt"), file("../data/a.txt"), file("${path.module}/../data/${"b"}.txt"), module.inner.text, module.shared.text]
}
output "from_rust" { value = random_pet.rust.length }
"#;

/// As CDKTF writes it.
const JSON: &str = r#"{
  "terraform": { "backend": { "local": { "path": "old.tfstate" } }, "required_providers": { "tls": { "source": "tls" } } },
  "provider": { "tls": [{}] },
  "variable": { "size": { "type": "number" } },
  "output": { "json": { "value": "var.size $${var.size} ${\"var.size ${-var.size}\"} ${var.size + 1} ${terraform.workspace} ${file(\"${path.module}/../data/a.txt\")}" } }
}"#;

const SETTINGS: &str = r#"
name = "$${a} ؀"
terrane.providers.tls.proxy.url = "http://127.0.0.1:9"
[terrane.hcl]
files = ["dev/level_override.tf", "dev/extra.tf"]
workspace = "dev"
imports = { zones = "base#base.zones", size = "base#base.size" }
exports.app = { zones = "list(string)", text = "string", json = "string" }
"#;

#[derive(Contract)]
struct Base {
    zones: Expr<List<String>>,
    size: Expr<Number>,
}

#[derive(Contract)]
#[contract(name = "app")]
struct Offered {
    zones: Expr<List<String>>,
    text: Expr<String>,
    json: Expr<String>,
}

fn app() -> App {
    let base = |stack: &Stack| {
        stack.export(&Base { zones: Expr::new(["b", "a"]), size: Expr::new(1) });
        Ok(())
    };
    let reader = |stack: &Stack| {
        stack.output("read", stack.import::<Offered>("app")?);
        Ok(())
    };
    App::new().stack("acme/dev/base", base).stack("acme/dev/reader", reader).extend(STACK, |stack| {
        stack.add(
            "rust",
            random::Pet::builder().length(raw_expr!("length(random_pet.each) + 1").cast::<Number>()).build(),
        );
        Ok(())
    })
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_folder_runs_with_its_paths_extra_files_contracts_and_rust() {
    for program in ENGINES {
        let project = adopting(MAIN, SETTINGS);
        let files = [
            ("infra/cdk.tf.json", JSON),
            ("infra/own.txt", "own"),
            ("infra/inner/main.tf", r#"output "text" { value = file("${path.module}/../../data/a.txt") }"#),
            ("modules/a/main.tf", "module \"b\" { source = \"../b\" }\noutput \"text\" { value = module.b.text }"),
            (
                "modules/b/main.tf",
                r#"output "text" { value = "${file("../data/b.txt")}${file("${path.module}/../../infra/own.txt")}" }"#,
            ),
            ("data/a.txt", "a"),
            ("data/b.txt", "b"),
            ("dev/level_override.tf", r#"output "level" { value = local.extra }"#),
            ("dev/extra.tf", r#"locals { extra = "dev" }"#),
        ];
        files.iter().for_each(|(path, text)| project.write(path, text));
        project.synth(app());
        // Nothing may still lead to the originals.
        ["infra", "modules", "data"].iter().for_each(|folder| std::fs::remove_dir_all(project.path(folder)).unwrap());

        let [_, own, reader] = ["acme/dev/base", STACK, "acme/dev/reader"].map(|stack| {
            let engine = project.engine(program, stack);
            engine.apply();
            engine
        });
        own.assert_no_changes();
        let outputs = own.outputs();
        assert_eq!(outputs["files"], json!(["own", "a", "b", "a", "bown"]));
        assert_eq!((&outputs["level"], &outputs["from_rust"]), (&json!("dev"), &json!(3)));
        let expected = json!({ "zones": ["a", "b"], "text": "$${a} \u{600} in dev: a,b\n", "json": "var.size ${var.size} var.size -1 2 dev a" });
        assert_eq!(reader.outputs()["read"], expected);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn variables_files_mean_what_they_did() {
    let names = ["indented", "windows", "long", "computed", "json"];
    let main =
        names.map(|name| format!("variable \"{name}\" {{}}\noutput \"{name}\" {{ value = \"=${{var.{name}}}\" }}\n"));
    let given = "indented = <<-E\n    a\n  \n    b\n  E\nwindows = <<-E\r\n  a\r\n  E\r\nlong = 123456789012345678901234567891 # c\ncomputed = 60 * 5";
    for program in ENGINES {
        let project = adopting(&main.concat(), "");
        project.write("infra/terraform.tfvars", given);
        project.write("infra/more.auto.tfvars.json", r#"{ "json": 0.12345678901234567890123 }"#);
        project.synth(App::new());
        let [plain, adopted] =
            [Engine::init(program, project.path("infra")), project.engine(program, STACK)].map(|engine| {
                engine.apply();
                engine.outputs()
            });
        assert_eq!((&adopted, &adopted["computed"]), (&plain, &json!("=300")));
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn each_engine_is_held_to_its_own_constraint() {
    let own = r#"{ "terraform": { "required_version": "~> 0.13" } }"#;
    for (engines, refused) in [
        ("terraform = '>= 99.0', opentofu = '>= 99.0'", [true, true]),
        ("terraform = '>= 99.0', opentofu = '>= 1.11'", [true, false]),
        ("terraform = '>= 1.14', opentofu = '>= 99.0'", [false, true]),
    ] {
        let project = adopting("terraform { required_version = \"~> 0.13\" }", "");
        project.write("infra/cdk.tf.json", own);
        project.write("live/_global.toml", format!("terrane.engines = {{ {engines} }}"));
        project.synth(App::new().stack("acme/dev/rust", small));
        for stack in [STACK, "acme/dev/rust"] {
            for (program, is_refused) in ENGINES.into_iter().zip(refused) {
                let engine = Engine::new(program, project.workdir(stack));
                match is_refused {
                    true => assert_says(&engine.fail(&["init"]), &["Unsupported", ">= 99.0"]),
                    false => assert_says(&engine.run(&["init"]), &["successfully initialized"]),
                }
            }
        }
    }
}
