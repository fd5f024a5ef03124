//! Policies: rules that every stack is checked against, after all edits and transforms.

use std::{fmt::Display, sync::Arc};

use crate::{
    Any, Error, Expr, IntoExpr, List,
    authoring::{Rule, Scopes},
    blocks::{Block, Blocks, Origin, ResourceType, values_per_instance},
    expr::node::{BlockId, Kind, Node},
    live::Site,
    manifest::Waived,
    schema::BlockKind,
};

/// A named rule. [`App::policy`](crate::App::policy) checks every stack against it.
#[derive(Clone)]
pub struct Policy {
    name: String,
    check: Arc<dyn Fn(&mut Review<'_>) + Send + Sync>,
}

/// One stack's final blocks, and what a policy finds in them.
pub struct Review<'a> {
    site: &'a Site,
    blocks: &'a Blocks,
    resources: &'a [&'a Block],
    findings: Vec<Finding<'a>>,
}

/// The instance of a block that a value is read from. [`Review::reference`] finds it.
#[non_exhaustive]
pub struct Reference<'a> {
    /// The block.
    pub block: &'a Block,
    /// The instance's key, or null if the value gives none.
    pub key: Expr<Any>,
    /// The attribute that is read, or empty.
    pub attribute: String,
    blocks: &'a Blocks,
}

struct Finding<'a> {
    block: &'a Block,
    message: String,
    /// The condition, if only Terraform can tell whether it holds.
    unknown: Option<Node>,
}

/// Policies that are on in every [`App`](crate::App) that links the crate which declares them.
#[doc(hidden)]
pub struct DefaultPolicies(pub fn() -> Vec<Policy>);
inventory::collect!(DefaultPolicies);

/// Turns policies on in every [`App`](crate::App) that uses this crate. It takes a `fn() -> Vec<Policy>`.
#[macro_export]
macro_rules! default_policies {
    ($policies:expr) => {
        $crate::bindings::inventory::submit! { $crate::bindings::DefaultPolicies($policies) }
    };
}

impl Policy {
    /// A policy called `name`, which is how findings and waivers refer to it.
    pub fn new(name: &str, check: impl Fn(&mut Review<'_>) + Send + Sync + 'static) -> Self {
        Self { name: name.to_owned(), check: Arc::new(check) }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn defaults() -> Vec<Self> {
        let mut policies: Vec<_> = inventory::iter::<DefaultPolicies>().flat_map(|policies| policies.0()).collect();
        policies.sort_by(|a, b| a.name.cmp(&b.name));
        policies
    }
}

impl<'a> Review<'a> {
    /// Where the stack runs.
    pub fn site(&self) -> &'a Site {
        self.site
    }

    /// Whether the blocks are the instances in a plan. There, a value that is not known stays so until apply, and cannot
    /// become a precondition.
    pub fn is_plan(&self) -> bool {
        self.blocks().next().is_some_and(|block| matches!(block.origin, Origin::Plan(_)))
    }

    /// Every block, provider configurations included.
    pub fn blocks(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.blocks.iter()
    }

    /// The managed resources.
    pub fn resources(&self) -> &'a [&'a Block] {
        self.resources
    }

    /// The managed resources of one Terraform type, typed or not.
    pub fn named<'b>(&self, type_name: &'b str) -> impl Iterator<Item = &'a Block> + use<'a, 'b> {
        self.resources.iter().copied().filter(move |block| block.type_name == type_name)
    }

    /// Each block of type `T`, with its [`arguments`](Block::arguments).
    pub fn all<T: ResourceType>(&self) -> impl Iterator<Item = (&'a Block, Expr<T>)> + use<'a, T> {
        self.blocks().filter_map(|block| Some((block, block.arguments()?)))
    }

    /// The block whose attribute `value` is, such as the bucket that a `bucket` argument refers to.
    pub fn referent<T>(&self, value: &Expr<T>) -> Option<&'a Block> {
        let object = match value.0.kind()? {
            Kind::Attribute(object, _) => object,
            _ => &value.0,
        };
        self.blocks.get(object.instance_of().filter(|target| target.stack == self.site.path)?.block)
    }

    /// Like [`referent`](Self::referent), but also tells which instance and attribute.
    pub fn reference<T>(&self, value: &Expr<T>) -> Option<Reference<'a>> {
        let block = self.referent(value)?;
        let (mut object, attribute) = match value.0.kind()? {
            Kind::Attribute(object, name) => (object, name.to_string()),
            _ => (&value.0, String::new()),
        };
        let mut keys = Vec::new();
        while let Some(Kind::Index(inner, key)) = object.kind() {
            keys.insert(0, key.clone());
            object = inner;
        }
        if let Some(Kind::Bound(binding, ..)) = object.kind() {
            keys.insert(0, binding.key());
        }
        let key = if keys.len() > 1 { Node::list(keys) } else { keys.pop().unwrap_or(Node::Null) };
        Some(Reference { block, key: Expr::of(key), attribute, blocks: self.blocks })
    }

    /// Each block that some part of `value` refers to, in the order of [`blocks`](Self::blocks). In a plan, an unknown
    /// value refers to the instances that its expression mentions and that are not wholly known themselves.
    pub fn sources<T>(&self, value: &Expr<T>) -> Vec<&'a Block> {
        let mut ids = Vec::new();
        value.0.for_each_node(u8::MAX, &mut |kind| match kind {
            Kind::Reference(target) if target.stack == self.site.path => ids.push(target.block.0),
            _ => {}
        });
        ids.sort();
        ids.dedup();
        ids.into_iter().filter_map(|id| self.blocks.get(BlockId(id))).collect()
    }

    /// What `value`, made from the arguments of `block`, is in each of its instances. Synth knows the list's members
    /// if it knows the block's `count` or the keys of its `for_each`.
    pub fn per_instance(&self, block: &Block, value: impl IntoExpr<Any>) -> Expr<List<Any>> {
        Expr::of(values_per_instance(block, &value.into_expr().0, self.blocks))
    }

    /// Reports `message` about `block` unless `condition` holds for each of its instances.
    ///
    /// A condition that synth cannot decide becomes a precondition of the block, so Terraform decides it before any
    /// change. Where the block cannot have one, it is reported. So word `message` as what is needed, such as "keep logs
    /// for 30 days", and not as what is wrong.
    pub fn require(&mut self, block: &'a Block, condition: impl IntoExpr<bool>, message: impl Display) {
        let condition = condition.into_expr().0;
        match condition.evaluate() {
            Some(serde_json::Value::Bool(true)) => {}
            Some(_) => self.findings.push(Finding { block, message: message.to_string(), unknown: None }),
            None => self.require_of_instances(block, condition, &message),
        }
    }

    /// Like [`require`](Self::require), with the test written in Rust. A value that synth cannot tell is reported.
    pub fn require_known(
        &mut self,
        block: &'a Block,
        value: impl IntoExpr<Any>,
        test: impl FnOnce(&serde_json::Value) -> bool,
        message: impl Display,
    ) {
        match value.into_expr().known() {
            Some(value) => self.require(block, test(&value), message),
            None => self.findings.push(Finding { block, message: message.to_string(), unknown: Some(Node::Null) }),
        }
    }

    /// Reports `message` about `block`.
    pub fn deny(&mut self, block: &'a Block, message: impl Display) {
        self.require(block, false, message);
    }

    fn require_of_instances(&mut self, block: &'a Block, condition: Node, message: &dyn Display) {
        if let Some(repetition) = block.repetition()
            && let Some(keys) = repetition.keys(self.blocks)
        {
            let results: Vec<_> =
                keys.iter().map(|key| repetition.at(key, &condition, self.blocks).evaluate()).collect();
            if let Some(index) = results.iter().position(|result| result.as_ref().is_some_and(|known| *known != true)) {
                let message = format!("{message} (in its instance `[{}]`)", keys[index].evaluate().unwrap_or_default());
                return self.findings.push(Finding { block, message, unknown: None });
            }
            if results.iter().all(Option::is_some) {
                return;
            }
        }
        self.findings.push(Finding { block, message: message.to_string(), unknown: Some(condition) });
    }
}

impl Reference<'_> {
    /// Like [`Block::get`], for this instance.
    pub fn get(&self, path: &str) -> Expr<Any> {
        let value = self.block.get(path);
        match self.block.repetition() {
            Some(repetition) => Expr::of(repetition.at(&self.key.0, &value.0, self.blocks)),
            None => value,
        }
    }
}

/// What the policies found in one stack.
#[derive(Default)]
pub(crate) struct Verdict {
    pub errors: Vec<Error>,
    waived: Vec<Waived>,
    /// The conditions that only Terraform can decide, each with its block and message.
    preconditions: Vec<(BlockId, Node, String)>,
}

impl Verdict {
    /// Adds the preconditions to `blocks` and the errors to `errors`. Returns the findings that were waived.
    pub(super) fn apply(mut self, blocks: &mut Blocks, errors: &mut Vec<Error>) -> Vec<Waived> {
        for (id, condition, message) in self.preconditions {
            blocks[id].meta.lifecycle.assert("precondition", Expr::of(condition), Expr::new(message));
        }
        errors.append(&mut self.errors);
        self.waived.dedup_by(|a, b| (&a.policy, &a.address) == (&b.policy, &b.address));
        self.waived
    }
}

/// Runs `policies`, and keeps their findings about the blocks that `is_judged` accepts.
pub(crate) fn enforce(
    blocks: &Blocks,
    scopes: &Scopes,
    policies: &[Policy],
    site: &Site,
    is_judged: &dyn Fn(BlockId) -> bool,
) -> Verdict {
    let mut verdict = Verdict::default();
    for (rule, call) in scopes.rules() {
        if let Rule::Waive { policy, reason } = rule {
            verdict.errors.extend(waiver_problem(policy, reason, policies, |message| Error::at(*call, message)));
        }
    }
    let resources: Vec<_> = blocks.iter().filter(|block| block.kind == BlockKind::Resource).collect();
    for policy in policies {
        let mut review = Review { site, blocks, resources: &resources, findings: Vec::new() };
        (policy.check)(&mut review);
        for Finding { block, message, unknown } in review.findings {
            if !is_judged(block.block_id) {
                continue;
            }
            let (name, address) = (&policy.name, block.address());
            if let Some(reason) = waiver(scopes, site, name, block) {
                verdict.waived.push(Waived { policy: name.clone(), address, reason: reason.to_owned() });
                continue;
            }
            let (message, remedy) = match unknown {
                Some(condition) if can_be_precondition(block, &condition) => {
                    verdict.preconditions.push((block.block_id, condition, format!("Policy {name}: {message}")));
                    continue;
                }
                Some(condition) => {
                    let (cause, remedy) = why_unknown(block, &condition);
                    let head = format!("`{address}` cannot be shown to meet policy `{name}`");
                    (format!("{head}: {cause}. The policy's rule is: {message}"), remedy)
                }
                None => (format!("`{address}` breaks policy `{name}`: {message}"), "change it"),
            };
            let help = format!("{remedy}, or give a reason in `.waive(\"{name}\", …)` or `[terrane.waivers.{name}]`");
            verdict.errors.push(block.error(message).help(help));
        }
    }
    verdict
}

/// What keeps `condition` from being decided, and the remedy.
fn why_unknown(block: &Block, condition: &Node) -> (String, &'static str) {
    if !matches!(block.origin, Origin::Plan(_)) {
        return ("a value is not known until plan or apply".to_owned(), "use a value that synth knows");
    }
    let is_needed = |part: &Kind| {
        let is_unknown = matches!(part, Kind::Raw(_)) || matches!(part, Kind::Reference(to) if to.value.is_none());
        is_unknown && condition.contains(&|kind| std::ptr::eq(kind, part))
    };
    let argument = block.arguments.iter().find(|field| field.value.contains(&is_needed));
    let what = argument.map_or_else(|| "a value".to_owned(), |field| format!("the value of `{}`", field.name));
    (format!("{what} is not known until apply"), "use a value that the plan knows, apply what it comes from first")
}

/// What is wrong with a waiver, if anything.
pub(crate) fn waiver_problem(
    name: &str,
    reason: &str,
    policies: &[Policy],
    error: impl Fn(String) -> Error,
) -> Option<Error> {
    if policies.iter().all(|policy| policy.name != name) {
        return Some(
            error(format!("there is no policy `{name}` to waive")).suggest(name, policies.iter().map(Policy::name)),
        );
    }
    reason.trim().is_empty().then(|| error(format!("the waiver of `{name}` needs a reason")))
}

fn waiver<'a>(scopes: &'a Scopes, site: &'a Site, name: &str, block: &Block) -> Option<&'a str> {
    let in_rust = scopes.rules_for(block).find_map(|rule| match rule {
        Rule::Waive { policy, reason } if policy == name => Some(reason.as_str()),
        _ => None,
    });
    in_rust.or_else(|| Some(&site.config.waivers.get(name).filter(|waiver| waiver.covers(&block.address()))?.reason))
}

/// Terraform wants a precondition to refer to something, and that something cannot wait for the block itself.
fn can_be_precondition(block: &Block, condition: &Node) -> bool {
    let is_own = |kind: &Kind| matches!(kind, Kind::Reference(target) if target.block == block.block_id);
    let is_unplanned = |kind: &Kind| matches!(kind, Kind::Raw(parts) if parts.is_empty());
    let refers = |kind: &Kind| match kind {
        Kind::Bound(binding, ..) => block.meta.bindings.iter().any(|(own, _)| own == binding),
        kind => matches!(kind, Kind::Reference(_) | Kind::Secret(_)),
    };
    matches!(block.kind, BlockKind::Resource | BlockKind::Data | BlockKind::Ephemeral)
        && !matches!(block.origin, Origin::Plan(_))
        && condition.contains(&refers)
        && !condition.contains(&|kind| is_own(kind) || is_unplanned(kind))
}
