//! The types that stand for a block or object in expressions, and their getters.

use std::fmt::Write;

use super::{Emitter, docs, flags, rules};
use crate::{
    conventions, kinds,
    model::{Block, Field, Kind, Leaf, Shape},
    names,
};

impl Emitter<'_> {
    /// The name and flags of each argument in `shape`, and in the blocks nested in it. The live tree's tables need them.
    fn provider_arguments(&self, prefix: &str, shape: &Shape) -> String {
        let mut arguments = String::new();
        // Below the top level, only what may be a table matters, and one provider has hundreds of endpoints.
        let can_be_table = |field: &Field| {
            !field.r#type.collections.is_empty() || field.nested().is_some() || field.r#type.leaf == Leaf::Any
        };
        for field in
            shape.fields.iter().filter(|field| field.is_settable() && (prefix.is_empty() || can_be_table(field)))
        {
            let path = format!("{prefix}{}", field.name);
            _ = writeln!(arguments, "({path:?}, {}),", self.setter_flags(field));
            if let Some(index) = field.nested().filter(|_| field.block) {
                arguments += &self.provider_arguments(&format!("{path}."), &self.schema.shapes[index].shape);
            }
        }
        arguments
    }

    pub(super) fn provider_handle(&mut self, enabled: &[&Block]) {
        let provider = self.schema;
        let arguments = self.provider_arguments("", &provider.configuration);
        let (source, version, tags) = (&provider.source, &provider.version, conventions::tag_rules(provider));
        let (rules, (named, attributes)) = (rules::text(provider, enabled), kinds::of(provider));
        _ = writeln!(
            self.out,
            "static PROVIDER: t::ProviderInfo = t::ProviderInfo {{\n\
             source: {source:?}, version: {version:?}, tags: t::TagRules {{ {tags} }}, arguments: &[\n{arguments}],\n\
             rules: t::ProviderRules::new({rules:?}),\nnamed_kinds: &{named:?}, attribute_kinds: &{attributes:?} }};"
        );
        let summary = format!(
            "A configuration of the provider {}, and a handle on an alias.",
            docs::code(format!("{source} {version}").trim())
        );
        docs::write(&mut self.out, &summary, &provider.configuration.docs);
        self.out.push_str(
            "#[derive(Clone)]\npub struct Provider(t::Expr<t::Any>);\n\
             impl Provider {\n\
             /// Starts a configuration. What it leaves out comes from the live tree or the environment.\n\
             #[inline]\npub fn builder() -> builders::ProviderBuilder { t::start() }\n}\n\
             impl t::ProviderType for Provider {\n\
             const INFO: &'static t::ProviderInfo = &PROVIDER;\n\
             #[inline]\nfn handle(reference: t::Expr<t::Any>) -> Self { Self(reference) }\n}\n",
        );
        self.value_impl("Provider");
    }

    pub(super) fn block_handle(&mut self, block: &Block) {
        let (name, shape) = (names::type_name(&block.name, self.prefix), &block.shape);
        docs::write(&mut self.out, &docs::block_summary(self.schema, block), &shape.docs);
        if block.name != name && names::method(&block.name) == block.name {
            _ = writeln!(self.out, "#[doc(alias = {:?})]", block.name);
        }
        self.out.push_str("#[derive(Clone)]\n");
        self.object(&name, shape, true);
        self.value_impl(&name);

        let (kind, type_name, tags) = (block.kind, &block.name, conventions::tags(self.schema, block));
        let facts = format!(
            "kind: t::BlockKind::{kind:?}, type_name: {type_name:?}, provider: t::Some(&crate::PROVIDER), tags: t::Tags::{tags}"
        );
        self.resource_impl(&name, "crate::Provider", &facts, shape, shape);
        if kind == Kind::Resource {
            _ = writeln!(self.out, "impl t::Managed for {name} {{}}");
        }
    }

    /// `facts` are the fields of `ResourceInfo` that do not follow from what is `given` and what can be `read`.
    pub(super) fn resource_impl(&mut self, name: &str, provider: &str, facts: &str, given: &Shape, read: &Shape) {
        let given = vec!["t::Given"; given.fields.iter().filter(|field| field.required).count()].join(", ");
        let holds_sensitive = self.holds_sensitive(&read.fields);
        _ = writeln!(
            self.out,
            "impl t::ResourceType for {name} {{\n\
             type Builder = builders::{name}Builder<{given}>;\n\
             type Provider = {provider};\n\
             const INFO: &'static t::ResourceInfo = &t::ResourceInfo {{\n\
             {facts}, holds_sensitive: {holds_sensitive} }};\n\
             #[inline]\nfn editor() -> Self::Builder {{ t::start() }}\n\
             #[inline]\nfn handle(reference: t::Expr<t::Any>) -> Self {{ Self(reference) }}\n}}"
        );
    }

    pub(super) fn nested_handle(&mut self, index: usize) {
        let named = &self.schema.shapes[index];
        if self.uses[index].named {
            self.out.push_str("/// A nested block or object.\n");
            self.object(&named.name, &named.shape, self.uses[index].standalone);
        }
    }

    pub(super) fn object(&mut self, name: &str, shape: &Shape, has_builder: bool) {
        _ = writeln!(self.out, "#[repr(transparent)]\npub struct {name}(t::Expr<t::Any>);");
        _ = writeln!(self.out, "unsafe impl t::Object for {name} {{}}\nimpl {name} {{");
        if has_builder {
            self.out.push_str("/// Starts its builder.\n");
            docs::deprecation(&mut self.out, &shape.docs);
            _ = writeln!(self.out, "#[inline]\npub fn builder() -> builders::{name}Builder {{ t::start() }}");
        }
        for field in shape.fields.iter().filter(|field| !field.write_only) {
            let is_inner = field.r#type.object().is_some_and(|index| self.uses[index].holds_sensitive);
            let flags = flags([(field.sensitive, "t::SENSITIVE"), (is_inner, "t::HOLDS_SENSITIVE")]);
            docs::field(&mut self.out, field, "");
            _ = writeln!(
                self.out,
                "#[inline]\npub fn {}(&self) -> t::Expr<{}> {{ t::get(&self.0, {:?}, {flags}) }}",
                names::method(&field.name),
                self.rust_type(&field.r#type),
                field.name,
            );
        }
        self.out.push_str("}\n");
    }

    pub(super) fn value_impl(&mut self, name: &str) {
        _ = writeln!(
            self.out,
            "impl t::Value for {name} {{\ntype Type = Self;\n#[inline]\nfn into_value(self) -> t::Expr<Self> {{ self.0.cast() }}\n}}"
        );
    }
}
