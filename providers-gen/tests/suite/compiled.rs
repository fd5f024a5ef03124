//! Compiles the bindings of `odd/schema.json`, and runs `odd/uses.rs` against them.

use terrane_gen::{Schema, model::Module};
use terrane_rig::{Scratch, printed, succeed};

const ROOT: &str = r#"
[package]
name = "odd-user"
edition = "2024"

[workspace]
default-members = [".", "acme", "rival"]

[dev-dependencies]
terrane.path = "$CHECKOUT/core"
acme.path = "acme"
rival.path = "rival"
module.path = "module"
"#;

const BINDINGS: &str = r#"
edition = "2024"

[dependencies]
terrane.path = "$CHECKOUT/core"

[build-dependencies]
terrane-gen.path = "$CHECKOUT/providers-gen"
"#;

/// A module whose variables are the arguments of `odd_shapes`.
fn module_with_every_shape(acme: &Schema) -> Schema {
    Schema {
        source: "module/web-app/odd".to_owned(),
        shapes: acme.shapes.clone(),
        configuration: acme.blocks.iter().find(|block| block.name == "odd_shapes").unwrap().shape.clone(),
        module: Some(Module { name: "web-app".to_owned(), ..Module::default() }),
        ..Schema::default()
    }
}

#[test]
fn odd_schemas_build_document_and_write_the_right_json() {
    let project = Scratch::new();
    project.write("Cargo.toml", ROOT);
    project.write("src/lib.rs", include_str!("../odd/uses.rs"));
    let mut schemas = Schema::from_schema(include_str!("../odd/schema.json"), true).unwrap();
    schemas.push(module_with_every_shape(&schemas[0]));
    for provider in schemas {
        let name = provider.source.split('/').next().unwrap();
        let manifest = format!("[package]\nname = \"{name}\"{BINDINGS}");
        for (file, text) in provider.package(&manifest, &provider.features(), true) {
            project.write(&format!("{name}/{file}"), &text);
        }
    }

    let output = project.command("cargo", &["test", "--color=never"]).output().unwrap();
    let log = printed(&output);
    assert!(output.status.success() && log.contains("8 passed"), "{log}");
    // No description has become a doctest, and only the user's code is warned of.
    assert_eq!(log.matches("running 0 tests").count(), 5, "{log}");
    let mut warnings: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    warnings.retain(|warning| !warning.starts_with("`odd-user` (lib test) generated"));
    warnings.sort();
    let expected = [
        "use of deprecated associated function `acme::Aged::builder`: the provider deprecates this",
        "use of deprecated method `acme::Aged::old`: Use `new`.",
        "use of deprecated method `acme::builders::AgedBuilder::old`: Use `new`.",
    ];
    assert_eq!(warnings, expected, "{log}");

    succeed(project.command("cargo", &["doc", "--no-deps", "-p", "acme"]).env("RUSTDOCFLAGS", "-Dwarnings"));
    let page = std::fs::read_to_string(project.target().join("doc/acme/struct.Prose.html")).unwrap();
    assert!(page.contains("Ends a comment */ and") && page.contains("&lt;script&gt;"), "{page}");
}
