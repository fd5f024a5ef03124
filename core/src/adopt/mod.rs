//! Existing Terraform: calls of modules, stacks that are folders of HCL, and policies on what they plan.

#[cfg(feature = "hcl")]
mod hcl;
mod local;
mod mirror;
pub(crate) mod module;
mod outline;
pub(crate) mod plan;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use schemars::JsonSchema;
use serde::Deserialize;
use terrane_common::{SourceLocation, paths::portable};

use crate::{
    Error, Result, Stack,
    app::{Maker, Recipe},
    live::schema::Schema,
    manifest::{Fields, Variable},
    stack::{Contents, providers::Requirements},
    synth::{Fleet, Slot},
};

pub use module::{ModuleInfo, ModuleType};

/// A folder of existing `.tf` files that the stack is made from, in place of a blueprint.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub(crate) struct HclSettings {
    /// The folder, relative to the project's root.
    folder: PathBuf,
    /// More files for it, such as an `_override.tf` or a `.tfvars`. Each replaces any of its name.
    #[serde(default)]
    files: Vec<PathBuf>,
    /// Files and folders that it reads by a computed path, which synth cannot follow.
    #[serde(default)]
    include: Vec<PathBuf>,
    /// What `terraform.workspace` is.
    workspace: Option<String>,
    /// Variables that take a field of another stack's contract: `vpc_id = "network#network.vpc_id"`.
    #[serde(default)]
    imports: BTreeMap<String, String>,
    /// Contracts to offer, by name. Each lists outputs with their types: `network = { vpc_id = "string" }`.
    #[serde(default)]
    exports: BTreeMap<String, Fields>,
}

/// What synth asks of a folder of HCL, in this order. The folder is read when it is first needed.
pub(crate) trait Folder: Send + Sync {
    /// The settings that its variables are. There is none if it cannot be read.
    fn schema(&self) -> Option<&Schema>;
    /// Adds its files, variables and contracts to the stack.
    fn fill(&self, stack: &Stack) -> Result<()>;
    /// Requires its providers, under its own names for them.
    fn require(&self, providers: &mut Requirements, slot: &Slot);
    /// Turns the generated configuration of each provider that it configures too into an override.
    fn configure(&self, contents: &mut Contents, slot: &Slot);
    /// Checks the finished blocks against its own, and that its state is not left behind.
    fn check(&self, contents: &mut Contents, fleet: &Fleet, slot: &Slot);
    /// The secret variables that need a value.
    fn secrets(&self, slot: &Slot) -> Vec<Variable>;
    /// How many managed resources its root module declares.
    fn resources(&self) -> usize;
    /// Where the block at `address` is, in the module that `calls` lead to; or else the last of them that is known.
    fn place_of(&self, calls: &[&str], address: &str) -> Option<SourceLocation>;
    /// What a plan does not say of it. An engine that ran in the folder `stack` has put remote modules in `data`.
    fn unplanned(&self, stack: &Path, data: &Path) -> plan::Unplanned;
}

/// The recipes of a fleet's folders. Stacks with equal settings share one, so that it is read once.
#[derive(Default)]
pub(crate) struct Folders(Mutex<HashMap<HclSettings, Option<Arc<Recipe>>>>);

impl Folders {
    /// The recipe for `settings`. `error` places a message at the line that gives them.
    pub fn recipe(
        &self,
        settings: &HclSettings,
        fleet: &Fleet,
        error: impl Fn(String) -> Error,
    ) -> Result<Arc<Recipe>> {
        let make = || {
            let (name, maker) = (format!("hcl:{}", portable(&settings.folder)), Maker::Folder(open(settings, fleet)?));
            Some(Arc::new(Recipe { name, type_name: "", version: "", maker, call: fleet.app.call }))
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(settings.clone()).or_insert_with(make).clone().ok_or_else(|| {
            error("this program was built without support for HCL stacks".to_owned())
                .help("in Cargo.toml, add `features = [\"hcl\"]` to the `terrane` dependency")
        })
    }

    /// Whether some folder has the variable that a dotted `key` starts with. One that cannot be read may, and has an
    /// error of its own.
    pub fn declare(&self, key: &str) -> bool {
        let (known, name) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), key.split('.').next().unwrap_or(key));
        let mut schemas = known.values().map(|recipe| recipe.as_ref()?.schema());
        schemas.any(|schema| schema.is_none_or(|schema| schema.view().declares(name)))
    }
}

/// Whether the file `name` of a stack's folder is one that was copied with HCL, and no configuration.
pub(crate) fn engine_may_write(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    ![".tf", ".tofu", ".tfvars"].iter().any(|ending| stem.ends_with(ending)) && !name.starts_with(crate::blocks::ASSETS)
}

impl Slot {
    /// The folder of HCL that the stack is made from, if it is.
    pub fn folder(&self) -> Option<&dyn Folder> {
        match &self.recipe.as_ref()?.maker {
            Maker::Folder(folder) => Some(&**folder),
            _ => None,
        }
    }
}

#[cfg(feature = "hcl")]
fn open(settings: &HclSettings, fleet: &Fleet) -> Option<Box<dyn Folder>> {
    Some(Box::new(hcl::HclFolder::new(settings, &fleet.paths)))
}

#[cfg(not(feature = "hcl"))]
fn open(_: &HclSettings, _: &Fleet) -> Option<Box<dyn Folder>> {
    None
}
