//! Which instances a block has, and what a value is in each, so that policies can judge them one by one.

use serde_json::Value;

use super::{Block, Blocks, block::Role};
use crate::{
    Any, Expr, Number,
    expr::node::{Binding, Field, For, Function, Kind, Node, Part},
    func,
    schema::BlockKind,
};

/// The greatest `count` whose instances synth lists. The engine judges a greater one.
const MAX_LISTED: u64 = 10_000;
/// The most blocks that are followed when each repeats over the one before.
const MAX_FOLLOWED: u8 = 16;

/// A block's `count` or `for_each`.
pub(crate) struct Repetition<'a> {
    is_count: bool,
    over: &'a Node,
    binding: Binding,
}

impl Block {
    /// Its `each.key` or `count.index`, or null if it is not repeated.
    pub fn instance_key(&self) -> Expr<Any> {
        Expr::of(self.instance_binding().map_or(Node::Null, Binding::key))
    }

    /// Whether it always has exactly one instance: it has no `count`, `for_each` or `enabled`.
    pub fn is_single(&self) -> bool {
        self.repetition().is_none() && self.meta.lifecycle.get("enabled").is_none()
    }

    pub(crate) fn repetition(&self) -> Option<Repetition<'_>> {
        // An escape hatch sets either as a plain argument.
        let given = |name| self.meta.field(name).or_else(|| Some(&Field::find(&self.arguments, name)?.value));
        let (is_count, over) =
            given("count").map(|count| (true, count)).or_else(|| Some((false, given("for_each")?)))?;
        Some(Repetition { is_count, over, binding: self.instance_binding().unwrap_or_else(Binding::new) })
    }

    fn instance_binding(&self) -> Option<Binding> {
        self.meta
            .bindings
            .iter()
            .find(|(_, role)| matches!(role, Role::Each | Role::Count))
            .map(|(binding, _)| *binding)
    }
}

/// The list of what `value` is in each instance of `block`. `blocks` are all those of its stack.
pub(crate) fn values_per_instance(block: &Block, value: &Node, blocks: &Blocks) -> Node {
    let Some(repetition) = block.repetition() else {
        let (one, none) = (Node::list(vec![value.clone()]), Node::list(Vec::new()));
        let Some(enabled) = block.meta.lifecycle.get("enabled") else { return one };
        return match enabled.evaluate() {
            Some(Value::Bool(is_enabled)) => {
                if is_enabled {
                    one
                } else {
                    none
                }
            }
            _ => Node::new(Kind::Select(enabled.clone(), one, none)),
        };
    };
    if let Some(keys) = repetition.keys(blocks) {
        return Node::list(keys.iter().map(|key| repetition.at(key, value, blocks)).collect());
    }
    let Repetition { binding, is_count, over } = repetition;
    let is_direct = !is_count && same_keys(over, blocks, MAX_FOLLOWED).is_none();
    let value = if is_direct { value.clone() } else { repetition.at(&binding.key(), value, blocks) };
    For::new(&repetition.source(blocks, MAX_FOLLOWED), binding, None, value).into()
}

impl Repetition<'_> {
    /// The key of each instance, if synth can tell.
    pub fn keys(&self, blocks: &Blocks) -> Option<Vec<Node>> {
        let source = self.source(blocks, MAX_FOLLOWED);
        if let Some(Kind::Object(fields)) = source.kind() {
            return Some(fields.iter().map(|field| Node::text(&field.name)).collect());
        }
        match source.evaluate()? {
            Value::Array(keys) => Some(keys.iter().map(Node::from_json).collect()),
            Value::Object(entries) => Some(entries.keys().map(|key| Node::text(key)).collect()),
            _ => None,
        }
    }

    /// Whether literals alone decide if there are instances. Synth may still be unable to compute that.
    pub fn may_be_empty_by_settings(&self) -> bool {
        let has_members = matches!(self.over.unconverted().kind(), Some(Kind::List(members)) if !members.is_empty());
        let is_outside = |kind: &Kind| matches!(kind, Kind::Reference(target) if target.kind != BlockKind::Local);
        !has_members && !self.over.contains(&is_outside) && self.over.evaluate().is_none()
    }

    /// Whether it is certain that no instance has the string `key`.
    pub fn lacks_key(&self, key: &str, blocks: &Blocks) -> bool {
        self.is_count || self.keys(blocks).is_some_and(|keys| keys.iter().all(|own| own.as_text() != Some(key)))
    }

    /// What `value` is in the instance at `key`.
    pub fn at(&self, key: &Node, value: &Node, blocks: &Blocks) -> Node {
        let index = |collection: Node, key: Node| Node::new(Kind::Index(collection, key));
        let is_repeated = |id| blocks.get(id).is_some_and(|block| block.repetition().is_some());
        let member = match (self.over.kind(), key.as_text()) {
            _ if self.is_count => Node::Null,
            (Some(Kind::Object(_)), Some(key)) => self.over.attribute(key.to_owned().into(), None),
            (Some(Kind::Call(Function { name: "toset", .. }, _)), _) => key.clone(),
            (Some(Kind::Reference(target)), _) if target.value.as_ref().is_some_and(Value::is_array) => key.clone(),
            (Some(Kind::Reference(target)), _) if target.value.is_some() || is_repeated(target.block) => {
                index(self.over.clone(), key.clone())
            }
            // It may be a set, which has no index.
            _ => {
                let each = Binding::new();
                let condition = Some(Node::new(Kind::Binary("==", each.key(), key.clone())));
                index(For { condition, ..For::new(self.over, each, None, each.value(self.over)) }.into(), Node::Int(0))
            }
        };
        value.substitute(self.binding, key, &member)
    }

    /// A collection that has the instances' keys. Where it can, it avoids naming another repeated block, whose own
    /// conditions could not refer to that.
    fn source(&self, blocks: &Blocks, depth: u8) -> Node {
        if !self.is_count {
            return same_keys(self.over, blocks, depth).unwrap_or_else(|| self.over.clone());
        }
        let counted = match self.over.kind() {
            Some(Kind::Call(Function { name: "length", .. }, of)) => same_keys(&of[0], blocks, depth),
            _ => None,
        };
        let count = counted.map_or_else(|| self.over.clone(), |source| Node::call("length", vec![source]));
        match count.evaluate().and_then(|count| count.as_u64()).filter(|count| *count <= MAX_LISTED) {
            Some(count) => Node::list((0..count.cast_signed()).map(Node::Int).collect()),
            None => func::range(0, Expr::<Number>::of(count), 1).0,
        }
    }
}

/// The source of the repeated block that `collection` takes all its keys from, if there is one.
fn same_keys(collection: &Node, blocks: &Blocks, depth: u8) -> Option<Node> {
    let depth = depth.checked_sub(1)?;
    match collection.unconverted().kind()? {
        Kind::Reference(target) => Some(blocks.get(target.block)?.repetition()?.source(blocks, depth)),
        Kind::Call(Function { name: "keys", .. }, of) => same_keys(&of[0], blocks, depth),
        Kind::For(each @ For { condition: None, .. }) => match each.key.as_ref().unwrap_or(&each.value).kind()? {
            Kind::Bound(binding, Part::Key, _) if *binding == each.binding => same_keys(&each.over, blocks, depth),
            _ => None,
        },
        _ => None,
    }
}
