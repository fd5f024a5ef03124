//! Comparing two stacks' JSON, block by block and attribute by attribute.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use terrane_common::{StackPath, stack_json};

use crate::{project::Fleet, support::files};

/// The bodies of a stack's blocks, by address.
pub type Blocks = BTreeMap<String, Value>;

#[derive(Serialize)]
pub struct BlockDifference {
    pub address: String,
    pub change: Change,
    /// For a block on one side only, these are all that it has.
    pub attributes: Vec<AttributeDifference>,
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

pub fn read_blocks(fleet: &Fleet, stack: &StackPath) -> Result<Blocks> {
    let mut blocks = Blocks::new();
    let file = fleet.dir(stack).join(fleet.entry(stack).config_file());
    let sections = stack_json::sections(&files::read_text(&file)?)
        .with_context(|| format!("cannot parse {}", files::display(&file)))?;
    for (section, body) in sections {
        match section.as_str() {
            "//" => {}
            "resource" => add_labelled(&mut blocks, String::new(), body, 2),
            "data" | "ephemeral" | "action" => add_labelled(&mut blocks, section, body, 2),
            "terraform" => add_labelled(&mut blocks, section, body, 0),
            "moved" | "removed" | "import" => {
                let key = if section == "import" { "to" } else { "from" };
                let list = if let Value::Array(list) = body { list } else { vec![body] };
                blocks.extend(list.into_iter().map(|b| (format!("{section} {}", b[key].as_str().unwrap_or("")), b)));
            }
            _ => add_labelled(&mut blocks, section, body, 1),
        }
    }
    // An HCL stack's settings are compared as variables. A Rust stack's settings show in the blocks that they affect.
    let entry = fleet.entry(stack);
    let variables = entry.settings.iter().filter(|_| entry.is_hcl_stack());
    blocks.extend(variables.map(|(name, value)| (format!("variable.{name}"), json!({ "value": value }))));
    Ok(blocks)
}

/// The differences between two stacks, leaving out the pairs of strings that `is_expected` accepts.
pub fn compare(before: &Blocks, after: &Blocks, is_expected: &dyn Fn(&str, &str) -> bool) -> Vec<BlockDifference> {
    let addresses: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let differences = addresses.into_iter().filter_map(|address| {
        let (old, new) = (before.get(address), after.get(address));
        let mut attributes = Vec::new();
        compare_values(String::new(), old, new, is_expected, &mut attributes);
        let change = match (old, new) {
            (None, _) => Change::Added,
            (_, None) if holds_objects(address) && !is_accounted_for(address, after) => Change::Vanished,
            (_, None) => Change::Removed,
            _ if attributes.is_empty() => return None,
            _ => Change::Changed,
        };
        Some(BlockDifference { address: address.clone(), change, attributes })
    });
    differences.collect()
}

/// Whether `left` becomes `right` when some of the whole words in it are replaced as `names` pairs them up.
pub fn differs_only_in_names(left: &str, right: &str, names: &[(String, String)]) -> bool {
    let is_edge = |character: Option<char>| character.is_none_or(|character| !character.is_alphanumeric());
    let (mut rest_left, mut rest_right, mut previous) = (left, right, None);
    loop {
        let after_name = names.iter().filter(|_| is_edge(previous)).find_map(|(from, to)| {
            let rests = (rest_left.strip_prefix(from.as_str())?, rest_right.strip_prefix(to.as_str())?);
            (!from.is_empty() && is_edge(rests.0.chars().next()) && is_edge(rests.1.chars().next())).then_some(rests)
        });
        let (mut left_characters, mut right_characters) = (rest_left.chars(), rest_right.chars());
        (rest_left, rest_right) = match (after_name, left_characters.next(), right_characters.next()) {
            (Some(rests), ..) => rests,
            (None, None, None) => return true,
            (None, a, b) if a == b => {
                previous = a;
                (left_characters.as_str(), right_characters.as_str())
            }
            _ => return false,
        };
    }
}

fn add_labelled(blocks: &mut Blocks, prefix: String, body: Value, labels: usize) {
    match body {
        Value::Object(members) if labels > 0 => {
            for (label, body) in members {
                let address = if prefix.is_empty() { label } else { format!("{prefix}.{label}") };
                add_labelled(blocks, address, body, labels - 1);
            }
        }
        body => drop(blocks.insert(prefix, body)),
    }
}

fn holds_objects(address: &str) -> bool {
    let others = ["data", "ephemeral", "action", "terraform", "variable", "output", "locals", "provider", "check"];
    !address.contains(' ') && !others.contains(&address.split('.').next().unwrap_or_default())
}

fn is_accounted_for(address: &str, after: &Blocks) -> bool {
    let is_kept = |removed: &Value| removed["lifecycle"]["destroy"] == false;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_in_the_same_places_are_folded() {
        let names = [("dev".to_owned(), "pre-prod".to_owned())];
        let is_folded = |left, right| differs_only_in_names(left, right, &names);
        assert!(is_folded("dev-orders", "pre-prod-orders") && is_folded("/dev/null dev", "/dev/null pre-prod"));
        assert!(!is_folded("device", "pre-prodice") && !is_folded("undev", "unpre-prod"));
        assert!(!is_folded("dev-small", "pre-prod-large") && !is_folded("dev", "pre-prod-"));
    }
}
