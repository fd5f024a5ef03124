//! Which providers a stack needs, what it calls them and how it configures them.

use super::literals;
use crate::{
    Block, BlockKind, Error,
    bindings::{ProviderInfo, flag},
    blocks::body::Body,
    error::Caller,
    expr::node::{Field, Node},
    live::{Config, ProviderSettings},
    synth::Slot,
};

/// The providers of one stack.
#[derive(Default)]
pub(crate) struct Requirements(Vec<Requirement>);

#[derive(Clone)]
pub(crate) struct Requirement {
    pub local_name: String,
    pub source: String,
    pub version: String,
    /// The key of its table in `terrane.providers`, if it has one.
    pub configured_as: Option<String>,
    info: Option<&'static ProviderInfo>,
    first_use: Option<Caller>,
    /// Whether existing HCL goes by its local name, which therefore cannot change.
    is_named: bool,
}

impl Requirements {
    pub fn iter(&self) -> impl Iterator<Item = &Requirement> {
        self.0.iter()
    }

    pub fn local_name(&self, provider: &ProviderInfo) -> &str {
        self.name_of(provider.source)
    }

    /// The local name of the provider at `source`.
    pub fn name_of(&self, source: &str) -> &str {
        self.find(source).map_or("", |requirement| &requirement.local_name)
    }

    /// Requires a provider that has bindings.
    pub fn require(&mut self, info: &'static ProviderInfo, call: Caller, config: &Config) {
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
    #[cfg(feature = "hcl")]
    pub fn require_as(&mut self, name: Option<&str>, source: &str, constraint: &str, locked: &str, config: &Config) {
        self.require_source(source, config);
        let Some(index) = self.0.iter().position(|known| known.source == source) else { return };
        let mut own = if self.0[index].is_named { self.0[index].clone() } else { self.0.remove(index) };
        if own.configured_as.as_ref().is_none_or(|key| config.providers[key].version.is_none()) {
            let parts = [if own.version.is_empty() { locked } else { &own.version }, constraint];
            own.version = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        }
        if let Some(name) = name {
            (own.local_name, own.is_named) = (name.to_owned(), true);
        }
        self.0.push(own);
    }

    /// Requires the providers of `blocks`. That of an untyped block is the one its type starts with.
    pub fn require_for(&mut self, blocks: &[Block], slot: &Slot) {
        let config = &slot.site.config;
        for block in blocks {
            if let Some(info) = block.provider {
                self.require(info, block.source.call, config);
            }
        }
        for (_, source) in
            blocks.iter().filter_map(|block| block.meta.call.as_ref()).flat_map(|call| call.info.providers)
        {
            self.require_source(source, config);
        }
        if let Some(folder) = slot.folder() {
            folder.require(self, slot);
        }
        for name in blocks.iter().filter(|block| block.provider.is_none() && block.kind.has_type()).map(implied_name) {
            if name != "terraform" && !self.0.iter().any(|known| known.local_name == name) {
                self.require_source(&config.source_of(name), config);
            }
        }
    }

    /// Gives each provider a local name of its own, and points each block at it where Terraform would guess another.
    pub fn assign_names(&mut self, blocks: &mut [Block]) {
        let names: Vec<String> = self.0.iter().map(|requirement| requirement.local_name.clone()).collect();
        for requirement in self.0.iter_mut().filter(|requirement| !requirement.is_named) {
            if names.iter().filter(|name| **name == requirement.local_name).count() > 1 {
                requirement.local_name = requirement.source.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            }
        }
        for block in blocks {
            let Some(name) = block.provider.map(|provider| self.local_name(provider)) else { continue };
            if block.kind == BlockKind::Provider {
                block.type_name = name.to_owned().into();
            } else if implied_name(block) != name && block.meta.field("provider").is_none() {
                block.meta.fields.push(Field::new("provider", flag::LITERAL, Node::text(name)));
            }
        }
    }

    /// Puts the live tree's settings beneath each configuration in `blocks`, and adds the default ones.
    pub fn configure(&self, blocks: &mut Vec<Block>, slot: &Slot, errors: &mut Vec<Error>) {
        for requirement in &self.0 {
            let inherited = requirement.arguments(slot, errors);
            let mut has_default = false;
            let is_own = |block: &&mut Block| {
                block.kind == BlockKind::Provider
                    && block.provider.is_some_and(|info| info.source == requirement.source)
            };
            for block in blocks.iter_mut().filter(is_own) {
                has_default |= block.name.is_empty();
                block.arguments.splice(..0, inherited.iter().cloned());
                Field::normalize(&mut block.arguments);
            }
            if !has_default {
                let call = requirement.first_use.unwrap_or(slot.call);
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
        let is_for = |key: &str, settings: &ProviderSettings| {
            settings.source.as_deref().map_or(key == name, |own| own == source)
        };
        let settings = config
            .providers
            .get_key_value(source)
            .or_else(|| config.providers.iter().find(|(key, settings)| is_for(key, settings)));
        let pinned = settings.and_then(|(_, settings)| settings.version.as_deref());
        // A provider with no bindings goes by the name that the live tree gives it.
        let local_name = settings.map(|(key, _)| key.as_str()).filter(|key| info.is_none() && !key.contains('/'));
        self.0.push(Requirement {
            local_name: local_name.unwrap_or(name).to_owned(),
            source: source.to_owned(),
            version: pinned.or(info.map(|info| info.version)).unwrap_or_default().to_owned(),
            configured_as: settings.map(|(key, _)| key.clone()),
            info,
            first_use,
            is_named: false,
        });
    }
}

impl Requirement {
    /// What the live tree gives the provider, checked against its schema.
    fn arguments(&self, slot: &Slot, errors: &mut Vec<Error>) -> Vec<Field> {
        let known = self.info.map(|info| info.arguments);
        let needed = known
            .unwrap_or_default()
            .iter()
            .filter(|(_, flags)| flags & flag::REQUIRED != 0 && flags & flag::BLOCK != 0);
        let mut fields: Vec<_> =
            needed.map(|(name, _)| Field::new(*name, flag::BLOCK, Node::object(Vec::new()))).collect();
        let Some(key) = &self.configured_as else { return fields };
        for (name, value) in &slot.site.config.providers[key].arguments {
            let error = |message: String| Error::at(slot.place_of(&format!("terrane.providers.{key}.{name}")), message);
            let declared = known.unwrap_or_default().iter().find(|(known, _)| known == name);
            let is_flagged = declared.is_some_and(|(_, flags)| flags & flag::SENSITIVE != 0);
            let node = Node::from_json(value);
            if let (Some(known), None) = (known, declared) {
                let names = known.iter().map(|(name, _)| *name).chain(["source", "version"]);
                errors.push(
                    error(format!("the provider `{}` has no argument `{name}`", self.source)).suggest(name, names),
                );
            } else if let Some(name) = is_flagged.then_some(&**name).or_else(|| literals::credential(name, &node)) {
                errors.push(
                    error(format!("`{name}` is a secret, and would be written into the JSON"))
                        .help("give it to the provider through its environment variable, or as a `Secret` setting"),
                );
            } else {
                fields.push(Field::new(name.clone(), 0, node));
            }
        }
        Field::normalize(&mut fields);
        fields
    }
}

/// The provider that Terraform takes a block to have if it names none.
pub(super) fn implied_name(block: &Block) -> &str {
    block.type_name.split('_').next().unwrap_or_default()
}
