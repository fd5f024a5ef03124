//! A bindings crate: the one to write, the one that a folder already has, and its name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use terrane_gen::{SNAPSHOT_FILE, Schema};

use super::workspace::Bundled;
use crate::support::files;

/// A crate that is ready to be written.
pub struct Bindings {
    pub package: String,
    pub folder: PathBuf,
    pub schema: Schema,
    /// The schema that the project had under this name before.
    pub previous: Option<Schema>,
    /// The crate that comes with Terrane and that this one replaces.
    pub bundled: Option<Bundled>,
}

/// The bindings that are already in a folder.
pub struct Existing {
    pub source: String,
    /// A snapshot that is damaged, or of another release, gives none.
    pub schema: Option<Schema>,
}

/// The bindings in `folder`, if it has any. Fails if it has another crate, which must not be overwritten.
pub fn existing(folder: &Path) -> Result<Option<Existing>> {
    let snapshot = folder.join(SNAPSHOT_FILE);
    match files::read_optional_text(&snapshot)? {
        Some(text) => Ok(match Schema::from_snapshot(&text) {
            Ok(schema) => Some(Existing { source: schema.source.clone(), schema: Some(schema) }),
            // Running this command is how a user repairs a snapshot. The source is still read, so that other bindings
            // are not overwritten.
            Err(_) => {
                let source = text.lines().skip(1).find_map(|line| line.split_once('\t'));
                source.map(|(source, _)| Existing { source: source.to_owned(), schema: None })
            }
        }),
        None if folder.join("Cargo.toml").exists()
            || folder.join("src").exists()
            || folder.join("build.rs").exists() =>
        {
            bail!("{} holds a crate that `terrane get` did not write. Choose another --name", files::display(folder))
        }
        None => Ok(None),
    }
}

/// `SOURCE@VERSION` as its parts. The `@` of `git@host:path` starts no version.
pub fn split_version(text: &str) -> (&str, Option<&str>) {
    let is_constraint = |version: &str| {
        version.trim_start_matches(['v', ' ', '<', '>', '=', '~', '!']).starts_with(|c: char| c.is_ascii_digit())
            && !version.contains(['/', ':'])
    };
    let split = text.rsplit_once('@').filter(|(_, version)| is_constraint(version));
    split.map_or((text, None), |(source, version)| (source, Some(version.trim_start_matches('v'))))
}

/// `text` as part of a package's name.
pub fn plain_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
