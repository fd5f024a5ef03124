//! Finds the resource that an argument refers to, through variables, locals, outputs and `for_each`.
//!
//! A plan lists what each expression mentions, and not what it does with that.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    facts::SourceFacts,
    marks::{JOINED, LONE},
    read::{self, Instance, Plan, members, step, within},
};

/// The most expressions that are followed from one argument, one after another.
const MAX_DEPTH: usize = 32;

/// Where an argument's value comes from.
#[derive(Default)]
pub(super) struct Found {
    /// The indices of the instances that it may refer to.
    pub instances: HashSet<usize>,
    /// The last name in the reference to them, if each expression on the way is a lone reference.
    pub attribute: Option<String>,
    /// Whether lone references lead to a variable that is null or empty.
    pub is_empty: bool,
}

/// Follows `expressions` of `instance`. Where the value `is_known`, that
/// can tell whether text that is put together is the same as one of them.
pub(super) fn search(
    plan: &Plan<'_>,
    facts: &SourceFacts,
    instance: &Instance<'_>,
    expressions: &[&Value],
    is_known: bool,
) -> Found {
    let is_lone = expressions.len() == 1;
    let mut search = Search { plan, facts, is_known, is_lone, seen: HashSet::new(), found: Found::default() };
    let block = plan.configuration(instance.module, &instance.resource);
    for expression in expressions {
        search.follow(expression, Holder { module: instance.module, block, key: instance.key, depth: 0 }, false);
    }
    if search.is_lone { search.found } else { Found { instances: search.found.instances, ..Found::default() } }
}

struct Search<'a> {
    plan: &'a Plan<'a>,
    facts: &'a SourceFacts,
    is_known: bool,
    seen: HashSet<(&'a str, *const Value)>,
    /// Whether each expression so far is a lone reference.
    is_lone: bool,
    found: Found,
}

/// The instance of a resource or call that an expression is in.
#[derive(Clone, Copy)]
struct Holder<'a> {
    module: &'a str,
    block: &'a Value,
    key: &'a str,
    depth: usize,
}

impl<'a> Search<'a> {
    /// `is_each` is set for a collection of which the block takes the member with its own key.
    fn follow(&mut self, expression: &Value, holder: Holder<'a>, is_each: bool) {
        let lone = expression[LONE].as_str();
        self.is_lone &= lone.is_some();
        self.found.attribute = lone.and_then(|text| text.rsplit('.').next()).map(str::to_owned);
        let is_other_text = !self.is_known && expression[JOINED] == true;
        if is_other_text || holder.depth > MAX_DEPTH || !self.seen.insert((holder.module, expression)) {
            return;
        }
        let holder = Holder { depth: holder.depth + 1, ..holder };
        let mut references: Vec<_> = members(&expression["references"]).filter_map(Value::as_str).collect();
        // Each reference is followed by its own beginnings.
        references.dedup_by(|next, last| last.strip_prefix(*next).is_some_and(|rest| rest.starts_with(['.', '['])));
        let is_paired = is_each || references.iter().any(|own| ["each.key", "each.value", "count.index"].contains(own));
        let paired = if is_paired { holder.key } else { "" };
        for reference in references {
            let Some((root, rest)) = reference.split_once('.') else { continue };
            let (name, key, rest) = step(rest);
            let next = step(rest.trim_start_matches('.'));
            match root {
                "var" => self.variable(name, holder),
                "local" => self.local(name, holder, is_paired),
                "each" if name == "value" => self.follow(&holder.block["for_each_expression"], holder, true),
                "module" => self.output(name, [key, paired], next.0, holder),
                "data" => self.resource(&format!("data.{name}.{}", next.0), [next.1, paired], holder),
                _ => self.resource(&format!("{root}.{name}"), [key, paired], holder),
            }
        }
    }

    fn local(&mut self, name: &str, holder: Holder<'a>, is_paired: bool) {
        let call = read::calls(holder.module).last();
        let call = call.map(|call| self.plan.configuration(call.caller, &format!("module.{}", call.name)));
        let source = call.and_then(|call| call["source"].as_str()).unwrap_or_default();
        if let Some(expression) = self.facts.locals.get(&format!("{name} {source}")) {
            self.follow(expression, holder, is_paired);
        }
    }

    fn variable(&mut self, name: &str, holder: Holder<'a>) {
        let Some(call) = read::calls(holder.module).last() else {
            self.found.is_empty = self.plan.variables[name].get("value").is_some_and(is_empty);
            return;
        };
        let block = self.plan.configuration(call.caller, &format!("module.{}", call.name));
        let given = &block["expressions"][name];
        if given.is_null() || given.get("constant_value").is_some() {
            // The default also takes the place of null, unless the variable is `nullable`.
            let default = block["module"]["variables"].get(name).map(|variable| &variable["default"]);
            self.found.is_empty = is_empty(&given["constant_value"]) && default.is_some_and(is_empty);
        } else {
            self.follow(given, Holder { module: call.caller, block, key: call.key, ..holder }, false);
        }
    }

    /// `keys` are the one that the reference gives, and the one to try if it gives none.
    fn output(&mut self, call: &str, keys: [&str; 2], name: &str, holder: Holder<'a>) {
        let call = format!("module.{call}");
        let (outputs, unkeyed) =
            (&self.plan.configuration(holder.module, &call)["module"]["outputs"], within(holder.module, &call));
        let Some(instances) = self.plan.modules.get(unkeyed.as_str()) else { return };
        let keyed = chosen(&unkeyed, keys, |address| instances.get(address).copied());
        for module in keyed.unwrap_or_else(|| instances.iter().copied().collect()) {
            // With a computed key, the plan does not say which output is read.
            for (_, output) in
                outputs.as_object().into_iter().flatten().filter(|(own, _)| name.is_empty() || *own == name)
            {
                self.follow(&output["expression"], Holder { module, block: output, key: "", ..holder }, false);
            }
        }
    }

    fn resource(&mut self, address: &str, keys: [&str; 2], holder: Holder<'a>) {
        let unkeyed = within(holder.module, address);
        let keyed = chosen(&unkeyed, keys, |address| self.plan.by_address.get(address).copied());
        self.found
            .instances
            .extend(keyed.unwrap_or_else(|| self.plan.by_resource.get(&unkeyed).cloned().unwrap_or_default()));
    }
}

/// What one of the keys picks out, or nothing if it may be any instance.
fn chosen<T>(unkeyed: &str, [given, paired]: [&str; 2], find: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    match given {
        "" => find(&format!("{unkeyed}{paired}")).map(|found| vec![found]),
        key => Some(Vec::from_iter(find(&format!("{unkeyed}{key}")))),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|map| map.is_empty())
}
