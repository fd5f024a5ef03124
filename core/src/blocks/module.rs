//! The builder of a module call, for the bindings that `terrane get --module` writes.

use std::collections::HashMap;

use super::{Body, Dependency, ModuleCall, ProviderType, Resource, ResourceType};
use crate::{expr::node::Node, schema::ModuleInfo};

/// The generated type of a module. A value of it is a handle on one call.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a module", label = "only for modules")]
pub trait ModuleType: ResourceType + Dependency {
    #[doc(hidden)]
    const MODULE: &'static ModuleInfo;
}

impl<T: ModuleType> Resource<T> {
    #[doc(hidden)]
    pub fn module(arguments: Body) -> Self {
        let mut call = Self::new(arguments);
        call.block.meta.module = Some(Box::new(ModuleCall { info: T::MODULE, passed: HashMap::new() }));
        call
    }

    /// Gives the module a provider alias as its own alias `name`, such as `aws.replica`. For its default
    /// configuration, there is [`provider`](Self::provider).
    pub fn pass_provider<P: ProviderType>(self, name: &str, alias: &P) -> Self {
        self.pass(name, Some((P::INFO.source, crate::Value::into_value(alias).0)))
    }

    /// Gives the module the stack's default configuration of a provider as its alias `name`, such as `aws.primary`.
    pub fn pass_default_provider(self, name: &str) -> Self {
        self.pass(name, None)
    }

    fn pass(mut self, name: &str, alias: Option<(&'static str, Node)>) -> Self {
        if let Some(call) = &mut self.block.meta.module {
            call.passed.insert(name.to_owned(), alias);
        }
        self
    }
}
