//! Generates Terrane's typed builders from Terraform provider schemas.
//!
//! A bindings crate keeps its schema as a small text snapshot. Its build script calls [`build`], which writes Rust for the
//! services whose Cargo features are on. That is the only public API. The hidden items are for `terrane get`,
//! which writes such crates, and any release may change them.

mod changes;
mod conventions;
mod emit;
mod kinds;
#[doc(hidden)]
pub mod model;
#[cfg(feature = "schema")]
mod module;
#[doc(hidden)]
pub mod names;
mod package;
#[cfg(feature = "schema")]
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod rules;
#[cfg(feature = "schema")]
mod schema;
#[cfg(feature = "schema")]
mod shapes;
mod snapshot;

use std::{env, fmt, fs, path::Path, process::ExitCode};

#[doc(hidden)]
pub use changes::{Change, ChangeKind};
#[doc(hidden)]
pub use conventions::is_secret;
#[doc(hidden)]
pub use model::Schema;
#[doc(hidden)]
pub use package::SNAPSHOT_FILE;
use rules::RULES_FILE;

/// What is wrong with a schema or snapshot, and where in it.
#[doc(hidden)]
#[derive(Debug)]
pub struct Error {
    /// A path in the schema, or a line of the snapshot.
    pub at: String,
    /// What is wrong there.
    pub message: String,
}

/// Generates the bindings. It is all that a bindings crate's build script calls.
pub fn build() -> ExitCode {
    println!("cargo::rerun-if-changed={SNAPSHOT_FILE}");
    // Cargo would run the script at every build for a file that is not there. `terrane get` writes both files.
    if Path::new(RULES_FILE).exists() {
        println!("cargo::rerun-if-changed={RULES_FILE}");
    }
    let generate = || -> Result<(), Box<dyn std::error::Error>> {
        let schema = Schema::read(Path::new(""))?;
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features: Vec<_> = features.split(',').collect();
        let code = schema.to_rust(&|feature| features.contains(&feature));
        Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bindings.rs"), code)?)
    };
    generate().map_or_else(
        |error| {
            eprintln!("error: {error}\n  help: write it again with `terrane get`");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}: {}", self.at, self.message)
    }
}

impl std::error::Error for Error {}
