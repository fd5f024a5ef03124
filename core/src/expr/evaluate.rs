//! The value of an expression, where synth can tell it. `None` always means "ask Terraform".

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    node::{Function, Kind, Node},
    sets::{is_normalized, set_members},
};

impl Node {
    pub fn evaluate(&self) -> Option<Value> {
        evaluate(self)
    }

    /// The value for a local to carry. Locals built on locals could otherwise grow without bound.
    pub fn evaluate_if_small(&self) -> Option<Value> {
        fn fits(value: &Value, depth: u8, room: &mut usize) -> bool {
            *room = room.saturating_sub(1 + value.as_str().map_or(0, str::len));
            let mut members = value
                .as_array()
                .into_iter()
                .flatten()
                .chain(value.as_object().into_iter().flat_map(|map| map.values()));
            *room > 0 && depth > 0 && members.all(|member| fits(member, depth - 1, room))
        }
        evaluate(self).filter(|value| fits(value, 16, &mut (1 << 16)))
    }
}

fn evaluate(node: &Node) -> Option<Value> {
    let kind = match node {
        Node::Null | Node::Absent => return Some(Value::Null),
        Node::Bool(value) => return Some((*value).into()),
        Node::Int(number) => return Some((*number).into()),
        Node::Decimal(digits) => return number(digits),
        Node::Text(text) => return Some((**text).into()),
        Node::Branch(branch) => &branch.kind,
    };
    match kind {
        Kind::List(members) => members.iter().map(evaluate).collect(),
        Kind::Object(fields) => {
            let mut object = serde_json::Map::new();
            for field in fields {
                object.insert(field.name.to_string(), evaluate(&field.value)?);
            }
            Some(object.into())
        }
        Kind::Template(parts) => {
            parts.iter().map(|part| text(evaluate(part)?)).collect::<Option<String>>().map(Value::from)
        }
        Kind::Public(node) => evaluate(node),
        Kind::Reference(target) => target.value.clone(),
        Kind::Attribute(object, name) => evaluate(object)?.get(name.as_ref()).cloned(),
        Kind::Index(collection, key) => match evaluate(key)? {
            Value::String(key) => evaluate(collection)?.get(key).cloned(),
            index => evaluate(collection)?.get(usize::try_from(index.as_u64()?).ok()?).cloned(),
        },
        Kind::Unary("!", operand) => Some((!boolean(operand)?).into()),
        Kind::Select(condition, a, b) => {
            let (chosen, other) = if boolean(condition)? { (a, b) } else { (b, a) };
            evaluate(chosen).filter(|chosen| evaluate(other).is_none_or(|other| keeps_type(chosen, &other)))
        }
        Kind::Binary("&&", a, b) => decided_by(false, [a, b]),
        Kind::Binary("||", a, b) => decided_by(true, [a, b]),
        Kind::Binary(operator @ ("==" | "!="), a, b) => Some((equal(a, b)? == (*operator == "==")).into()),
        Kind::Binary(operator, a, b) => compare(operator, &evaluate(a)?, &evaluate(b)?).map(Value::from),
        Kind::Call(Function { provider: None, name }, arguments) => call(name, arguments),
        _ => None,
    }
}

/// The number, unless JSON would lose some of its digits.
fn number(digits: &str) -> Option<Value> {
    if digits.contains(['.', 'e']) {
        return digits.parse::<f64>().ok().map(Value::from);
    }
    digits.parse::<i64>().map(Value::from).or_else(|_| digits.parse::<u64>().map(Value::from)).ok()
}

/// A string, whole number or boolean as the engine puts it in a string.
fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        _ => (value.is_boolean() || value.is_i64() || value.is_u64()).then(|| value.to_string()),
    }
}

/// Whether the engine leaves `value` as it is when it gives it and `other` one type. Beside `"a"`, `1` becomes `"1"`.
fn keeps_type(value: &Value, other: &Value) -> bool {
    match (value, other) {
        (Value::Number(_) | Value::Bool(_), Value::String(_)) => false,
        (Value::Array(members), Value::Array(others)) => {
            let all = || members.iter().chain(others);
            let widest = all().find(|member| member.is_string()).or(others.first());
            widest.is_none_or(|widest| members.iter().all(|member| keeps_type(member, widest)))
        }
        (Value::Object(members), Value::Object(others)) => {
            members.iter().all(|(key, member)| others.get(key).is_none_or(|other| keeps_type(member, other)))
        }
        _ => true,
    }
}

/// What `jsonencode` gives, unless the engine might spell a fraction or a character differently.
fn json_text(value: &Value) -> Option<String> {
    fn has_fraction(value: &Value) -> bool {
        match value {
            Value::Array(members) => members.iter().any(has_fraction),
            Value::Object(members) => members.values().any(has_fraction),
            _ => value.is_f64(),
        }
    }
    let text = Some(value.to_string()).filter(|text| is_normalized(text) && !has_fraction(value))?;
    Some(text.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"))
}

fn boolean(node: &Node) -> Option<bool> {
    evaluate(node)?.as_bool()
}

/// `decisive` if any operand is, whatever the others are, and its opposite if all are known not to be.
fn decided_by<'a>(decisive: bool, operands: impl IntoIterator<Item = &'a Node>) -> Option<Value> {
    let mut result = Some((!decisive).into());
    for operand in operands {
        match boolean(operand) {
            Some(value) if value == decisive => return Some(decisive.into()),
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

fn equal(a: &Node, b: &Node) -> Option<bool> {
    let is_present = |node: &Node| {
        matches!(node.kind(), Some(Kind::List(_) | Kind::Object(_) | Kind::Template(_) | Kind::Dynamic(_)))
    };
    if b.is_null() && is_present(a) {
        return Some(false);
    }
    same(&evaluate(a)?, &evaluate(b)?)
}

fn call(name: &str, arguments: &[Node]) -> Option<Value> {
    let literal_members = match arguments.first().and_then(Node::kind) {
        Some(Kind::List(members)) => Some(members),
        _ => None,
    };
    match (name, literal_members) {
        ("alltrue", Some(members)) => return decided_by(false, members),
        ("anytrue", Some(members)) => return decided_by(true, members),
        ("length", Some(members)) => return Some(members.len().into()),
        _ => {}
    }
    if let ("startswith" | "endswith", Some(Kind::Template(parts)), [_, Node::Text(part)]) =
        (name, arguments.first().and_then(Node::kind), arguments)
    {
        return template_end(name == "startswith", parts, part).map(Value::from);
    }
    let values: Vec<Value> = arguments.iter().map(evaluate).collect::<Option<_>>()?;
    Some(match (name, values.as_slice()) {
        ("sensitive" | "nonsensitive", [value]) | ("tostring", [value @ Value::Null]) => value.clone(),
        ("tolist", [value]) if keeps_type(value, value) => value.clone(),
        ("tostring", [value]) => text(value.clone())?.into(),
        ("toset", [list]) => set_members(&Node::from_json(list))?.iter().map(evaluate).collect::<Option<_>>()?,
        ("length", [Value::Array(members)]) => members.len().into(),
        ("length", [Value::Object(members)]) => members.len().into(),
        ("keys", [Value::Object(members)]) if members.keys().all(|key| key.is_ascii()) => {
            members.keys().cloned().collect::<BTreeSet<_>>().into_iter().collect()
        }
        ("contains", [Value::Array(members), value]) => {
            let equal: Vec<bool> = members.iter().map(|member| same(member, value)).collect::<Option<_>>()?;
            equal.contains(&true).into()
        }
        ("jsonencode", [value]) => json_text(value)?.into(),
        ("jsondecode", [Value::String(text)]) => text.parse().ok()?,
        (_, [Value::String(text), rest @ ..]) if text.is_ascii() => match (name, rest) {
            ("lower", []) => text.to_lowercase().into(),
            ("upper", []) => text.to_uppercase().into(),
            ("length", []) if !text.contains('\r') => text.len().into(),
            ("startswith", [Value::String(part)]) => text.starts_with(part).into(),
            ("endswith", [Value::String(part)]) => text.ends_with(part).into(),
            ("strcontains", [Value::String(part)]) => text.contains(part).into(),
            _ => return None,
        },
        _ => return None,
    })
}

/// Whether a template starts or ends with `part`, if the literal text at that end tells.
fn template_end(is_start: bool, parts: &[Node], part: &str) -> Option<bool> {
    let text = if is_start { parts.first() } else { parts.last() }?
        .as_text()
        .filter(|text| text.is_ascii() && part.is_ascii())?;
    // A combining mark in the value that follows could still change the last letter.
    let text = if is_start { &text[..text.len() - 1] } else { text };
    let holds = |whole: &str, end: &str| if is_start { whole.starts_with(end) } else { whole.ends_with(end) };
    if holds(text, part) { Some(true) } else { (!holds(part, text)).then_some(false) }
}

/// Equality, unless the types differ: the provider converts `"true"` to `true`, so a mismatch decides nothing.
fn same(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => Some(compare("<=", a, b)? && compare(">=", a, b)?),
        (Value::String(a), Value::String(b)) => {
            // Only these three characters become ASCII when they are normalised.
            let differs = |a: &str, b: &str| a.is_ascii() && !b.contains(['\u{37e}', '\u{1fef}', '\u{212a}']);
            (a == b || differs(a, b) || differs(b, a) || (is_normalized(a) && is_normalized(b))).then_some(a == b)
        }
        (Value::Null, _) | (_, Value::Null) | (Value::Bool(_), Value::Bool(_)) => Some(a == b),
        _ => None,
    }
}

fn compare(operator: &str, a: &Value, b: &Value) -> Option<bool> {
    let order = match (a.as_number()?.as_i128(), b.as_number()?.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        (Some(whole), _) | (_, Some(whole)) if whole.abs() > 1 << f64::MANTISSA_DIGITS => return None,
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?)?,
    };
    match operator {
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        _ => None,
    }
}
