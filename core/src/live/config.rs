//! The `[terrane]` table. The comments on its fields are what editors show.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use schemars::JsonSchema;
use serde::Deserialize;
use terrane_common::address::AddressPattern;

use super::{backend::Backend, engines::Engines};
use crate::manifest::{Fields, Format, Promote, Tier};

/// Terrane's own settings. Every other key of the file is a blueprint's.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Config {
    /// The blueprint that this stack is made from. By default, it is the one with the stack's name.
    #[expect(dead_code, reason = "read from the layers; the field is here for the editors' schema")]
    blueprint: Option<String>,
    /// A folder of existing `.tf` files that this stack is made from, in place of a blueprint.
    pub hcl: Option<HclSettings>,
    /// Stacks that each environment here runs, even without a file of their own.
    #[serde(default)]
    #[expect(dead_code, reason = "as for `blueprint`")]
    stacks: Vec<String>,
    /// How much the environment matters. By default, it is production, which has the safest defaults.
    #[serde(default)]
    pub tier: Tier,
    /// The owning team, for the `team` tag.
    pub team: Option<String>,
    /// Tags for every resource, besides the conventional ones.
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
    /// Whether resources get these tags and the conventional ones. Turn it off to adopt resources with no change.
    #[serde(default = "yes")]
    pub tagging: bool,
    /// Cloud names to use in place of conventional ones, by the kind of thing: `bucket = "acme-old-receipts"`.
    #[serde(default)]
    pub names: BTreeMap<String, String>,
    /// The kinds in `names` whose name another stack of the same account may have too, as in another region.
    #[serde(default)]
    pub repeated_names: Vec<String>,
    /// Existing objects to import, by the address of the resource that is to manage each: `"aws_vpc.main" = "vpc-0a1b"`.
    #[serde(default)]
    pub import_ids: BTreeMap<String, String>,
    /// Writes an empty configuration, whose plan destroys every resource of the stack.
    #[serde(default)]
    pub retired: bool,
    /// The syntax that synth writes: `json` (the default) or `hcl`.
    #[serde(default)]
    pub format: Format,
    /// Where state is kept.
    #[serde(default)]
    pub backend: Backend,
    /// The backends of other projects and of foreign states, by a name that imports use.
    #[serde(default)]
    pub remotes: HashMap<String, Backend>,
    /// Each provider's version and configuration, by its name.
    #[serde(default)]
    pub providers: BTreeMap<String, ProviderSettings>,
    /// The engines that the output must work on. By default, Terraform and OpenTofu from 1.11.
    #[serde(default)]
    pub engines: Engines,
    /// Policies that may be broken, by name.
    #[serde(default)]
    pub waivers: HashMap<String, Waiver>,
    /// The environment's place in the promotion order.
    pub promote: Option<Promote>,
    /// Dotted keys that lose what earlier layers gave them, before this file's own values apply.
    #[serde(default)]
    #[expect(dead_code, reason = "as for `blueprint`")]
    unset: Vec<String>,
}

/// A folder of existing `.tf` files that the stack is made from, in place of a blueprint.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub(crate) struct HclSettings {
    /// The folder, relative to the project's root.
    pub folder: PathBuf,
    /// More files for it, such as an `_override.tf` or a `.tfvars`. Each replaces any of its name.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// Files and folders that it reads by a computed path, which synth cannot follow.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// The same for paths that a data source gives only at apply, by its address.
    #[serde(default)]
    pub include_for: BTreeMap<String, Vec<PathBuf>>,
    /// What `terraform.workspace` is.
    pub workspace: Option<String>,
    /// The folder's aliases, such as `aws.replica`, that take what they leave out from the live tree's provider settings.
    #[serde(default)]
    pub inheriting_aliases: Vec<String>,
    /// Variables that take a field of another stack's contract: `vpc_id = "network#network.vpc_id"`.
    #[serde(default)]
    pub imports: BTreeMap<String, String>,
    /// Contracts to offer, by name. Each lists outputs with their types: `network = { vpc_id = "string" }`.
    #[serde(default)]
    pub exports: BTreeMap<String, Fields>,
}

/// A provider's version, and the arguments of its configuration.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ProviderSettings {
    /// A version constraint. By default, it is exactly the version that the bindings were made from.
    pub version: Option<String>,
    /// The source address of a provider that has no bindings. By default, it is `hashicorp/<name>`.
    pub source: Option<String>,
    #[serde(flatten)]
    pub arguments: serde_json::Map<String, serde_json::Value>,
}

/// A waiver: permission to break one policy.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Waiver {
    /// Why it is allowed.
    pub reason: String,
    /// The addresses that it covers, where `*` is any text and `?` any character, except between quotes. By default, it covers all.
    addresses: Option<Vec<String>>,
}

impl Config {
    /// The table of `terrane.providers` that is for the provider at `source`, with its key.
    pub fn provider(&self, source: &str) -> Option<(&String, &ProviderSettings)> {
        let name = source.rsplit('/').next().unwrap_or_default();
        let is_for = |(key, settings): &(&String, &ProviderSettings)| {
            settings.source.as_deref().map_or(*key == name, |own| own == source)
        };
        self.providers.get_key_value(source).or_else(|| self.providers.iter().find(is_for))
    }

    /// The source address of the provider that the live tree calls `name`, if it has no bindings to tell.
    pub fn source_of(&self, name: &str) -> String {
        let given = self.providers.get(name).and_then(|settings| settings.source.clone());
        given.unwrap_or_else(|| if name.contains('/') { name.to_owned() } else { format!("hashicorp/{name}") })
    }
}

impl Waiver {
    pub fn covers(&self, address: &str) -> bool {
        let matches = |pattern: &String| AddressPattern::new(pattern).matches(address);
        self.addresses.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }
}

fn yes() -> bool {
    true
}
