//! The files that describe the whole output: the manifest, the source map and the editors' schemas.

use terrane_common::paths::{portable, relative};

use super::{fleet::Fleet, output::Output, workers::Built};
use crate::{
    Error,
    files::Content,
    live::{Editors, reference},
    manifest::{self, MANIFEST_FILE, Manifest, SOURCE_MAP_FILE},
};

/// No organisation can have this name.
const SCHEMAS: &str = "_schemas";

/// Stages them all. Stacks that this run did not write keep what the last one said of them.
///
/// `manifest` has what is left out of the fleet.
pub(super) fn stage(
    fleet: &Fleet,
    written: Vec<Option<Built>>,
    manifest: Manifest,
    output: &Output<'_>,
) -> Result<Manifest, Error> {
    let stage = |file: &str, text: String| output.stage(file, &Content::file(text));
    let paths = &fleet.paths;
    let mut manifest = Manifest {
        version: manifest::VERSION,
        home: portable(&relative(&paths.home, &paths.out)),
        live: paths.live_from_out(),
        ..manifest
    };
    let previous =
        if written.iter().any(Option::is_none) { output.previous_text(SOURCE_MAP_FILE) } else { String::new() };
    let mut earlier = vec![""; fleet.stacks.len()];
    for line in previous.split_inclusive('\n') {
        if let Some(index) = line.split('"').nth(3).and_then(|path| fleet.find(path)) {
            earlier[index] = line;
        }
    }
    let mut source_map = String::new();
    for ((spec, stack), earlier) in fleet.stacks.iter().zip(written).zip(earlier) {
        let path = &spec.site.path;
        source_map.push_str(stack.as_ref().map_or(earlier, |stack| &stack.source_map));
        if let Some(entry) = stack.map(|stack| stack.entry).or_else(|| output.previous.stacks.get(path).cloned()) {
            manifest.stacks.insert(path.clone(), entry);
        }
    }
    stage(SOURCE_MAP_FILE, source_map)?;

    for (name, text) in schemas(fleet) {
        let file = format!("{SCHEMAS}/{name}");
        stage(&file, text)?;
        manifest.files.push(file);
    }
    stage(MANIFEST_FILE, serde_json::to_string_pretty(&manifest)? + "\n")?;
    Ok(manifest)
}

/// A schema and a reference page for each blueprint, and one schema for the files that all of them share.
fn schemas(fleet: &Fleet) -> Vec<(String, String)> {
    let blueprints: Vec<_> =
        fleet.program.blueprints.iter().filter_map(|(name, blueprint)| Some((name, blueprint.schema()?))).collect();
    let editors = Editors::new(&fleet.config_schema);
    let all: Vec<_> = blueprints.iter().map(|(_, schema)| *schema).collect();
    let mut files = vec![("_shared.json".to_owned(), editors.schema(&all))];
    for (name, schema) in blueprints {
        files.push((format!("{name}.json"), editors.schema(&[schema])));
        files.push((format!("{name}.md"), reference::page(name, schema)));
    }
    files
}
