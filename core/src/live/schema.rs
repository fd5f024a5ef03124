//! Reads the JSON Schema of a settings type.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

use super::{Setting, Shape};
use crate::expr::SECRET_KEYWORD;

/// The keyword that gives the `file:line` of a default, where that is a file's and not the type's own.
pub(crate) const ORIGIN: &str = "x-terrane-origin";

/// The JSON Schema of a settings type.
pub(crate) struct Schema(pub Value);

/// Every subschema that applies at one place in a value, with references and alternatives spread out.
#[derive(Clone)]
pub(crate) struct View<'a> {
    root: &'a Value,
    pub parts: Vec<&'a Value>,
}

impl Schema {
    pub fn of<T: JsonSchema>() -> Self {
        Self(generator().into_root_schema_for::<T>().to_value())
    }

    pub fn view(&self) -> View<'_> {
        View::new(&self.0, [&self.0])
    }
}

fn generator() -> schemars::SchemaGenerator {
    SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator()
}

impl<'a> View<'a> {
    fn new(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut parts: Vec<&Value> = schemas.into_iter().collect();
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            next += 1;
            let referred = part["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
            let combined =
                ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|keyword| part[keyword].as_array()).flatten();
            for inner in referred.into_iter().chain(combined) {
                if !parts.iter().any(|known| std::ptr::eq(*known, inner)) {
                    parts.push(inner);
                }
            }
        }
        Self { root, parts }
    }

    /// Without the variants of an enum whose tag is not the one that `table` has.
    pub fn matching(&self, table: &Setting) -> Self {
        let is_other = |part: &Value| {
            table.entries().any(|(key, given)| match (&given.shape, part["properties"][key].get("const")) {
                (Shape::Scalar(given), Some(tag)) => given != tag,
                _ => false,
            })
        };
        let parts: Vec<_> = self.parts.iter().copied().filter(|part| !is_other(part)).collect();
        let has_variant = parts.iter().any(|part| part.get("properties").is_some());
        Self { root: self.root, parts: if has_variant { parts } else { self.parts.clone() } }
    }

    /// The keys that are declared by name.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|part| part["properties"].as_object()).flat_map(Map::keys).map(String::as_str)
    }

    pub fn declares(&self, key: &str) -> bool {
        self.parts.iter().any(|part| part["properties"].get(key).is_some())
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|part| part["required"].as_array()).flatten().filter_map(Value::as_str)
    }

    /// What applies to the entry `key` of a table, or nothing if the type has no such key.
    pub fn entry(&self, key: &str) -> Option<Self> {
        let mut found: Vec<_> = self.parts.iter().filter_map(|part| part["properties"].get(key)).collect();
        if found.is_empty() {
            let patterned = |part: &&'a Value| part["patternProperties"].as_object().into_iter().flat_map(Map::values);
            let others = self.parts.iter().filter_map(|part| part.get("additionalProperties"));
            found.extend(others.chain(self.parts.iter().flat_map(patterned)).filter(|schema| **schema != false));
        }
        // A value that should be no table at all is left for deserialization to report.
        let is_unit = self.parts.len() == 1 && self.parts[0]["type"] == "null";
        let is_closed = (is_unit || self.has_type("object")) && !self.parts.iter().any(|part| **part == true);
        (!found.is_empty() || !is_closed).then(|| Self::new(self.root, found))
    }

    /// What applies to the members of a list.
    pub fn members(&self) -> Self {
        Self::new(self.root, self.parts.iter().filter_map(|part| part.get("items")).filter(|items| !items.is_array()))
    }

    pub fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    /// The values that it is limited to by name, as an enum's are.
    pub fn choices(&self) -> impl Iterator<Item = &'a Value> {
        let listed = self.parts.iter().filter_map(|part| part["enum"].as_array()).flatten();
        listed.chain(self.parts.iter().filter_map(|part| part.get("const"))).filter(|choice| !choice.is_null())
    }

    pub fn has_type(&self, name: &str) -> bool {
        let is_named =
            |types: &Value| types == name || types.as_array().is_some_and(|types| types.iter().any(|one| one == name));
        self.parts.iter().any(|part| is_named(&part["type"]))
    }

    pub fn is_secret(&self) -> bool {
        self.keyword(SECRET_KEYWORD).is_some()
    }

    pub fn is_enum(&self) -> bool {
        self.keyword("oneOf").is_some()
            || self.parts.iter().filter(|part| part.get("type").is_some_and(|kind| kind != "null")).count() > 1
    }
}
