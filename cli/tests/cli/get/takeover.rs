//! The way from plain Terraform to typed Rust that `docs/migrating.md` describes.

use terrane_rig::{ENGINES, Engine, create_bucket};

use super::User;

const DEPENDENCIES: &str = r#"
terrane = { path = "$CHECKOUT/core", features = ["hcl"] }
terrane-random.path = "$CHECKOUT/providers-gen/bindings/random"
terrane-tls.path = "$CHECKOUT/providers-gen/bindings/tls"
"#;

const MAIN: &str = r#"
terraform {
  required_version = ">= 1.0"
  backend "s3" {
    bucket         = "BUCKET"
    key            = "legacy/app.tfstate"
    region         = "us-east-1"
    use_path_style = true
  }
  required_providers {
    random = { source = "hashicorp/random", version = "~> 3.0" }
  }
}
provider "random" {}
variable "users" { type = set(string) }

resource "random_password" "db_password" {
  length  = 20
  special = false
  keepers = { policy = file("${path.module}/../policy.txt") }
}
resource "tls_private_key" "user" {
  for_each  = var.users
  algorithm = "ED25519"
}
module "name" {
  source = "../modules/name"
  prefix = "app"
}
output "name" { value = module.name.name }
"#;

const MODULE: &str = r#"
variable "prefix" { type = string }
resource "random_pet" "this" { prefix = var.prefix }
output "name" { value = random_pet.this.id }
"#;

const LIVE: &str = r#"
[terrane]
tagging = false
backend = { type = "s3", bucket = "BUCKET", key = "legacy/app.tfstate", region = "us-east-1", use_path_style = true }
"#;

const RUST: &str = r#"
    let password = terrane_random::Password::builder().length(20).special(false).keepers([("policy", "strict")]);
    stack.add("password", password.build().pin_address("random_password.db_password"));
    stack.add("user", for_each(["ada", "alan"], |_| terrane_tls::PrivateKey::builder().algorithm("ED25519").build()));
    let name = stack.add("name", module_name::Name::builder().prefix("app").build());
    stack.output("name", name.name())
"#;

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_of_plain_hcl_is_taken_over_and_rewritten_with_empty_plans() {
    for engine in ENGINES {
        let user = User { engine, ..User::new(DEPENDENCIES) };
        let bucket = format!("taken-over-by-{engine}");
        create_bucket(&bucket);
        user.write("legacy/app/main.tf", &MAIN.replace("BUCKET", &bucket));
        user.write("legacy/modules/name/main.tf", MODULE);
        user.write("legacy/policy.txt", "strict");
        let plain = Engine::init(engine, user.path("legacy/app"));
        plain.run(&["apply", "-auto-approve", r#"-var=users=["ada", "alan"]"#]);
        let name = plain.outputs()["name"].as_str().unwrap().to_owned();

        let live = LIVE.replace("BUCKET", &bucket);
        user.write("live/acme/dev/app.toml", &format!("users = ['ada', 'alan']{live}hcl.folder = 'legacy/app'"));
        user.synth_program("", "App::new()");
        user.exits(0, "plan --detailed-exitcode");
        for (command, expected) in [
            ("validate", "acme/dev/app"),
            ("list", "hcl:legacy/app"),
            ("explain acme/dev/app", "live/acme/dev/app.toml:1"),
            ("drift", "acme/dev/app"),
            ("output acme/dev/app", &name),
            ("exec acme/dev/app -- state list", "module.name.random_pet.this"),
        ] {
            crate::project::assert_has(&user.exits(0, command), &[expected]);
        }

        user.exits(0, "get --module legacy/modules/name");
        user.write("live/acme/dev/app.toml", &live);
        user.stack("", RUST);
        user.exits(0, "plan --detailed-exitcode");
        assert!(!user.path("terrane.out/acme/dev/app/main.tf").exists());
    }
}
