//! Seeded configurations of one type: one that is meant to be valid, and variations of it that may not be.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use terrane_gen::{
    Schema,
    model::{Block, Collection, Field, Leaf, Shape},
    rules::Rule,
};

/// What users get wrong, and get right. These do not depend on any rule.
const TEXTS: [&str; 16] = [
    "",
    "ab",
    "sample",
    "Sample",
    "my_sample",
    "my-sample-1",
    "My sample!",
    "42",
    "10.1.0.0/16",
    "10.1.2.3",
    "arn:aws:sns:eu-west-1:111122223333:sample",
    "https://example.org/a",
    "{\"a\": 1}",
    "{\"a\": ",
    "someone@example.org",
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/a/providers/Microsoft.Network/virtualNetworks/b",
];
const NUMBERS: [i64; 9] = [-1, 0, 1, 2, 30, 100, 443, 70_000, 1_000_000_000];

pub struct Maker<'a> {
    pub provider: &'a Schema,
    pub block: &'a Block,
}

impl Maker<'_> {
    pub fn valid(&self) -> Value {
        self.body(&self.block.shape, "", 0)
    }

    /// The valid one, with one to three changes.
    pub fn varied(&self, rng: &mut Rng) -> Value {
        let mut body = self.valid();
        for _ in 0..[1, 1, 2, 3][rng.usize(..4)] {
            self.vary(&mut body, &self.block.shape, "", rng);
        }
        body
    }

    fn vary(&self, body: &mut Value, shape: &Shape, path: &str, rng: &mut Rng) {
        let is_usable = |field: &&Field| field.is_settable() && !field.write_only && field.r#type.collections.len() < 2;
        let Some(field) = rng.choice(Vec::from_iter(shape.fields.iter().filter(is_usable))) else { return };
        let (own, members) = (joined(path, &field.name), body.as_object_mut().expect("a body is an object"));
        if !field.required && members.contains_key(&field.name) && rng.bool() {
            members.remove(&field.name);
            return;
        }
        let value = members.entry(&field.name).or_insert_with(|| self.value(field, &own));
        let leaf = match value {
            Value::Array(all) => &mut all[0],
            Value::Object(all) if !field.r#type.collections.is_empty() => &mut all["key"],
            one => one,
        };
        match (self.provider.shape_of(&field.r#type), field.r#type.leaf, rng.u8(..6)) {
            (_, _, 0 | 1) => {}
            (Some(inner), ..) => self.vary(leaf, inner, &own, rng),
            (_, Leaf::String, 2) => {
                let text = leaf.as_str().unwrap_or_default();
                let typo = String::from_iter(text.chars().skip(1));
                *leaf = json!(rng.choice([typo, text.to_lowercase(), text.to_uppercase(), "a".repeat(300)]));
            }
            (_, Leaf::String, _) => *leaf = json!(rng.choice(TEXTS)),
            (_, Leaf::Number, _) => *leaf = json!(rng.choice(NUMBERS)),
            (_, Leaf::Bool, _) => *leaf = json!(false),
            _ => {}
        }
    }

    /// `copy` sets apart the members of a set.
    fn body(&self, shape: &Shape, path: &str, copy: usize) -> Value {
        let mut names =
            Vec::from_iter(shape.fields.iter().filter(|field| field.required).map(|field| field.name.as_str()));
        let is_conflict = |a: &str, b: &str| self.rules(path, "conflict").any(|pair| pair == [a, b] || pair == [b, a]);
        for choice in self.rules(path, "any-of") {
            let free =
                choice.iter().find(|own| shape.field(own).is_some() && !names.iter().any(|set| is_conflict(set, own)));
            names.extend(free.filter(|_| !choice.iter().any(|own| names.contains(&own.as_str()))).map(String::as_str));
        }
        for pair in Vec::from_iter(self.rules(path, "requires")).repeat(2) {
            names.extend(names.contains(&pair[0].as_str()).then_some(pair[1].as_str()));
        }
        let member = |field: &Field| match self.value(field, &joined(path, &field.name)) {
            Value::String(text) if text == "sample" => (field.name.clone(), json!(text + &"x".repeat(copy))),
            value => (field.name.clone(), value),
        };
        Map::from_iter(names.into_iter().filter_map(|name| shape.field(name)).map(member)).into()
    }

    fn value(&self, field: &Field, path: &str) -> Value {
        let first = |kinds: &[&'static str]| {
            kinds
                .iter()
                .flat_map(|kind| self.rules(path, kind))
                .flatten()
                .find(|own| !own.is_empty())
                .map(String::as_str)
        };
        let leaf = |copy| match field.r#type.leaf {
            Leaf::Object(index) => self.body(&self.provider.shapes[index].shape, path, copy),
            Leaf::Number => first(&["numbers", "example"]).and_then(|own| own.parse().ok()).unwrap_or(json!(1)),
            Leaf::Bool => json!(true),
            // It is neither a number nor a boolean, so that a wrong type cannot pass by conversion.
            Leaf::String | Leaf::Any => json!(first(&["values", "values-any-case", "example"]).unwrap_or("sample")),
        };
        let wrap = |inner: Value, collection: &Collection| match collection {
            Collection::Map => json!({ "key": inner }),
            _ => json!([inner]),
        };
        match field.at_least {
            2.. => (0..field.at_least.into()).map(leaf).collect(),
            _ => field.r#type.collections.iter().rev().fold(leaf(0), wrap),
        }
    }

    fn rules<'a>(&'a self, path: &'a str, kind: &'a str) -> impl Iterator<Item = &'a [String]> {
        let all = self.provider.rules.of(&self.block.key()).iter();
        all.filter(move |rule| rule.path == path && rule.kind == kind).map(|rule: &Rule| &rule.details[..])
    }
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
