//! What a conversion is given, and what it gives.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use serde_json::{Map, Value};
use terrane_hcl::Place;

use crate::{rust::library::Library, source::ComponentSource};

/// What to make of a [`Source`](crate::Source).
#[derive(Default)]
pub struct Job {
    /// The blueprint's name.
    pub name: String,
    /// The bindings of each provider, by the root module's name for it.
    pub providers: BTreeMap<String, Arc<Library>>,
    /// The bindings of each module call, by its name.
    pub modules: BTreeMap<String, Arc<Library>>,
    /// The local modules that are to be components. Their calls need no bindings.
    pub components: Vec<ComponentSource>,
    /// The values that each stack gives the variables.
    pub values: Vec<Map<String, Value>>,
    /// The variables that the live tree already sets. They are no secrets.
    pub public: BTreeSet<String>,
    /// The project's root, to which the paths of assets are relative.
    pub root: PathBuf,
    /// Files that count as the folder's, each in place of any of its name.
    pub extra_files: Vec<PathBuf>,
    /// The variables that are read from other stacks, as in `terrane.hcl.imports`.
    pub imports: BTreeMap<String, String>,
    /// The contracts that are made of outputs, as in `terrane.hcl.exports`.
    pub exports: BTreeMap<String, BTreeMap<String, String>>,
    /// Whether the source is an HCL stack, whose default provider configurations the live tree overrides.
    pub is_stack: bool,
    /// The aliases that take what they leave out from the live tree, as `PROVIDER.ALIAS`.
    pub inheriting_aliases: Vec<String>,
    /// Whether the source is only a sample, which may refer to what it does not declare.
    pub is_sample: bool,
}

/// A blueprint, and what it needs.
#[derive(Default)]
pub struct Conversion {
    /// The name of its struct.
    pub type_name: String,
    /// The text of each file, by its path from the folder of the module that declares this one.
    pub files: BTreeMap<String, String>,
    /// The features that it uses of each crate.
    pub dependencies: BTreeMap<String, BTreeSet<String>>,
    /// The names of its settings.
    pub settings: Vec<String>,
    /// [`Job::values`], in the types of the settings and without secrets.
    pub values: Vec<Map<String, Value>>,
    /// For each of [`values`](Self::values), the secrets that were left out of it although they have a default.
    pub withheld: Vec<Vec<String>>,
    /// The settings that have no default.
    pub required: Vec<String>,
    /// Whether the source uses `terraform.workspace`.
    pub uses_workspace: bool,
    /// The variables whose values must come from a secrets file or the environment.
    pub secrets: Vec<String>,
    /// The files and folders that it reads as assets, relative to the project's root.
    pub assets: BTreeSet<String>,
    /// How many arguments its blocks have.
    pub arguments: usize,
    /// How many of those needed an escape hatch.
    pub escaped_arguments: usize,
    /// Each escape hatch.
    pub escapes: Vec<Note>,
    /// What else its owner should look at.
    pub notes: Vec<Note>,
}

/// Something to say about a line of the source.
pub struct Note {
    /// The line.
    pub place: Place,
    /// What to say.
    pub message: String,
}
