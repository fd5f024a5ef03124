//! A configuration with only a few arguments, as the engine would send it.
//!
//! Even required arguments are null. Unknown values would be quieter, but providers skip a block that has one.

use rmp::encode::{self, ByteBuf};

use crate::model::{Collection, Field, Leaf, Schema, Shape};

/// Values by their dotted paths. The blocks on the way to each are there once.
pub(super) type Given = Vec<(String, Value)>;

#[derive(Clone)]
pub(super) enum Value {
    /// Something of the argument's type, or an empty block.
    Any,
    Text(String),
    Number(f64),
}

pub(super) fn with(given: &Given, path: &str, value: Value) -> Given {
    [&given[..], &[(path.to_owned(), value)]].concat()
}

pub(super) fn encode(schema: &Schema, shape: &Shape, given: &Given) -> Vec<u8> {
    let mut out = ByteBuf::new();
    object(&mut out, schema, shape, &Vec::from_iter(given.iter().map(|(path, value)| (path.as_str(), value))));
    out.into_vec()
}

// Writing to memory cannot fail.
fn object(out: &mut ByteBuf, schema: &Schema, shape: &Shape, given: &[(&str, &Value)]) {
    _ = encode::write_map_len(out, shape.fields.len() as u32);
    for field in &shape.fields {
        _ = encode::write_str(out, &field.name);
        let own = given.iter().filter_map(|(path, value)| {
            let (first, rest) = path.split_once('.').unwrap_or((path, ""));
            (first == field.name).then_some((rest, *value))
        });
        match (&Vec::from_iter(own)[..], field.r#type.collections.first().filter(|_| field.block)) {
            ([], Some(Collection::Map)) => _ = encode::write_map_len(out, 0),
            ([], Some(_)) => _ = encode::write_array_len(out, 0),
            ([], None) => _ = encode::write_nil(out),
            (own, _) => member(out, schema, field, own),
        }
    }
}

fn member(out: &mut ByteBuf, schema: &Schema, field: &Field, given: &[(&str, &Value)]) {
    for collection in &field.r#type.collections {
        if *collection == Collection::Map {
            _ = (encode::write_map_len(out, 1), encode::write_str(out, "key"));
        } else {
            _ = encode::write_array_len(out, 1);
        }
    }
    match (field.r#type.leaf, given[given.len() - 1].1) {
        (Leaf::Object(index), _) => object(out, schema, &schema.shapes[index].shape, given),
        (_, Value::Text(text)) => _ = encode::write_str(out, text),
        (_, Value::Number(number)) if number.fract() == 0.0 => _ = encode::write_sint(out, *number as i64),
        (_, Value::Number(number)) => _ = encode::write_f64(out, *number),
        (Leaf::String, _) => _ = encode::write_str(out, "sample"),
        (Leaf::Number, _) => _ = encode::write_sint(out, 1),
        (Leaf::Bool, _) => _ = encode::write_bool(out, true),
        (Leaf::Any, _) => _ = encode::write_nil(out),
    }
}
