//! Reads the messages of `plan -json`, and checks them against the engine's own totals.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use crate::engine::changes::{Action, Changes, Invocation, ResourceChange};

#[derive(Default)]
pub struct MessageCollector {
    changes: Changes,
    has_reads: bool,
    totals: Option<BTreeMap<String, u64>>,
    /// The managed objects that the engine looked up, and whether each had an id then.
    refreshed: BTreeMap<String, bool>,
    /// Those that it said were not there.
    gone: BTreeSet<String>,
}

impl MessageCollector {
    pub fn take(&mut self, message: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (change, hook) = (&message["change"], &message["hook"]);
        let looked_up = || {
            let is_data = hook["resource"]["resource"].as_str().is_some_and(|own| own.starts_with("data."));
            text(&hook["resource"]["addr"]).filter(|_| !is_data)
        };
        match message["type"].as_str().unwrap_or_default() {
            "planned_change" => {
                let action = match change["action"].as_str().unwrap_or_default() {
                    "noop" | "read" | "open" => return self.has_reads = true,
                    "remove" => Action::Forget,
                    _ => Action::deserialize(&change["action"]).unwrap_or(Action::Unknown),
                };
                self.changes.resources.push(ResourceChange {
                    address: text(&change["resource"]["addr"]).unwrap_or_default(),
                    r#type: text(&change["resource"]["resource_type"]).unwrap_or_default(),
                    action,
                    imported: action == Action::Import || !change["importing"].is_null(),
                    moved_from: text(&change["previous_resource"]["addr"]),
                    cause: text(&change["reason"]),
                    forced_by: Vec::new(),
                    rename: None,
                    protected: false,
                    may_be_protected: false,
                    earlier_move: None,
                    other_stack: None,
                });
            }
            "planned_action_invocation" => {
                let (invocation, trigger) = (&message["invocation"], &message["invocation"]["lifecycle_trigger"]);
                self.changes.invocations.push(Invocation {
                    address: text(&invocation["action_addr"]["addr"]).unwrap_or_default(),
                    event: text(&trigger["triggering_event"]),
                    resource: text(&trigger["triggering_resource"]["addr"]),
                });
            }
            "refresh_start" => {
                self.refreshed.extend(looked_up().map(|address| (address, hook["id_value"].is_string())))
            }
            "refresh_complete" if hook["id_value"].is_null() => {
                self.gone.extend(looked_up().filter(|address| self.refreshed.get(address) == Some(&true)));
            }
            "resource_drift" if change["action"] != "move" => {
                let address = text(&change["resource"]["addr"]);
                self.gone.extend(address.clone().filter(|_| change["action"] == "delete"));
                self.changes.changed_outside.extend(address);
            }
            "outputs" => {
                let outputs = message["outputs"].as_object().into_iter().flatten();
                let actions = outputs.filter_map(|(name, output)| Some((name.clone(), text(&output["action"])?)));
                self.changes.outputs.extend(actions.filter(|(_, action)| action != "noop"));
            }
            "change_summary" => {
                let totals = message["changes"].as_object().into_iter().flatten();
                self.totals = Some(totals.filter_map(|(name, total)| Some((name.clone(), total.as_u64()?))).collect());
            }
            _ => {}
        }
    }

    /// `destroys_stack` says that the plan should leave nothing in the state.
    pub fn finish(self, engine_found_changes: bool, destroys_stack: bool) -> Result<Changes> {
        let mut changes = self.changes;
        for (name, total) in self.totals.context("the engine gave no totals of its plan")? {
            let listed = listed(&changes, &name);
            if listed as u64 != total {
                bail!(
                    "the engine counts {total} to `{name}` in its plan and lists {listed}, so the plan cannot be shown \
                     in full. `terrane exec STACK -- plan` prints the engine's own"
                );
            }
        }
        changes.other = engine_found_changes && changes.is_empty() && !self.has_reads;

        // The engines remove an object that they cannot find from the state, and a destroy plan does not mention it.
        let mut unaccounted = self.gone;
        unaccounted.extend(self.refreshed.into_keys().filter(|_| destroys_stack));
        for change in &changes.resources {
            unaccounted.remove(&change.address);
            change.moved_from.iter().for_each(|old| _ = unaccounted.remove(old));
        }
        changes.changed_outside.retain(|address| !unaccounted.contains(address));
        changes.missing = unaccounted.into_iter().collect();

        changes.resources.sort_by(|a, b| (a.action, &a.address).cmp(&(b.action, &b.address)));
        changes.invocations.sort();
        changes.changed_outside.sort();
        Ok(changes)
    }
}

/// How many of `changes` belong in the engine's total called `name`.
fn listed(changes: &Changes, name: &str) -> usize {
    match name {
        "add" => changes.count(Action::Create) + changes.count(Action::Replace),
        "change" => changes.count(Action::Update),
        "remove" => changes.count(Action::Delete) + changes.count(Action::Replace),
        "forget" => changes.count(Action::Forget),
        "import" => changes.resources.iter().filter(|change| change.imported).count(),
        "action_invocation" => changes.invocations.len(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn collect(planned: &[(&str, &str)], totals: Value) -> Result<Changes> {
        let mut collector = MessageCollector::default();
        for (kind, action) in planned {
            let resource = json!({"addr": format!("{kind}.it"), "resource_type": kind});
            collector.take(&json!({"type": "planned_change", "change": {"resource": resource, "action": action}}));
        }
        collector.take(&json!({"type": "change_summary", "changes": totals}));
        collector.finish(true, false)
    }

    #[test]
    fn unknown_types_and_actions_need_approval() {
        let planned =
            [("aws_ecs_task_definition", "replace"), ("acme_thing", "delete"), ("a", "shred"), ("b", "remove")];
        let changes = collect(&planned, json!({"add": 1, "remove": 2, "forget": 1, "operation": "plan"})).unwrap();
        let guarded: Vec<_> = changes.resources.iter().filter(|c| c.needs_approval()).map(|c| &c.address).collect();
        assert_eq!(guarded, ["acme_thing.it", "a.it"]);
    }

    #[test]
    fn any_disagreement_with_the_totals_spoils_the_plan() {
        for total in ["add", "change", "remove", "forget", "import", "action_invocation", "a_later_kind"] {
            assert!(collect(&[("a", "noop")], json!({total: 1})).is_err(), "{total}");
        }
        assert!(collect(&[("a", "create")], json!({"add": 0})).is_err());
        assert!(MessageCollector::default().finish(false, false).is_err());
    }
}
