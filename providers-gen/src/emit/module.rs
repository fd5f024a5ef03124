//! The bindings of a module: a builder of its variables, and a handle with a getter for each output.

use std::fmt::Write;

use super::{Emitter, STATES, docs};
use crate::{model::Module, names};

impl<'a> Emitter<'a> {
    pub(super) fn module(&mut self, module: &'a Module) {
        let (schema, name) = (self.schema, names::module_type(&module.name));
        let (source, version) = (&schema.source, &schema.version);
        let mut summary = format!("A call of the module {}.", docs::code(format!("{source} {version}").trim()));
        summary.extend(schema.aliases().map(|name| format!(" It must be passed the provider {}.", docs::code(name))));
        docs::write(&mut self.out, &summary, &module.outputs.docs);
        self.out.push_str("#[derive(Clone)]\n");
        self.object(&name, &module.outputs, true);
        self.value_impl(&name);

        let facts =
            format!("kind: t::BlockKind::Module, type_name: {:?}, provider: t::None, tags: t::Tags::None", module.name);
        // An alias of any provider may serve it.
        self.resource_impl(&name, "t::Untyped", &facts, &schema.configuration, &module.outputs);
        let Module { providers, paths, dynamic_blocks, locals, .. } = module;
        _ = writeln!(
            self.out,
            "impl t::ModuleType for {name} {{\n\
             const MODULE: &'static t::ModuleInfo = &t::ModuleInfo {{\n\
             source: {source:?}, version: {version:?}, providers: &{providers:?}, paths: &{paths:?},\n\
             dynamic_blocks: &{dynamic_blocks:?}, locals: &{locals:?},\n\
             package: ::core::env!(\"CARGO_MANIFEST_DIR\") }};\n}}"
        );
        self.module_aliases(module);
        self.open_builders();
        let result = format!("t::Resource<super::{name}>");
        self.builder(&name, &schema.configuration, Some((&result, "t::Resource::module(self.0)")), None);
        self.out.push_str(STATES);
        self.out.push_str("}\n");
    }
}
