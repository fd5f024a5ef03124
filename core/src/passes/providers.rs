//! Which providers a stack needs, what it calls them and how it configures them.

use crate::{
    Error,
    authoring::{add_live_arguments, live_arguments},
    blocks::{Block, Blocks, Body},
    error::Caller,
    expr::node::{Field, Function, Kind, Node, mark},
    live::{Config, StackSettings},
    schema::{BlockKind, ProviderInfo, flag},
};

/// The providers of one stack.
#[derive(Default)]
pub(crate) struct Requirements(Vec<Requirement>);

#[derive(Clone)]
pub(crate) struct Requirement {
    pub local_name: String,
    pub source: String,
    pub version: String,
    /// Whether it has a table in `terrane.providers`.
    pub is_configured: bool,
    info: Option<&'static ProviderInfo>,
    first_use: Option<Caller>,
    /// Whether existing HCL goes by its local name, which therefore cannot change.
    is_named: bool,
}

impl Requirements {
    pub fn iter(&self) -> impl Iterator<Item = &Requirement> {
        self.0.iter()
    }

    /// The local name of the provider at `source`.
    pub fn name_of(&self, source: &str) -> &str {
        self.find(source).map_or("", |requirement| &requirement.local_name)
    }

    /// Whether the stack runs the very version that the bindings of `provider` are of.
    pub fn is_as_bound(&self, provider: &ProviderInfo) -> bool {
        let is_exact =
            |own: &Requirement| own.version.split(',').any(|part| part.trim_matches([' ', '=']) == provider.version);
        self.find(provider.source).is_some_and(is_exact)
    }

    /// Requires a provider that has bindings.
    fn require(&mut self, info: &'static ProviderInfo, call: Caller, config: &Config) {
        if self.find(info.source).is_none_or(|known| known.info.is_none()) {
            self.0.retain(|known| known.source != info.source);
            self.add(info.source, Some(info), Some(call), config);
        }
    }

    /// Requires the provider at `source`.
    pub fn require_source(&mut self, source: &str, config: &Config) {
        if self.find(source).is_none() {
            self.add(source, None, None, config);
        }
    }

    /// Requires a provider for existing HCL, which may have a `name` for it. Unless the live tree pins a version, the
    /// HCL's `constraint` holds, and so does its `locked` version if there are no bindings.
    pub fn require_as(&mut self, name: Option<&str>, source: &str, constraint: &str, locked: &str, config: &Config) {
        self.require_source(source, config);
        let Some(index) = self.0.iter().position(|known| known.source == source) else { return };
        let mut own = if self.0[index].is_named { self.0[index].clone() } else { self.0.remove(index) };
        if config.provider(source).is_none_or(|(_, settings)| settings.version.is_none()) {
            let parts = [if own.version.is_empty() { locked } else { &own.version }, constraint];
            own.version = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        }
        if let Some(name) = name {
            (own.local_name, own.is_named) = (name.to_owned(), true);
        }
        self.0.push(own);
    }

    /// Requires the providers of functions, typed blocks and module calls.
    pub fn require_typed(&mut self, blocks: &Blocks, config: &Config) {
        for block in blocks.iter() {
            block.for_each_node(mark::PROVIDER_CALL, &mut |kind| {
                if let Kind::Call(Function { provider: Some(info), .. }, _) = kind {
                    self.require(info, block.source.call, config);
                }
            });
        }
        for block in blocks.iter() {
            if let Some(info) = block.provider {
                self.require(info, block.source.call, config);
            }
        }
        let calls = blocks.iter().filter_map(|block| block.meta.module.as_ref());
        calls.flat_map(|call| call.info.providers).for_each(|(_, source)| self.require_source(source, config));
    }

    /// Requires the provider that the type of each untyped block starts with.
    pub fn require_untyped(&mut self, blocks: &Blocks, config: &Config) {
        let untyped = blocks.iter().filter(|block| block.provider.is_none() && block.kind.has_type());
        for name in untyped.map(Block::implied_provider) {
            if name != "terraform" && !self.0.iter().any(|known| known.local_name == name) {
                self.require_source(&config.source_of(name), config);
            }
        }
    }

    /// Gives each provider a local name of its own, and points each block at it where Terraform would guess another.
    pub fn assign_names(&mut self, blocks: &mut Blocks) {
        let names: Vec<String> = self.0.iter().map(|requirement| requirement.local_name.clone()).collect();
        for requirement in self.0.iter_mut().filter(|requirement| !requirement.is_named) {
            if names.iter().filter(|name| **name == requirement.local_name).count() > 1 {
                requirement.local_name = requirement.source.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            }
        }
        for block in blocks.iter_mut() {
            let Some(name) = block.provider.map(|provider| self.name_of(provider.source)) else { continue };
            if block.kind == BlockKind::Provider {
                block.type_name = name.to_owned().into();
            } else if block.implied_provider() != name && block.meta.field("provider").is_none() {
                block.meta.fields.push(Field::new("provider", flag::LITERAL | flag::UNQUOTED, Node::text(name)));
            }
        }
    }

    /// Puts the live tree's settings beneath each configuration in `blocks`, and adds the default ones.
    pub fn configure(&self, blocks: &mut Blocks, settings: &StackSettings, errors: &mut Vec<Error>) {
        for requirement in &self.0 {
            let inherited = live_arguments(&requirement.source, requirement.info, settings, errors);
            let mut has_default = false;
            let is_own = |block: &&mut Block| {
                block.kind == BlockKind::Provider
                    && block.provider.is_some_and(|info| info.source == requirement.source)
            };
            for block in blocks.iter_mut().filter(is_own) {
                has_default |= block.name.is_empty();
                add_live_arguments(block, &inherited);
            }
            if !has_default {
                let call = requirement.first_use.unwrap_or(settings.call);
                let block = Block::new(BlockKind::Provider, requirement.local_name.clone(), Body::new(), call);
                blocks.push(Block { arguments: inherited, provider: requirement.info, ..block });
            }
        }
    }

    /// The body of `required_providers`.
    pub fn declaration(&self) -> Option<Node> {
        let entry = |requirement: &Requirement| {
            let mut entry = Body::new().set::<String>("source", 0, &requirement.source);
            if !requirement.version.is_empty() {
                entry = entry.set::<String>("version", 0, &requirement.version);
            }
            Field::new(requirement.local_name.clone(), 0, entry.seal())
        };
        (!self.0.is_empty()).then(|| Node::object(self.0.iter().map(entry).collect()))
    }

    fn find(&self, source: &str) -> Option<&Requirement> {
        self.0.iter().find(|requirement| requirement.source == source)
    }

    fn add(&mut self, source: &str, info: Option<&'static ProviderInfo>, first_use: Option<Caller>, config: &Config) {
        let name = source.rsplit('/').next().unwrap_or_default();
        let settings = config.provider(source);
        let pinned = settings.and_then(|(_, settings)| settings.version.as_deref());
        // A provider with no bindings goes by the name that the live tree gives it.
        let local_name = settings.map(|(key, _)| key.as_str()).filter(|key| info.is_none() && !key.contains('/'));
        self.0.push(Requirement {
            local_name: local_name.unwrap_or(name).to_owned(),
            source: source.to_owned(),
            version: pinned.or(info.map(|info| info.version)).unwrap_or_default().to_owned(),
            is_configured: settings.is_some(),
            info,
            first_use,
            is_named: false,
        });
    }
}
