//! Compares plans that were made from different syntaxes.

use serde_json::{Value, json};

/// Panics unless two plans, as `show -json` gives them, have the same changes and the same configuration.
#[track_caller]
pub fn assert_same_plans(a: &Value, b: &Value, label: &str) {
    for part in ["resource_changes", "output_changes", "configuration"] {
        let [a, b] = [a, b].map(|plan| {
            let mut part = plan[part].clone();
            remove_templates(&mut part);
            part
        });
        assert_same(&a, &b, &format!("{label} {part}"));
    }
}

/// A plan's configuration gives the text of a JSON template as if it were the expression's constant value.
fn remove_templates(value: &mut Value) {
    match value {
        Value::Array(members) => members.iter_mut().for_each(remove_templates),
        Value::Object(members) => {
            members.retain(|key, value| key != "constant_value" || !value.to_string().contains("${"));
            members.values_mut().for_each(remove_templates);
            // The same expression in HCL may then have no entry at all. Nor has a null argument, which is left out.
            members.retain(|key, value| !key.ends_with("_expression") || *value != json!({}));
            members.retain(|_, value| *value != json!({ "constant_value": null }));
        }
        _ => {}
    }
}

/// Like `assert_eq!`, but shows only the first part that differs.
#[track_caller]
fn assert_same(a: &Value, b: &Value, path: &str) {
    match (a, b) {
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            left.iter().zip(right).for_each(|(a, b)| assert_same(a, b, &format!("{path} {}", a["address"])));
        }
        (Value::Object(left), Value::Object(right)) if left.keys().eq(right.keys()) => {
            left.iter().for_each(|(key, a)| assert_same(a, &right[key], &format!("{path}.{key}")));
        }
        _ => assert_eq!(a, b, "{path}"),
    }
}
