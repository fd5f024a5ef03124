//! The checks that span stacks: that each import has its export, and that none goes round in a circle.

use std::collections::{BTreeMap, HashMap};

use super::Fleet;
use crate::{
    Error, Errors,
    error::Place,
    manifest::{Import, StackEntry},
};

/// One stack's contracts, and the calls behind them in the same order. A stack that was not built has no calls.
pub(super) struct Ends<'a> {
    pub entry: &'a StackEntry,
    pub imports: &'a [Place],
    pub exports: &'a [(String, Place)],
}

pub(super) fn check(fleet: &Fleet, stacks: &BTreeMap<&str, Ends<'_>>, errors: &mut Errors) {
    let declared =
        |path: &str| fleet.find(path).map_or(fleet.app.call.into(), |index| fleet.slots[index].place.clone());
    let imported = |path: &str, at: usize| stacks[path].imports.get(at).map_or_else(|| declared(path), Place::clone);
    for (path, reader) in stacks {
        for (at, import) in reader.entry.imports.iter().enumerate() {
            // A producer that is missing here has an error of its own.
            let Some(producer) = stacks.get(import.stack.as_str()) else { continue };
            let Some((message, help)) = mismatch(import, producer.entry) else { continue };
            let error = Error::at(imported(path, at), message).help(help);
            let error = match producer.exports.iter().find(|(name, _)| *name == import.export) {
                Some((_, call)) => error.see(call, "exported here"),
                None => error.see(declared(&import.stack), "that stack is declared here"),
            };
            errors.add(Some(path), [error]);
        }
    }
    if let Some(cycle) = find_cycle(stacks) {
        let names: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|(path, _)| *path).collect();
        let error = Error::at(
            imported(cycle[0].0, cycle[0].1),
            format!("stacks import each other in a cycle: {}", names.join(" → ")),
        );
        let error = cycle[1..].iter().fold(error, |error, (path, at)| {
            error.see(imported(path, *at), format!("`{path}` imports `{}`", stacks[path].entry.imports[*at].stack))
        });
        errors.add(None, [error.help("move what they share into a stack that both import")]);
    }
}

fn mismatch(import: &Import, producer: &StackEntry) -> Option<(String, String)> {
    let Import { stack, export, fields } = import;
    let Some(offered) = producer.exports.get(export) else {
        let others: Vec<_> = producer.exports.keys().map(String::as_str).collect();
        let others = if others.is_empty() { "nothing".to_owned() } else { format!("`{}`", others.join("`, `")) };
        let help = format!("it exports {others}; before an export is removed, remove its readers and apply them");
        return Some((format!("`{stack}` does not export `{export}`"), help));
    };
    let (name, wanted) =
        fields.iter().find(|(name, wanted)| offered.get(*name).is_none_or(|own| own != *wanted && *wanted != "any"))?;
    let message = match offered.get(name) {
        Some(own) => format!("`{name}` is read as `{wanted}`, but `{export}` of `{stack}` has it as `{own}`"),
        None => format!("`{export}` of `{stack}` has no field `{name}`"),
    };
    Some((message, "use one version of the contract at both ends".to_owned()))
}

/// The stacks of one cycle, each with the position of its import of the next.
fn find_cycle<'a>(stacks: &BTreeMap<&'a str, Ends<'_>>) -> Option<Vec<(&'a str, usize)>> {
    // A stack is here from its first visit, and true once everything it reads has been.
    let mut done: HashMap<&str, bool> = HashMap::new();
    for &start in stacks.keys() {
        let mut trail = if *done.entry(start).or_default() { continue } else { vec![(start, 0)] };
        while let Some(&(path, at)) = trail.last() {
            let Some(import) = stacks[path].entry.imports.get(at) else {
                done.insert(path, true);
                trail.pop();
                continue;
            };
            match stacks.get_key_value(import.stack.as_str()).map(|(next, _)| (*next, done.get(next))) {
                Some((next, Some(false))) => {
                    return Some(trail.split_off(trail.iter().position(|(path, _)| *path == next)?));
                }
                Some((next, None)) => {
                    done.insert(next, false);
                    trail.push((next, 0));
                }
                _ => trail.last_mut()?.1 += 1,
            }
        }
    }
    None
}
