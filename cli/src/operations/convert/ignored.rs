//! Keeps what git ignores out of the live tree, which is committed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};
use terrane_convert::Source;

use crate::support::{exit::refuse, files, git::Repository};

/// Refuses if any text among the `copied` values comes from one of the files of variables `sources` that git ignores, or if
/// it ignores a part of the `code`. Code that it ignores altogether is generated.
pub fn check(code: &Source, sources: &[PathBuf], copied: &[Map<String, Value>]) -> Result<()> {
    let (all, mut ignored) = (&code.root().files, Vec::new());
    for file in all {
        ignored.extend(is_ignored(&file.path)?.then(|| format!("  {}: all of it\n", files::display(&file.path))));
    }
    let mut found = if ignored.len() < all.len() { ignored.concat() } else { String::new() };
    for file in sources {
        if is_ignored(file)? {
            let mut given = terrane_convert::variables_in(file)?;
            given.retain(|name, value| {
                value.to_string().contains('"') && copied.iter().any(|own| own.contains_key(name))
            });
            let names = Vec::from_iter(given.keys().map(String::as_str)).join(", ");
            found.extend((!names.is_empty()).then(|| format!("  {}: {names}\n", files::display(file))));
        }
    }
    if !found.is_empty() {
        refuse!(
            "git ignores these values, and they would be copied to the code or the live tree:\n{found}\
             Give each secret among them `sensitive = true`. To copy the rest, pass --copy-ignored"
        );
    }
    Ok(())
}

pub fn is_ignored(file: &Path) -> Result<bool> {
    let file = file.canonicalize()?;
    Repository::find(file.parent().unwrap_or(&file))?.map_or(Ok(false), |repository| repository.ignores(&file))
}
