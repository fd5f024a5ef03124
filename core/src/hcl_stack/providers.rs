//! A folder's providers, beside those of the live tree and of Rust.

use terrane_hcl::{Configuration, Module, without_default_host};

use super::folder::Read;
use crate::{
    expr::node::{Field, Node},
    live::Config,
    passes::{HclConfiguration, HclRequirement},
    schema::flag::UNWRITTEN,
};

pub(super) fn requirements(Read { tree, locked, .. }: &Read, config: &Config) -> Vec<HclRequirement> {
    let mut unseen = Vec::new();
    if !tree.is_whole() {
        // What a remote module uses cannot be told before `init`. Left out, it would run in the shell's own account.
        let configured = config.providers.iter().filter(|(_, settings)| !settings.arguments.is_empty());
        unseen.extend(locked.keys().map(|source| without_default_host(source).to_owned()));
        unseen.extend(configured.map(|(name, _)| config.source_of(name)));
    }
    let mut all = tree.providers();
    for source in &unseen {
        if all.iter().all(|(_, known)| without_default_host(known) != source) {
            all.push(("", source));
        }
    }
    let requirement = |(name, source): (&str, &str)| {
        let own = tree.root().providers.get(name).filter(|own| own.source == source);
        let short = without_default_host(source);
        let locked =
            locked.iter().find(|(full, _)| without_default_host(full) == short).map_or("", |(_, version)| version);
        HclRequirement {
            name: own.map(|_| name.to_owned()),
            source: source.to_owned(),
            short_source: short.to_owned(),
            constraint: own.map(|own| own.version.clone()).unwrap_or_default(),
            locked: locked.to_owned(),
        }
    };
    all.into_iter().map(requirement).collect()
}

pub(super) fn configurations(root: &Module) -> Vec<HclConfiguration> {
    let configuration = |((name, alias), own): (&(String, String), &Configuration)| {
        let arguments = own.arguments.iter().map(|(name, value)| {
            Field::new(name.clone(), UNWRITTEN, value.as_ref().map_or_else(|| Node::raw(Vec::new()), Node::from_json))
        });
        HclConfiguration {
            name: name.clone(),
            alias: alias.clone(),
            source: root.providers.get(name).map(|requirement| without_default_host(&requirement.source).to_owned()),
            arguments: arguments.collect(),
        }
    };
    root.configurations.iter().map(configuration).collect()
}
