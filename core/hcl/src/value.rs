//! The few expressions that can be read without evaluating anything.

use serde_json::Value;

use crate::syntax::{Expression, Kind, Step};

/// The value of an expression that is made of literals alone.
pub fn literal(expression: &Expression) -> Option<Value> {
    Some(match &expression.kind {
        Kind::Null => Value::Null,
        Kind::Bool(value) => (*value).into(),
        Kind::Number(number) => number.clone()?.into(),
        Kind::Negative(inner) => format!("-{}", literal(inner)?.as_number()?).parse().ok()?,
        Kind::Text(text) => text.as_str().into(),
        Kind::Array(members) => members.iter().map(literal).collect::<Option<_>>()?,
        Kind::Object(members) => {
            members.iter().map(|(name, value)| Some((key(name)?, literal(value)?))).collect::<Option<_>>()?
        }
        Kind::Parenthesis(inner) => literal(inner)?,
        _ => return None,
    })
}

/// A string or heredoc with nothing interpolated.
pub fn text(expression: &Expression) -> Option<String> {
    expression.as_str().map(str::to_owned)
}

/// The key of an object's member, unless it is computed.
pub fn key(key: &Expression) -> Option<String> {
    match key.as_name().or(key.as_str()) {
        Some(name) => Some(name.to_owned()),
        None => literal(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
    }
}

/// The member `name` of an object. Of several, the last counts.
pub fn member<'a>(object: &'a Expression, name: &str) -> Option<&'a Expression> {
    object.as_object()?.iter().rfind(|(own, _)| key(own).as_deref() == Some(name)).map(|(_, value)| value)
}

/// The names at the start of a reference such as `aws.replica`, which JSON writes as a string.
pub fn dotted(expression: &Expression) -> Option<String> {
    match &expression.kind {
        Kind::Name(name) => Some(name.clone()),
        Kind::Traversal(start, steps) => {
            let names = [start.as_name()?].into_iter().chain(steps.iter().map_while(Step::name));
            Some(names.collect::<Vec<_>>().join("."))
        }
        _ => text(expression),
    }
}
