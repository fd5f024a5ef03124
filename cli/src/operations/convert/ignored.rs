//! Keeps what git ignores out of the live tree, which is committed.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::support::{exit::refuse, files, git::Repository};

/// Refuses if any text among the `copied` values comes from one of the files of variables `sources` that git ignores.
pub fn check(sources: &[PathBuf], copied: &[Map<String, Value>]) -> Result<()> {
    let mut found = String::new();
    for file in sources {
        let file = file.canonicalize()?;
        if Repository::find(file.parent().unwrap_or(&file))?
            .map_or(Ok(false), |repository| repository.ignores(&file))?
        {
            let mut given = terrane_convert::variables_in(&file)?;
            given.retain(|name, value| {
                value.to_string().contains('"') && copied.iter().any(|own| own.contains_key(name))
            });
            let names = Vec::from_iter(given.keys().map(String::as_str)).join(", ");
            found.extend((!names.is_empty()).then(|| format!("  {}: {names}\n", files::display(&file))));
        }
    }
    if !found.is_empty() {
        refuse!(
            "git ignores these values, and they would be copied to the live tree:\n{found}\
             Give each secret among them `sensitive = true`. To copy the rest, pass --copy-ignored"
        );
    }
    Ok(())
}
