//! Comparing two stacks block by block.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::{
    lines,
    read::{Block, Blocks},
};

#[derive(Serialize)]
pub struct BlockDifference {
    pub address: String,
    pub change: Change,
    /// For a block on one side only, these are all that it has.
    pub attributes: Vec<AttributeDifference>,
    /// The same differences, as lines of HCL.
    #[serde(skip)]
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Changed,
    Removed,
    /// A resource or module that is gone, with no `moved` or `removed` block to say what became of it.
    Vanished,
}

#[derive(Serialize)]
pub struct AttributeDifference {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// The differences between two stacks, leaving out the pairs of strings that `is_expected` accepts.
pub fn compare(before: &Blocks, after: &Blocks, is_expected: &dyn Fn(&str, &str) -> bool) -> Vec<BlockDifference> {
    let addresses: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let differences = addresses.into_iter().filter_map(|address| {
        let (old, new) = (before.get(address), after.get(address));
        let mut attributes = Vec::new();
        compare_values(String::new(), old.map(|old| &old.json), new.map(|new| &new.json), is_expected, &mut attributes);
        let change = match (old, new) {
            (None, _) => Change::Added,
            (_, None) if holds_objects(address) && !is_accounted_for(address, after) => Change::Vanished,
            (_, None) => Change::Removed,
            _ if attributes.is_empty() => return None,
            _ => Change::Changed,
        };
        let [before, after] = [old, new].map(|block| block.map_or("", |block| &block.hcl));
        let lines = match (old, new) {
            // HCL has no line for an empty list of nested blocks.
            (Some(old), Some(new)) if before == after => {
                lines::compare(&format!("{:#}", old.json), &format!("{:#}", new.json), is_expected)
            }
            _ => lines::compare(before, after, is_expected),
        };
        Some(BlockDifference { address: address.clone(), change, attributes, lines })
    });
    differences.collect()
}

fn holds_objects(address: &str) -> bool {
    let others = ["data", "ephemeral", "action", "terraform", "variable", "output", "locals", "provider", "check"];
    !address.contains(' ') && !others.contains(&address.split('.').next().unwrap_or_default())
}

fn is_accounted_for(address: &str, after: &Blocks) -> bool {
    let is_kept = |removed: &Block| removed.json["lifecycle"]["destroy"] == false;
    after.contains_key(&format!("moved {address}")) || after.get(&format!("removed {address}")).is_some_and(is_kept)
}

fn compare_values(
    path: String,
    before: Option<&Value>,
    after: Option<&Value>,
    is_expected: &dyn Fn(&str, &str) -> bool,
    differences: &mut Vec<AttributeDifference>,
) {
    let sides = || before.into_iter().chain(after);
    let keys: BTreeSet<_> = sides().filter_map(Value::as_object).flat_map(|object| object.keys()).collect();
    let length = sides().filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0);
    let strings = before.and_then(Value::as_str).zip(after.and_then(Value::as_str));
    if before == after || strings.is_some_and(|(before, after)| is_expected(before, after)) {
    } else if !keys.is_empty() && sides().all(Value::is_object) {
        for key in keys {
            let path = format!("{path}{}{}", if path.is_empty() { "" } else { "." }, key.escape_debug());
            let member = |side: Option<_>| Value::get(side?, key);
            compare_values(path, member(before), member(after), is_expected, differences);
        }
    } else if length > 0 && sides().all(Value::is_array) {
        for index in 0..length {
            let item = |side: Option<_>| Value::get(side?, index);
            compare_values(format!("{path}[{index}]"), item(before), item(after), is_expected, differences);
        }
    } else {
        differences.push(AttributeDifference { path, before: before.cloned(), after: after.cloned() });
    }
}
