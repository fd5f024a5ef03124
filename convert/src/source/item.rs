//! The unit of a conversion.

use terrane_hcl::syntax::Block;

/// A top-level block, or one local.
#[derive(Clone)]
pub(crate) struct Item {
    pub file: usize,
    /// That of a local has the type `local`, its name as a label and one attribute.
    pub block: Block,
    /// The comments before it.
    pub comments: Vec<String>,
}

impl Item {
    /// Its last label.
    pub fn name(&self) -> &str {
        self.block.labels.last().map_or("", String::as_str)
    }

    /// What refers to it, if anything can.
    pub fn address(&self) -> Option<String> {
        let labels = self.block.labels.join(".");
        Some(match &*self.block.kind {
            "resource" => labels,
            "variable" => format!("var.{labels}"),
            "provider" => format!("provider.{labels}.{}", self.block.text("alias").unwrap_or_default()),
            kind @ ("data" | "ephemeral" | "action" | "module" | "local" | "output" | "check") => {
                format!("{kind}.{labels}")
            }
            _ => return None,
        })
    }
}
