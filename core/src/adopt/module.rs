//! Calls of modules, through the bindings that `terrane get --module` writes.

use std::collections::HashMap;

use super::local;
use crate::{
    Block, Dependency, Error, ProviderType, Resource, ResourceType,
    bindings::{Body, ProviderInfo, flag::BARE},
    blocks::address,
    content::{Copies, Purpose},
    expr::node::{Field, Node},
    stack::{Contents, Rule, providers::Requirements},
    synth::Fleet,
};

/// The generated type of a module. A value of it is a handle on one call.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a module", label = "only for modules")]
pub trait ModuleType: ResourceType + Dependency {
    #[doc(hidden)]
    const MODULE: &'static ModuleInfo;
}

/// A module, as its bindings know it.
pub struct ModuleInfo {
    /// Its source. That of a local one is relative to the project's root.
    pub source: &'static str,
    /// Its version, if it is from a registry.
    pub version: &'static str,
    /// The provider configurations that it uses, each as its own name for it (`aws`, `aws.replica`) and the source.
    pub providers: &'static [(&'static str, &'static str)],
    /// If it is local, the folders and files that it needs, relative to the project's root. Its own is first.
    pub paths: &'static [&'static str],
    /// The nested blocks that it declares with `dynamic`, as `TYPE.NAME.BLOCK`, or `*` if they are not known. A plan's
    /// configuration leaves these out.
    pub dynamic_blocks: &'static [&'static str],
    /// What its locals refer to, which a plan leaves out too. Each pair is `NAME SOURCE` and one reference, where
    /// `SOURCE` is that of the inner module that has the local, or empty.
    pub locals: &'static [(&'static str, &'static str)],
    /// The folder of the bindings crate, which is in `bindings/` of its project.
    pub package: &'static str,
}

/// What a `module` block has besides its arguments.
#[derive(Clone)]
pub(crate) struct ModuleCall {
    pub info: &'static ModuleInfo,
    /// By the module's name for it, each alias with its provider's source, or nothing for the default configuration.
    pub passed: HashMap<String, Option<(&'static str, Node)>>,
}

impl<T: ModuleType> Resource<T> {
    #[doc(hidden)]
    pub fn module(arguments: Body) -> Self {
        let mut call = Self::new(arguments);
        call.block.meta.call = Some(Box::new(ModuleCall { info: T::MODULE, passed: HashMap::new() }));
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
        if let Some(call) = &mut self.block.meta.call {
            call.passed.insert(name.to_owned(), alias);
        }
        self
    }
}

impl ModuleCall {
    /// Passes `alias` as the module's default configuration of `provider`, whatever the module calls that.
    pub fn use_alias(&mut self, provider: &ProviderInfo, alias: Node) {
        let name = self.default_name(provider).unwrap_or(provider.name());
        self.passed.insert(name.to_owned(), Some((provider.source, alias)));
    }

    fn default_name(&self, provider: &ProviderInfo) -> Option<&'static str> {
        let found = self.info.providers.iter().find(|(name, source)| *source == provider.source && !name.contains('.'));
        found.map(|(name, _)| *name)
    }
}

/// Gives each call its source and providers, and copies local modules.
pub(crate) fn connect(contents: &mut Contents, providers: &Requirements, fleet: &Fleet) {
    let Contents { blocks, rules, errors, files, .. } = contents;
    let mut copied = HashMap::new();
    for block in blocks.iter_mut().filter(|block| !block.meta.dropped) {
        let Some(mut call) = block.meta.call.as_deref().cloned() else { continue };
        for (rule, _) in address::scopes_of(&block.id).filter_map(|scope| rules.get(scope)).flatten() {
            if let Rule::Provider(provider, alias) = rule
                && call.default_name(provider).is_some_and(|name| !call.passed.contains_key(name))
            {
                call.use_alias(provider, alias.clone());
            }
        }
        let ModuleCall { info, passed } = call;
        errors.extend(refusals(block, info, &passed));

        let (package, source) = copied.entry(block.type_name.clone()).or_insert_with(|| {
            let mut copies = Copies::new(Purpose::Terraform, fleet);
            let source = local::copy(info, &block.type_name, &mut copies, &fleet.paths.root);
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
                let default = || Node::raw(vec![Node::text(providers.name_of(source))]);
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
