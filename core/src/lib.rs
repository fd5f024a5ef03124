//! Typed Terraform in Rust.
//!
//! A [`Blueprint`] adds blocks to a [`Stack`], an [`App`] makes one stack for each file of the live tree, and
//! `cargo run --bin synth` writes each as plain Terraform JSON. Resources come from a provider's bindings crate, such as
//! `terrane-aws`; the one below is built into the engine.
//!
//! ```
//! use terrane::prelude::*;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Greeter {
//!     /// Whom to greet.
//!     name: String,
//! }
//!
//! impl Blueprint for Greeter {
//!     fn build(&self, stack: &Stack) -> Result<()> {
//!         let name = stack.add("name", TerraformData::builder().input(&self.name).build());
//!         stack.output("greeting", format_expr!("Hello from {}, {}", stack.env(), name.output()));
//!         Ok(())
//!     }
//! }
//!
//! // `main` returns `app.run()`, and `live/acme/dev/greeter.toml` holds `name = "Ada"`.
//! let app = App::new().blueprint::<Greeter>("greeter");
//!
//! let stack = app.settings("acme/dev/greeter", json_expr!({ "name": "Ada" })).preview("acme/dev/greeter").unwrap();
//! assert_eq!(stack.json()["output"]["greeting"]["value"], "Hello from dev, ${terraform_data.name.output}");
//! ```

mod app;
mod authoring;
#[doc(hidden)]
pub mod bindings;
mod blocks;
mod choice;
mod error;
mod expr;
mod files;
pub mod func;
#[cfg(feature = "hcl")]
mod hcl_stack;
mod live;
mod modules;
mod passes;
mod plan_check;
pub mod prelude;
mod provider_rules;
mod schema;
mod synth;
pub mod testing;
mod write;

pub use app::App;
pub use authoring::{
    Asset, AssetRef, Blueprint, Check, Component, Local, Output, Removed, Scope, Scoped, Stack, Variable,
};
pub use blocks::{
    ActionEvent, Arguments, Block, Connection, Dependency, Instances, Keyed, Managed, ModuleType, ProviderConfig,
    ProviderType, Provisioner, RawArguments, Resource, ResourceType, TerraformData, TerraformDataBuilder, Untyped,
    count, for_each,
};
pub use error::{Error, Errors, Result};
pub use expr::{
    Any, Collection, Contract, Empty, Expr, Filtered, IntoExpr, Json, List, Map, Null, Number, Primitive, Record,
    Repeat, Secret, Set, Type, Value, not_secret, unchecked,
};
pub use live::Site;
pub use manifest::Tier;
pub use passes::{Policy, Reference, Review};
pub use schema::BlockKind;
pub use synth::Summary;
pub use terrane_common::{Diagnostic, Selector, SourceLocation, StackPath, manifest};
pub use terrane_macros::*;
