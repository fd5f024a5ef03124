//! The order in which stacks can be emptied: readers before the stacks that they read.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::{
    engine::{Config, Engine},
    fleet::{self, Stacks},
    interrupt,
};

/// For each of `targets`, the stacks that read it: the other targets, and any others that still hold resources.
pub fn readers(engine: &Engine, targets: &Stacks) -> Result<BTreeMap<String, Stacks>> {
    let fleet = engine.fleet;
    let mut readers: BTreeMap<_, _> = targets.iter().map(|stack| (stack.clone(), fleet.readers(stack))).collect();
    let mut locations = BTreeMap::new();
    for stack in targets {
        locations.insert(Config::read(&fleet.dir(stack))?.location(), stack);
    }

    // A retired stack no longer says what it imports, but its state remembers.
    let environments: std::collections::BTreeSet<_> = targets.iter().map(|stack| fleet::environment(stack)).collect();
    let is_nearby = |stack: &&str| environments.contains(fleet::environment(stack));
    let retired = fleet.paths().filter(|stack| fleet.entry(stack).retired).filter(is_nearby).map(str::to_owned);
    let outsiders = readers.values().flatten().filter(|reader| !targets.contains(*reader)).cloned();
    let (states, _) = engine.gather("check", &retired.chain(outsiders).collect(), |workdir| {
        let state = workdir.pull_state()?;
        Ok((state.managed().next().is_none(), state.locations_read().collect::<Vec<_>>()))
    });
    interrupt::check()?;

    for (reader, (_, read)) in &states {
        for producer in read.iter().filter_map(|location| locations.get(location)) {
            readers.entry((*producer).clone()).or_default().insert(reader.clone());
        }
    }
    // A reader whose state cannot be read may hold anything.
    let is_gone = |reader: &String| !targets.contains(reader) && states.get(reader).is_some_and(|(empty, _)| *empty);
    readers.values_mut().for_each(|readers| readers.retain(|reader| !is_gone(reader)));
    Ok(readers)
}
