//! Learns a provider's rules by having it validate made-up configurations.
//!
//! An error's text only suggests a rule. It is kept if the provider then accepts a value that the rule allows, and refuses
//! those just outside it. A provider gives one error for each alternative that failed, so a value with several errors
//! shows no rule by itself.

mod combinations;
mod config;
mod formats;
mod messages;
mod numbers;
mod patterns;
mod text;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Mutex,
    thread,
};

use self::config::{Given, Value};
use crate::{
    model::{Field, Kind, Leaf, Schema, Shape},
    rules::{CONFIGURATION, Rule, Rules},
};

/// A provider builds a type's whole schema for each call. Of a type with more fields, only the top level is probed.
const MAX_FIELDS: usize = 2500;

/// One of the provider's errors.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// The dotted names of the argument that it is about, if it says.
    pub path: String,
    /// Its summary and its detail.
    pub text: String,
}

/// A running provider.
pub trait Validator: Sync {
    /// The errors for `config`, which is MessagePack. With no `block`, it is the provider's own configuration. There is
    /// no answer if the provider crashes or is stopped.
    fn validate(&self, block: Option<(Kind, &str)>, config: &[u8]) -> Option<Vec<Refusal>>;
}

impl Schema {
    /// Asks `provider` for the rules of every block, `jobs` at a time.
    pub fn probe(&self, provider: &dyn Validator, jobs: usize) -> Rules {
        let blocks = self.blocks.iter().filter(|block| block.kind != Kind::Action);
        let blocks = blocks.map(|block| (block.key(), Some((block.kind, block.name.as_str())), &block.shape));
        let open = Mutex::new(blocks.chain([(CONFIGURATION.to_owned(), None, &self.configuration)]));
        let (next, found) = (|| open.lock().unwrap().next(), Mutex::new(Rules::default()));
        let mut sizes = Vec::new();
        for named in &self.shapes {
            sizes.push(size(&named.shape, &sizes));
        }
        let work = || {
            while let Some((key, block, shape)) = next() {
                let rules = Probe { schema: self, provider, block, shape }.rules(size(shape, &sizes) <= MAX_FIELDS);
                found.lock().unwrap().0.extend((!rules.is_empty()).then_some((key, rules)));
            }
        };
        thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(work)));
        found.into_inner().unwrap()
    }
}

/// How many fields `shape` has at any depth. `sizes` has that for the shapes in it.
fn size(shape: &Shape, sizes: &[usize]) -> usize {
    let inner = |field: &Field| field.r#type.object().map_or(1, |index| sizes[index].saturating_add(1));
    shape.fields.iter().map(inner).fold(0, usize::saturating_add)
}

/// Asks about one type of block.
struct Probe<'a> {
    schema: &'a Schema,
    provider: &'a dyn Validator,
    block: Option<(Kind, &'a str)>,
    shape: &'a Shape,
}

type Refusals = BTreeSet<Refusal>;
/// The errors that one value of an argument adds, without the argument's name. There are none to tell after a crash.
type Ask<'a, T> = &'a dyn Fn(&T) -> Option<Vec<String>>;

impl Probe<'_> {
    fn rules(&self, is_deep: bool) -> Vec<Rule> {
        let (mut rules, mut open) =
            (Vec::new(), VecDeque::from([(String::new(), self.shape, Given::new(), Refusals::new())]));
        // `given` has the blocks around this one, and what they must be given with. `outer` are the errors without it.
        while let Some((path, shape, given, outer)) = open.pop_front() {
            let Some(alone) = self.ask(&given) else { continue };
            let fields = shape.fields.iter().filter(|field| field.is_settable() && field.r#type.leaf != Leaf::Any);
            let fields =
                Vec::from_iter(fields.filter(|field| field.r#type.object().is_none() || field.nested().is_some()));
            let block = combinations::Members { probe: self, path: &path, given: &given };
            let names = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
            let mut combined = [block.choices(&names, &(&alone - &outer)), block.conflicts(&names)].concat();
            for field in fields {
                let (own, partners) = (joined(&path, &field.name), block.partners(&field.name));
                combined.extend(partners.iter().map(|other| Rule::new(&path, "requires", [&field.name, other])));
                // An argument that lacks its partners is not looked at.
                let given = block.with(partners.iter().map(String::as_str));
                match self.schema.shape_of(&field.r#type) {
                    Some(inner) if is_deep => {
                        open.push_back((own.clone(), inner, config::with(&given, &own, Value::Any), alone.clone()));
                    }
                    Some(_) => {}
                    None if partners.is_empty() => rules.extend(self.of_argument(&own, field, &given, &alone)),
                    None => {
                        rules.extend(self.ask(&given).iter().flat_map(|it| self.of_argument(&own, field, &given, it)))
                    }
                }
            }
            // The environment can give a provider what its configuration lacks.
            rules.extend(combined.into_iter().filter(|_| self.block.is_some()));
        }
        rules.retain(|rule| !rule.details.iter().chain([&rule.path]).any(|text| text.contains(['\t', '\n', '\r'])));
        rules.sort();
        rules.dedup();
        rules
    }

    fn of_argument(&self, path: &str, field: &Field, given: &Given, without: &Refusals) -> Vec<Rule> {
        let ask = |value| {
            let all = self.ask(&config::with(given, path, value))?;
            let own = all.difference(without).filter(|own| messages::combination(own).is_none());
            let texts = BTreeSet::from_iter(own.map(|own| messages::without_name(&own.text, &field.name)));
            Some(Vec::from_iter(texts))
        };
        let found = match field.r#type.leaf {
            Leaf::String => text::rules(&field.name, &|text| ask(Value::Text(text.to_owned()))),
            Leaf::Number => numbers::rules(&|number| ask(Value::Number(*number))),
            _ => None,
        };
        found.into_iter().flatten().map(|rule| Rule { path: path.to_owned(), ..rule }).collect()
    }

    fn ask(&self, given: &Given) -> Option<Refusals> {
        Some(self.provider.validate(self.block, &config::encode(self.schema, self.shape, given))?.into_iter().collect())
    }
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
