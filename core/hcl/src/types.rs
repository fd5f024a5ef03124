//! Type constraints.

use std::{fmt, path::Path, str::FromStr};

use crate::{
    syntax::{self, Expression, Kind},
    value,
};

const MAX_DEPTH: usize = 32;
const EXPECTED: &str = "expected a type such as `string`, `list(number)` or `object({ name = string })`";

/// A Terraform type.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "each is the Terraform type of its name")]
pub enum Type {
    #[default]
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    /// Its members are sorted by name.
    Object(Vec<Member>),
}

/// One attribute of an object type.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its type.
    pub r#type: Type,
    /// Whether it is `optional()`.
    pub optional: bool,
    /// The source text of its default.
    pub default: Option<String>,
}

/// As a variable declares it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let member = |Member { name, r#type, optional, default }: &Member| match (optional, default) {
            (false, _) => format!("{name} = {type}"),
            (true, None) => format!("{name} = optional({type})"),
            (true, Some(default)) => format!("{name} = optional({type}, {default})"),
        };
        match self {
            Self::Any => f.write_str("any"),
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::List(member) => write!(f, "list({member})"),
            Self::Set(member) => write!(f, "set({member})"),
            Self::Map(member) => write!(f, "map({member})"),
            Self::Tuple(all) => write!(f, "tuple([{}])", Vec::from_iter(all.iter().map(Self::to_string)).join(", ")),
            Self::Object(all) => write!(f, "object({{{}}})", Vec::from_iter(all.iter().map(member)).join(", ")),
        }
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || Self::parse(text);
        // A short text cannot be nested deeply, and a thread costs far more than reading it.
        if text.len() < 32 {
            read()
        } else {
            crate::with_room(Path::new(""), || Ok(read())).map_err(|error| error.message)?
        }
    }
}

impl Type {
    /// JSON, and HCL from before Terraform 0.12, have the type in a string.
    pub(crate) fn read(expression: &Expression, source: &str) -> Result<Self, String> {
        expression.as_str().map_or_else(|| Self::within(expression, source, 0), Self::parse)
    }

    fn parse(text: &str) -> Result<Self, String> {
        Self::within(&syntax::parse_expression(text).map_err(|_| EXPECTED)?, text, 0)
    }

    fn within(expression: &Expression, source: &str, depth: usize) -> Result<Self, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the type is nested more than {MAX_DEPTH} deep"));
        }
        let inner = |expression| Self::within(expression, source, depth + 1);
        let (name, arguments) = match &expression.kind {
            Kind::Parenthesis(inside) => return inner(inside),
            _ => applied(expression).ok_or(EXPECTED)?,
        };
        Ok(match (name, arguments) {
            ("any", []) => Self::Any,
            ("string", []) => Self::String,
            ("number", []) => Self::Number,
            ("bool", []) => Self::Bool,
            ("list", []) => Self::List(Box::default()),
            ("map", []) => Self::Map(Box::default()),
            ("list", [member]) => Self::List(inner(member)?.into()),
            ("set", [member]) => Self::Set(inner(member)?.into()),
            ("map", [member]) => Self::Map(inner(member)?.into()),
            ("tuple", [Expression { kind: Kind::Array(members), .. }]) => {
                Self::Tuple(members.iter().map(inner).collect::<Result<_, _>>()?)
            }
            ("object", [Expression { kind: Kind::Object(attributes), .. }]) => {
                let mut members = Vec::new();
                for (key, given) in attributes {
                    let wrapped = applied(given).filter(|(name, _)| *name == "optional").map(|(_, all)| all);
                    let (r#type, default) = match wrapped {
                        None => (given, None),
                        Some([r#type]) => (r#type, None),
                        Some([r#type, default]) => (r#type, Some(source[default.bytes.clone()].to_owned())),
                        Some(_) => return Err("`optional` takes a type, and perhaps a default".to_owned()),
                    };
                    let name = value::key(key).ok_or(EXPECTED)?;
                    members.push(Member { name, r#type: inner(r#type)?, optional: wrapped.is_some(), default });
                }
                members.sort_by(|a, b| a.name.cmp(&b.name));
                members.dedup_by(|a, b| a.name == b.name);
                Self::Object(members)
            }
            _ => return Err(EXPECTED.to_owned()),
        })
    }
}

/// A word, with the arguments that it is called with.
fn applied(expression: &Expression) -> Option<(&str, &[Expression])> {
    match &expression.kind {
        Kind::Name(name) => Some((name, &[])),
        Kind::Call(call) => Some((&call.name, &call.arguments)),
        _ => None,
    }
}
