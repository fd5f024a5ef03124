//! Learns a provider's rules by having it validate made-up configurations.
//!
//! An error's text only suggests a rule. It is kept if the provider then accepts a value that the rule allows, and refuses
//! those just outside it. A provider gives one error for each alternative that failed, so a value with several errors
//! shows no rule by itself.

mod characters;
mod combinations;
mod config;
mod formats;
mod messages;
mod numbers;
mod patterns;
mod text;

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Mutex,
    thread,
};

use self::config::{Given, Value};
use crate::{
    model::{Field, Kind, Leaf, Schema, Shape},
    rules::{CONFIGURATION, Rule, Rules},
};

/// A provider builds a type's whole schema for each call. A type with more fields would take minutes, and is left out.
const MAX_FIELDS: usize = 2000;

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
        let (mut sizes, learnt) = (Vec::new(), &Mutex::default());
        for named in &self.shapes {
            sizes.push(size(&named.shape, &sizes));
        }
        let work = || {
            while let Some((key, block, shape)) = next() {
                let probe = Probe { schema: self, provider, block, shape, learnt };
                let rules = if size(shape, &sizes) <= MAX_FIELDS { probe.rules() } else { Vec::new() };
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
    /// Many types share a nested shape. An argument of one that has the same errors for two values has the same rules.
    /// The number is the field's address.
    learnt: &'a Mutex<HashMap<(usize, Errors), Vec<Rule>>>,
}

/// The errors of the two [`extremes`].
type Errors = [Option<Vec<String>>; 2];

type Refusals = BTreeSet<Refusal>;
/// The errors that one value of an argument adds, without the argument's name. There are none to tell after a crash.
type Ask<'a, T> = &'a dyn Fn(&T) -> Option<Vec<String>>;

impl Probe<'_> {
    fn rules(&self) -> Vec<Rule> {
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
            // The environment can give a provider what its configuration lacks, so that has rules for values only.
            let is_combined = self.block.is_some();
            if is_combined {
                rules.extend([block.choices(&names, &(&alone - &outer)), block.conflicts(&names)].concat());
            }
            let suspects = self.suspects(&path, &fields, &given, &alone);
            for field in fields {
                let own = joined(&path, &field.name);
                let partners = if is_combined { block.partners(&field.name) } else { Vec::new() };
                rules.extend(partners.iter().map(|other| Rule::new(&path, "requires", [&field.name, other])));
                // An argument that lacks its partners is not looked at.
                let given = block.with(partners.iter().map(String::as_str));
                match self.schema.shape_of(&field.r#type) {
                    Some(inner) => {
                        open.push_back((own.clone(), inner, config::with(&given, &own, Value::Any), alone.clone()));
                    }
                    None if !suspects.iter().any(|suspect| own.starts_with(suspect)) => {}
                    None if partners.is_empty() => rules.extend(self.of_argument(&own, field, &given, &alone)),
                    None => {
                        rules.extend(self.ask(&given).iter().flat_map(|it| self.of_argument(&own, field, &given, it)))
                    }
                }
            }
        }
        rules.retain(|rule| !rule.details.iter().chain([&rule.path]).any(|text| text.contains(['\t', '\n', '\r'])));
        rules.sort();
        rules.dedup();
        rules
    }

    /// The paths that have an error when every one of `fields` has an extreme value. No other argument has a rule.
    fn suspects(&self, path: &str, fields: &[&Field], given: &Given, without: &Refusals) -> Vec<String> {
        let mut suspects = Vec::new();
        for side in 0..2 {
            let all = fields.iter().filter(|field| field.r#type.object().is_none());
            let all = all.map(|field| (joined(path, &field.name), extremes(field)[side].clone()));
            match self.ask(&given.iter().cloned().chain(all).collect()) {
                // An error's path cannot be trusted in a deep block: see [`added`].
                Some(errors) if path.contains('.') => suspects.extend(added(&errors, without).map(|_| path.to_owned())),
                Some(errors) => suspects.extend(added(&errors, without).map(|error| error.path.clone())),
                None => suspects.push(String::new()),
            }
        }
        suspects
    }

    fn of_argument(&self, path: &str, field: &Field, given: &Given, without: &Refusals) -> Vec<Rule> {
        let ask = |value| {
            let all = self.ask(&config::with(given, path, value))?;
            let own = added(&all, without).filter(|own| messages::combination(own).is_none());
            let texts = BTreeSet::from_iter(own.map(|own| messages::without_name(&own.text, &field.name)));
            Some(Vec::from_iter(texts))
        };
        let key = path.contains('.').then(|| (std::ptr::from_ref(field).addr(), extremes(field).map(ask)));
        let known = key.as_ref().and_then(|key| self.learnt.lock().unwrap().get(key).cloned());
        let found = known.or_else(|| match field.r#type.leaf {
            Leaf::String => text::rules(&field.name, &|text| ask(Value::Text(text.to_owned()))),
            Leaf::Number => numbers::rules(&|number| ask(Value::Number(*number))),
            _ => None,
        });
        self.learnt.lock().unwrap().extend(key.zip(found.clone()));
        found.into_iter().flatten().map(|rule| Rule { path: path.to_owned(), ..rule }).collect()
    }

    fn ask(&self, given: &Given) -> Option<Refusals> {
        Some(self.provider.validate(self.block, &config::encode(self.schema, self.shape, given))?.into_iter().collect())
    }
}

/// The errors of `all` that `without` lacks. Only texts are compared: in a nested block, the older SDK may give an error
/// the path of another argument, and not the same one each time.
fn added<'r>(all: &'r Refusals, without: &Refusals) -> impl Iterator<Item = &'r Refusal> {
    all.iter().filter(|own| without.iter().all(|other| other.text != own.text))
}

/// Two values, of which nearly every rule refuses one.
fn extremes(field: &Field) -> [Value; 2] {
    match field.r#type.leaf {
        Leaf::String => [text::long_junk(), String::new()].map(Value::Text),
        Leaf::Number => [numbers::GREAT, -numbers::GREAT].map(Value::Number),
        _ => [Value::Any, Value::Any],
    }
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
