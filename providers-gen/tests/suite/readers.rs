use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};
use terrane_gen::Schema;

use crate::{recursive, with_block};

const ODD: &str = include_str!("../odd/schema.json");

#[test]
fn a_malformed_schema_gets_an_error_with_its_path() {
    let attribute = |attribute: Value| json!({ "attributes": { "a": attribute } });
    let cases = [
        (json!([]), "block: expected an object"),
        (attribute(json!({ "type": "text" })), "block.attributes.a.type: expected a type"),
        (attribute(json!({ "type": ["list"] })), "block.attributes.a.type: expected a type"),
        (attribute(json!({ "type": ["object", { "b": 1 }] })), "block.attributes.a.type.b: expected a type"),
        (
            attribute(json!({ "type": "bool", "required": "yes" })),
            "block.attributes.a: `required` must be true or false",
        ),
        (json!({ "block_types": { "b": { "block": {} } } }), "block.block_types.b: `nesting_mode` must be"),
    ];
    for (block, expected) in cases {
        let error = with_block(block).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("at provider_schemas.acme/odd.resource_schemas.odd_thing.{expected}")),
            "{error}"
        );
    }
    let error = |text| Schema::from_schema(text, true).unwrap_err().to_string();
    assert!(
        error(r#"{"provider_schemas": {"a/b": {"x": [1,"#).starts_with("at provider_schemas.a/b.x: not valid JSON")
    );
    assert!(error("{}").starts_with("at provider_schemas: expected at least one provider"));
    assert!(error(r#"{"provider_schemas": {"a/../b": {}}}"#).contains("expected a source address"));
}

#[test]
fn nesting_past_the_limit_gets_an_error_with_its_path() {
    let nested = |depth| {
        (0..depth)
            .fold(json!({}), |inner, _| json!({ "block_types": { "b": { "nesting_mode": "list", "block": inner } } }))
    };
    assert_eq!(with_block(nested(32)).unwrap().shapes.len(), 32);
    let endless = format!(r#"{{"provider_schemas": {{"acme/odd": {}"#, r#"{"b": "#.repeat(100_000));
    for error in [with_block(nested(33)).unwrap_err(), Schema::from_schema(&endless, true).unwrap_err()] {
        assert_eq!(error.message, "blocks and types are nested more than 32 deep");
        assert!(error.at.starts_with("provider_schemas.acme/odd.") && error.at.ends_with(".b"), "{error}");
    }
}

#[test]
fn a_recursive_schema_is_typed_and_costs_nothing_unused() {
    let provider = with_block(recursive(10, json!({ "type": "string", "optional": true }))).unwrap();
    assert_eq!(provider.shapes.len(), 10, "2,046 nested blocks");
    assert!(provider.to_rust(&|_| true).contains("pub fn leaf("));
    assert!(provider.to_rust(&|_| false).len() < 3000);
}

#[cfg(target_os = "linux")]
#[test]
fn refusals_take_little_memory_and_time() {
    terrane_rig::assert_passes_under_caps(&["nesting_past_the_limit", "a_recursive_schema_is_typed"]);
}

#[test]
fn descriptions_do_not_change_which_blocks_share_a_type() {
    let described = |text| {
        let key = json!({ "type": "string", "optional": true, "description": text });
        json!({ "nesting_mode": "list", "block": { "attributes": { "key": key } } })
    };
    let provider = with_block(json!({ "block_types": { "a": described("One."), "b": described("Two.") } })).unwrap();
    let [shared] = &provider.shapes[..] else { panic!("{:?}", provider.shapes) };
    assert_eq!(shared.shape.fields[0].docs.description, "One.\n\nIn `b` of `odd_thing`: Two.");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let provider = Schema::from_schema(ODD, true).unwrap().remove(0);
    assert_eq!(Schema::from_schema(&windows(ODD), true).unwrap()[0], provider);
    assert_eq!(Schema::from_snapshot(&windows(&provider.to_snapshot())).unwrap(), provider);
}

/// The JSON pointer of everything in `value`.
fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    found.push(at.to_owned());
    let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.replace('/', "~1"), member));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    members.chain(items).for_each(|(step, inner)| pointers(inner, &format!("{at}/{step}"), found));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn a_scrambled_schema_is_refused_or_survives_its_snapshot(swaps in vec(any::<(Index, Index)>(), 1..4)) {
        let mut schema: Value = ODD.parse().unwrap();
        for (from, to) in swaps {
            let mut all = Vec::new();
            pointers(&schema, "", &mut all);
            *schema.pointer_mut(&all[to.index(all.len())]).unwrap() = schema.pointer(&all[from.index(all.len())]).unwrap().clone();
        }
        match Schema::from_schema(&schema.to_string(), true) {
            Err(error) => prop_assert!(error.at.starts_with("provider_schemas")),
            Ok(providers) => for provider in providers {
                prop_assert!(provider.to_rust(&|_| true).contains("pub struct Provider"));
                prop_assert_eq!(Schema::from_snapshot(&provider.to_snapshot()).unwrap(), provider);
            },
        }
    }

    #[test]
    fn a_damaged_snapshot_is_refused_by_line_or_generates(edits in vec((any::<Index>(), 0..9_usize, "[\t\n\\\\ a-dé]{0,3}"), 1..4)) {
        let mut text: Vec<char> = Schema::from_schema(ODD, true).unwrap()[0].to_snapshot().chars().collect();
        for (at, length, new) in edits {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length), new.chars());
        }
        match Schema::from_snapshot(&String::from_iter(text)) {
            Err(error) => prop_assert!(error.at.starts_with("line ")),
            Ok(provider) => prop_assert!(provider.to_rust(&|_| true).contains("pub struct Provider")),
        }
    }
}
