//! Secrets that a provider has copied to an attribute which the engine does not mark.

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

const COPIES: &str = r#"
variable "key" { sensitive = true }
resource "terraform_data" "a" { input = { key = var.key, zone = "east" } }
resource "random_pet" "a" { prefix = var.key }
resource "random_shuffle" "a" { input = [var.key] }
resource "random_id" "a" {
  prefix      = var.key
  byte_length = 2
}
"#;

fn write(project: &Project, settings: &str, more: &str) {
    project.write("live/acme/dev/network.toml", &format!("terrane.hcl = {{ folder = 'hcl', {settings} }}"));
    project.write("live/_secrets.toml", "key = 'planted-key'");
    project.write("hcl/main.tf", &format!("{COPIES}{more}"));
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_export_that_is_made_from_one_is_refused_before_it_is_applied() {
    on_each_engine(|project| {
        project.stack("app", "reads = 'network'");
        let export = |value: &str| {
            write(project, "exports.network.id = 'string'", &format!("output \"id\" {{ value = {value} }}"))
        };
        for (value, source) in [
            ("base64gzip(terraform_data.a.output.key)", "terraform_data.a"),
            ("upper(random_pet.a.id)", "random_pet.a"),
            ("random_shuffle.a.result[0]", "random_shuffle.a"),
            ("random_id.a.hex", "random_id.a"),
        ] {
            export(value);
            let text = project.exits(REFUSED, "apply --yes --details acme/dev/network");
            assert_has(&text, &["main.tf:10", &format!("a secret from {source}")]);
            assert_eq!(project.names("network"), "");
        }
        export("\"${terraform_data.a.output.zone}-${random_id.a.id}\"");
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=applied");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn nothing_that_is_made_from_one_is_printed() {
    on_each_engine(|project| {
        let run = |code: i32, line: &str| {
            let text = project.exits(code, line);
            assert!(!text.to_lowercase().contains("planted"), "{line}\n{text}");
            text
        };
        write(project, "", "");
        run(0, "apply --yes");
        write(project, "", "output \"loud\" { value = upper(terraform_data.a.output.key) }");
        assert_has(&run(0, "apply --yes --details"), &["loud = \"(sensitive)\""]);
        assert_has(&run(0, "output"), &["loud = (sensitive)"]);
        write(project, "", "");
        assert_has(&run(0, "output"), &["loud = (sensitive)"]);
        run(0, "plan --details");

        let document =
            "resource \"terraform_data\" \"b\" { input = jsonencode({ stage = \"production\", key = var.key }) }";
        write(project, "", &format!("{document}\noutput \"bucket\" {{ value = \"production-logs\" }}"));
        run(0, "apply --yes --replan");
        assert_has(&run(0, "output"), &["bucket = \"production-logs\""]);

        write(project, "", "resource \"terraform_data\" \"b\" { for_each = toset([terraform_data.a.output.key]) }");
        for line in ["plan --json", "drift"] {
            assert_has(&run(REFUSED, line), &["the keys of terraform_data.b hold a secret"]);
        }
        write(project, "", "resource \"terraform_data\" \"b\" { for_each = terraform_data.a.output }");
        assert_has(&run(0, "plan"), &["create terraform_data.b[\"key\"]"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_folded_secret_and_a_default_are_hidden_under_exec_too() {
    on_each_engine(|project| {
        let hcl = r#"
            variable "phrase" {
              sensitive = true
              default   = "LONG"
            }
            output "folded" { value = yamlencode({ a = nonsensitive(var.phrase) }) }
        "#;
        project.write("hcl/main.tf", &hcl.replace("LONG", &["planted word"; 12].join(" ")));
        for stack in ["one", "two"] {
            project.write(&format!("live/acme/dev/{stack}.toml"), "terrane.hcl.folder = 'hcl'");
        }
        for line in ["plan --details", "exec -- plan -no-color"] {
            let text = project.exits(0, line);
            assert!(text.contains("(sensitive)") && !text.contains("planted"), "{line}\n{text}");
        }
    });
}
