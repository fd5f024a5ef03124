//! What synth tells other programs: `manifest.json`, the source map and `--explain`.
//!
//! Tools that run stacks, the `terrane` command among them, read these and never link a blueprint.

use std::{collections::BTreeMap, fs, io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::state::{Backend, StateLocation};
use crate::{Diagnostic, StackPath, paths};

/// The manifest format that this release writes. It reads format 1 too, whose stacks have no `backend` or `workdir`.
pub const VERSION: u32 = 2;
/// The output folder's name in the project's root, unless `--out` gives another.
pub const DEFAULT_OUT: &str = "terrane.out";
/// The name of the folder in [`Manifest::home`] that holds local state.
pub const STATE_FOLDER: &str = "terrane.state";
/// The manifest's name in the output folder.
pub const MANIFEST_FILE: &str = "manifest.json";
/// The source map's name in the output folder. It holds one [`SourceMap`] per line.
pub const SOURCE_MAP_FILE: &str = "_sources.jsonl";
/// In a stack that is written as HCL, the file with the blocks that only JSON can hold.
pub const UNTYPED_FILE: &str = "untyped.tf.json";
/// The file that declares Terrane's own outputs. The `terrane` command adds to it before it runs an engine.
pub const METADATA_FILE: &str = "terrane_marks.tf.json";

/// The files in which version managers look for the engine's version, in the working folder and those around it.
pub const VERSION_FILES: [&str; 3] = [".terraform-version", ".opentofu-version", ".tool-versions"];

/// Every stack in an output folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The format, [`VERSION`].
    pub version: u32,
    /// The folder that holds local state and, without `synth --lock`, `stacks.lock`. It is relative to the output folder.
    pub home: String,
    /// The live tree, relative to the output folder. It need not exist.
    pub live: String,
    /// Files that synth wrote outside any stack's folder, relative to the output folder.
    pub files: Vec<String>,
    /// Stacks by `org/env/stack`, which is also each one's folder.
    pub stacks: BTreeMap<StackPath, StackEntry>,
    /// The stacks that `synth --keep-going` left out. Their folders, and their entries in `stacks`, are out of date.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub broken: BTreeMap<StackPath, Broken>,
    /// The states that `synth --pretend` would forget.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<Lost>,
}

/// A stack that has errors, or that reads from one that has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Broken {
    /// Its own errors.
    pub errors: Vec<Diagnostic>,
    /// If it has none, the stack that it imports from and that was left out.
    pub blocked_by: Option<StackPath>,
    /// As in [`StackEntry`], if its settings could be read.
    pub promote: Option<Promote>,
    /// As in [`StackEntry`].
    pub earlier_imports: Vec<StackPath>,
}

/// A state that no stack has any longer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lost {
    /// The stack that had it.
    pub stack: StackPath,
    /// Where it is.
    pub state: StateLocation,
}

/// One stack of a [`Manifest`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StackEntry {
    /// The blueprint's registered name.
    pub blueprint: String,
    /// The version of the crate that defines the blueprint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Changes whenever any file of the stack does: its configuration, assets or modules.
    pub hash: String,
    /// How much the environment matters.
    pub tier: Tier,
    /// Whether the stack is an empty configuration, kept so that its resources can be destroyed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    /// The syntax of the generated configuration.
    #[serde(skip_serializing_if = "Format::is_json")]
    pub format: Format,
    /// The folder that the engine runs in, relative to the stack's. It is empty except in an HCL stack.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub workdir: String,
    /// Where the state is, as `stacks.lock` records it.
    pub state: StateLocation,
    /// The backend block.
    pub backend: Option<Backend>,
    /// The body of each generated `terraform_remote_state` block in Terraform's JSON syntax, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remote_states: BTreeMap<String, serde_json::Value>,
    /// The source and version of each generated module call, by its name. A local module has an empty version.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modules: BTreeMap<String, (String, String)>,
    /// Version constraints by provider source, as in `required_providers`.
    pub providers: BTreeMap<String, String>,
    /// The contracts that the stack reads from stacks of this manifest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<Import>,
    /// The stacks of other environments that it has imported from, as `stacks.lock` recorded them before this synth.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_imports: Vec<StackPath>,
    /// The resources that have `prevent_destroy`, of those that synth can see. A retired stack lists those that it had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    /// The module calls that may have more of those. Each is `module.NAME.*`, a space, and a hash of what is called.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen_modules: Vec<String>,
    /// What `terrane move` has moved out of the stack or into it, by address, as `stacks.lock` records it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub moved: BTreeMap<String, String>,
    /// The contracts that the stack offers, by the name of the output that holds each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub exports: BTreeMap<String, Fields>,
    /// Variables that take their value at plan time. Secret settings are among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    /// The blueprint's settings as the live tree gives them. Never holds a secret.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub settings: serde_json::Map<String, serde_json::Value>,
    /// Policy findings that were waived.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
    /// Whether the stack holds modules or HCL, so that policies must also see its plan (`synth --check-plan`).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub check_plan: bool,
    /// The stack's place in the promotion order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promote: Option<Promote>,
    /// Files that synth wrote besides the [generated configuration](Self::config_file), relative to [`workdir`](Self::workdir).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

/// The syntax of the generated configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Terraform's JSON syntax, in `.tf.json` files.
    #[default]
    Json,
    /// Terraform's native syntax, in `.tf` files.
    Hcl,
}

/// The fields of a contract, each with its Terraform type.
pub type Fields = BTreeMap<String, String>;

/// A contract that a stack reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// The path of the stack that exports it.
    pub stack: StackPath,
    /// The name of the output that holds it.
    pub export: String,
    /// The fields that the reader expects.
    pub fields: Fields,
}

/// A variable that takes its value at plan time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// The name, so the engine reads it from `TF_VAR_<name>`.
    pub name: String,
    /// Whether its value must not be shown.
    pub sensitive: bool,
    /// Whether its value stays out of plans and state, and so may differ between a plan and its apply.
    #[serde(default)]
    pub ephemeral: bool,
    /// Whether it has a default, and so needs no value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// A policy finding that a waiver let through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waived {
    /// The policy's name.
    pub policy: String,
    /// The block's address.
    pub address: String,
    /// Why it is allowed.
    pub reason: String,
}

/// How much an environment matters. Blueprints take availability, backups and deletion protection from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Cheap and disposable.
    Development,
    /// Shaped like production, with nothing that cannot be lost.
    Staging,
    /// The safe choice, and so the default.
    #[default]
    Production,
}

/// An environment's place in the promotion order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Promote {
    /// Environments are promoted from the lowest stage to the highest.
    pub stage: u32,
    /// Whether a person confirms before apply. By default, production asks and other tiers do not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    /// A program and its arguments, run after apply. Promotion goes on only if it succeeds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<String>,
}

/// Where in Rust each block of one stack was added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceMap {
    /// The stack's path.
    pub stack: StackPath,
    /// For each block: its first byte in the [generated configuration](StackEntry::config_file), the byte after its last, its address and its `file:line`.
    pub blocks: Vec<(usize, usize, String, String)>,
    /// The same for the blocks in [`UNTYPED_FILE`].
    #[serde(default)]
    pub untyped_blocks: Vec<(usize, usize, String, String)>,
}

/// The generated blocks of one stack. `synth --blocks` prints one of these on each line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StackBlocks {
    /// The stack's path.
    pub stack: StackPath,
    /// As in [`StackEntry`].
    pub hash: String,
    /// Its `terraform` block, and then the others in the order they are written.
    pub blocks: Vec<ListedBlock>,
}

/// One block of a [`StackBlocks`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedBlock {
    /// Such as `aws_vpc.main`, `variable.size`, `locals.name`, `terraform` or `moved aws_vpc.old`.
    pub name: String,
    /// The text of its body in JSON.
    pub json: String,
    /// The whole block in HCL.
    pub hcl: String,
}

/// One setting of a stack. `synth --explain STACK` prints a JSON array of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explained {
    /// The dotted key, such as `replicas` or `terrane.backend.bucket`.
    pub key: String,
    /// Each value that the key was given, the one in force first.
    pub values: Vec<Given>,
}

/// One value of an [`Explained`] setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// Null stands for an `unset`.
    pub value: serde_json::Value,
    /// `file:line`, or `default`.
    pub origin: String,
}

impl Format {
    /// The extension of a configuration file.
    pub fn extension(self) -> &'static str {
        if self.is_json() { "tf.json" } else { "tf" }
    }

    fn is_json(&self) -> bool {
        *self == Self::Json
    }
}

impl StackEntry {
    /// The name of the generated configuration in [`workdir`](Self::workdir).
    pub fn config_file(&self) -> &'static str {
        match self.format {
            Format::Json => "main.tf.json",
            // A folder of HCL most likely has a `main.tf` of its own.
            Format::Hcl if self.is_hcl_stack() => "terrane.tf",
            Format::Hcl => "main.tf",
        }
    }

    /// The path from the output folder to `name` in the [`workdir`](Self::workdir) of this entry's `stack`.
    pub fn path_of(&self, stack: &str, name: &str) -> String {
        match self.workdir.is_empty() && !name.is_empty() {
            true => [stack, name].join("/"),
            false => paths::portable(&paths::clean(Path::new(stack).join(&self.workdir).join(name))),
        }
    }

    /// Whether the stack is made from a folder of existing `.tf` files.
    pub fn is_hcl_stack(&self) -> bool {
        self.blueprint.starts_with("hcl:")
    }

    /// Whether its state is a file of the project, which another checkout does not have.
    pub fn has_local_state(&self) -> bool {
        self.state.local_path().is_some()
    }
}

impl Manifest {
    /// Reads the manifest of the output folder `out`.
    // Inlined, so that it is compiled with `terrane`, which the templates optimise.
    #[inline]
    pub fn read(out: &Path) -> io::Result<Self> {
        if out.join(JOURNAL_FILE).exists() {
            return Err(io::Error::other("the last synth was interrupted; run it again"));
        }
        Self::read_as_left(out)
    }

    /// Like [`read`](Self::read), even after a synth that was interrupted.
    #[doc(hidden)]
    #[inline]
    pub fn read_as_left(out: &Path) -> io::Result<Self> {
        let manifest: Self = serde_json::from_slice(&fs::read(out.join(MANIFEST_FILE))?)?;
        if !(1..=VERSION).contains(&manifest.version) {
            let found = manifest.version;
            return Err(io::Error::other(format!("its format is {found}, and this release reads up to {VERSION}")));
        }
        Ok(manifest)
    }
}

/// Takes the lock that keeps synth and engine runs out of each other's way in the output folder `out`.
///
/// The lock lasts until the file is dropped. If another process holds it, the error is [`io::ErrorKind::WouldBlock`].
pub fn lock_output(out: &Path) -> io::Result<fs::File> {
    let file = fs::File::options().create(true).append(true).open(out.join(LOCK_FILE))?;
    file.try_lock()?;
    Ok(file)
}

/// The file that [`lock_output`] locks.
#[doc(hidden)]
pub const LOCK_FILE: &str = ".lock";
/// Exists while synth moves files into place, and lists them.
#[doc(hidden)]
pub const JOURNAL_FILE: &str = ".journal";
