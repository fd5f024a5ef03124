//! A configuration as calls of its builder, and as the JSON that synth would write for it.

use serde_json::Value;
use terrane_gen::{
    Schema,
    model::{Block, Collection, Field, Leaf, Shape},
    names,
};

pub fn builder(provider: &Schema, block: &Block, body: &Value) -> String {
    let module = block.kind.module().map(|module| format!("{module}::")).unwrap_or_default();
    let (name, setters) = (names::type_name(&block.name, provider.prefix()), setters(provider, &block.shape, body));
    format!("terrane_{}::{module}{name}::builder(){setters}.build()", provider.name())
}

fn setters(provider: &Schema, shape: &Shape, body: &Value) -> String {
    shape.fields.iter().filter_map(|field| Some(setter(provider, field, body.get(&field.name)?))).collect()
}

fn setter(provider: &Schema, field: &Field, value: &Value) -> String {
    let (method, collections) = (names::method(&field.name), &field.r#type.collections[..]);
    let Some(index) = field.nested() else {
        return format!(".{method}({})", literal(provider, field, collections, value));
    };
    let (key, blocks) = match (collections, value) {
        ([Collection::Map], _) => ("\"key\", ", vec![&value["key"]]),
        (_, Value::Array(all)) => ("", all.iter().collect()),
        _ => ("", vec![value]),
    };
    blocks
        .into_iter()
        .map(|own| format!(".{method}({key}|b| b{})", setters(provider, &provider.shapes[index].shape, own)))
        .collect()
}

fn literal(provider: &Schema, field: &Field, collections: &[Collection], value: &Value) -> String {
    match (collections.split_first(), field.r#type.leaf, value) {
        (Some((Collection::Map, rest)), ..) => {
            format!("[(\"key\", {})]", literal(provider, field, rest, &value["key"]))
        }
        (Some((_, rest)), ..) => format!("[{}]", literal(provider, field, rest, &value[0])),
        (_, Leaf::Object(index), _) => {
            let named = &provider.shapes[index];
            format!(
                "terrane_{}::nested::{}::builder(){}.build()",
                provider.name(),
                named.name,
                setters(provider, &named.shape, value)
            )
        }
        (.., Value::String(text)) => format!("not_secret({text:?})"),
        (.., Value::Number(number)) if number.is_i64() => format!("{number}_i64"),
        _ => value.to_string(),
    }
}

/// `body`, with null for what each object of a padded shape leaves out.
pub fn padded(provider: &Schema, shape: &Shape, body: &Value) -> Value {
    fn inner(provider: &Schema, shape: &Shape, depth: usize, value: &Value) -> Value {
        match value {
            _ if depth == 0 => padded(provider, shape, value),
            Value::Object(all) => all.iter().map(|(key, own)| (key, inner(provider, shape, depth - 1, own))).collect(),
            _ => value.as_array().into_iter().flatten().map(|own| inner(provider, shape, depth - 1, own)).collect(),
        }
    }
    let member = |field: &Field| match (body.get(&field.name), provider.shape_of(&field.r#type)) {
        (Some(value), Some(shape)) => Some(inner(provider, shape, field.r#type.collections.len(), value)),
        (None, _) => shape.padded.then_some(Value::Null),
        (value, _) => value.cloned(),
    };
    shape.fields.iter().filter_map(|field| Some((&field.name, member(field)?))).collect()
}
