//! Rust for a piece of HCL, to be pasted into a blueprint.

use anyhow::{Result, anyhow};
use terrane_convert::{Job, Source};

use super::{libraries::Libraries, package::Package, report};
use crate::{
    operations::get::{fetch::Fetcher, manifest::Manifest, workspace::Workspace},
    support::{console, files},
};

/// Prints the Rust for `text`, which messages call `name`. It changes no file.
pub fn print(text: &[u8], name: &str, workspace: &Workspace, fetcher: &Fetcher) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let is_json = String::from_utf8_lossy(text).trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let file = folder.path().join(if is_json { "main.tf.json" } else { "main.tf" });
    files::write(&file, text)?;
    let renamed =
        |message: String| message.replace(&files::display(&file), name).replace(&*file.to_string_lossy(), name);

    let mut job = Job { name: "sample".to_owned(), root: workspace.root.clone(), is_sample: true, ..Job::default() };
    let mut libraries = Libraries::new(workspace, fetcher);
    let source = Source::read(folder.path(), &[]).map_err(anyhow::Error::from);
    let conversion = source.and_then(|source| libraries.convert(&source, &mut job));
    let conversion = conversion.map_err(|error| anyhow!(renamed(format!("{error:#}"))))?;
    let code = conversion.files.values().map(String::as_str).collect::<String>();
    let format = |code: &str| Package::plain(&workspace.root).format(code);
    let warn = |error: &anyhow::Error| console::note(format!("warning: the code is not formatted: {error:#}"));
    console::print_raw(&format(&code).and_then(|code| format(&code)).inspect_err(warn).unwrap_or(code));

    let mut notes = if conversion.escapes.len() + conversion.notes.len() > 0 {
        renamed(report::findings(&conversion))
    } else {
        String::new()
    };
    let manifest = Manifest::read(workspace.users.first().unwrap_or(&workspace.root))?;
    for library in job.providers.values().filter(|library| conversion.dependencies.contains_key(&library.package)) {
        let declared = manifest.declaration(&["dependencies"], &library.package).map(|(_, declared)| declared);
        let listed = declared.and_then(|declared| declared.get("features")?.as_array());
        let has = |name: &str| listed.into_iter().flatten().any(|own| own.as_str() == Some(name));
        let missing = conversion.dependencies[&library.package]
            .iter()
            .filter(|name| !has(name) && !has("all") && !library.schema.is_small());
        let features = Vec::from_iter(missing.map(String::as_str)).join(", ");
        if libraries.is_new(&library.package) {
            notes += &format!("It needs bindings: run `terrane get {}`.\n", library.schema.source);
        } else if declared.is_none() || !features.is_empty() {
            let features = if features.is_empty() { features } else { format!(", with these features: {features}") };
            notes += &format!("It needs `{}` in Cargo.toml{features}.\n", library.package);
        }
    }
    let is_missing = |name: &&str| {
        conversion.dependencies.contains_key(*name) && manifest.declaration(&["dependencies"], name).is_none()
    };
    let plain = ["schemars", "serde", "serde_json"].into_iter().filter(is_missing);
    notes.extend(plain.map(|name| format!("It needs `{name}` in Cargo.toml.\n")));
    console::note(notes);
    Ok(())
}
