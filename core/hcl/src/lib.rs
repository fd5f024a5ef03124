//! Reads what Terrane needs to know of existing Terraform: a module's variables, outputs, providers and calls, and the
//! paths that it names. It reads literals, and leaves the rest to the engine.
//!
//! This crate is a part of `terrane`, with its `hcl` feature, of `terrane get --module` and of `terrane convert`. All start from
//! [`Tree::read`]. It is not for other programs, and any release may change it.

mod argument;
mod copies;
mod file;
mod folder;
mod given;
mod infer;
mod json;
mod lock;
mod lookups;
mod model;
mod module;
mod path_flow;
mod paths;
mod patterns;
mod reach;
mod state_paths;
pub mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod uses;
pub mod value;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use argument::{Argument, Arguments, Source};
pub use copies::{CopyUse, User};
pub use file::{Edit, File};
pub use given::{Given, collection_in, given_variables, is_read_unasked, is_variables_file, variables_files};
pub use lock::{locked_versions, without_default_host};
pub use lookups::Lookup;
pub use model::{Backend, Call, Configuration, Module, Output, Requirement, Resource, Variable};
pub use module::BUILT_IN_PROVIDER;
pub use reach::Reach;
pub use tree::{Installed, Tree};
pub use types::{Member, Type};

/// A line of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The file, or a folder.
    pub file: Arc<Path>,
    /// Counted from 1. It is 0 for a folder.
    pub line: u32,
}

/// Why something could not be read.
#[derive(Clone, Debug)]
pub struct Error {
    /// Where.
    pub place: Place,
    /// What is wrong there. It quotes no value, since one may be a secret.
    pub message: String,
}

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

impl Place {
    fn whole(path: impl Into<PathBuf>) -> Self {
        Self { file: path.into().into(), line: 0 }
    }

    /// An error here.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { place: self.clone(), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.line {
            0 => write!(f, "{}: {}", self.place.file.display(), self.message),
            line => write!(f, "{}:{line}: {}", self.place.file.display(), self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Runs `read` with room for the deepest nesting that the parser allows, whatever the caller's stack is.
pub fn with_room<T: Send>(path: &Path, read: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(32 << 20).spawn_scoped(scope, read);
        let failed = |why: String| Place::whole(path).error(format!("cannot read it: {why}"));
        thread.map_err(|error| failed(error.to_string()))?.join().map_err(|_| failed("the parser failed".to_owned()))?
    })
}
