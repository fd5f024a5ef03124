//! Where a state is stored, and how to tell whether two backends mean the same one.

pub mod arguments;
pub mod id;
pub mod local;
mod location;

pub use id::StateId;
pub use location::StateLocation;
use serde::{Deserialize, Serialize};

/// A `backend` or `cloud` block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Backend {
    /// The backend's type, or `cloud`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its arguments, as an object. A local state's `path` is relative to the folder that the engine runs in.
    pub arguments: serde_json::Value,
}

impl Backend {
    /// The local backend that keeps its state in `file`.
    pub fn local(file: &std::path::Path) -> Self {
        Self { kind: "local".to_owned(), arguments: serde_json::json!({ "path": file }) }
    }

    /// What tells its state from every other.
    pub fn id(&self) -> StateId {
        StateId::of(&self.kind, &self.arguments)
    }

    /// The `path` argument, if this is the local backend.
    pub fn local_path(&self) -> Option<&str> {
        self.arguments["path"].as_str().filter(|_| self.kind == "local")
    }
}
