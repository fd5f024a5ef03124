//! The types of ordinary Rust values, such as settings.

use std::{fmt, rc::Rc};

use serde_json::Value as Json;

use super::text;

#[derive(Clone, PartialEq)]
pub enum Plain {
    String,
    /// A `&str`.
    Str,
    Integer,
    /// A `usize`.
    Length,
    Float,
    Bool,
    /// A `serde_json::Value`.
    Json,
    Secret,
    Option(Rc<Plain>),
    Vec(Rc<Plain>),
    /// A `Vec` that stands for a set, since its members have no order in Rust.
    Unordered(Rc<Plain>),
    Set(Rc<Plain>),
    Map(Rc<Plain>),
    Struct(Rc<Struct>),
}

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, PartialEq)]
pub struct Field {
    /// Its name in Terraform and in the live tree.
    pub key: String,
    pub name: String,
    pub plain: Plain,
    pub default: Option<Json>,
}

impl Plain {
    pub fn is_copy(&self) -> bool {
        matches!(self.required(), Self::Str | Self::Integer | Self::Length | Self::Float | Self::Bool)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Str | Self::Integer | Self::Length | Self::Float | Self::Bool)
    }

    /// The type without any `Option` around it.
    pub fn required(&self) -> &Self {
        if let Self::Option(inner) = self { inner } else { self }
    }

    /// `value` converted to this type, as Terraform converts the value of a variable.
    pub fn convert(&self, value: &Json) -> Option<Json> {
        Some(match (self, value) {
            (Self::Json, _) | (Self::Option(_), Json::Null) => value.clone(),
            (Self::Option(inner), _) => inner.convert(value)?,
            (Self::String, Json::String(_)) | (Self::Bool, Json::Bool(_)) | (Self::Float, Json::Number(_)) => {
                value.clone()
            }
            (Self::String, Json::Number(number)) if number.is_f64() => number.as_f64()?.to_string().into(),
            (Self::String, Json::Number(_) | Json::Bool(_)) => value.to_string().into(),
            (Self::Integer, Json::Number(number)) => number.as_i64()?.into(),
            (Self::Integer | Self::Float, Json::String(text)) => self.convert(&Json::Number(text.parse().ok()?))?,
            (Self::Bool, Json::String(text)) => text.parse::<bool>().ok()?.into(),
            (Self::Vec(inner) | Self::Unordered(inner) | Self::Set(inner), Json::Array(members)) => {
                members.iter().map(|member| inner.convert(member)).collect::<Option<_>>()?
            }
            (Self::Map(inner), Json::Object(members)) => {
                members.iter().map(|(key, member)| Some((key, inner.convert(member)?))).collect::<Option<_>>()?
            }
            (Self::Struct(own), Json::Object(members)) => {
                let mut object = serde_json::Map::new();
                for field in &own.fields {
                    // Terraform gives an attribute its default in place of null.
                    match members.get(&field.key).filter(|member| !member.is_null()) {
                        Some(member) => _ = object.insert(field.key.clone(), field.plain.convert(member)?),
                        None if field.default.is_some() || field.plain.convert(&Json::Null).is_some() => {}
                        None => return None,
                    }
                }
                object.into()
            }
            _ => return None,
        })
    }

    /// Rust that makes `value`, which has been [converted](Self::convert).
    pub fn literal(&self, value: &Json) -> String {
        let members =
            |inner: &Self| Vec::from_iter(value.as_array().into_iter().flatten().map(|own| inner.literal(own)));
        match self {
            Self::Option(_) if value.is_null() => "None".to_owned(),
            Self::Option(inner) => text::call("Some", &[inner.literal(value)]),
            Self::String => text::scalar(value) + ".into()",
            Self::Float => format!("{:?}", value.as_f64().unwrap_or_default()),
            Self::Json => format!("serde_json::json!({})", document(value)),
            Self::Vec(inner) | Self::Unordered(inner) => text::sequence("vec![", &members(inner), "]"),
            Self::Set(inner) => text::sequence("[", &members(inner), "].into()"),
            Self::Map(inner) => {
                let pair =
                    |(key, own): (&String, _)| text::call("", &[text::string(key) + ".into()", inner.literal(own)]);
                text::sequence("[", &Vec::from_iter(value.as_object().into_iter().flatten().map(pair)), "].into()")
            }
            Self::Struct(own) => {
                let field = |field: &Field| {
                    let given = value.get(&field.key).or(field.default.as_ref());
                    format!("{}: {}", field.name, field.plain.literal(given.unwrap_or(&Json::Null)))
                };
                text::sequence(&format!("{} {{", own.name), &Vec::from_iter(own.fields.iter().map(field)), "}")
            }
            _ => value.to_string(),
        }
    }

    /// Whether `Default::default()` gives `value`.
    pub fn defaults_to(&self, value: &Json) -> bool {
        match (self, value) {
            (Self::Option(_) | Self::Json, _) => value.is_null(),
            (Self::Map(_), Json::Object(members)) => members.is_empty(),
            (_, Json::Array(members)) => members.is_empty(),
            _ => *value == "" || *value == false || value.as_f64() == Some(0.0),
        }
    }
}

fn document(value: &Json) -> String {
    match value {
        Json::Array(members) => text::sequence("[", &Vec::from_iter(members.iter().map(document)), "]"),
        Json::Object(members) => {
            let entries = members.iter().map(|(key, member)| format!("{}: {}", text::string(key), document(member)));
            text::sequence("{", &Vec::from_iter(entries), "}")
        }
        _ => text::scalar(value),
    }
}

impl fmt::Display for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String => f.write_str("String"),
            Self::Str => f.write_str("&'static str"),
            Self::Integer => f.write_str("i64"),
            Self::Length => f.write_str("usize"),
            Self::Float => f.write_str("f64"),
            Self::Bool => f.write_str("bool"),
            Self::Json => f.write_str("serde_json::Value"),
            Self::Secret => f.write_str("Secret"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Vec(inner) | Self::Unordered(inner) => write!(f, "Vec<{inner}>"),
            Self::Set(inner) => write!(f, "BTreeSet<{inner}>"),
            Self::Map(inner) => write!(f, "BTreeMap<String, {inner}>"),
            Self::Struct(own) => f.write_str(&own.name),
        }
    }
}
