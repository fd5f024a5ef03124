//! What is known of one module.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use crate::{Arguments, Edit, File, Place, Source, Type, syntax::Expression};

/// One folder of configuration files, with its override files applied.
#[derive(Default)]
pub struct Module {
    /// The folder.
    pub folder: PathBuf,
    /// Its configuration files, in the order the engine reads them.
    pub files: Vec<File>,
    /// Its variables.
    pub variables: BTreeMap<String, Variable>,
    /// Its outputs.
    pub outputs: BTreeMap<String, Output>,
    /// The providers that it declares or implies, by its own name for each.
    pub providers: BTreeMap<String, Requirement>,
    /// Its names for the engine's built-in provider, if it declares that. They are not among `providers`.
    pub built_in_providers: Vec<String>,
    /// Its `provider` blocks, by name and alias. The alias of a default one is empty.
    pub configurations: BTreeMap<(String, String), Configuration>,
    /// Its `backend` or `cloud` block.
    pub backend: Option<Backend>,
    /// Its `module` blocks.
    pub calls: BTreeMap<String, Call>,
    /// Its resources, data sources and ephemeral resources, by address.
    pub resources: BTreeMap<String, Resource>,
    /// The edits that take out its backend, and its constraints on providers and the engine.
    pub without_settings: Vec<Edit>,
    pub(crate) locals: BTreeMap<String, Expression>,
}

/// An input variable.
pub struct Variable {
    /// Where it is declared.
    pub place: Place,
    /// Its type.
    pub r#type: Type,
    /// What it is for. It may be empty.
    pub description: String,
    /// If it is deprecated, the reason.
    pub deprecated: Option<String>,
    /// The source text of its default. Without one, it must be given.
    pub default: Option<String>,
    /// Its default, if that is made of literals.
    pub default_value: Option<serde_json::Value>,
    /// Where its default is.
    pub default_source: Option<Source>,
    /// Its type, in HCL.
    pub type_text: String,
    /// Whether it can be null. If not, null stands for its default.
    pub nullable: bool,
    /// Each of its `validation` blocks. In JSON, the value of that key.
    pub validations: Vec<Source>,
    /// Whether its value is hidden.
    pub sensitive: bool,
    /// Whether its value is kept out of plans and state.
    pub ephemeral: bool,
    /// The edits that take out its declaration.
    pub removal: Vec<Edit>,
}

/// An output.
pub struct Output {
    /// Where it is declared.
    pub place: Place,
    /// What it is for. It may be empty.
    pub description: String,
    /// If it is deprecated, the reason.
    pub deprecated: Option<String>,
    /// Whether its value is hidden.
    pub sensitive: bool,
    /// Where its value is.
    pub value: Source,
    pub(crate) declared_type: Option<Type>,
    /// Not known in JSON, whose strings are templates.
    pub(crate) expression: Option<Expression>,
}

/// A provider that a module needs.
#[derive(Default)]
pub struct Requirement {
    /// Its source address, in lower case and with a namespace.
    pub source: String,
    /// The version constraint. It may be empty.
    pub version: String,
    /// The aliases that a caller must pass, such as `aws.replica`.
    pub aliases: Vec<String>,
}

/// A `provider` block.
pub struct Configuration {
    /// Where it is.
    pub place: Place,
    /// The arguments and nested blocks that it sets, besides `alias`.
    pub arguments: Arguments,
    /// The index of the last file that has a part of it.
    pub last_file: usize,
}

/// Where a root module keeps its state.
pub struct Backend {
    /// Where the block is.
    pub place: Place,
    /// Its type, or `cloud`.
    pub kind: String,
    /// The arguments that are literal text, by their dotted names. Others may be given to `init`.
    pub arguments: BTreeMap<String, String>,
}

/// A `module` block.
pub struct Call {
    /// Where its source is given.
    pub place: Place,
    /// Its source. It is empty if computed.
    pub source: String,
    /// Its version constraint. It may be empty.
    pub version: String,
    /// The index of the module in its [`Tree`](crate::Tree), if that has been read.
    pub module: Option<usize>,
    pub(crate) instances: Instances,
}

/// A resource, data source or ephemeral resource.
pub struct Resource {
    /// Where it is declared.
    pub place: Place,
    /// `resource`, `data` or `ephemeral`.
    pub kind: String,
    /// Its type.
    pub type_name: String,
    /// Whether it has `prevent_destroy = true`.
    pub prevent_destroy: bool,
    /// The module's name for its provider.
    pub(crate) provider: String,
    /// The types of the nested blocks, at any depth, that it declares with `dynamic`.
    pub(crate) dynamic_blocks: BTreeSet<String>,
    pub(crate) instances: Instances,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Instances {
    One,
    Count,
    ForEach,
}

impl Module {
    /// The address and line of each variable, output, module call, provider configuration and resource.
    pub fn blocks(&self) -> impl Iterator<Item = (String, &Place)> {
        let variables = self.variables.iter().map(|(name, own)| (format!("var.{name}"), &own.place));
        let outputs = self.outputs.iter().map(|(name, own)| (format!("output.{name}"), &own.place));
        let calls = self.calls.iter().map(|(name, own)| (format!("module.{name}"), &own.place));
        let providers = self.configurations.iter().map(|((name, alias), own)| {
            (format!("provider.{name}{}{alias}", if alias.is_empty() { "" } else { "." }), &own.place)
        });
        let resources = self.resources.iter().map(|(address, own)| (address.clone(), &own.place));
        variables.chain(outputs).chain(calls).chain(providers).chain(resources)
    }

    /// The names of its locals.
    pub fn local_names(&self) -> impl Iterator<Item = &str> {
        self.locals.keys().map(String::as_str)
    }
}
