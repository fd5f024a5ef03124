//! A folder's providers, beside those of the live tree and of Rust.

use serde_json::{Value, json};
use terrane_common::paths::{portable, relative};
use terrane_hcl::{Argument, Arguments, BUILT_IN_PROVIDER, Configuration, Module, without_default_host};

use super::{folder::Read, root::Root};
use crate::{
    Expr,
    authoring::{ACCOUNT_CHECKS, ALLOWED_ACCOUNTS},
    expr::node::{Field, Node},
    live::Config,
    passes::{HclArgument, HclConfiguration, HclRequirement},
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
    // Its functions can be called only where it is required.
    let built_in = tree
        .root()
        .built_in_providers
        .iter()
        .map(|name| HclRequirement { name: Some(name.clone()), ..requirement(("", BUILT_IN_PROVIDER)) });
    all.into_iter().map(requirement).chain(built_in).collect()
}

/// The root module's `provider` blocks. Adds the addresses of the `locals` that can stand for their expressions.
pub(super) fn configurations(root: &Root<'_>, locals: &mut Vec<String>) -> Vec<HclConfiguration> {
    let (module, inheriting) = (root.read.tree.root(), &root.folder.settings.inheriting_aliases);
    let aliases = module.configurations.keys().filter(|(_, alias)| !alias.is_empty());
    let aliases = Vec::from_iter(aliases.map(|(name, alias)| format!("{name}.{alias}")));
    for unknown in inheriting.iter().filter(|alias| !aliases.contains(alias)) {
        let error = root.error("inheriting_aliases", format!("the folder has no alias `{unknown}`"));
        let error = error.help("name one of its root module as `PROVIDER.ALIAS`");
        root.stack.report(error.suggest(unknown, aliases.iter().map(String::as_str)));
    }
    let mut repeater = Repeater { root, count: 0 };
    let configuration = |((name, alias), own): (&(String, String), &Configuration)| {
        let arguments = own.arguments.iter().map(|(name, argument)| {
            let value = argument.literal().map_or_else(|| Node::raw(Vec::new()), |value| Node::from_json(&value));
            Field::new(name.clone(), UNWRITTEN, value)
        });
        HclConfiguration {
            name: name.clone(),
            alias: alias.clone(),
            source: source(module, name).map(str::to_owned),
            location: root.folder.location(&own.place),
            inherits: inheriting.contains(&format!("{name}.{alias}")),
            checks_account: checks_account(own),
            arguments: arguments.collect(),
            repeatable: if alias.is_empty() { repeater.all(&own.arguments) } else { Vec::new() },
        }
    };
    let configurations = module.configurations.iter().map(configuration).collect();
    locals.extend((0..repeater.count).map(|number| format!("local.{LOCAL}{number}")));
    configurations
}

/// Gives the live tree's `allowed_account_ids` to each configuration in a local module, as an alias gets it.
pub(super) fn guard_modules(root: &Root<'_>) {
    let tree = &root.read.tree;
    for module in &tree.modules[1..] {
        let mut blocks = Vec::new();
        // A block with no arguments only stands for the caller's configuration.
        let unguarded =
            module.configurations.iter().filter(|(_, own)| !own.arguments.is_empty() && !checks_account(own));
        for ((name, alias), _) in unguarded {
            let settings = source(module, name).and_then(|source| root.stack.config.provider(source));
            if let Some(accounts) = settings.and_then(|(_, settings)| settings.arguments.get(ALLOWED_ACCOUNTS)) {
                let mut body = json!({ ALLOWED_ACCOUNTS: accounts });
                if !alias.is_empty() {
                    body["alias"] = Value::from(&**alias);
                }
                blocks.push(json!({ name: body }));
            }
        }
        if !blocks.is_empty() {
            let file = relative(&module.folder.join("terrane_override.tf.json"), &tree.root().folder);
            root.add_file(portable(&file), format!("{:#}\n", json!({ "provider": blocks })));
        }
    }
}

fn checks_account(configuration: &Configuration) -> bool {
    ACCOUNT_CHECKS.iter().any(|name| configuration.arguments.contains_key(*name))
}

fn source<'a>(module: &'a Module, name: &str) -> Option<&'a str> {
    module.providers.get(name).map(|requirement| without_default_host(&requirement.source))
}

/// Before a number, the name of a local that repeats an expression of a `provider` block.
const LOCAL: &str = "terrane_provider_";

struct Repeater<'a> {
    root: &'a Root<'a>,
    count: usize,
}

impl Repeater<'_> {
    fn all(&mut self, arguments: &Arguments) -> Vec<(String, HclArgument)> {
        arguments.iter().map(|(name, argument)| (name.clone(), self.one(argument))).collect()
    }

    fn one(&mut self, argument: &Argument) -> HclArgument {
        match argument {
            Argument::Value { source, steps, literal } => {
                let local = format!("{LOCAL}{}", self.count);
                self.count += 1;
                HclArgument::Value {
                    reference: Expr::<()>::raw(&format!("local.{local}{steps}")).0,
                    file: self.root.local_file(&local, source),
                    literal: literal.as_ref().map(Node::from_json),
                }
            }
            Argument::Block(block) => HclArgument::Block(self.all(block)),
            Argument::Blocks(blocks) => {
                HclArgument::Blocks(blocks.iter().map(|block| HclArgument::Block(self.all(block))).collect())
            }
            Argument::Computed => HclArgument::Computed,
        }
    }
}
