//! The few files of a bindings crate.

use std::{collections::BTreeSet, fs, io::ErrorKind, path::Path};

use crate::{
    Schema, names,
    rules::{RULES_FILE, Rules},
};

/// The name of the snapshot in a bindings crate.
pub const SNAPSHOT_FILE: &str = "schema.tsv";

const BUILD_SCRIPT: &str = "\
//! Generates the bindings from the snapshot beside this file.

fn main() -> std::process::ExitCode {
    terrane_gen::build()
}
";

const LAYOUT: &str = "\
//!
//! Resources are at the root and data sources in `data`. Each is behind the Cargo feature that is named after
//! the second word of its Terraform name; the feature `all` turns on every one.";

impl Schema {
    /// Reads the snapshot in the bindings crate `folder`, and its rules if it has any. An error names its file.
    pub fn read(folder: &Path) -> Result<Self, String> {
        let failed = |name: &str, error: &dyn std::fmt::Display| format!("{}: {error}", folder.join(name).display());
        let snapshot = fs::read_to_string(folder.join(SNAPSHOT_FILE)).map_err(|error| failed(SNAPSHOT_FILE, &error))?;
        let schema = Self::from_snapshot(&snapshot).map_err(|error| failed(SNAPSHOT_FILE, &error))?;
        let rules = match fs::read_to_string(folder.join(RULES_FILE)) {
            Ok(text) => Rules::from_text(&text).map_err(|error| failed(RULES_FILE, &error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Rules::default(),
            Err(error) => return Err(failed(RULES_FILE, &error)),
        };
        Ok(Self { rules, ..schema })
    }

    /// Whether it compiles whole in about a second, so that all of its features can be on by default.
    pub fn is_small(&self) -> bool {
        self.blocks.len() <= 50
    }

    /// The Cargo feature of each of its services.
    pub fn features(&self) -> BTreeSet<String> {
        let prefix = self.prefix();
        self.blocks.iter().filter_map(|block| names::feature(&block.name, prefix)).collect()
    }

    /// The files of its bindings crate, by relative path.
    ///
    /// `manifest` is all of `Cargo.toml` but its features, with `terrane` as a dependency and `terrane-gen` as a build
    /// dependency. The crate has `features`, the feature `all`, and that on by default if `all_by_default`.
    pub fn package(
        &self,
        manifest: &str,
        features: &BTreeSet<String>,
        all_by_default: bool,
    ) -> Vec<(&'static str, String)> {
        let listed: String = features.iter().map(|feature| format!("    \"{feature}\",\n")).collect();
        let declared: String = features.iter().map(|feature| format!("{feature} = []\n")).collect();
        let default = if all_by_default { "default = [\"all\"]\n" } else { "" };
        let (about, features) = match &self.module {
            Some(module) => (
                format!("A typed builder for the Terraform module `{}`.", names::module_type(&module.name)),
                String::new(),
            ),
            None => (
                format!("Typed builders for the Terraform provider `{}`.\n{LAYOUT}", self.source),
                format!("\n[features]\n{default}all = [\n{listed}]\n{declared}"),
            ),
        };
        let library = format!(
            "//! {about}\n\
             \n\
             #![allow(non_camel_case_types, non_snake_case)]\n\
             #![allow(dead_code, clippy::all, rustdoc::all)]\n\
             \n\
             include!(concat!(env!(\"OUT_DIR\"), \"/bindings.rs\"));\n"
        );
        let mut files = vec![
            ("Cargo.toml", format!("{manifest}{features}")),
            ("build.rs", BUILD_SCRIPT.to_owned()),
            ("src/lib.rs", library),
            (SNAPSHOT_FILE, self.to_snapshot()),
        ];
        files.extend(self.module.is_none().then(|| (RULES_FILE, self.rules.to_text())));
        files
    }
}
