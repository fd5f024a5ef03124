//! Three repositories: a platform with a contract, a blueprint crate with two tags, and a service that uses both.

use crate::workshop::{TERRANE_GIT, Workshop};

const CONTRACT: &str = "\
use terrane::prelude::*;

#[derive(Contract)]
pub struct Network {
    pub name: Expr<String>,
}
";

const PLATFORM: &str = r#"
use terrane::prelude::*;

fn network(stack: &Stack) -> Result<()> {
    let name = stack.add("name", TerraformData::builder().input(stack.name("network")).build());
    stack.export(&platform::Network { name: name.output().cast() });
    Ok(())
}

fn main() -> ExitCode {
    App::new().stack("acme/dev/network", network).stack("acme/prod/network", network).run()
}
"#;

const STORE: &str = r#"
use terrane::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Store {}

impl Blueprint for Store {
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    fn build(&self, stack: &Stack) -> Result<()> {
        let network: platform::Network = stack.import("platform:network")?;
        let data = stack.add("disk", TerraformData::builder().input(network.name).build());
        stack.output("network", data.output());
        Ok(())
    }
}
"#;

const SERVICE: &str = r#"
use terrane::prelude::*;

fn main() -> ExitCode {
    App::new().blueprint::<store_v1::Store>("store-v1").blueprint::<store_v2::Store>("store-v2").run()
}
"#;

fn package(workshop: &Workshop, name: &str, dependencies: &str) {
    let terrane = &*TERRANE_GIT;
    // With the templates' profiles, what they built is used again.
    let template = include_str!("../../../templates/live/Cargo.toml.liquid");
    let profiles = &template[template.find("[profile.dev]").unwrap()..];
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n\n{profiles}\
         [dependencies]\nterrane = {{ git = \"{terrane}\" }}\n{dependencies}"
    );
    workshop.write(&format!("{name}/Cargo.toml"), &manifest);
    workshop.pin_dependencies(name);
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn production_moves_to_a_blueprints_next_version_with_nothing_destroyed() {
    let workshop = Workshop::open();
    package(&workshop, "platform", "");
    workshop.write("platform/src/lib.rs", CONTRACT);
    workshop.write("platform/src/bin/synth.rs", PLATFORM);
    let platform = workshop.release("platform", "v1");
    workshop.terrane("platform", &["plan"]);
    workshop.terrane("platform", &["apply", "--yes"]);

    let serde = "schemars = \"1\"\nserde = { version = \"1\", features = [\"derive\"] }";
    package(&workshop, "store", &format!("platform = {{ git = \"{platform}\", tag = \"v1\" }}\n{serde}"));
    workshop.write("store/src/lib.rs", STORE);
    workshop.release("store", "v1");
    workshop.replace("store/Cargo.toml", "1.0.0", "2.0.0");
    workshop.replace("store/src/lib.rs", "\"disk\"", "\"volume\"");
    workshop.replace("store/src/lib.rs", ".build())", ".build().moved_from(\"disk\"))");
    let store = workshop.release("store", "v2");

    let version = |tag: &str| format!("store_{tag} = {{ package = \"store\", git = \"{store}\", tag = \"{tag}\" }}\n");
    package(&workshop, "shop", &(version("v1") + &version("v2")));
    workshop.write("shop/src/bin/synth.rs", SERVICE);
    workshop.write("shop/live/_global.toml", "terrane.remotes.platform.key_prefix = \"../platform/terrane.state/\"");
    workshop.write("shop/live/acme/dev/store.toml", "terrane.blueprint = \"store-v2\"");
    workshop.write("shop/live/acme/prod/store.toml", "terrane.blueprint = \"store-v1\"");
    workshop.terrane("shop", &["plan"]);
    workshop.terrane("shop", &["apply", "--yes"]);
    assert!(workshop.terrane("shop", &["output", "acme/prod"]).contains("prod-network-network"));
    let listed = workshop.terrane("shop", &["list"]);
    for (stack, version) in [("acme/dev/store", "2.0.0"), ("acme/prod/store", "1.0.0")] {
        assert!(listed.lines().any(|line| line.contains(stack) && line.contains(version)), "{listed}");
    }

    let state = || {
        workshop.read("shop/terrane.state/acme/prod/store.tfstate").parse::<serde_json::Value>().unwrap()["resources"]
            [1]
        .take()
    };
    let before = state();
    workshop.replace("shop/live/acme/prod/store.toml", "v1", "v2");
    workshop.terrane("shop", &["plan", "acme/prod"]);
    workshop.terrane("shop", &["apply", "acme/prod", "--yes"]);
    let after = state();
    assert_eq!([&before["name"], &after["name"]], ["disk", "volume"]);
    assert_eq!(before["instances"][0]["attributes"]["id"].as_str().unwrap(), after["instances"][0]["attributes"]["id"]);
}
