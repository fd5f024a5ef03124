//! Finds cloud names that `[terrane.names]` gives to two things in one account.

use std::collections::HashMap;

use serde_json::Value;

use super::{Fleet, Slot, workers::Built};
use crate::{Error, Errors};

/// The arguments by which providers are pinned to an account.
const ACCOUNT: [&str; 3] = ["allowed_account_ids", "project", "subscription_id"];

/// Both stacks would manage one object, or the second apply would fail.
pub(super) fn refuse_repeated(fleet: &Fleet, built: &[Option<Built>], errors: &mut Errors) {
    let mut seen = HashMap::<_, Vec<usize>>::new();
    for (index, slot) in fleet.slots.iter().enumerate().filter(|(_, slot)| !slot.site.config.retired) {
        let config = &slot.site.config;
        for (kind, name) in config.names.iter().filter(|(kind, _)| !config.repeated_names.contains(kind)) {
            let earlier = seen.entry((kind, name)).or_default();
            let shares = |other: &&usize| {
                let stack = built[index].as_ref().or(built[**other].as_ref());
                stack.is_some_and(|stack| share_account(slot, &fleet.slots[**other], stack))
            };
            if let Some(other) = earlier.iter().find(shares).map(|other| &fleet.slots[*other]) {
                let (key, paths) = (format!("terrane.names.{kind}"), [&other.site.path, &slot.site.path]);
                let message = format!("`{}` and `{}` both name their `{kind}` `{name}`", paths[0], paths[1]);
                let help = format!(
                    "give each its own name, in its own file; if the two cannot clash, as in two regions or clusters, \
                     set `terrane.repeated_names = [\"{kind}\"]`"
                );
                let error = Error::at(slot.place_of(&key), format!("{message}, and nothing puts them in two accounts"));
                let error = error.see(other.place_of(&key), "the other is set here").help(help);
                paths.iter().for_each(|path| errors.add(Some(path), vec![error.clone()]));
            }
            earlier.push(index);
        }
    }
}

/// Whether the live tree fails to keep two stacks apart on the providers that one of them, `stack`, uses.
fn share_account(first: &Slot, second: &Slot, stack: &Built) -> bool {
    let names = stack.entry.providers.keys().filter_map(|source| source.rsplit('/').next());
    let settings =
        names.flat_map(|name| ACCOUNT.map(|key| [first, second].map(|slot| slot.site.provider_setting(name, key))));
    let overlaps: Vec<_> = settings
        .filter_map(|pair| match pair {
            [Some(Value::Array(a)), Some(Value::Array(b))] => Some(a.iter().any(|account| b.contains(account))),
            [a, b] => Some(a? == b?),
        })
        .collect();
    overlaps.is_empty() || overlaps.contains(&true)
}
