//! The bodies of the generated enums of allowed values.

use std::fmt;

use schemars::{Schema, json_schema};
use serde::{Deserialize, Deserializer, de};

/// A generated enum.
///
/// # Safety
///
/// It must be `#[repr(u16)]`, with one variant for each of `VALUES`, numbered from 0.
pub unsafe trait Choice: Copy {
    /// The value of each variant, with tabs between them.
    const VALUES: &'static str;
}

/// The value of the variant with this `index`.
pub fn choice_text(values: &'static str, index: u16) -> &'static str {
    values.split('\t').nth(index.into()).unwrap_or_default()
}

/// Reads a variant from its value.
pub fn read_choice<'de, C: Choice, D: Deserializer<'de>>(deserializer: D) -> Result<C, D::Error> {
    let text = String::deserialize(deserializer)?;
    let index = C::VALUES.split('\t').position(|own| own == text);
    let index = index.ok_or_else(|| de::Error::custom(Unknown(&text, C::VALUES)))? as u16;
    // SAFETY: `Choice` promises the layout, and a variant with this number.
    Ok(unsafe { std::mem::transmute_copy(&index) })
}

/// The JSON schema of an enum with these `values`.
pub fn choice_schema(values: &str) -> Schema {
    json_schema!({ "type": "string", "enum": Vec::from_iter(values.split('\t')) })
}

/// Serde's own wording, from which settings suggest the nearest value.
struct Unknown<'a>(&'a str, &'a str);

impl fmt::Display for Unknown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown variant `{}`, expected one of `{}`", self.0, self.1.replace('\t', "`, `"))
    }
}
