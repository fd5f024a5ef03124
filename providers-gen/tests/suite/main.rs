//! The generator's tests, in one binary.

mod changes;
mod compiled;
mod probe;
mod readers;

use serde_json::{Value, json};
use terrane_gen::{Error, Schema};

/// What `providers schema -json` prints for the provider `acme/odd`.
fn document(schema: Value) -> String {
    json!({ "provider_schemas": { "acme/odd": schema } }).to_string()
}

/// The provider whose one resource, `odd_thing`, has `block`.
fn with_block(block: Value) -> Result<Schema, Error> {
    let schema = json!({ "resource_schemas": { "odd_thing": { "block": block } } });
    Schema::from_schema(&document(schema), true).map(|mut providers| providers.remove(0))
}

/// A block that holds itself twice at each of `depth` levels.
fn recursive(depth: usize, leaf: Value) -> Value {
    (0..depth).fold(json!({ "attributes": { "leaf": leaf } }), |inner, _| {
        let nested = json!({ "nesting_mode": "list", "block": inner });
        json!({ "block_types": { "and": nested, "or": nested } })
    })
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_sample_of_the_bundled_types_validates() {
    terrane_rig::tools();
    let mut sweep = std::process::Command::new(terrane_rig::checkout().join("scripts/sweep"));
    let totals = terrane_rig::succeed(sweep.args(["20", "1", "4"]));
    assert_eq!(totals.matches(" 0 structural errors").count(), 8, "{totals}");
}
