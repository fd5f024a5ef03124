//! Top-level blocks.

mod body;
mod components;
mod contracts;
mod instances;
mod meta;
mod others;
mod provisioners;
mod resources;
mod values;

use terrane_hcl::syntax::{Attribute, Block};

use super::{Known, Statement, Translator};
use crate::{
    rust::{
        text,
        value::{Form, Place, Value},
    },
    source::Item,
};

/// How an item's value is named and used.
pub struct Naming<'a> {
    /// The Rust variable.
    pub variable: &'a str,
    /// The variable that holds it in other functions, if any of them uses it.
    pub holder: Option<&'a str>,
    /// Whether a local must stay one, and not be only a `let`.
    pub stays_local: bool,
}

impl Translator<'_> {
    pub fn item(&mut self, item: &Item, naming: &Naming<'_>) -> Statement {
        let (block, variable) = (&item.block, naming.variable);
        let (mut statement, value) = match &*block.kind {
            "local" => self.local(block, naming),
            "variable" => self.variable(block, variable),
            "provider" => self.provider(block, variable),
            "module" => self.module(block, variable),
            "resource" | "data" | "ephemeral" | "action" => self.resource(block, variable),
            "output" => (self.output(block).into(), None),
            "validations" => (self.validations(block).into(), None),
            "export" => (self.export(block), None),
            "check" => (self.check(block).into(), None),
            "moved" => (self.moved(block).into(), None),
            "removed" => (self.removed(block).into(), None),
            _ => (self.import(block).into(), None),
        };
        if let Some((inside, address)) = value.zip(item.address()) {
            let held = |name: &str| format!("{}.{name}", naming.holder.unwrap_or_default());
            let (form, r#type) = match &inside.form {
                Form::Handle(name) => (Form::Handle(held(name)), inside.r#type.to_string()),
                Form::Plain(place) => {
                    (Form::Plain(Place { code: held(&place.code), ..place.clone() }), place.plain.to_string())
                }
                _ => (Form::Variable(held(variable)), format!("Expr<{}>", inside.r#type)),
            };
            statement.binding = Some((variable.to_owned(), r#type));
            self.known
                .insert(address, Known { part: Some(self.part), outside: Value { form, ..inside.clone() }, inside });
        }
        statement
    }

    /// Refuses each argument and nested block of `block` that is not among `known`.
    fn allow_only(&mut self, block: &Block, known: &[&str]) {
        let attributes = block.attributes.iter().map(|own| (&own.name, own.start));
        for (name, at) in attributes.chain(block.blocks.iter().map(|own| (&own.kind, own.bytes.start))) {
            if !known.contains(&&**name) {
                self.fail(at, format!("Terrane has no `{name}` in a `{}` block; remove it", block.kind));
            }
        }
    }

    fn required<'b>(&mut self, block: &'b Block, name: &str) -> Option<&'b Attribute> {
        let found = block.attribute(name);
        if found.is_none() {
            self.fail(block.bytes.start, format!("this `{}` block has no `{name}`; add it", block.kind));
        }
        found
    }

    /// An argument that must be `true` or `false`.
    fn flag(&mut self, block: &Block, name: &str) -> Option<bool> {
        let Attribute { start, value, .. } = block.attribute(name)?;
        let flag = terrane_hcl::value::literal(value)
            .and_then(|value| crate::rust::plain::Plain::Bool.convert(&value)?.as_bool());
        if flag.is_none() {
            self.fail(*start, format!("`{name}` must be `true` or `false`; write one of them"));
        }
        flag
    }
}

fn add(id: &str, component: String) -> String {
    text::call("stack.add", &[text::string(id), component])
}
