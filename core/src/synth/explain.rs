//! `synth --explain`: where each of a stack's settings comes from.

use serde_json::Value;
use terrane_common::text::is_within;

use super::{build, fleet::StackSpec, load::load, options::Options, program::Program};
use crate::{
    Error, Errors,
    live::{
        Setting, Shape, TERRANE,
        schema::{ORIGIN, View},
    },
    manifest::{Explained, Given},
};

pub(super) fn explain(program: Program, options: &Options, path: &str) -> Result<String, Errors> {
    let fleet = load(program, options)?;
    // Building refuses a secret that was written in a file, before it could be shown.
    let (spec, _) = build::alone(&fleet, path, false)?;
    let view = spec.schema().map(|schema| schema.view());
    let mut keys = Vec::new();
    keys.extend(view.iter().flat_map(|view| defaulted(view, &[])));
    let is_known = |key: &str| key == TERRANE || view.as_ref().is_some_and(|view| view.entry(key).is_some());
    for layer in &spec.layers {
        layer
            .settings
            .entries()
            .filter(|(key, _)| is_known(key))
            .for_each(|(key, given)| leaves(given, vec![key.clone()], &mut keys));
    }
    keys.sort();
    keys.dedup();
    let explained: Vec<_> = keys.iter().map(|key| history(spec, view.as_ref(), key)).collect();
    Ok(serde_json::to_string_pretty(&explained).map_err(Error::from)? + "\n")
}

/// The keys whose defaults the schema tells.
fn defaulted(view: &View<'_>, prefix: &[String]) -> Vec<Vec<String>> {
    const MAX_DEPTH: usize = 4;
    let keys = view.keys().filter(|_| prefix.len() < MAX_DEPTH && !view.is_enum());
    let entries = keys.filter_map(|key| Some(([prefix, &[key.to_owned()]].concat(), view.entry(key)?)));
    let below = |(key, entry): (Vec<String>, View<'_>)| match entry.keyword("default") {
        Some(Value::Null) => Vec::new(),
        // A value of no stated type has no fields to list.
        Some(default) if !default.is_object() || entry.keyword("type").is_none() => vec![key],
        _ => defaulted(&entry, &key),
    };
    entries.flat_map(below).collect()
}

fn leaves(setting: &Setting, key: Vec<String>, found: &mut Vec<Vec<String>>) {
    match &setting.shape {
        Shape::Table(table) => {
            table.iter().for_each(|(name, inner)| leaves(inner, [&key[..], std::slice::from_ref(name)].concat(), found))
        }
        _ => found.push(key),
    }
}

fn history(spec: &StackSpec, view: Option<&View<'_>>, key: &[String]) -> Explained {
    // A table's default goes before the defaults of its fields.
    let (mut default, mut is_secret) = (None, false);
    let mut entry = view.and_then(|view| view.entry(&key[0]));
    for steps in 1..=key.len() {
        let Some(current) = entry else { break };
        let own =
            current.keyword("default").and_then(|own| key[steps..].iter().try_fold(own, |value, step| value.get(step)));
        let origin = current.keyword(ORIGIN).and_then(Value::as_str).unwrap_or("default");
        default = default.or(own.filter(|own| !own.is_null()).map(|own| (own.clone(), origin.to_owned())));
        is_secret |= current.is_secret();
        entry = key.get(steps).and_then(|step| current.entry(step));
    }
    let mut values = Vec::from_iter(default);
    let dotted = key.join(".");
    for layer in &spec.layers {
        let (given, steps) = layer.settings.nearest(key);
        let unset = layer.unset.iter().find(|(unset, _)| is_within(&dotted, unset)).map(|(_, location)| location);
        // Something that is no table replaces the table that this key was in.
        let replaced = (steps < key.len() && !matches!(given.shape, Shape::Table(_))).then_some(&given.location);
        if steps == key.len() {
            values.push((if is_secret { "(sensitive)".into() } else { given.to_json() }, given.location.to_string()));
        } else if let Some(location) = unset.or(replaced).filter(|_| !values.is_empty()) {
            values.push((Value::Null, location.to_string()));
        }
    }
    Explained { key: dotted, values: values.into_iter().rev().map(|(value, origin)| Given { value, origin }).collect() }
}
