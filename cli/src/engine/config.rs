//! What a stack's configuration declares.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

impl super::Workdir<'_> {
    /// The resources and module calls of the root module, in either syntax.
    pub fn declared(&self) -> Result<BTreeSet<String>> {
        // The source map would not do: it lists a `moved` or `removed` block under the address that is going away.
        let root = terrane_hcl::Module::read_alone(&self.dir)?;
        let calls = root.calls.into_keys().map(|name| format!("module.{name}"));
        Ok(root.resources.into_keys().chain(calls).collect())
    }
}

/// `value` as JSON in which the engines take no text for a template.
pub(super) fn as_literal(value: &Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}
