//! Writes the bundled bindings crates. `scripts/snapshots` runs it.
//!
//! Usage: bundle SCHEMA.json VERSIONS.json RULES_DIR BINDINGS_DIR

use std::{env, error::Error, fs, path::Path};

use terrane_gen::{Schema, rules::Rules};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, schema, versions, rules, bindings] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bundle SCHEMA.json VERSIONS.json RULES_DIR BINDINGS_DIR".into());
    };
    let versions: serde_json::Value = fs::read_to_string(versions)?.parse()?;
    for mut provider in Schema::from_schema(&fs::read_to_string(schema)?, false)? {
        let mut selections = versions["provider_selections"].as_object().into_iter().flatten();
        let version = selections.find(|(source, _)| source.ends_with(&format!("/{}", provider.source)));
        provider.version =
            version.and_then(|(_, version)| version.as_str()).ok_or("a provider has no version")?.to_owned();
        provider.rules = Rules::from_text(&fs::read_to_string(Path::new(rules).join(provider.name()))?)?;
        let name = provider.name();
        let manifest = format!(
            "# Written by scripts/snapshots.\n\
             [package]\n\
             name = \"terrane-{name}\"\n\
             description = \"Terrane's typed builders for the Terraform provider {} {}\"\n\
             version.workspace = true\nedition.workspace = true\nrust-version.workspace = true\nlicense.workspace = true\nreadme.workspace = true\n\
             keywords.workspace = true\ncategories.workspace = true\n\n\
             [package.metadata.docs.rs]\nall-features = true\n\n\
             [lib]\ntest = false\ndoctest = false\n\n\
             [dependencies]\nterrane.workspace = true\n\n\
             [build-dependencies]\nterrane-gen.workspace = true\n\n\
             [lints]\nworkspace = true\n",
            provider.source, provider.version,
        );
        let folder = Path::new(bindings).join(name);
        fs::create_dir_all(folder.join("src"))?;
        for (file, text) in provider.package(&manifest, &provider.features(), provider.is_small()) {
            fs::write(folder.join(file), text)?;
        }
        println!(
            "{} {}: {} types, {} nested shapes",
            provider.source,
            provider.version,
            provider.blocks.len(),
            provider.shapes.len()
        );
    }
    Ok(())
}
