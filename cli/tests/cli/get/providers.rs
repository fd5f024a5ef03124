use std::{collections::BTreeMap, fs, process::Command};

use serde_json::json;
use terrane_rig::{ENGINES, checkout, succeed};

use super::{BY_PATH, User, commit, package};
use crate::project::{assert_has, files_in};

/// A library that is written against the bundled `random`, and names a feature that older versions lack.
const LIBRARY: &str =
    "pub fn pet(stack: &terrane::Stack) { stack.add(\"pet\", terrane_random::Pet::builder().build()); }";

/// The schema of providers that each have one resource, `NAME_pet`.
fn schema(sources: &[&str]) -> String {
    let provider = |source: &&str| {
        let attributes = json!({ "mood": { "type": "string", "optional": true, "description": "How it feels." } });
        let name = format!("{}_pet", source.rsplit('/').next().unwrap());
        (source.to_string(), json!({ "resource_schemas": { name: { "block": { "attributes": attributes } } } }))
    };
    json!({ "provider_schemas": sources.iter().map(provider).collect::<serde_json::Value>() }).to_string()
}

#[test]
fn a_schema_becomes_crates_that_a_single_package_uses() {
    let user = User::new("");
    let manifest = package("user", &format!("# Ours.\n{BY_PATH} # Too.")).replace('\n', "\r\n");
    user.write("Cargo.toml", &format!("\u{feff}{manifest}"));
    user.write("in/schema.json", &schema(&["acme/zoo", "rival/zoo", "acme/random"]));
    user.write("in/.terraform.lock.hcl", "provider \"registry.terraform.io/acme/zoo\" { version = \"1.2.3\" }");
    let printed = user.exits(0, "get --schema in/schema.json");
    assert_has(&printed, &["Wrote bindings/zoo: acme/zoo 1.2.3, with 1 type", "the version of rival/zoo is not known"]);

    let edited = user.read("Cargo.toml");
    assert!(edited.starts_with('\u{feff}') && edited.contains(" # Too.\r\n"), "{edited:?}");
    assert!(edited.ends_with("terrane-rival-zoo = { path = \"bindings/rival-zoo\" }\r\n"), "{edited:?}");
    let add = |name: &str| format!("stack.add({name:?}, terrane_{name}::Pet::builder().mood(\"good\").build());");
    user.stack("", &["zoo", "rival_zoo", "acme_random"].map(add).concat());
    assert_eq!(user.synth()["terraform"]["required_providers"]["acme-zoo"]["version"], "1.2.3");
    assert_has(&user.read("bindings/zoo/schema.tsv"), &["How it feels."]);

    assert_has(&user.exits(0, "get acme/zoo@2.0.0 --schema in/schema.json"), &["Nothing has changed since 1.2.3"]);
    assert_eq!(user.read("Cargo.toml"), edited);
    assert_eq!(user.synth()["terraform"]["required_providers"]["acme-zoo"]["version"], "2.0.0");

    // A snapshot of another release still says whose folder it is.
    let snapshot = user.read("bindings/zoo/schema.tsv").replacen("schema\t1", "schema\t0", 1);
    user.write("bindings/zoo/schema.tsv", &snapshot);
    assert_has(&user.exits(0, "get rival/zoo --schema in/schema.json"), &["Wrote bindings/rival-zoo"]);
    assert_has(&user.exits(0, "get acme/zoo --schema in/schema.json"), &["Wrote bindings/zoo"]);

    user.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'old'");
    assert_has(&user.exits(1, "list"), &["live/acme/dev/old.toml:1", "add `features = [\"hcl\"]`"]);
}

#[test]
fn a_workspace_moves_to_another_version_of_a_bundled_provider_with_its_libraries() {
    let user = User::new("");
    let random = r#"terrane-random = { path = "$CHECKOUT/providers-gen/bindings/random", features = ["bytes"] }"#;
    let root = format!(
        "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\nexclude = [\"vendor\"]\n\n[workspace.dependencies]\n{BY_PATH}\n{random}\n"
    );
    user.write("Cargo.toml", &root);
    user.write("vendor/library/Cargo.toml", &package("library", &format!("{BY_PATH}\n{random}")));
    user.write("vendor/library/src/lib.rs", LIBRARY);
    user.write(
        "crates/infra/Cargo.toml",
        &package("infra", "terrane.workspace = true\nlibrary.path = '../../vendor/library'"),
    );
    user.write("crates/other/Cargo.toml", &package("other", "terrane.workspace = true"));
    user.write("crates/other/src/lib.rs", "");
    let own = "stack.add(\"a\", terrane_random::Pet::builder().mood(\"good\").build()); stack.add(\"b\", terrane_zoo::Pet::builder().build())";
    user.stack("crates/infra", &format!("library::pet(stack); {own}"));
    user.write("schema.json", &schema(&["hashicorp/random", "acme/zoo"]));

    let printed = user.exits(0, "get random@9.0.0 --schema schema.json");
    assert_has(&printed, &["Changes since 3.9.0", "Added (1):\n  random_pet.mood\n", "\n  random_bytes\n"]);
    user.exits(0, "get acme/zoo --schema schema.json");
    assert_eq!(user.synth()["terraform"]["required_providers"]["random"]["version"], "9.0.0");
    assert_eq!(user.read("crates/other/Cargo.toml"), package("other", "terrane.workspace = true"));
}

#[test]
fn a_get_that_fails_changes_nothing() {
    let user = User::new(&format!("{BY_PATH}\nterrane-zoo.path = 'own'"));
    user.write("own/Cargo.toml", &package("terrane-zoo", ""));
    user.write("own/src/lib.rs", "");
    user.write("bindings/farm/Cargo.toml", "");
    user.write("schema.json", &schema(&["acme/zoo", "acme/farm", "acme/aviary"]));
    user.write("bad.json", &schema(&["acme/zoo"]).replace("\"string\"", "\"text\""));
    user.write("bad/main.tf", "\nvariable \"a\" { type = text }");
    let files = || BTreeMap::from_iter(files_in(&user.path("")).map(|path| (path.clone(), fs::read(path).unwrap())));
    let before = files();
    let cases = [
        ("acme/zoo --schema schema.json", "the project has another crate `terrane-zoo`, in own"),
        ("--schema schema.json", "bindings/farm holds a crate that `terrane get` did not write"),
        ("acme/ark --schema schema.json", "It has acme/aviary, acme/farm, acme/zoo"),
        ("acme/zoo --schema schema.json --name aws", "one of Terrane's own crates"),
        ("--schema bad.json", "at provider_schemas.acme/zoo.resource_schemas.zoo_pet.block.attributes.mood.type"),
        ("acme/zoo", "cannot find the engine"),
        ("./bad", "For a module, use --module"),
        ("--module git::https://token@example.invalid/a.git", "holds a credential"),
        ("--module https://example.invalid/a.zip?private_token=a", "holds a credential"),
        ("--module ./bad", "main.tf:2: expected a type"),
        ("--module ./own", "the folder holds no `.tf` file"),
    ];
    for (arguments, message) in cases {
        assert_has(&user.exits(1, &format!("get {arguments}")), &[message]);
        assert!(files() == before && !user.path("bindings/zoo").exists(), "{arguments}");
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_project_that_takes_terrane_from_git_gets_real_providers() {
    let mut user = User::new("");
    // With one place and one hash, Cargo keeps one copy and builds it once.
    let repository = user.target().join("terrane-repository");
    _ = fs::remove_dir_all(&repository);
    fs::create_dir(&repository).unwrap();
    let parts = ["Cargo.toml", "README.md", "common", "core", "providers-gen"].map(|part| checkout().join(part));
    succeed(Command::new("cp").arg("-R").args(parts.iter().filter(|part| part.exists())).arg(&repository));
    commit(&repository);
    let git = format!("git = \"file://{}\"", repository.display());
    let terrane = format!("terrane = {{ {git} }}");
    user.write("Cargo.toml", &package("user", &format!("{terrane}\nlibrary.path = 'library'")));
    user.write(
        "library/Cargo.toml",
        &package("library", &format!("{terrane}\nterrane-random = {{ {git}, features = ['bytes'] }}")),
    );
    user.write("library/src/lib.rs", LIBRARY);
    user.use_mirrors("");

    user.engine = ENGINES[0];
    assert_has(&user.exits(0, "get random@3.9.0"), &["Nothing has changed since 3.9.0"]);
    assert_has(&user.exits(1, "get random@0.0.1"), &["`init` failed", "0.0.1"]);
    assert_has(&user.exits(0, "get hashicorp/postgresql"), &["download hashicorp/postgresql: ok", "1.26.0"]);
    assert_has(
        &user.read("bindings/postgresql/rules.tsv"),
        &["\tobject_type\tvalues\t", "\tconnection_limit\tmin\t-1\n"],
    );
    user.engine = ENGINES[1];
    assert_has(&user.exits(0, "get 'random@~> 3.1.0'"), &["Changes since 3.9.0", "Removed", "\n  random_bytes\n"]);
    user.stack("", "library::pet(stack); stack.add(\"role\", terrane_postgresql::Role::builder().name(\"a\").build())");
    assert_eq!(user.synth()["terraform"]["required_providers"]["random"]["version"], "3.1.0");
    for engine in ENGINES {
        user.engine = engine;
        user.exits(0, "validate");
    }
}

#[test]
fn the_engine_is_the_one_with_provider_locks_wherever_the_live_tree_is() {
    let user = User::new(BY_PATH);
    user.write("infra/provider-locks/tofu/null-0.hcl", "");
    // Cargo alone is on PATH, so no engine can start.
    let mut command = user.terrane("get acme/zoo");
    command.env_remove("TERRANE_ENGINE").env("PATH", std::path::Path::new(env!("CARGO")).parent().unwrap());
    assert_has(&terrane_rig::printed(&command.output().unwrap()), &["cannot find tofu on PATH"]);
}
