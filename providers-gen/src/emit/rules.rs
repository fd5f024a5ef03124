//! What the bindings make of a provider's rules: the text that synth reads, enums, and words for docs.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt::Write,
};

use super::docs;
use crate::{
    model::{Block, Schema, Shape},
    names,
    rules::{CONFIGURATION, Rule},
};

/// The body of a top-level block, by its key in the rules, or a nested shape, by its index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Block(String),
    Nested(usize),
}

/// What is known of one argument. A nested shape may be used in several places, with other rules in each.
#[derive(Default)]
pub(super) struct Known {
    /// Every value that any place allows.
    values: BTreeSet<String>,
    /// The sentences for each place.
    places: BTreeMap<String, Vec<String>>,
}

/// By the name of the argument.
pub(super) type Arguments = HashMap<Owner, BTreeMap<String, Known>>;

/// The rules of the configuration and of `blocks`, each with its key and shape.
fn sections<'a>(schema: &'a Schema, blocks: &[&'a Block]) -> Vec<(String, &'a Shape, &'a [Rule])> {
    let all = blocks
        .iter()
        .map(|block| (block.key(), &block.shape))
        .chain([(CONFIGURATION.to_owned(), &schema.configuration)]);
    all.map(|(key, shape)| (key.clone(), shape, schema.rules.of(&key))).collect()
}

/// The text for `ProviderRules`.
pub(super) fn text(schema: &Schema, blocks: &[&Block]) -> String {
    let mut text = String::new();
    for (key, _, rules) in sections(schema, blocks).into_iter().filter(|(.., rules)| !rules.is_empty()) {
        let lines = rules.iter().filter(|rule| rule.kind != "example").map(Rule::line);
        _ = writeln!(text, "{key}\n{}", String::from_iter(lines));
    }
    text
}

pub(super) fn arguments(schema: &Schema, blocks: &[&Block]) -> Arguments {
    let mut all = Arguments::new();
    for (key, top, rules) in sections(schema, blocks) {
        for rule in rules {
            for (path, sentence) in sentences(rule) {
                let (outer, name) = path.rsplit_once('.').unwrap_or(("", &path));
                let inner = |(_, shape): (Owner, &Shape), name| {
                    let index = shape.field(name)?.r#type.object()?;
                    Some((Owner::Nested(index), &schema.shapes[index].shape))
                };
                let Some((owner, _)) = outer.split_terminator('.').try_fold((Owner::Block(key.clone()), top), inner)
                else {
                    continue;
                };
                let known = all.entry(owner).or_default().entry(name.to_owned()).or_default();
                known.values.extend(rule.values().into_iter().flatten().filter(|value| !value.is_empty()).cloned());
                known.places.entry(format!("{key} {outer}")).or_default().push(sentence);
            }
        }
    }
    all
}

/// The path of each argument that `rule` is about, with what to say there.
fn sentences(rule: &Rule) -> Vec<(String, String)> {
    let code = |all: &[String]| Vec::from_iter(all.iter().map(|own| docs::code(own))).join(", ");
    let (all, first) = (code(&rule.details), rule.details.first().map_or("", String::as_str));
    let member =
        |name: &str, sentence: String| (format!("{}.{name}", rule.path).trim_start_matches('.').to_owned(), sentence);
    let sentence = match (rule.kind.as_str(), &rule.details[..]) {
        ("any-of", [only]) => return vec![member(only, "It must be set.".to_owned())],
        ("any-of", names) => {
            return names.iter().map(|name| member(name, format!("One of {all} must be set."))).collect();
        }
        ("conflict", [a, b]) => {
            return [(a, b), (b, a)].map(|(a, b)| member(a, format!("Not with {}.", docs::code(b)))).into();
        }
        ("requires", [a, b]) => return vec![member(a, format!("Needs {}.", docs::code(b)))],
        ("values" | "values-any-case", many) if many.len() > 12 => format!("One of {} values.", many.len()),
        ("values" | "numbers", _) => format!("One of {all}."),
        ("values-any-case", _) => format!("One of {all}, in any case."),
        ("min", _) => format!("At least {first}."),
        ("max", _) => format!("At most {first}."),
        ("min-length", _) if first == "1" => "Not empty.".to_owned(),
        ("min-length", _) => format!("At least {first} characters."),
        ("max-length", _) => format!("At most {first} characters."),
        ("pattern", _) => format!("It must match {all}."),
        ("without" | "word-without", _) => format!("Without {}.", characters(first)),
        ("not-first", _) => format!("It cannot start with {}.", characters(first)),
        ("not-last", _) => format!("It cannot end with {}.", characters(first)),
        ("computed", _) => "The provider refuses any value.".to_owned(),
        ("format", _) => format!("Its format: {all}."),
        ("azure-id", _) => format!("The id of one of these: {all}."),
        _ => return Vec::new(),
    };
    vec![(rule.path.clone(), sentence)]
}

fn characters(refused: &str) -> String {
    let named = [(' ', "a space"), ('1', "a digit"), ('A', "a capital"), ('`', "a backtick")];
    let others = refused.replace(named.map(|(own, _)| own), "");
    let words = named.iter().filter(|(own, _)| refused.contains(*own)).map(|(_, words)| (*words).to_owned());
    Vec::from_iter(words.chain((!others.is_empty()).then(|| format!("any of {}", docs::code(&others))))).join(", ")
}

impl Known {
    /// The rules that hold in every place that has any.
    pub fn describe(&self, name: &str) -> String {
        let mut places = self.places.values();
        let mut shared = places.next().cloned().unwrap_or_default();
        places.for_each(|other| shared.retain(|sentence| other.contains(sentence)));
        shared.extend(
            (!self.values.is_empty()).then(|| format!("Its enum is {}.", docs::code(&names::choice_type(name)))),
        );
        shared.join(" ")
    }

    /// Writes the enum of the argument `name`, if it has one. Each `impl` is the least that rustc can be given.
    pub fn write_enum(&self, out: &mut String, name: &str) {
        if self.values.is_empty() || self.values.len() > usize::from(u16::MAX) {
            return;
        }
        let (own, values) = (names::choice_type(name), Vec::from_iter(self.values.iter().map(String::as_str)));
        let variant = |(value, name): (&&str, String)| format!("#[doc = {:?}] {name},\n", docs::code(value));
        let (variants, summary) = (
            String::from_iter(values.iter().zip(names::variants(&values)).map(variant)),
            format!("The values of {}.", docs::code(name)),
        );
        let text = "t::choice_text(<Self as t::Choice>::VALUES, *self as u16)";
        _ = writeln!(
            out,
            "#[doc = {summary:?}]\n#[derive(Clone, Copy, PartialEq, Eq)]\n#[repr(u16)]\npub enum {own} {{\n{variants}}}\n\
             const _: () = {{\nuse crate::t;\n\
             unsafe impl t::Choice for {own} {{ const VALUES: &'static str = {:?}; }}\n\
             impl {own} {{\n/// The value.\n#[inline]\npub fn as_str(&self) -> &'static str {{ {text} }}\n}}\n\
             impl t::Value for {own} {{\ntype Type = t::String;\n#[inline]\nfn into_value(self) -> t::Expr<t::String> {{ t::Value::into_value(self.as_str()) }}\n}}\n\
             impl t::Debug for {own} {{\n#[inline]\nfn fmt(&self, f: &mut t::Formatter<'_>) -> t::FmtResult {{ f.write_str(self.as_str()) }}\n}}\n\
             impl t::Serialize for {own} {{\nfn serialize<S: t::Serializer>(&self, to: S) -> t::CoreResult<S::Ok, S::Error> {{ to.serialize_str(self.as_str()) }}\n}}\n\
             impl<'de> t::Deserialize<'de> for {own} {{\nfn deserialize<D: t::Deserializer<'de>>(from: D) -> t::CoreResult<Self, D::Error> {{ t::read_choice(from) }}\n}}\n\
             impl t::JsonSchema for {own} {{\n#[inline]\nfn inline_schema() -> bool {{ true }}\n\
             #[inline]\nfn schema_name() -> t::Cow<'static, str> {{ t::Cow::Borrowed({own:?}) }}\n\
             #[inline]\nfn json_schema(_: &mut t::SchemaGenerator) -> t::Schema {{ t::choice_schema(<Self as t::Choice>::VALUES) }}\n}}\n}};",
            values.join("\t"),
        );
    }
}
