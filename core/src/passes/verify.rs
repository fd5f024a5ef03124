//! Refuses, at the user's line, what Terraform would refuse later or should never be given.

use std::{collections::HashMap, sync::Arc};

use serde_json::json;
use terrane_common::address;

use crate::{
    Error,
    blocks::{
        Block, Blocks, Source, ids,
        literals::{certain_credential, credential, holds_literal_text},
    },
    expr::node::{Binding, Field, Function, Kind, Node, mark},
    live::{Feature, Site},
    schema::{
        BlockKind,
        flag::{BARE, LITERAL, REQUIRED, SENSITIVE, TRANSIENT, UNTYPED, WRITE_ONLY},
    },
};

/// Names that Terraform keeps for the arguments of a module call.
const RESERVED_VARIABLES: [&str; 9] =
    ["count", "depends_on", "for_each", "lifecycle", "locals", "provider", "providers", "source", "version"];

/// By the name of each one's variable.
pub(super) type SecretUses = HashMap<Arc<str>, SecretUse>;

/// How the stack uses one secret setting.
pub(super) struct SecretUse {
    pub source: Source,
    /// Whether it goes anywhere that is kept in state, which rules out an ephemeral variable.
    pub stored: bool,
}

struct Verifier<'a> {
    site: &'a Site,
    blocks: &'a Blocks,
    block: &'a Block,
    /// The argument being visited.
    argument: &'a str,
    loops: Vec<Binding>,
    errors: &'a mut Vec<Error>,
    secrets: SecretUses,
}

#[derive(Clone, Copy)]
struct Position {
    stored: bool,
    /// Inside an expression whose ephemeral mark has been judged as a whole.
    judged: bool,
    /// Inside a `dynamic` block over a collection that is known to be empty.
    is_unused: bool,
}

/// Checks the blocks, and returns the secret settings that they use.
pub(super) fn verify(site: &Site, blocks: &Blocks, errors: &mut Vec<Error>) -> SecretUses {
    let Some(block) = blocks.iter().next() else { return SecretUses::new() };
    let mut verifier =
        Verifier { site, blocks, block, argument: "", loops: Vec::new(), errors, secrets: HashMap::new() };
    blocks.iter().for_each(|block| verifier.block(block));
    verifier.secrets
}

impl<'a> Verifier<'a> {
    fn block(&mut self, block: &'a Block) {
        self.block = block;
        // A bad id has been reported already, so this is about a pinned name.
        let needs_name = !block.kind.is_anonymous() && block.kind != BlockKind::Provider;
        if needs_name && !address::is_name(&block.name) && block.name != ids::name_of(&block.id) {
            let help = "an address is the block's own type, a dot, and a name of letters, digits, `_` and `-`";
            self.errors.push(block.error(format!("`{}` is not a valid address", block.address())).help(help));
        }
        match block.kind {
            BlockKind::Variable if RESERVED_VARIABLES.contains(&block.name.as_str()) => {
                self.errors.push(block.error(format!("Terraform does not allow a variable named `{}`", block.name)));
            }
            BlockKind::Variable if block.is_true("ephemeral") => self.feature(Feature::EPHEMERAL),
            BlockKind::Ephemeral => self.feature(Feature::EPHEMERAL),
            BlockKind::Action => self.feature(Feature::ACTIONS),
            BlockKind::Removed => self.feature(Feature::REMOVED),
            BlockKind::Import if Field::find(&block.arguments, "identity").is_some() => self.feature(Feature::IDENTITY),
            BlockKind::Import if !block.meta.bindings.is_empty() => self.feature(Feature::IMPORT_EACH),
            _ => {}
        }
        if Field::find(&block.arguments, "lifecycle").is_some() && !block.get("lifecycle.enabled").0.is_null() {
            self.feature(Feature::ENABLED);
        }
        let is_provider = block.kind == BlockKind::Provider;
        let is_untyped =
            block.provider.is_none() && block.kind.has_type() && !block.type_name.starts_with("terraform_");
        let credential = if is_provider { credential } else { certain_credential };
        for field in block.arguments.iter().filter(|field| is_provider || (is_untyped && !field.is(SENSITIVE))) {
            if let Some(name) = credential(&field.name, &field.value) {
                self.argument = name;
                self.refuse_literal_secret();
            }
        }
        self.argument = "";
        let stored = !matches!(block.kind, BlockKind::Provider | BlockKind::Ephemeral | BlockKind::Check);
        self.fields(&block.arguments, Position { stored, judged: false, is_unused: false });
    }

    fn fields(&mut self, fields: &'a [Field], position: Position) {
        let outer = self.argument;
        for field in fields {
            // The keys of a map are data, and say less than the name of the argument that holds it.
            self.argument = if field.flags & !UNTYPED != 0 || outer.is_empty() { &field.name } else { outer };
            if field.flags != 0 {
                self.flags(field, position);
            }
            let stored = position.stored && !field.is(WRITE_ONLY | TRANSIENT | BARE);
            self.node(&field.value, Position { stored, ..position });
        }
        self.argument = outer;
    }

    fn flags(&mut self, field: &Field, position: Position) {
        let value = &field.value;
        if field.is(REQUIRED) && value.is_null() && !position.is_unused {
            self.fail("is required, but is null", "give it a value");
        }
        if field.is(SENSITIVE) && holds_literal_text(value) {
            self.refuse_literal_secret();
        }
        if field.is(WRITE_ONLY) && !value.is_null() {
            self.feature(Feature::WRITE_ONLY);
        }
        if field.is(LITERAL) && !is_literal(value) && !matches!(value.kind(), Some(Kind::Invalid(_))) {
            self.fail("must be a literal", "Terraform evaluates no expression here; compute it in Rust");
        }
        if !field.is(BARE) {
            return;
        }
        let members = match value.kind() {
            Some(Kind::List(members)) => members.as_slice(),
            _ => std::slice::from_ref(value),
        };
        let is_kind = |root: Option<&Kind>, kinds: &[BlockKind]| {
            let Some(Kind::Reference(target)) = root else { return false };
            target.stack != self.site.path || kinds.contains(&target.kind)
        };
        let (valid, wanted): (&dyn Fn(&Node) -> bool, _) = match &*field.name {
            "ignore_changes" => (
                &|member| member.as_text().is_some() || matches!(root(member), Some(Kind::Bound(..))),
                "attributes of the resource itself, with nothing computed from them",
            ),
            "replace_triggered_by" => (
                &|member| is_kind(root(member), &[BlockKind::Resource]),
                "managed resources or their attributes; put any other value in a `TerraformData`",
            ),
            "to" => (
                &|member| {
                    matches!(root(member), Some(Kind::Raw(_)))
                        || is_kind(root(member), &[BlockKind::Resource, BlockKind::Module])
                },
                "a resource or one instance",
            ),
            "actions" => (&|member| is_kind(root(member), &[BlockKind::Action]), "actions"),
            "depends_on" => (
                &|member| matches!(root(member), Some(Kind::Reference(_) | Kind::Raw(_))),
                "handles that `add` returned",
            ),
            _ => return,
        };
        if !members.iter().all(valid) {
            self.fail("is given something that is not a plain reference", &format!("it takes {wanted}"));
        }
    }

    fn node(&mut self, node: &'a Node, mut position: Position) {
        let Some(kind) = node.kind() else { return };
        let is_structure = |kind: &Kind| matches!(kind, Kind::Object(_) | Kind::List(_) | Kind::Dynamic(_));
        let is_structure = match kind {
            Kind::Call(Function { name: "one", .. }, only) => {
                only.first().and_then(Node::kind).is_some_and(is_structure)
            }
            _ => is_structure(kind),
        };
        if !is_structure && !position.judged {
            position.judged = true;
            if position.stored && node.has(mark::EPHEMERAL) {
                let help =
                    "only providers, provisioners, ephemeral resources and write-only arguments (`…_wo`) take one";
                self.fail("is stored in state, but is given an ephemeral value", help);
            }
        }
        match kind {
            Kind::Object(fields) => return self.fields(fields, position),
            Kind::Dynamic(items) => {
                for item in items {
                    let each = item.each.as_ref().map(|(over, binding)| (over, *binding));
                    let known = each.and_then(|(over, _)| over.evaluate());
                    let is_empty = known.is_some_and(|over| over == json!([]) || over == json!({}));
                    let position = Position { is_unused: position.is_unused || is_empty, ..position };
                    self.within(each, [item.key.as_ref(), Some(&item.body), None], position);
                }
                return;
            }
            Kind::For(each) => {
                let body = [each.key.as_ref(), Some(&each.value), each.condition.as_ref()];
                return self.within(Some((&each.over, each.binding)), body, position);
            }
            Kind::Invalid(message) => {
                let error =
                    self.block.error(format!("in `{}` of `{}`: {message}", self.argument, self.block.address()));
                self.errors.push(error);
            }
            Kind::Bound(binding, ..)
                if !self.loops.contains(binding) && self.block.meta.bindings.iter().all(|(own, _)| own != binding) =>
            {
                self.fail("uses a closure's parameter outside that closure", "use the handle that `add` returns");
            }
            Kind::Reference(target) if target.stack != self.site.path => {
                let message = format!(
                    "`{}` refers to `{}` of another stack, `{}`",
                    self.block.address(),
                    target.id,
                    target.stack
                );
                let error = self.block.error(message).see(target.location, "added to that stack here");
                self.errors.push(error.help("export a `Contract` there and import it here"));
            }
            Kind::Attribute(object, name) => self.require_instance(object, name),
            Kind::Secret(name) => {
                let usage =
                    self.secrets.entry(name.clone()).or_insert(SecretUse { source: self.block.source, stored: false });
                usage.stored |= position.stored || self.block.kind == BlockKind::Local;
            }
            Kind::Call(function, _) => {
                Feature::of_function(function).into_iter().for_each(|feature| self.feature(feature))
            }
            _ => {}
        }
        kind.for_each_child(&mut |child| self.node(child, position));
    }

    fn within(&mut self, each: Option<(&'a Node, Binding)>, body: [Option<&'a Node>; 3], position: Position) {
        let depth = self.loops.len();
        if let Some((over, binding)) = each {
            self.node(over, position);
            self.loops.push(binding);
        }
        body.into_iter().flatten().for_each(|node| self.node(node, position));
        self.loops.truncate(depth);
    }

    /// `Scope::find` gives one handle for all instances of a block, and only an instance has attributes.
    fn require_instance(&mut self, object: &Node, name: &str) {
        let Some(Kind::Reference(target)) = object.kind() else { return };
        let block = self.blocks.get(target.block).filter(|_| target.stack == self.site.path);
        let Some((block, repetition)) = block.and_then(|block| Some((block, block.repetition()?))) else { return };
        if repetition.lacks_key(name, self.blocks) {
            let problem = format!("reads `{name}` of `{}`, which has `count` or `for_each`", block.address());
            self.fail(&problem, "pick an instance with `get` on the handle that `add` returned");
        }
    }

    fn refuse_literal_secret(&mut self) {
        let help = "use a `Secret` setting, a sensitive variable or a generated value; wrap text that is no secret in `not_secret(…)`";
        self.fail("is sensitive, and its text would be written into the configuration", help);
    }

    fn feature(&mut self, feature: Feature) {
        if let Err((message, help)) = self.site.config.engines.support(feature) {
            self.errors.push(self.block.error(message).help(help));
        }
    }

    fn fail(&mut self, problem: &str, help: &str) {
        let error = self.block.error(format!("`{}` of `{}` {problem}", self.argument, self.block.address()));
        self.errors.push(error.help(help));
    }
}

/// What a chain of attributes and indexes starts from.
fn root(node: &Node) -> Option<&Kind> {
    match node.kind()? {
        Kind::Attribute(inner, _) | Kind::Index(inner, _) => root(inner),
        kind => Some(kind),
    }
}

fn is_literal(node: &Node) -> bool {
    !node.contains(&|kind| !matches!(kind, Kind::List(_) | Kind::Object(_) | Kind::Public(_)))
}
