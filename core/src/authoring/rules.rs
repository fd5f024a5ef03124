//! The scopes of a stack, and what holds for every block in one: provider aliases, dependencies, earlier ids and waivers.

use std::{collections::HashMap, iter::successors, sync::Arc};

use crate::{
    Error,
    blocks::{Block, Blocks, ScopeId},
    error::Caller,
    expr::node::{BlockId, Name, Node},
    schema::{BlockKind, ProviderInfo},
};

/// Something that holds for every block in a scope.
#[derive(Clone)]
pub(crate) enum Rule {
    MovedFrom(String),
    Provider(&'static ProviderInfo, Node),
    DependsOn(Node),
    Waive { policy: String, reason: String },
}

/// What an id is used for. Two things in one scope may have the same id if their namespaces do not clash.
#[doc(hidden)]
pub struct Namespace {
    pub(crate) kind: BlockKind,
    /// The kind and type of a single block. A component has none, since it may add blocks of any type.
    pub(crate) block_type: Option<(BlockKind, Name)>,
}

/// The scopes of one stack. The first is the stack's own.
pub(crate) struct Scopes {
    all: Vec<ScopeEntry>,
    /// The latest scope with each path of ids.
    by_id: HashMap<Arc<str>, ScopeId>,
}

pub(crate) struct ScopeEntry {
    /// The ids from the stack down to it, joined with `/`.
    pub id: Arc<str>,
    /// Each with the call that gave it.
    pub rules: Vec<(Rule, Caller)>,
    parent: Option<ScopeId>,
    /// The scope before it that has the same `id`.
    namesake: Option<ScopeId>,
    /// What its id is used for, and the call that made it. The stack's own has neither.
    usage: Option<(Namespace, Caller)>,
    /// A reference to the block that has this id itself.
    block: Option<Node>,
}

impl Namespace {
    pub(crate) const COMPONENT: Self = Self::of(BlockKind::Resource);

    pub(crate) const fn of(kind: BlockKind) -> Self {
        Self { kind, block_type: None }
    }

    fn clashes_with(&self, other: &Self) -> bool {
        let types = self.block_type.as_ref().zip(other.block_type.as_ref());
        self.kind == other.kind && types.is_none_or(|(own, other)| own == other)
    }
}

impl Default for Scopes {
    fn default() -> Self {
        let root = ScopeEntry {
            id: Arc::default(),
            rules: Vec::new(),
            parent: None,
            namesake: None,
            usage: None,
            block: None,
        };
        Self { all: vec![root], by_id: HashMap::new() }
    }
}

impl Scopes {
    /// Adds a scope at the path `id`. Returns it, with the call that made an earlier one that it clashes with.
    pub(super) fn add(
        &mut self,
        parent: ScopeId,
        id: Arc<str>,
        namespace: Namespace,
        call: Caller,
    ) -> (ScopeId, Option<Caller>) {
        let scope = ScopeId(self.all.len());
        let namesake = self.by_id.insert(id.clone(), scope);
        let mut earlier = self.namesakes(namesake).filter_map(|entry| entry.usage.as_ref());
        let clash = earlier.find(|(other, _)| other.clashes_with(&namespace)).map(|(_, call)| *call);
        drop(earlier);
        let (parent, usage) = (Some(parent), Some((namespace, call)));
        self.all.push(ScopeEntry { id, rules: Vec::new(), parent, namesake, usage, block: None });
        (scope, clash)
    }

    /// Notes the block that has the scope's own id, unless one has it already.
    pub(super) fn set_block(&mut self, scope: ScopeId, reference: &Node) {
        self.all[scope.0].block.get_or_insert_with(|| reference.clone());
    }

    /// References to the blocks that have the path `id`.
    pub(super) fn blocks_at(&self, id: &str) -> impl Iterator<Item = &Node> {
        self.namesakes(self.by_id.get(id).copied()).filter_map(|entry| entry.block.as_ref())
    }

    /// The scope of `block` and each scope around it, from the innermost to the stack's own.
    pub fn around(&self, block: &Block) -> impl Iterator<Item = &ScopeEntry> + use<'_> {
        successors(Some(&self.all[block.scope.0]), |entry| Some(&self.all[entry.parent?.0]))
    }

    /// The rules that hold for `block`, from those of the innermost scope on.
    pub fn rules_for(&self, block: &Block) -> impl Iterator<Item = &Rule> + use<'_> {
        self.around(block).flat_map(|entry| &entry.rules).map(|(rule, _)| rule)
    }

    /// The rules of all scopes.
    pub fn rules(&self) -> impl Iterator<Item = &(Rule, Caller)> {
        self.all.iter().flat_map(|entry| &entry.rules)
    }

    /// Adds `rule` to the component at `scope`, whose blocks start at `first`. One that has no effect is an error.
    pub(super) fn add_rule(
        &mut self,
        scope: ScopeId,
        (blocks, first): (&mut Blocks, BlockId),
        rule: Rule,
        call: Caller,
    ) -> Result<(), Error> {
        let ScopeEntry { id, rules, .. } = &mut self.all[scope.0];
        // An import is shared by the whole stack, wherever it was first asked for.
        let mut blocks: Vec<_> =
            blocks.since_mut(first).filter(|block| block.type_name != "terraform_remote_state").collect();
        // What a component holds may depend on its settings, but a single block is always of one kind.
        let single = blocks.first().filter(|only| blocks.len() == 1 && only.scope == scope);
        let problem = match &rule {
            Rule::Provider(info, _) => {
                let has_provider = |block: &&mut Block| block.kind.has_type() || block.kind.has_state();
                let is_repeated = |rule: &Rule| matches!(rule, Rule::Provider(own, _) if own.source == info.source);
                let could_use_it = single.is_some() || blocks.iter().any(has_provider);
                if rules.iter().any(|(rule, _)| is_repeated(rule)) {
                    Some(format!("`{id}` has an alias of `{}` already", info.name()))
                } else {
                    (could_use_it && !blocks.iter().any(|block| block.uses(info)))
                        .then(|| format!("nothing in `{id}` uses the provider `{}`", info.name()))
                }
            }
            Rule::MovedFrom(_) => single.filter(|only| !only.kind.has_state()).map(|only| no_state(only)),
            Rule::DependsOn(other) if !blocks.iter().any(|block| block.kind.has_state()) => {
                let can_wait = |block: &Block| matches!(block.kind, BlockKind::Data | BlockKind::Ephemeral);
                let problem =
                    single.filter(|only| !can_wait(only)).map(|only| format!("`{}` cannot wait", only.address()));
                blocks.iter_mut().filter(|block| can_wait(block)).for_each(|block| block.meta.depend_on(other.clone()));
                problem
            }
            Rule::DependsOn(_) | Rule::Waive { .. } => None,
        };
        rules.push((rule, call));
        problem.map_or(Ok(()), |problem| Err(no_effect(&problem, call)))
    }

    /// The alias that `block` names itself, or that of the block that it follows, or else that of the innermost scope
    /// that gives its provider one.
    pub fn alias_of<'a>(
        &'a self,
        block: &'a Block,
        blocks: &'a Blocks,
    ) -> Option<(Option<&'static ProviderInfo>, &'a Node)> {
        let followed = |block: &&'a Block| {
            let attribute = block.meta.same_provider_as.as_ref().filter(|_| block.meta.field("provider").is_none())?;
            blocks.owner_of(attribute).filter(|other| block.provider.is_some_and(|own| other.uses(own)))
        };
        // Edits could make blocks follow each other in a circle.
        let block = successors(Some(block), followed).take(blocks.next_id().0).last()?;
        if let Some(own) = block.meta.field("provider") {
            return Some((block.provider, own));
        }
        self.rules_for(block).find_map(|rule| match rule {
            Rule::Provider(info, alias) if block.uses(info) => Some((Some(*info), alias)),
            _ => None,
        })
    }

    fn namesakes(&self, latest: Option<ScopeId>) -> impl Iterator<Item = &ScopeEntry> {
        let entry = |scope: Option<ScopeId>| Some(&self.all[scope?.0]);
        successors(entry(latest), move |later| entry(later.namesake))
    }
}

pub(crate) fn no_state(block: &Block) -> String {
    format!("`{}` is not a resource or module", block.address())
}

pub(crate) fn no_effect(problem: &str, call: Caller) -> Error {
    Error::at(call, format!("this call would have no effect: {problem}"))
        .help("remove it, or move it to what it is for")
}
