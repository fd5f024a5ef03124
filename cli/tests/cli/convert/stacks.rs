//! HCL stacks as blueprints.

use terrane_rig::ENGINES;

use crate::user::User;

const NETWORK: &str = r#"
resource "random_pet" "name" {}
output "name" { value = random_pet.name.id }
output "zones" { value = ["a", "b"] }
"#;

const APP: &str = r#"
variable "network" { type = string }
variable "zones" { type = list(string) }
variable "size" { type = number }
variable "word" { default = "none" }

resource "null_resource" "marker" {
  triggers = { text = module.name.text, workspace = terraform.workspace }
}
module "name" {
  source = "../name"
  parts  = concat([var.network, var.word], var.zones)
  size   = var.size
}
module "repeated" {
  count  = 1
  source = "../name"
  parts  = []
}
"#;

const MODULE: &str = r#"
variable "parts" { type = set(string) }
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size < 9
    error_message = "Too great."
  }
}
locals { prefix = join("-", var.parts) }
resource "random_id" "this" {
  count       = 2
  prefix      = local.prefix
  byte_length = var.size
}
output "text" { value = random_id.this[0].hex }
"#;

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_stack_is_switched_over_only_if_it_plans_the_same() {
    let mut user = User::with_live_tree(r#"terrane = { path = "$CHECKOUT/core", features = ["hcl"] }"#);
    for (folder, text) in [("network", NETWORK), ("app", APP), ("name", MODULE)] {
        user.write(&format!("terraform/{folder}/main.tf"), text);
    }
    user.write("terraform/app/terraform.tfvars", "word = \"given\"\nsize = 1\n");
    let exports = "exports.network = { name = \"string\", zones = \"list(string)\" }";
    user.write("live/_services/network.toml", &format!("[terrane.hcl]\nfolder = \"terraform/network\"\n{exports}\n"));
    let imports = "imports.network = \"network#network.name\"\nimports.zones = \"network#network.zones\"";
    let hcl = format!("[terrane.hcl]\nfolder = \"terraform/app\"\nworkspace = \"blue\"\n{imports}\n");
    user.write("live/_services/app.toml", &hcl);
    // Each engine has an environment of its own. The second finds the blueprints that the first has written.
    for engine in ENGINES {
        user.engine = engine;
        user.write(&format!("live/acme/{engine}/_env.toml"), "terrane.tier = \"development\"\n");
        user.write(&format!("live/acme/{engine}/network.toml"), "");
        user.write(&format!("live/acme/{engine}/app.toml"), "# Ours.\nsize = 2\n");
        user.exits(0, &format!("apply acme/{engine} --yes"));
        let report = user
            .exits(0, &format!("convert acme/{engine}/app {}", if engine == ENGINES[0] { "--components" } else { "" }));
        assert!(report.contains("plans the same as the HCL. That is 5 "), "{report}");
        assert_eq!(report.contains("`repeated` stays a module call"), engine == ENGINES[0], "{report}");
        assert!(user.read(&format!("live/acme/{engine}/app.toml")).starts_with("# Ours.\nsize = 2\n"));
        user.exits(0, &format!("convert acme/{engine}/network"));
        let planned = user.exits(0, &format!("plan acme/{engine}"));
        assert!(planned.matches("    move ").count() == 2 && planned.contains("1 unchanged"), "{planned}");
    }
    user.assert_clean();

    // The plans are the same, but the blueprint would lose the override.
    user.write("kept_override.tf", "resource \"random_pet\" \"name\" {\n lifecycle { ignore_changes = [length] }\n}");
    user.write("live/acme/dev/network.toml", "terrane.hcl.files = ['kept_override.tf']");
    assert!(user.exits(4, "convert acme/dev/network").contains("was not made from this stack's HCL"));

    // The path of the copy is another in a blueprint.
    user.write("terraform/place/main.tf", "resource \"terraform_data\" \"a\" { input = abspath(path.module) }\n");
    user.write("live/acme/dev/place.toml", "terrane.hcl.folder = \"terraform/place\"\n");
    let before = (user.files("src"), user.files("live"));
    let refused = user.exits(4, "convert acme/dev/place");
    assert!(refused.contains("terraform_data.a: they differ in input") && refused.contains("--keep"), "{refused}");
    assert_eq!((user.files("src"), user.files("live")), before);
    assert!(user.exits(4, "convert acme/dev/place --keep").contains("do not apply it yet"));
    assert!(!user.read("live/acme/dev/place.toml").contains("hcl"));
}
