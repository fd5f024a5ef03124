//! `check`, `moved`, `removed` and `import` blocks.

use terrane_hcl::syntax::{Attribute, Block, Expression, Kind};

use super::add;
use crate::{
    rust::{names, text, types::Type},
    source::walk,
    translate::Translator,
};

impl Translator<'_> {
    pub(super) fn check(&mut self, block: &Block) -> String {
        self.allow_only(block, &["assert", "data"]);
        let mut calls =
            Vec::from_iter(block.blocks.iter().map(|assert| text::call(".assert", &self.assertion(assert, None))));
        calls.extend(block.attribute("data").map(|data| format!(".owns({})", self.expression(&data.value).typed())));
        add(&names::id(&block.labels[0]), text::chain("Check::new()", &calls))
    }

    pub(super) fn moved(&mut self, block: &Block) -> String {
        self.allow_only(block, &["from", "to"]);
        let from = text::string(&self.address(block, "from"));
        let to = self.required(block, "to").map(|to| self.target(&to.value));
        text::call("stack.moved", &Vec::from_iter([from].into_iter().chain(to)))
    }

    pub(super) fn removed(&mut self, block: &Block) -> String {
        self.allow_only(block, &["from", "lifecycle"]);
        block.blocks.iter().for_each(|lifecycle| self.allow_only(lifecycle, &["destroy"]));
        let from = self.address(block, "from");
        let function = match block.blocks.first().and_then(|lifecycle| self.flag(lifecycle, "destroy")) {
            Some(true) => "destroy",
            Some(false) => "forget",
            None => {
                let message =
                    "Terraform destroys this and OpenTofu forgets it; say which with `lifecycle { destroy = … }`";
                return self.fail(block.bytes.start, message).typed();
            }
        };
        add(&self.ids.take(&[names::id(&from)], "_"), format!("Removed::{function}({})", text::string(&from)))
    }

    pub(super) fn import(&mut self, block: &Block) -> String {
        // The engine wants `provider` to be the resource's own, which is also what it takes without one.
        let is_in_module = block
            .attribute("to")
            .and_then(|to| terrane_hcl::value::dotted(&to.value))
            .is_some_and(|to| to.starts_with("module."));
        self.allow_only(block, &["for_each", "id", "to", if is_in_module { "id" } else { "provider" }]);
        let (Some(to), Some(id)) = (self.required(block, "to"), self.required(block, "id")) else {
            return String::new();
        };
        match block.attribute("for_each") {
            Some(over) => {
                let pair = |this: &mut Self| {
                    let id = this.expression(&id.value).converted(&Type::String).expr_as(&Type::String);
                    text::call("", &[this.target(&to.value), id])
                };
                text::call("stack.import_resources", &self.each_import(&over.value, pair))
            }
            None => text::call(
                "stack.import_resource",
                &[self.target(&to.value), self.expression_as(&id.value, &Type::String)],
            ),
        }
    }

    fn address(&mut self, block: &Block, name: &str) -> String {
        let Some(Attribute { start, value, .. }) = self.required(block, name) else { return String::new() };
        walk::address(value)
            .unwrap_or_else(|| self.fail(*start, format!("`{name}` must be an address; write one")).typed())
    }

    /// The `to` of a `moved` or `import` block. That of a move may itself have been moved since.
    fn target(&mut self, to: &Expression) -> String {
        let whole = match &to.kind {
            Kind::Traversal(start, steps) => start.as_name().and_then(|name| walk::split_address(name, steps)),
            _ => None,
        };
        let is_gone = whole.is_some_and(|(whole, _)| !self.declared.contains(&whole));
        match walk::address(to).filter(|_| is_gone) {
            Some(address) => {
                let hcl = address.replace('{', "{{").replace('}', "}}");
                self.raw(&hcl, &[], to.bytes.start, format!("`{address}` is not declared")).typed()
            }
            None => self.expression(to).typed(),
        }
    }
}
