//! Checks the names in the live tree that only built stacks can judge: cloud names, and those of providers.

use std::collections::HashMap;

use serde_json::Value;

use super::{
    fleet::{Fleet, StackSpec},
    workers::Built,
};
use crate::{Error, Errors};

/// The arguments by which providers are pinned to an account.
const ACCOUNT: [&str; 3] = ["allowed_account_ids", "project", "subscription_id"];

/// Both stacks would manage one object, or the second apply would fail.
pub(super) fn refuse_repeated(fleet: &Fleet, built: &[Option<Built>], errors: &mut Errors) {
    let mut seen = HashMap::<_, Vec<usize>>::new();
    for (index, spec) in fleet.stacks.iter().enumerate().filter(|(_, spec)| !spec.site.config.retired) {
        let config = &spec.site.config;
        for (kind, name) in config.names.iter().filter(|(kind, _)| !config.repeated_names.contains(kind)) {
            let earlier = seen.entry((kind, name)).or_default();
            let shares = |other: &&usize| {
                let stack = built[index].as_ref().or(built[**other].as_ref());
                stack.is_some_and(|stack| share_account(spec, &fleet.stacks[**other], stack))
            };
            if let Some(other) = earlier.iter().find(shares).map(|other| &fleet.stacks[*other]) {
                let (key, paths) = (format!("terrane.names.{kind}"), [&other.site.path, &spec.site.path]);
                let message = format!("`{}` and `{}` both name their `{kind}` `{name}`", paths[0], paths[1]);
                let help = format!(
                    "give each its own name, in its own file; if the two cannot clash, as in two regions or clusters, \
                     set `terrane.repeated_names = [\"{kind}\"]`"
                );
                let error =
                    Error::at(spec.location_of(&key), format!("{message}, and nothing puts them in two accounts"));
                let error = error.see(other.location_of(&key), "the other is set here").help(help);
                paths.iter().for_each(|path| errors.add(Some(path), vec![error.clone()]));
            }
            earlier.push(index);
        }
    }
}

/// Whether the live tree fails to keep two stacks apart on the providers that one of them, `stack`, uses.
fn share_account(first: &StackSpec, second: &StackSpec, stack: &Built) -> bool {
    let names = stack.entry.providers.keys().filter_map(|source| source.rsplit('/').next());
    let settings =
        names.flat_map(|name| ACCOUNT.map(|key| [first, second].map(|spec| spec.site.provider_setting(name, key))));
    let overlaps: Vec<_> = settings
        .filter_map(|pair| match pair {
            [Some(Value::Array(a)), Some(Value::Array(b))] => Some(a.iter().any(|account| b.contains(account))),
            [a, b] => Some(a? == b?),
        })
        .collect();
    overlaps.is_empty() || overlaps.contains(&true)
}

/// Settings under a misspelt provider name would pin nothing, and say nothing.
pub(super) fn check_providers(fleet: &Fleet, built: &[Option<Built>], errors: &mut Errors) {
    for (spec, stack) in fleet.stacks.iter().zip(built) {
        let Some(stack) = stack else { continue };
        let bare = stack.entry.providers.keys().filter(|source| !stack.configured_providers.contains(source));
        let bare: Vec<_> = bare.filter_map(|source| source.rsplit('/').next()).collect();
        for (name, _) in spec.site.config.providers.iter().filter(|(_, settings)| settings.source.is_none()) {
            let is_used = stack.entry.providers.keys().any(|source| source.rsplit('/').next() == Some(name));
            let is_slip = |meant: &&&str| strsim::osa_distance(&name.to_lowercase(), meant) <= 1;
            if let Some(meant) = bare.iter().find(is_slip).filter(|_| !is_used) {
                let error = Error::at(
                    spec.location_of(&format!("terrane.providers.{name}")),
                    format!("there is no provider `{name}` here"),
                );
                errors.add(
                    Some(&spec.site.path),
                    vec![error.help(format!("did you mean `{meant}`? If not, give this one its `source`"))],
                );
            }
        }
    }
}
