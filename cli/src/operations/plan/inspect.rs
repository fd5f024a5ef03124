//! Details of destructive changes that only `show -json` has: what forces each, and which look like renames.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;
use terrane_common::address::ID_SEPARATOR;

use super::json::PlanJson;
use crate::engine::{
    Workdir,
    changes::{Action, Changes, Rename},
};

/// Each deletion is compared with at most this many creations of its type, which keeps the work linear.
const MAX_CANDIDATES: usize = 200;

/// Fills in `forced_by` and `rename` from the output of `show -json`.
pub fn explain(changes: &mut Changes, plan: &PlanJson, workdir: &Workdir) {
    let current = plan.resource_changes.iter().filter(|planned| planned.deposed.is_none());
    let details: HashMap<&str, &Value> = current.map(|planned| (&*planned.address, &planned.change)).collect();
    let detail = |address: &str| details.get(address).copied().unwrap_or(&Value::Null);

    let mut created = BTreeMap::<String, BTreeSet<String>>::new();
    for change in changes.resources.iter().filter(|change| change.action == Action::Create) {
        created.entry(change.r#type.clone()).or_default().insert(change.address.clone());
    }
    for change in changes.resources.iter_mut().filter(|change| change.action.is_destructive()) {
        let old = detail(&change.address);
        let paths = old["replace_paths"].as_array().into_iter().flatten();
        change.forced_by = paths.map(|path| workdir.redact(&attribute(path, old))).collect();
        change.forced_by.dedup();

        let Some(candidates) = created.get_mut(&change.r#type).filter(|_| change.action == Action::Delete) else {
            continue;
        };
        let scored = candidates.iter().take(MAX_CANDIDATES).map(|new| (similarity(old, detail(new)), new));
        // Of equally good ones the first is taken, so that instances pair up in order.
        let best = scored.filter(|(score, _)| *score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0));
        if let Some(to) = best.map(|(_, new)| new.clone()) {
            candidates.remove(&to);
            let (id, from) = moved_from(&change.address, &to);
            let source = workdir.engine.sources.of(&workdir.stack, &to).map(str::to_owned);
            let is_hcl = source.is_none() && workdir.entry.is_hcl_stack();
            let (id, call) = (!is_hcl).then(|| (id, format!(".moved_from({from:?})"))).unzip();
            change.rename = Some(Rename { to, id, call, source });
        }
    }
}

/// A path such as `ingress[0].port`. It stops at a sensitive value, since the keys inside one are secret too.
fn attribute(path: &Value, change: &Value) -> String {
    let mut masks = [&change["before_sensitive"], &change["after_sensitive"]];
    let mut text = String::new();
    for step in path.as_array().into_iter().flatten() {
        match step {
            _ if masks.contains(&&Value::Bool(true)) => break,
            Value::String(key) => {
                masks = masks.map(|mask| &mask[key]);
                text += &format!("{}{}", if text.is_empty() { "" } else { "." }, key.escape_debug());
            }
            Value::Number(index) => {
                masks = masks.map(|mask| &mask[index.as_u64().unwrap_or_default() as usize]);
                text += &format!("[{index}]");
            }
            _ => break,
        }
    }
    text
}

/// The share of the new object's known arguments that the old one has too.
fn similarity(old: &Value, new: &Value) -> f64 {
    let set: Vec<_> = new["after"].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
    let same = set.iter().filter(|(name, value)| old["before"][name] == **value).count();
    if set.is_empty() { 0.5 } else { same as f64 / set.len() as f64 }
}

/// The id path of the value that should call `moved_from`, and the argument.
fn moved_from(old: &str, new: &str) -> (String, String) {
    fn split(address: &str) -> (Vec<&str>, &str) {
        let (block, key) = address.split_at(address.find('[').unwrap_or(address.len()));
        (block.split('.').nth(1).unwrap_or(block).split(ID_SEPARATOR).collect(), key)
    }
    let ((mut old_ids, old_key), (mut new_ids, new_key)) = (split(old), split(new));
    if old.starts_with("module.") || new.starts_with("module.") || old_key != new_key {
        return (new_ids.join("/"), old.to_owned());
    }
    // Where only a scope was renamed, one call on the scope covers everything in it.
    while old_ids.len() > 1 && new_ids.len() > 1 && old_ids.last() == new_ids.last() {
        old_ids.pop();
        new_ids.pop();
    }
    (new_ids.join("/"), format!("/{}", old_ids.join("/")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_call_goes_on_the_smallest_thing_that_was_renamed() {
        for (old, new, on, from) in [
            ("t.old", "t.new", "new", "/old"),
            ("t.db__main", "t.store__main", "store", "/db"),
            ("t.main", "t.db__main", "db/main", "/main"),
            ("t.a[\"x.y\"]", "t.b[\"x.y\"]", "b", "/a"),
            ("t.a", "t.a[0]", "a", "t.a"),
            ("module.m.t.a", "t.b", "b", "module.m.t.a"),
        ] {
            assert_eq!(moved_from(old, new), (on.to_owned(), from.to_owned()));
        }
    }

    #[test]
    fn keys_inside_a_sensitive_value_are_left_out() {
        let change = json!({"before_sensitive": {"rule": [{"headers": true}]}, "after_sensitive": {}});
        assert_eq!(attribute(&json!(["rule", 0, "headers", "secret-key"]), &change), "rule[0].headers");
        assert_eq!(attribute(&json!(["tags", "team"]), &change), "tags.team");
    }
}
