//! Terraform's JSON syntax. Nothing in it tells a block from an attribute, so that follows from the names.

use std::{fmt, ops::Range};

use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, value::RawValue};

use crate::{
    File, Result,
    syntax::{Attribute, Block, Expression, Kind},
};

pub(crate) fn read(file: &File) -> Result<Block> {
    // Borrowed raw values give positions, but skip the checks of depth and of strings that this makes.
    let whole = serde_json::from_str::<Value>(&file.text).and_then(|_| serde_json::from_str(&file.text));
    let whole = whole.map_err(|error| {
        let place = crate::Place { line: error.line() as u32, ..file.place(0) };
        place.error(format!("the file is not valid JSON: {error}"))
    })?;
    let is_variables = file.path.to_string_lossy().ends_with(".tfvars.json");
    Reader(file).body(if is_variables { "variables" } else { "" }, Vec::new(), whole)
}

/// How many labels the member `name` of a `parent` block has, if it is a block that is read here.
fn labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "terraform" | "locals") | ("terraform", "cloud" | "required_providers") => Some(0),
        ("", "provider" | "variable" | "output" | "module") | ("terraform", "backend") => Some(1),
        ("", "resource" | "data" | "ephemeral") => Some(2),
        _ => None,
    }
}

struct Reader<'a>(&'a File);

impl<'a> Reader<'a> {
    fn body(&self, kind: &str, given: Vec<String>, raw: &'a RawValue) -> Result<Block> {
        let mut block = Block { kind: kind.to_owned(), labels: given, bytes: self.bytes(raw), ..Block::default() };
        for (name, member) in self.parse::<Members<'_>>(raw)?.0.into_iter().filter(|(name, _)| name != "//") {
            match labels(kind, &name) {
                Some(count) => self.blocks(&name, &[], count, member, &mut block.blocks)?,
                None => {
                    let value = expression(self.parse(member)?, &self.bytes(member));
                    block.attributes.push(Attribute { name, start: value.bytes.start, value });
                }
            }
        }
        Ok(block)
    }

    fn blocks(
        &self,
        kind: &str,
        given: &[String],
        count: usize,
        raw: &'a RawValue,
        into: &mut Vec<Block>,
    ) -> Result<()> {
        let is_array = raw.get().starts_with('[');
        let objects: Vec<&RawValue> = if is_array { self.parse(raw)? } else { vec![raw] };
        for object in objects.into_iter().filter(|object| object.get() != "null") {
            if given.len() == count {
                // An array with no body declares no block, so that is what is replaced to remove one.
                let bytes = self.bytes(if kind == "provider" { object } else { raw });
                into.push(Block { bytes, ..self.body(kind, given.to_vec(), object)? });
                continue;
            }
            for (label, inner) in self.parse::<Members<'_>>(object)?.0 {
                self.blocks(kind, &[given, &[label]].concat(), count, inner, into)?;
            }
        }
        Ok(())
    }

    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T> {
        serde_json::from_str(raw.get()).map_err(|_| self.0.place(self.bytes(raw).start).error("expected an object"))
    }

    fn bytes(&self, raw: &RawValue) -> Range<usize> {
        let start = raw.get().as_ptr().addr() - self.0.text.as_ptr().addr();
        start..start + raw.get().len()
    }
}

/// Strings stay text, although most are templates.
fn expression(value: Value, bytes: &Range<usize>) -> Expression {
    let inner = |value| expression(value, bytes);
    let kind = match value {
        Value::Null => Kind::Null,
        Value::Bool(value) => Kind::Bool(value),
        Value::Number(number) => Kind::Number(Some(number)),
        Value::String(text) => Kind::Text(text),
        Value::Array(members) => Kind::Array(members.into_iter().map(inner).collect()),
        Value::Object(members) => {
            Kind::Object(members.into_iter().map(|(key, value)| (inner(key.into()), inner(value))).collect())
        }
    };
    Expression { kind, bytes: bytes.clone() }
}

/// An object's members in order. Terraform lets a key be repeated.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut members: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
