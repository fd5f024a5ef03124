//! The moves that the user asks for, and the addresses that they expand to.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use terrane_common::{
    StackPath,
    address::{ID_SEPARATOR, is_at_or_below},
};
use toml::de::DeTable;

use crate::{
    engine::State,
    project::Fleet,
    support::{files, text::suggestion},
};

/// An address or a scope in a stack.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StackAddress {
    pub stack: StackPath,
    pub name: String,
}

/// One pair of arguments, or one line of a mapping file.
pub struct Request {
    pub from: StackAddress,
    pub to: StackAddress,
    /// Where it was written, for errors.
    origin: String,
}

/// One `state mv`.
pub struct Move {
    pub from: StackAddress,
    pub to: StackAddress,
}

impl Request {
    /// Reads `STACK:NAME` and `STACK[:NAME]`. A name with no dot in it is a scope.
    pub fn new(fleet: &Fleet, from: &str, to: &str, origin: String) -> Result<Self> {
        let parse = || {
            let (stack, name) = from.split_once(':').filter(|(_, name)| !name.is_empty()).with_context(|| {
                format!("`{from}` must be STACK:ADDRESS or STACK:SCOPE, such as `org/env/stack:db/main`")
            })?;
            let (to_stack, to_name) = to.split_once(':').unwrap_or((to, name));
            let (stack, to_stack) = (fleet.find(stack)?, fleet.find(to_stack)?);
            ensure!(!to_name.is_empty(), "`{to}` has nothing after its colon. Leave the colon out to keep the name");
            ensure!(is_scope(name) == is_scope(to_name), "`{name}` and `{to_name}` must both be scopes or addresses");
            ensure!((&stack, name) != (&to_stack, to_name), "`{from}` would move onto itself");
            let place = |stack, name: &str| StackAddress { stack, name: name.to_owned() };
            Ok((place(stack, name), place(to_stack, to_name)))
        };
        let (from, to) = parse().with_context(|| origin.clone())?;
        Ok(Self { from, to, origin })
    }

    /// Reads a TOML file of `"FROM" = "TO"` lines.
    pub fn read_all(fleet: &Fleet, path: &Path) -> Result<Vec<Self>> {
        const FORM: &str = "Each line is \"STACK:FROM\" = \"STACK:TO\"";
        let text = files::read_text(path)?;
        let table = DeTable::parse(&text).map_err(|error| {
            let place = files::location(path, &text, error.span().map_or(0, |span| span.start));
            anyhow::anyhow!("{place}: {}. {FORM}", error.message())
        })?;
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_by_key(|(from, _)| from.span().start);
        ensure!(!entries.is_empty(), "{} holds no moves. {FORM}", files::display(path));
        let requests = entries.into_iter().map(|(from, to)| {
            let place = files::location(path, &text, from.span().start);
            let to = to.get_ref().as_str().with_context(|| format!("{place}: this is not a move. {FORM}"))?;
            Self::new(fleet, from.get_ref(), to, place.to_string())
        });
        requests.collect()
    }
}

impl fmt::Display for StackAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.stack, self.name)
    }
}

/// Turns scopes into the addresses that `states` hold in them.
pub fn expand(requests: &[Request], states: &BTreeMap<StackPath, State>) -> Result<Vec<Move>> {
    let addresses: BTreeMap<_, BTreeSet<String>> =
        states.iter().map(|(stack, state)| (stack, state.managed().map(|r| r.address()).collect())).collect();
    let mut moves = Vec::new();
    let mut origins = BTreeMap::new();
    for Request { from, to, origin } in requests {
        let held = &addresses[&from.stack];
        let pairs: BTreeMap<_, _> = match is_scope(&from.name) {
            true => held.iter().filter_map(|address| rescope(address, &from.name, &to.name)).collect(),
            false => held
                .iter()
                .any(|a| overlaps(a, &from.name))
                .then(|| (from.name.clone(), to.name.clone()))
                .into_iter()
                .collect(),
        };
        if pairs.is_empty() {
            let names = held.iter().flat_map(|address| [address, address.split('.').nth(1).unwrap_or_default()]);
            let hint = suggestion(&from.name, names);
            bail!("{origin}: the state of {} holds nothing at `{}`.{hint}", from.stack, from.name);
        }
        for (old, new) in pairs {
            let (from, to) = (StackAddress { name: old, ..from.clone() }, StackAddress { name: new, ..to.clone() });
            if let Some(first) = origins.insert(from.clone(), origin) {
                bail!("{origin}: {from} is already moved by {first}");
            }
            moves.push(Move { from, to });
        }
    }
    Ok(moves)
}

fn is_scope(name: &str) -> bool {
    !name.contains('.')
}

/// Whether `asked` is the resource at `address`, an instance of it, or a module around it.
fn overlaps(address: &str, asked: &str) -> bool {
    is_at_or_below(address, asked) || is_at_or_below(asked, address)
}

/// If the top-level block of `address` is in the scope `from`: that block's address, and what it is in `to`.
fn rescope(address: &str, from: &str, to: &str) -> Option<(String, String)> {
    let prefix = |scope: &str| scope.trim_matches('/').replace('/', ID_SEPARATOR);
    let mut parts = address.split(['.', '[']);
    let (kind, name) = (parts.next()?, parts.next()?);
    let rest = name.strip_prefix(&prefix(from)).filter(|rest| rest.is_empty() || rest.starts_with(ID_SEPARATOR))?;
    Some((format!("{kind}.{name}"), format!("{kind}.{}{rest}", prefix(to))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_owns_its_own_name_and_those_below_it() {
        let moved = |address| rescope(address, "db/main", "store").map(|(old, new)| format!("{old} {new}"));
        assert_eq!(moved("t.db__main").unwrap(), "t.db__main t.store");
        assert_eq!(moved("t.db__main__key").unwrap(), "t.db__main__key t.store__key");
        assert_eq!(moved("module.db__main[\"a\"].t.x").unwrap(), "module.db__main module.store");
        for outside in ["t.db__main2", "t.db__main_x", "t.db", "module.other.t.db__main"] {
            assert_eq!(moved(outside), None);
        }
    }
}
