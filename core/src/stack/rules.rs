//! What holds for every block of a scope: provider aliases, dependencies, earlier ids and waivers.

use super::{Contents, providers::implied_name};
use crate::{
    Block, BlockKind, Error,
    bindings::{ProviderInfo, flag::BARE},
    blocks::address,
    error::Caller,
    expr::node::{Field, Node},
};

/// Something that holds for every block in a scope.
pub(crate) enum Rule {
    MovedFrom(String),
    Provider(&'static ProviderInfo, Node),
    DependsOn(Node),
    Waive { policy: String, reason: String },
}

impl Contents {
    /// Adds `rule` to the component at `scope`, whose blocks start at `first`. One that it cannot follow is an error.
    pub(super) fn add_rule(&mut self, scope: &str, first: usize, rule: Rule, call: Caller) {
        let rules = self.rules.entry(scope.into()).or_default();
        // An import is shared by the whole stack, wherever it was first asked for.
        let is_own = |block: &&mut Block| block.type_name != "terraform_remote_state";
        let mut blocks: Vec<_> = self.blocks[first..].iter_mut().filter(is_own).collect();
        // What a component holds may depend on its settings, but a single block is always of one kind.
        let single = blocks.first().filter(|only| blocks.len() == 1 && *only.id == *scope);
        let problem = match &rule {
            Rule::Provider(info, _) => {
                let (name, has_provider) =
                    (info.name(), |block: &&mut Block| block.kind.has_type() || block.has_state());
                let is_repeated = |rule: &Rule| matches!(rule, Rule::Provider(own, _) if own.source == info.source);
                let is_idle = single.is_some() || blocks.iter().any(has_provider);
                if rules.iter().any(|(rule, _)| is_repeated(rule)) {
                    Some(format!("`{scope}` has an alias of `{name}` already"))
                } else {
                    (is_idle && !blocks.iter().any(|block| block.uses(info)))
                        .then(|| format!("nothing in `{scope}` uses the provider `{name}`"))
                }
            }
            Rule::MovedFrom(_) => single.filter(|only| !only.has_state()).map(|only| no_state(only)),
            Rule::DependsOn(other) if !blocks.iter().any(|block| block.has_state()) => {
                let can_wait = |block: &Block| matches!(block.kind, BlockKind::Data | BlockKind::Ephemeral);
                let problem =
                    single.filter(|only| !can_wait(only)).map(|only| format!("`{}` cannot wait", only.address()));
                blocks.iter_mut().filter(|block| can_wait(block)).for_each(|block| block.meta.depend_on(other.clone()));
                problem
            }
            Rule::DependsOn(_) | Rule::Waive { .. } => None,
        };
        self.errors.extend(problem.map(|problem| no_effect(&problem, call)));
        rules.push((rule, call));
    }

    /// The alias that `block` names itself, or that of the block that it follows, or else that of the innermost scope
    /// that gives its provider one.
    pub(super) fn alias_of<'a>(&'a self, block: &'a Block) -> Option<(Option<&'static ProviderInfo>, &'a Node)> {
        let followed = |block: &&'a Block| {
            let attribute = block.meta.same_provider_as.as_ref().filter(|_| block.meta.field("provider").is_none())?;
            self.block_of(attribute).filter(|other| block.provider.is_some_and(|own| other.uses(own)))
        };
        // Edits could make blocks follow each other in a circle.
        let block = std::iter::successors(Some(block), followed).take(self.blocks.len()).last()?;
        if let Some(own) = block.meta.field("provider") {
            return Some((block.provider, own));
        }
        let mut rules = address::scopes_of(&block.id).filter_map(|scope| self.rules.get(scope)).flatten();
        rules.find_map(|(rule, _)| match rule {
            Rule::Provider(info, alias) if block.uses(info) => Some((Some(*info), alias)),
            _ => None,
        })
    }
}

/// Hands the provider aliases and dependencies of scopes down to their blocks. Module calls take their own aliases.
pub(super) fn apply(contents: &mut Contents) {
    let is_handed_down = |(rule, _): &(Rule, _)| matches!(rule, Rule::Provider(..) | Rule::DependsOn(_));
    let has_rules = contents.rules.values().flatten().any(is_handed_down);
    for index in 0..contents.blocks.len() {
        let block = &contents.blocks[index];
        if !has_rules && block.meta.same_provider_as.is_none() {
            continue;
        }
        let inherits = block.kind.has_type() && block.meta.field("provider").is_none();
        let alias = inherits.then(|| contents.alias_of(block)).flatten().map(|(info, alias)| (info, alias.clone()));
        let block = &mut contents.blocks[index];
        if let Some((info, alias)) = alias {
            block.provider = info;
            block.meta.fields.push(Field::new("provider", BARE, alias));
        }
        for (rule, _) in address::scopes_of(&block.id).filter_map(|scope| contents.rules.get(scope)).flatten() {
            if let (Rule::DependsOn(other), true) = (rule, block.has_state()) {
                block.meta.depend_on(other.clone());
            }
        }
    }
}

pub(super) fn no_state(block: &Block) -> String {
    format!("`{}` is not a resource or module", block.address())
}

pub(super) fn no_effect(problem: &str, call: Caller) -> Error {
    Error::at(call, format!("this call would have no effect: {problem}"))
        .help("remove it, or move it to what it is for")
}

impl Block {
    pub(super) fn has_state(&self) -> bool {
        matches!(self.kind, BlockKind::Resource | BlockKind::Module)
    }

    fn uses(&self, provider: &ProviderInfo) -> bool {
        match (&self.meta.call, self.provider) {
            (Some(call), _) => call.info.providers.iter().any(|(_, source)| *source == provider.source),
            (None, Some(own)) => self.kind != BlockKind::Provider && own.source == provider.source,
            (None, None) => self.meta.is_untyped && implied_name(self) == provider.name(),
        }
    }
}
