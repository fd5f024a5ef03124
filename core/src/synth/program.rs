//! Everything that an [`App`](crate::App) has been given.

use std::{collections::BTreeMap, sync::Arc};

use terrane_common::Selector;

#[cfg(feature = "hcl")]
use crate::hcl_stack::HclFolder;
use crate::{
    Error, Result,
    authoring::{Naming, Stack},
    error::Caller,
    files::GivenPaths,
    live::{Tree, schema::Schema, settings::Mismatch},
    passes::Conventions,
};

pub(crate) struct Program {
    pub blueprints: BTreeMap<String, Arc<Registration>>,
    /// The stacks that are declared in Rust, each with its path.
    pub stacks: Vec<(String, Arc<Registration>)>,
    pub tree: Tree,
    pub extensions: Vec<(Selector, Box<Build>, Caller)>,
    pub naming: Arc<Naming>,
    pub conventions: Conventions,
    pub paths: GivenPaths,
    /// What was wrong with the calls that made it.
    pub errors: Vec<Error>,
    pub call: Caller,
}

type Build = dyn Fn(&Stack) -> Result<()> + Send + Sync;
/// A blueprint with its settings filled in.
pub(crate) type Loaded = Box<dyn Fn(&Stack) -> Result<()>>;

/// How stacks of one kind are made.
pub(crate) struct Registration {
    pub name: String,
    pub type_name: &'static str,
    pub version: &'static str,
    pub builder: Builder,
    pub call: Caller,
}

pub(crate) enum Builder {
    /// A blueprint that is read from the stack's settings.
    Settings(Schema, fn(&serde_json::Value) -> Result<Loaded, Mismatch>),
    /// A blueprint that is a Rust value.
    Value(Box<Build>),
    /// A folder of `.tf` files.
    #[cfg(feature = "hcl")]
    Hcl(Box<HclFolder>),
}

impl Registration {
    pub fn schema(&self) -> Option<&Schema> {
        match &self.builder {
            Builder::Settings(schema, _) => Some(schema),
            Builder::Value(_) => None,
            #[cfg(feature = "hcl")]
            Builder::Hcl(folder) => folder.schema(),
        }
    }
}
