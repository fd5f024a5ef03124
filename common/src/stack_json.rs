//! Reads a stack's JSON into its plain shape.
//!
//! For scanners' sake, synth writes `terraform` twice, and each `moved`, `import` and `removed` block in a list of its own.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

/// The sections of `text`, with one `terraform` object and with flat lists of blocks.
pub fn sections(text: &str) -> serde_json::Result<Map<String, Value>> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let sections = deserializer.deserialize_map(Sections)?;
    deserializer.end().map(|()| sections)
}

struct Sections;

impl<'de> Visitor<'de> for Sections {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut sections = Map::new();
        while let Some((name, mut section)) = members.next_entry::<String, Value>()? {
            match (&mut section, sections.remove(&name)) {
                (Value::Object(later), Some(Value::Object(earlier))) => later.extend(earlier),
                (Value::Array(blocks), _) => {
                    for block in blocks.iter_mut().filter(|block| block.get(0).is_some()) {
                        *block = block[0].take();
                    }
                }
                _ => {}
            }
            sections.insert(name, section);
        }
        Ok(sections)
    }
}
