//! The blocks of the Terraform language, and the typed builders that make them. A block knows no stack or scope.

mod block;
mod body;
pub(crate) mod ids;
mod instances;
mod list;
pub(crate) mod literals;
mod meta;
mod module;
pub(crate) mod nested;
mod provider;
mod provisioner;
mod raw;
mod repetition;
mod resource;
mod terraform_data;
mod untyped;

pub use block::Block;
pub(crate) use block::LiveSettings;
pub(crate) use block::{Meta, ModuleCall, Origin, Role, ScopeId, Source};
pub use body::Body;
pub use instances::{Instances, Keyed, count, for_each};
pub(crate) use list::Blocks;
pub use meta::{ActionEvent, Dependency};
pub use module::ModuleType;
pub use provider::{ProviderConfig, ProviderType};
pub use provisioner::{Connection, Provisioner};
pub use raw::RawArguments;
pub(crate) use repetition::values_per_instance;
pub use resource::{Managed, Resource, ResourceType};
pub use terraform_data::{TerraformData, TerraformDataBuilder};
pub use untyped::{Arguments, Untyped};
