//! Planned values as the expressions that policies read.

use std::sync::Arc;

use serde_json::Value;
use terrane_common::text::sorted;

use super::{
    facts::SourceFacts,
    marks::{DYNAMIC, JOINED, LONE},
    read::{Instance, Plan, members},
    references,
};
use crate::{
    expr::node::{BlockId, Field, Kind, Node, Target},
    live::StackSettings,
    schema::flag::UNWRITTEN,
};

pub(super) struct Values<'a> {
    pub plan: &'a Plan<'a>,
    pub settings: &'a StackSettings,
    pub facts: &'a SourceFacts,
}

/// One part of a resource's planned value.
#[derive(Clone, Copy)]
struct Part<'a> {
    known: &'a Value,
    unknown: &'a Value,
    sensitive: &'a Value,
}

impl Values<'_> {
    pub fn arguments(&self, instance: &Instance<'_>) -> Vec<Field> {
        let part = Part { known: instance.known, unknown: instance.unknown, sensitive: instance.sensitive };
        let configuration = self.plan.configuration(instance.module, &instance.resource);
        self.fields(instance, part, &[&configuration["expressions"]], !configuration.is_null())
    }

    /// `bodies` are the blocks of the configuration that `part` may come from. `is_whole` if there can be no other.
    fn fields(&self, instance: &Instance<'_>, part: Part<'_>, bodies: &[&Value], is_whole: bool) -> Vec<Field> {
        let objects = [part.known, part.unknown].into_iter().filter_map(Value::as_object);
        let mut fields = Vec::new();
        for name in sorted(&mut objects.flat_map(|object| object.keys().map(String::as_str))) {
            let inner =
                Part { known: &part.known[name], unknown: &part.unknown[name], sensitive: &part.sensitive[name] };
            let given: Vec<_> = bodies.iter().filter_map(|body| body.get(name)).collect();
            let is_unread = !instance.module.is_empty() && self.facts.dynamic.contains("*");
            let is_dynamic = is_unread || self.facts.dynamic.contains(&format!("{}.{name}", instance.resource));
            let is_whole = is_whole && (inner.is_scalar() || !is_dynamic || self.has_no_dynamic_blocks(instance, name));
            // At synth, what is not set reads as null, whatever the provider will make of it. A policy must not be
            // stricter here, but an unknown value that may have been set stays unknown.
            let is_unset = match *inner.unknown == true {
                true => is_whole && given.iter().all(|given| self.is_empty(instance, given)),
                false => given.is_empty() && inner.is_blank(),
            };
            if !is_unset {
                let flags = if is_whole && given.is_empty() && inner.is_scalar() { UNWRITTEN } else { 0 };
                fields.push(Field::new(name.to_owned(), flags, self.node(instance, inner, &given, is_whole)));
            }
        }
        fields
    }

    /// Whether each `dynamic` block called `name` repeats over nothing.
    fn has_no_dynamic_blocks(&self, instance: &Instance<'_>, name: &str) -> bool {
        let all = self.plan.configuration(instance.module, &instance.resource)[DYNAMIC][name].as_array();
        all.is_some_and(|all| all.iter().all(|for_each| self.is_empty(instance, for_each)))
    }

    /// Whether `expression` only passes on a variable that is null or empty.
    fn is_empty(&self, instance: &Instance<'_>, expression: &Value) -> bool {
        references::search(self.plan, self.facts, instance, &[expression], false).is_empty
    }

    /// A value that is not known until apply. If it `can_refer`, and mentions one instance, it counts as that one.
    fn unknown(&self, instance: &Instance<'_>, given: &[&Value], can_refer: bool) -> Node {
        let found = references::search(self.plan, self.facts, instance, given, false);
        // What is wholly known cannot be where an unknown value comes from.
        let is_pending = |index: &usize| {
            let parts = self.plan.instances[*index].unknown.as_object();
            parts.is_some_and(|parts| parts.values().any(|part| *part == true))
        };
        let pending = || found.instances.iter().copied().filter(is_pending);
        let Some(index) = only(pending()).filter(|_| can_refer) else {
            return Node::raw(pending().map(|index| self.reference(index, None)).collect());
        };
        match found.attribute.clone().filter(|name| self.plan.instances[index].unknown[name] == true) {
            Some(name) => self.reference(index, None).attribute(name.into(), None),
            None => self.reference(index, None),
        }
    }

    fn node(&self, instance: &Instance<'_>, part: Part<'_>, given: &[&Value], is_whole: bool) -> Node {
        match part.known {
            _ if *part.unknown == true => self.unknown(instance, given, part.is_scalar()),
            Value::String(_) => {
                let holds = |index: &usize| {
                    let attributes = self.plan.instances[*index].known.as_object();
                    attributes.is_some_and(|attributes| attributes.values().any(|own| own == part.known))
                };
                let found = references::search(self.plan, self.facts, instance, given, true).instances;
                let found = only(found.into_iter().filter(holds));
                found.map_or_else(|| Node::from_json(part.known), |index| self.reference(index, Some(part.known)))
            }
            Value::Array(all) => {
                let inner = |index| Part {
                    known: &all[index],
                    unknown: &part.unknown[index],
                    sensitive: &part.sensitive[index],
                };
                // Which member of a list each reference makes is not known, unless there is one or its value tells.
                let member = |index| match inner(index) {
                    inner if all.len() > 1 && *inner.unknown == true => self.unknown(instance, given, false),
                    inner => self.node(instance, inner, given, is_whole),
                };
                Node::list((0..all.len()).map(member).collect())
            }
            Value::Object(entries) if given.iter().any(|given| is_expression(given)) => {
                let unknown = part.unknown.as_object().into_iter().flatten().filter(|(_, is)| **is == true);
                let field = |name: &String| {
                    let inner =
                        Part { known: &part.known[name], unknown: &part.unknown[name], sensitive: &Value::Null };
                    // An empty expression mentions nothing, and keeps what is inside from being taken for a block.
                    Field::new(
                        name.clone(),
                        0,
                        self.node(instance, inner, &[&Value::Object(Default::default())], false),
                    )
                };
                Node::object(entries.iter().chain(unknown).map(|(name, _)| field(name)).collect())
            }
            Value::Object(_) => {
                let bodies: Vec<_> = given.iter().flat_map(|given| members(given).chain([*given])).collect();
                Node::new(Kind::Object(self.fields(instance, part, &bodies, is_whole)))
            }
            other => Node::from_json(other),
        }
    }

    /// Something of the instance at `index`, which policies can evaluate only if its `value` is known.
    fn reference(&self, index: usize, value: Option<&Value>) -> Node {
        let target = Target {
            stack: self.settings.site.path.clone(),
            block: BlockId(index),
            kind: self.plan.instances[index].kind(),
            type_name: "".into(),
            id: Arc::default(),
            location: self.settings.call,
            sensitive: Vec::new(),
            value: value.cloned(),
        };
        Node::new(Kind::Reference(Arc::new(target)))
    }
}

/// The arguments of a provider's configuration, of which a plan has only the constant ones.
pub(super) fn constants(expressions: &Value) -> Vec<Field> {
    fn node(given: &Value) -> Node {
        match given {
            Value::Array(blocks) => Node::list(blocks.iter().map(|block| Node::object(constants(block))).collect()),
            _ if is_expression(given) => {
                given.get("constant_value").map_or_else(|| Node::raw(Vec::new()), Node::from_json)
            }
            _ => Node::object(constants(given)),
        }
    }
    let mut fields: Vec<_> = expressions
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, given)| Field::new(name.clone(), 0, node(given)))
        .collect();
    Field::normalize(&mut fields);
    fields
}

impl Part<'_> {
    /// The sensitivity of a collection has the collection's form even while its value is unknown.
    fn is_scalar(self) -> bool {
        let is_plain = |value: &Value| !value.is_array() && !value.is_object();
        is_plain(self.known) && (self.sensitive.is_null() || *self.sensitive == false)
    }

    fn is_blank(self) -> bool {
        let is_empty = |value: &Value| value.as_object().is_none_or(serde_json::Map::is_empty);
        match self.known {
            Value::Array(members) => members.is_empty(),
            Value::Object(_) => is_empty(self.known) && is_empty(self.unknown),
            known => known.is_null() || known == "",
        }
    }
}

/// Whether a member of `expressions` is an argument's, and not nested blocks.
fn is_expression(given: &Value) -> bool {
    given.as_object().is_some_and(|keys| {
        keys.keys().all(|key| ["constant_value", "references", JOINED, LONE].contains(&key.as_str()))
    })
}

fn only(mut all: impl Iterator<Item = usize>) -> Option<usize> {
    all.next().filter(|_| all.next().is_none())
}
