//! Names for builders and nested types that follow from the Terraform path, such as `security_group::ingress::Builder`.
//!
//! Each shape has one module, which re-exports the modules of the shapes nested in it. So every path has a name, while
//! the amount of code depends only on the number of shapes. The re-exports are not inlined, or rustdoc would write pages
//! for every path.

use std::{collections::BTreeMap, fmt::Write};

use super::{Emitter, Owner, docs};
use crate::{
    model::{Block, Field, Function, Module, Shape, Type},
    names,
    rules::CONFIGURATION,
};

impl Emitter<'_> {
    pub(super) fn provider_aliases(&mut self) {
        self.open_aliases("provider", "the provider's configuration");
        self.builder_aliases("super::builders::ProviderBuilder", 0);
        self.enums(&Owner::Block(CONFIGURATION.to_owned()));
        self.close_aliases(fields(&self.schema.configuration.fields));
    }

    pub(super) fn block_aliases(&mut self, block: &Block) {
        let name = names::type_name(&block.name, self.prefix);
        self.open_aliases(&names::block_module(&block.name, self.prefix), &docs::code(&block.name));
        self.builder_aliases(&format!("super::builders::{name}Builder"), required(&block.shape));
        self.enums(&Owner::Block(block.key()));
        self.close_aliases(fields(&block.shape.fields));
    }

    pub(super) fn module_aliases(&mut self, module: &Module) {
        let (name, variables) = (names::module_type(&module.name), &self.schema.configuration);
        self.open_aliases(&names::module_call_module(&module.name), "the module");
        self.builder_aliases(&format!("super::builders::{name}Builder"), required(variables));
        self.close_aliases(fields(&variables.fields));
    }

    pub(super) fn function_aliases(&mut self, function: &Function) {
        let types = fields(&function.parameters).chain([("result", &function.returns)]);
        if types.clone().any(|(_, r#type)| r#type.object().is_some()) {
            self.open_aliases(&names::method(&function.name), &format!("the function {}", docs::code(&function.name)));
            self.close_aliases(types);
        }
    }

    pub(super) fn nested_aliases(&mut self) {
        self.out.push_str("#[doc(hidden)]\npub mod nested_aliases {\n");
        for (index, named) in self.schema.shapes.iter().enumerate() {
            let (name, used) = (&named.name, self.uses[index]);
            if used.named {
                _ = writeln!(self.out, "pub mod {name} {{\npub type Object = crate::nested::{name};");
                if used.built {
                    self.builder_aliases(&format!("crate::nested::builders::{name}Builder"), required(&named.shape));
                    self.enums(&Owner::Nested(index));
                }
                self.close_aliases(fields(&named.shape.fields));
            }
        }
        self.out.push_str("}\n");
    }

    fn open_aliases(&mut self, module: &str, owner: &str) {
        _ = writeln!(
            self.out,
            "/// Type names for {owner}.\n///\n\
             /// Each nested block has a module here, with its own `Builder`, `Complete`, `Object`, enums and nested blocks.\n\
             pub mod {module} {{"
        );
    }

    fn builder_aliases(&mut self, builder: &str, required: usize) {
        let states: String = (0..required).map(|index| format!("S{index}, ")).collect();
        let declared = states.replace(',', " = crate::t::Missing,");
        let given = "crate::t::Given, ".repeat(required);
        _ = writeln!(
            self.out,
            "/// The builder. By default, no required argument is set.\npub type Builder<{declared}> = {builder}<{states}>;\n\
             /// The builder with every required argument set.\npub type Complete = {builder}<{given}>;"
        );
    }

    /// Re-exports the module of each object among `types`, and ends the current module.
    fn close_aliases<'f>(&mut self, types: impl Iterator<Item = (&'f str, &'f Type)>) {
        // The parameters of a function can share a name.
        let objects: BTreeMap<_, _> = types.filter_map(|(name, r#type)| Some((name, r#type.object()?))).collect();
        for (name, index) in objects {
            let (shape, module) = (&self.schema.shapes[index].name, names::nested_module(name));
            _ = writeln!(self.out, "#[doc(no_inline)]\npub use crate::nested_aliases::{shape} as {module};");
        }
        self.out.push_str("}\n");
    }
}

fn fields(fields: &[Field]) -> impl Iterator<Item = (&str, &Type)> + Clone {
    fields.iter().map(|field| (field.name.as_str(), &field.r#type))
}

fn required(shape: &Shape) -> usize {
    shape.fields.iter().filter(|field| field.required).count()
}
