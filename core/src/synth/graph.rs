//! The checks that span stacks: that each import has its export, and that none goes round in a circle.

use terrane_common::SourceLocation;

use super::fleet::Fleet;
use crate::{
    Error, Errors,
    manifest::{Import, Manifest, StackEntry},
};

/// One stack's contracts, and the calls behind them in the same order. A stack that was not built has no calls.
pub(super) struct Contracts<'a> {
    pub entry: &'a StackEntry,
    pub imports: &'a [SourceLocation],
    pub exports: &'a [(String, SourceLocation)],
}

/// `stacks` are by their indices in the fleet. One that is missing has an error of its own.
pub(super) fn check(fleet: &Fleet, stacks: &[Option<Contracts<'_>>], previous: &Manifest, errors: &mut Errors) {
    let path = |index: usize| &fleet.stacks[index].site.path;
    let imported = |index: usize, at: usize| {
        stacks[index].as_ref().and_then(|reader| reader.imports.get(at)).unwrap_or(&fleet.stacks[index].location)
    };
    let mut producers = vec![Vec::new(); stacks.len()];
    for (index, reader) in stacks.iter().enumerate() {
        let Some(reader) = reader else { continue };
        for (at, import) in reader.entry.imports.iter().enumerate() {
            let Some(from) = fleet.find(&import.stack) else { continue };
            let Some(producer) = &stacks[from] else { continue };
            producers[index].push((from, at));
            let Some((message, help)) = mismatch(import, producer.entry) else { continue };
            let error = Error::at(imported(index, at), message).help(help);
            let error = match producer.exports.iter().find(|(name, _)| *name == import.export) {
                Some((_, call)) => error.see(call, "exported here"),
                None => error.see(&fleet.stacks[from].location, "that stack is declared here"),
            };
            // Synth does not go on with the producer either, unless that is known never to have offered this.
            let may_have_offered = previous.stacks.get(&import.stack).is_none_or(|old| mismatch(import, old).is_none());
            if fleet.layer_errors.is_some() && may_have_offered {
                errors.add(Some(path(from)), vec![error.clone()]);
            }
            errors.add(Some(path(index)), vec![error]);
        }
    }
    if let Some(cycle) = find_cycle(&producers) {
        let names: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|&(index, _)| path(index).as_str()).collect();
        let mut steps = cycle.iter().map(|&(index, edge)| (index, producers[index][edge]));
        let Some((first, (_, at))) = steps.next() else { return };
        let error =
            Error::at(imported(first, at), format!("stacks import each other in a cycle: {}", names.join(" → ")));
        let error = steps.fold(error, |error, (index, (from, at))| {
            error.see(imported(index, at), format!("`{}` imports `{}`", path(index), path(from)))
        });
        errors.add(None, vec![error.help("move what they share into a stack that both import")]);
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

/// The stacks of one cycle, each with the position of the next among its `producers`.
fn find_cycle(producers: &[Vec<(usize, usize)>]) -> Option<Vec<(usize, usize)>> {
    // False from a stack's first visit, and true once everything that it reads has been visited.
    let mut done = vec![None; producers.len()];
    for start in 0..producers.len() {
        let mut trail = if *done[start].get_or_insert(false) { continue } else { vec![(start, 0)] };
        while let Some(&(index, edge)) = trail.last() {
            let Some(&(next, _)) = producers[index].get(edge) else {
                done[index] = Some(true);
                trail.pop();
                continue;
            };
            match done[next] {
                Some(false) => return Some(trail.split_off(trail.iter().position(|(index, _)| *index == next)?)),
                Some(true) => trail.last_mut()?.1 += 1,
                None => {
                    done[next] = Some(false);
                    trail.push((next, 0));
                }
            }
        }
    }
    None
}
