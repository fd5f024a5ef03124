//! Module calls: gives each its source and providers, and copies local modules into the stack's folder.

mod copy;

use std::collections::HashMap;

pub(crate) use copy::COPIES;

use crate::{
    Error,
    authoring::{Context, Draft, Rule},
    blocks::{Block, ModuleCall},
    expr::node::{Field, Node},
    files::Purpose,
    live::StackSettings,
    schema::{ModuleInfo, flag::BARE},
};

/// Gives each call its source and providers, and copies local modules. `provider_name` gives the stack's name for a
/// provider's source.
pub(crate) fn connect<'a>(
    draft: &mut Draft,
    provider_name: &dyn Fn(&str) -> &'a str,
    context: &Context,
    settings: &StackSettings,
) {
    let Draft { blocks, scopes, errors, files, .. } = draft;
    let mut copied = HashMap::new();
    for block in blocks.iter_mut() {
        let Some(mut call) = block.meta.module.as_deref().cloned() else { continue };
        for rule in scopes.rules_for(block) {
            if let Rule::Provider(provider, alias) = rule
                && call.default_name(provider).is_some_and(|name| !call.passed.contains_key(name))
            {
                call.use_alias(provider, alias.clone());
            }
        }
        let ModuleCall { info, passed } = call;
        errors.extend(refusals(block, info, &passed));

        let (package, source) = copied.entry(block.type_name.to_string()).or_insert_with(|| {
            let mut copies = context.copies(Purpose::Terraform);
            let source = copy::copy(info, &block.type_name, &mut copies, &context.paths.root, settings);
            // At its own place, a file may already be there as a part of an asset or of another module.
            files.iter().for_each(|(name, _)| _ = copies.files.remove(name));
            files.extend(copies.files);
            (info.package, source)
        });
        let mut set = |name: &'static str, flags, value| block.meta.fields.push(Field::new(name, flags, value));
        if !info.version.is_empty() {
            set("version", 0, Node::text(info.version));
        }
        if !passed.is_empty() {
            // A `providers` argument replaces inheritance, so it lists the default configurations too.
            let field = |(name, source): &(&'static str, &str)| {
                let default = || Node::raw(vec![Node::text(provider_name(source))]);
                Field::new(*name, 0, passed.get(*name).cloned().flatten().map_or_else(default, |(_, alias)| alias))
            };
            set("providers", BARE, Node::object(info.providers.iter().map(field).collect()));
        }
        match source {
            _ if info.paths.is_empty() => set("source", 0, Node::text(info.source)),
            Ok(source) if *package == info.package => set("source", 0, Node::text(source)),
            Ok(_) => errors.push(
                block
                    .error(format!("two modules of this stack are named `{}`", block.type_name))
                    .help("get one again, with another `--name`"),
            ),
            Err(problem) => {
                errors.push(block.error(problem.clone()).help("if it has moved, run `terrane get --module` again"))
            }
        }
    }
}

fn refusals(block: &Block, info: &ModuleInfo, passed: &HashMap<String, Option<(&str, Node)>>) -> Vec<Error> {
    let (mut errors, address) = (Vec::new(), block.address());
    for (name, alias) in passed {
        match (info.providers.iter().find(|(own, _)| own == name), alias) {
            (None, _) => {
                let error = block.error(format!("`{address}` has no provider `{name}`"));
                errors.push(error.suggest(name, info.providers.iter().map(|(own, _)| *own)));
            }
            (Some((_, wanted)), Some((given, _))) if wanted != given => {
                errors.push(block.error(format!("`{name}` of `{address}` is `{wanted}`, but is passed `{given}`")));
            }
            _ => {}
        }
    }
    for (name, _) in info.providers.iter().filter(|(name, _)| name.contains('.') && !passed.contains_key(*name)) {
        let help = format!("call `.pass_provider(\"{name}\", &alias)` or `.pass_default_provider(\"{name}\")`");
        errors.push(block.error(format!("`{address}` needs the provider `{name}`")).help(help));
    }
    if ["precondition", "postcondition"].iter().any(|name| block.meta.lifecycle.has(name)) {
        let error = block.error(format!("`{address}` is a module, which cannot have a condition"));
        errors.push(error.help("put it on an output, or on a `TerraformData` that the module depends on"));
    }
    errors
}
