//! Digests of what a plan does to each object, used to check that a later plan does the same.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::PlanJson;
use crate::{engine::metadata, project::key::Key};

#[derive(Serialize, Deserialize, PartialEq)]
pub struct Digest {
    /// A digest of the path of each value that was not known yet. It may turn out to be anything, as in an apply.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unknown: BTreeSet<String>,
    values: String,
}

/// A digest of each change, by address. The values that were unknown in `earlier` are taken as unknown again.
pub fn of_plan(plan: &PlanJson, key: &Key, earlier: &BTreeMap<String, Digest>) -> BTreeMap<String, Digest> {
    let resources = plan.resource_changes.iter().filter(|planned| planned.mode == "managed").map(|planned| {
        let deposed = planned.deposed.as_ref().map(|name| format!(" (deposed {name})")).unwrap_or_default();
        (format!("{}{deposed}", planned.address), planned.change.clone())
    });
    // These are given the form of a resource's change, whose values are objects.
    let outputs = plan.output_changes.iter().filter(|(name, _)| *name != metadata::MOVED).map(|(name, change)| {
        let [before, after, unknown] =
            ["before", "after", "after_unknown"].map(|side| json!({ "value": change[side] }));
        let change =
            json!({ "actions": change["actions"], "before": before, "after": after, "after_unknown": unknown });
        (format!("output {name}"), change)
    });
    let actions = plan.action_invocations.iter().map(|action| {
        let name = format!("{} {}", action["address"].as_str().unwrap_or_default(), action["lifecycle_action_trigger"]);
        (name, json!({ "after": action["config_values"], "after_unknown": action["config_unknown"] }))
    });
    let changes = resources.chain(outputs).chain(actions);
    let changes = changes.filter(|(_, change)| change["actions"] != json!(["no-op"]) || !change["importing"].is_null());
    changes.map(|(name, change)| (name.clone(), of_change(&name, &change, key, earlier.get(&name)))).collect()
}

/// Attributes that stay as they are do not count, since some are different at each refresh.
fn of_change(name: &str, change: &Value, key: &Key, earlier: Option<&Digest>) -> Digest {
    let mut walk = Walk { key, earlier: earlier.map(|earlier| &earlier.unknown), unknown: BTreeSet::new() };
    let (before, after, mask) = (&change["before"], &change["after"], &change["after_unknown"]);
    let mut changed = BTreeMap::new();
    for attribute in names(after, mask) {
        let so_far = walk.unknown.len();
        let new = walk.known(&format!("{name}/{attribute:?}"), &after[attribute], &mask[attribute]);
        if walk.unknown.len() > so_far {
            changed.insert(attribute, json!([new]));
        } else if before[attribute] != new {
            changed.insert(attribute, json!([before[attribute], new]));
        }
    }
    let values = json!([name, change["actions"], change["importing"], before["id"], changed]);
    Digest { unknown: walk.unknown, values: key.digest(&values.to_string()) }
}

struct Walk<'a> {
    key: &'a Key,
    earlier: Option<&'a BTreeSet<String>>,
    unknown: BTreeSet<String>,
}

impl Walk<'_> {
    /// `value`, which is at `path`, with null for each unknown part.
    fn known(&mut self, path: &str, value: &Value, mask: &Value) -> Value {
        let digest = self.key.digest(path);
        if *mask == true || self.earlier.is_some_and(|earlier| earlier.contains(&digest)) {
            self.unknown.insert(digest);
            return Value::Null;
        }
        match value {
            Value::Array(members) => {
                let members = members.iter().enumerate();
                members.map(|(index, member)| self.known(&format!("{path}/{index}"), member, &mask[index])).collect()
            }
            Value::Object(_) => {
                let members = names(value, mask).into_iter();
                members
                    .map(|name| (name.clone(), self.known(&format!("{path}/{name:?}"), &value[name], &mask[name])))
                    .collect()
            }
            _ => value.clone(),
        }
    }
}

/// An object's `value` lacks the members that its `mask` says are unknown.
fn names<'a>(value: &'a Value, mask: &'a Value) -> BTreeSet<&'a String> {
    [value, mask].into_iter().filter_map(Value::as_object).flat_map(|members| members.keys()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unknown_values_and_unchanged_attributes_may_differ() {
        let key = Key::public();
        let change = |before: Value, after: Value, mask: Value| json!({ "before": before, "after": after, "after_unknown": mask });
        let reviewed = change(
            json!({ "size": 1, "clock": 5, "tags": {} }),
            json!({ "size": 2, "clock": 5, "tags": { "a": "x" } }),
            json!({ "tags": { "b": true } }),
        );
        let reviewed = of_change("t.a", &reviewed, &key, None);
        let is_same = |size: [u8; 2], tags: Value| {
            let (before, after) = (
                json!({ "size": size[0], "clock": 6, "tags": {} }),
                json!({ "size": size[1], "clock": 6, "tags": tags }),
            );
            of_change("t.a", &change(before, after, json!({})), &key, Some(&reviewed)) == reviewed
        };
        let tags = || json!({ "a": "x", "b": "now known" });
        assert!(is_same([1, 2], tags()));
        assert!(!is_same([1, 3], tags()) && !is_same([9, 2], tags()));
        for other in [json!({ "a": "y", "b": "" }), json!({ "b": "" }), json!({ "a": "x", "b": "", "c": "" })] {
            assert!(!is_same([1, 2], other));
        }
    }
}
