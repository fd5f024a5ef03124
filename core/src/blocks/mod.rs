//! The blocks of the Terraform language.

pub(crate) mod address;
mod asset;
pub(crate) mod block;
pub(crate) mod body;
mod check;
mod instances;
mod meta;
mod provider;
mod provisioner;
mod repetition;
mod resource;
mod terraform_data;
mod untyped;
mod values;

pub(crate) use asset::ASSETS;
pub use asset::{Asset, AssetRef};
pub use block::{Block, BlockKind};
pub use check::{Check, Removed};
pub use instances::{Instances, Keyed, count, for_each};
pub use meta::{ActionEvent, Dependency};
pub use provider::{ProviderConfig, ProviderType};
pub use provisioner::{Connection, Provisioner};
pub use resource::{Managed, Resource, ResourceType};
pub use terraform_data::{TerraformData, TerraformDataBuilder};
pub use untyped::{Arguments, Untyped};
pub use values::{Local, Output, Variable};
