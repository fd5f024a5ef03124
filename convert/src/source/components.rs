//! Which local modules can become components and mean the same.

use std::collections::BTreeMap;

use terrane_hcl::{Place, Result, Type, Variable, syntax::Kind};

use super::{Item, Source, types, walk};
use crate::rust::names;

/// A local module that is to be a component.
pub struct ComponentSource {
    /// The module.
    pub source: Source,
    /// The names of the `module` blocks that call it.
    pub calls: Vec<String>,
}

/// A call that stays one, and why.
pub type KeptCall = (Place, String);

impl Source {
    /// The local modules that can be components, and the calls that must stay module calls.
    pub fn components(&self) -> Result<(Vec<ComponentSource>, Vec<KeptCall>)> {
        let (mut components, mut kept) = (BTreeMap::<usize, ComponentSource>::new(), Vec::new());
        for item in self.items.iter().filter(|item| item.block.kind == "module") {
            let Some(index) = self.root().calls.get(item.name()).and_then(|call| call.module) else { continue };
            let source = Self::read(&self.tree.modules[index].folder, &[])?;
            match self.obstacle_in_call(item).or_else(|| source.obstacle_in_module(self)) {
                Some(reason) => {
                    let message = format!("`{}` stays a module call, because {reason}", item.name());
                    kept.push((self.place(item.file, item.block.bytes.start), message));
                }
                None => {
                    let component = components.entry(index).or_insert(ComponentSource { source, calls: Vec::new() });
                    component.calls.push(item.name().to_owned());
                }
            }
        }
        Ok((components.into_values().collect(), kept))
    }

    fn obstacle_in_call(&self, call: &Item) -> Option<&'static str> {
        if ["count", "for_each"].iter().any(|name| call.block.attribute(name).is_some()) {
            return Some("it has `count` or `for_each`");
        }
        let (address, mut is_used_whole) = (call.address(), names::id(call.name()) != call.name());
        for item in &self.items {
            let is_about_state = ["import", "moved", "removed"].contains(&&*item.block.kind);
            walk::each_argument(&item.block, &mut |argument, value| {
                // Strings in JSON have not been read yet.
                let is_in_text = |part: &terrane_hcl::syntax::Expression| part.as_str() == address.as_deref();
                is_used_whole |= value.as_array().unwrap_or(std::slice::from_ref(value)).iter().any(is_in_text);
                value.for_each_reference(&mut |name, steps, _| {
                    let own = walk::split_address(name, steps).filter(|(own, _)| Some(own) == address.as_ref());
                    is_used_whole |=
                        own.is_some_and(|(_, rest)| rest.is_empty() || is_about_state || argument == "depends_on");
                });
            });
        }
        is_used_whole.then_some("something names the call itself, and not only its outputs")
    }

    fn obstacle_in_module(&self, caller: &Self) -> Option<&'static str> {
        let module = self.root();
        let is_renamed = |(name, own): (&String, &terrane_hcl::Requirement)| {
            !own.aliases.is_empty() || caller.root().providers.get(name).is_some_and(|outer| outer.source != own.source)
        };
        if module.providers.iter().any(is_renamed) || !module.configurations.is_empty() {
            return Some("the module has providers of its own");
        }
        if module.variables.values().any(|variable| variable.type_text.contains("optional")) {
            return Some("a variable has `optional` attributes");
        }
        let is_converted = |own: &Variable| own.r#type != Type::Any && !types::is_primitive(&own.r#type);
        if module.variables.values().any(is_converted)
            && module.resources.values().any(|own| own.type_name == "terraform_data")
        {
            return Some("a `terraform_data` may store the type of a variable");
        }
        if module.files.iter().any(|file| file.is_json()) {
            return Some("the module is JSON");
        }
        self.items.iter().find_map(|item| {
            let (block, mut needs_folder) = (&item.block, false);
            walk::each_argument(block, &mut |_, value| {
                walk::each_part(value, &mut |part| {
                    let reads = matches!(&part.kind, Kind::Call(call) if call.name.contains("file"));
                    needs_folder |= reads || part.as_name().is_some_and(|name| name == "path" || name == "terraform");
                });
            });
            match &*block.kind {
                "module" => Some("the module calls another"),
                "import" | "moved" | "removed" => Some("the module has a block that changes state"),
                "output" if !block.blocks.is_empty() || block.attribute("depends_on").is_some() => {
                    Some("an output has a condition or `depends_on`")
                }
                _ if block.labels.len() == 2 && names::id(item.name()) != item.name() => Some("a name cannot be an id"),
                _ => needs_folder.then_some("the module uses files, paths or the workspace"),
            }
        })
    }
}
