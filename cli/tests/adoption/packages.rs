//! The crates as a registry or a git URL would serve them.

use std::process::Command;

use serde_json::Value;
use terrane_rig::succeed;

use crate::workshop::{CHECKOUT, TERRANE_GIT, Workshop};

const MAX_BYTES: u64 = 10_000_000;
const MAX_FEATURES: usize = 300;

/// Installs the command with `source`, and lists the stacks of `project` with it.
fn assert_installs(workshop: &Workshop, project: &str, source: &[&str]) {
    let root = workshop.path("installed");
    let mut install = workshop.command(project, env!("CARGO"));
    succeed(
        install.args(["install", "--debug", "--root"]).arg(&root).args(source).env("CARGO_PROFILE_DEV_DEBUG", "false"),
    );
    let listed = succeed(workshop.command(project, root.join("bin/terrane")).arg("list"));
    assert!(listed.contains("acme/prod/hello"), "{listed}");
}

#[test]
#[ignore = "needs cargo-generate: run scripts/e2e"]
fn the_command_installs_from_a_git_url() {
    let workshop = Workshop::open();
    workshop.generate("live", "from-git", &[]);
    assert_installs(&workshop, "from-git", &["--locked", "--git", &TERRANE_GIT, "terrane-cli"]);
}

#[test]
#[ignore = "needs cargo-generate: run scripts/e2e"]
fn every_crate_packages_and_works_from_its_package() {
    let workshop = Workshop::open();
    let cargo = |arguments: &[&str]| {
        succeed(
            Command::new(env!("CARGO"))
                .current_dir(&*CHECKOUT)
                .args(arguments)
                .env("CARGO_TARGET_DIR", workshop.path(""))
                .env_remove("HTTP_PROXY"),
        )
    };
    let metadata: Value = cargo(&["metadata", "--no-deps", "--format-version=1"]).parse().unwrap();
    let published: Vec<_> =
        metadata["packages"].as_array().unwrap().iter().filter(|package| package["publish"].is_null()).collect();
    let chosen = published.iter().flat_map(|package| ["--package", package["name"].as_str().unwrap()]);
    cargo(&["package", "--allow-dirty", "--no-verify"].into_iter().chain(chosen).collect::<Vec<_>>());

    let mut patches = String::from("[patch.crates-io]\n");
    for package in &published {
        let (name, version) = (package["name"].as_str().unwrap(), package["version"].as_str().unwrap());
        for key in ["description", "license", "readme", "rust_version", "keywords", "categories"] {
            assert!(!package[key].is_null() && package[key] != Value::Array(Vec::new()), "{name} has no {key}");
        }
        let archive = workshop.path(&format!("package/{name}-{version}.crate"));
        assert!(archive.metadata().unwrap().len() < MAX_BYTES, "{name}");
        assert!(package["features"].as_object().unwrap().len() <= MAX_FEATURES, "{name}");
        succeed(workshop.command("package", "tar").arg("xf").arg(archive));
        patches += &format!("{name} = {{ path = \"package/{name}-{version}\" }}\n");
    }
    // This stands in for a registry, for every project in the workshop.
    workshop.write(".cargo/config.toml", &patches);

    workshop.generate("live", "from-packages", &[]);
    let version = env!("CARGO_PKG_VERSION");
    workshop.replace(
        "from-packages/Cargo.toml",
        &format!("git = \"{}\"", *TERRANE_GIT),
        &format!("version = \"{version}\""),
    );
    // The library and the largest bindings must build from their packages too.
    let library = format!("[dependencies]\nterrane-blueprints = {{ version = \"{version}\", features = [\"aws\"] }}");
    workshop.replace("from-packages/Cargo.toml", "[dependencies]", &library);
    assert!(workshop.cargo("from-packages", &["run", "--bin", "synth"]).contains("Synthesised 2 stacks"));
    assert_installs(&workshop, "from-packages", &["--path", &format!("../package/terrane-cli-{version}")]);
}
