//! The arguments of a `provider` block, in enough detail to write them again beside others.

use std::{collections::BTreeMap, ops::Range};

use serde_json::Value;

use crate::{
    File,
    syntax::{Block, Expression, Kind},
    value,
};

/// Where some text is: the index of a file of the module, and the bytes there.
pub type Source = (usize, Range<usize>);

/// Arguments by name.
pub type Arguments = BTreeMap<String, Argument>;

/// An attribute, or the nested blocks of one type.
pub enum Argument {
    /// An attribute.
    Value {
        /// Its expression or, in JSON, the outermost one around it.
        source: Source,
        /// The indices that lead to it from that expression, such as `[0]["tags"]`.
        steps: String,
        /// Its value, if that is made of literals.
        literal: Option<Value>,
    },
    /// One nested block. In JSON, any object.
    Block(Arguments),
    /// Several nested blocks. In JSON, any list of objects.
    Blocks(Vec<Arguments>),
    /// Nested blocks that are declared with `dynamic`. In JSON, also an object with a computed key.
    Computed,
}

impl Argument {
    /// Its value, if that is made of literals.
    pub fn literal(&self) -> Option<Value> {
        let object = |all: &Arguments| all.iter().map(|(name, own)| Some((name.clone(), own.literal()?))).collect();
        match self {
            Self::Value { literal, .. } => literal.clone(),
            Self::Block(block) => object(block),
            Self::Blocks(blocks) => blocks.iter().map(object).collect(),
            Self::Computed => None,
        }
    }
}

/// The arguments of `block`, which is in the file with this `index`.
pub(crate) fn read(block: &Block, file: &File, index: usize) -> Arguments {
    let mut arguments = Arguments::new();
    for attribute in &block.attributes {
        let source = (index, attribute.value.bytes.clone());
        match file.is_json() {
            true => add_json(&mut arguments, attribute.name.clone(), &attribute.value, &source, String::new()),
            false => {
                let literal = value::literal(&attribute.value);
                arguments.insert(attribute.name.clone(), Argument::Value { source, steps: String::new(), literal });
            }
        }
    }
    for nested in &block.blocks {
        let (name, own) = (nested.labels.first().unwrap_or(&nested.kind), read(nested, file, index));
        let all = match arguments.remove(name) {
            _ if !nested.labels.is_empty() => Argument::Computed,
            None => Argument::Block(own),
            Some(Argument::Block(first)) => Argument::Blocks(vec![first, own]),
            Some(Argument::Blocks(earlier)) => Argument::Blocks(earlier.into_iter().chain([own]).collect()),
            Some(_) => Argument::Computed,
        };
        arguments.insert(name.clone(), all);
    }
    arguments
}

fn add_json(arguments: &mut Arguments, name: String, given: &Expression, source: &Source, steps: String) {
    // A string in JSON is a template.
    let is_template = |text: &str| text.contains("${") || text.contains("%{");
    let object = |given: &Expression, steps: &str| {
        let mut members = Arguments::new();
        for (key, member) in given.as_object()? {
            let key = value::key(key).filter(|key| !is_template(key))?;
            let steps = format!("{steps}[{}]", Value::from(&*key));
            add_json(&mut members, key, member, source, steps);
        }
        Some(members)
    };
    let argument = match &given.kind {
        _ if name == "//" => return,
        Kind::Object(types) if name == "dynamic" => {
            return arguments.extend(types.iter().filter_map(|(key, _)| Some((value::key(key)?, Argument::Computed))));
        }
        Kind::Object(_) => object(given, &steps).map_or(Argument::Computed, Argument::Block),
        Kind::Array(members) if !members.is_empty() && members.iter().all(|member| member.as_object().is_some()) => {
            let blocks = members.iter().enumerate().map(|(index, member)| object(member, &format!("{steps}[{index}]")));
            blocks.collect::<Option<_>>().map_or(Argument::Computed, Argument::Blocks)
        }
        _ => {
            let literal = value::literal(given).filter(|value| !is_template(&value.to_string()));
            Argument::Value { source: source.clone(), steps, literal }
        }
    };
    arguments.insert(name, argument);
}
