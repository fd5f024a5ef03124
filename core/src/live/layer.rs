//! Settings that remember where they were written, and how layers of them merge.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;
use terrane_common::SourceLocation;

use crate::Error;

/// The table that holds Terrane's own keys. Every other key is a blueprint's.
pub(crate) const TERRANE: &str = "terrane";

#[derive(Clone)]
pub(crate) struct Setting {
    pub shape: Shape,
    pub location: SourceLocation,
}

#[derive(Clone)]
pub(crate) enum Shape {
    Scalar(Value),
    List(Vec<Setting>),
    Table(BTreeMap<String, Setting>),
}

/// The layers, in the order they apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Global,
    Org,
    Env,
    Service,
    Stack,
}

/// One file of the live tree, or its like in Rust.
pub(crate) struct Layer {
    pub level: Level,
    pub settings: Setting,
    /// `[terrane]` without the keys that only say which stacks there are, as the one entry of a table. Most stacks'
    /// files have no others, and so share their environment's configuration.
    config: Option<Setting>,
    /// The dotted keys that lose what earlier layers gave them.
    pub unset: Vec<(String, SourceLocation)>,
}

impl Layer {
    pub fn new(level: Level, mut settings: Setting) -> Result<Self, Error> {
        let listed = settings.remove(&[TERRANE, "unset"]);
        let not_keys = |location: &SourceLocation| {
            Error::at(location, "`terrane.unset` must be a list of keys, such as `[\"db.size\"]`")
        };
        let key = |member: Setting| match member.shape {
            Shape::Scalar(Value::String(key)) => Ok((key, member.location)),
            _ => Err(not_keys(&member.location)),
        };
        let unset = match listed {
            None => Vec::new(),
            Some(Setting { shape: Shape::List(members), .. }) => {
                members.into_iter().map(key).collect::<Result<_, _>>()?
            }
            Some(other) => return Err(not_keys(&other.location)),
        };
        let mut config = Setting::empty(settings.location.clone());
        if let (Shape::Table(table), Some(own)) = (&mut config.shape, settings.get(TERRANE)) {
            table.insert(TERRANE.to_owned(), own.clone());
        }
        let had_others = ["blueprint", "stacks"].map(|key| config.remove(&[TERRANE, key]).is_some()).contains(&true);
        let is_empty = config.get(TERRANE).is_none_or(|own| had_others && own.entries().next().is_none());
        Ok(Self { level, settings, config: (!is_empty).then_some(config), unset })
    }

    /// Whether it serves every blueprint, so that each takes only the keys that it has.
    pub fn is_shared(&self) -> bool {
        self.level < Level::Service
    }

    /// Whether it changes any of Terrane's own keys.
    pub fn configures(&self) -> bool {
        self.config.is_some() || self.unset.iter().any(|(key, _)| key.split('.').next() == Some(TERRANE))
    }

    /// Lays the top-level keys that `wanted` accepts over `merged`.
    pub fn apply(&self, merged: &mut Setting, wanted: &dyn Fn(&str) -> bool) {
        self.lay(merged, self.settings.entries().filter(|(key, _)| wanted(key)));
    }

    /// Lays the configuration over `merged`.
    pub fn apply_config(&self, merged: &mut Setting) {
        self.lay(merged, self.config.iter().flat_map(Setting::entries));
    }

    /// What `layers` give Terrane's own `key`, which is no table.
    pub fn own_key<'a>(layers: &'a [Arc<Self>], key: &str) -> Option<&'a Setting> {
        let is_unset = |(unset, _): &(String, SourceLocation)| unset.split_once('.') == Some((TERRANE, key));
        layers.iter().fold(None, |earlier, layer| {
            let given = layer.settings.get(TERRANE).and_then(|own| own.get(key));
            given.or(earlier.filter(|_| !layer.unset.iter().any(is_unset)))
        })
    }

    fn lay<'a>(&self, merged: &mut Setting, entries: impl Iterator<Item = (&'a String, &'a Setting)>) {
        for (key, _) in &self.unset {
            merged.remove(&key.split('.').collect::<Vec<_>>());
        }
        if let Shape::Table(table) = &mut merged.shape {
            entries.for_each(|(key, over)| merge_key(table, key, over));
        }
    }
}

/// Tables merge key by key. Anything else, a list too, is replaced whole.
fn merge_key(table: &mut BTreeMap<String, Setting>, key: &str, over: &Setting) {
    match (table.get_mut(key), &over.shape) {
        (Some(Setting { shape: Shape::Table(under), location }), Shape::Table(entries)) => {
            entries.iter().for_each(|(key, over)| merge_key(under, key, over));
            *location = over.location.clone();
        }
        _ => drop(table.insert(key.to_owned(), over.clone())),
    }
}

impl Setting {
    pub fn empty(location: SourceLocation) -> Self {
        Self { shape: Shape::Table(BTreeMap::new()), location }
    }

    /// `value`, with every part of it at `place`.
    pub fn from_json(value: &Value, location: &SourceLocation) -> Self {
        let shape = match value {
            Value::Array(members) => {
                Shape::List(members.iter().map(|member| Self::from_json(member, location)).collect())
            }
            Value::Object(entries) => {
                let mut table = BTreeMap::new();
                table.extend(entries.iter().map(|(key, value)| (key.clone(), Self::from_json(value, location))));
                Shape::Table(table)
            }
            scalar => Shape::Scalar(scalar.clone()),
        };
        Self { shape, location: location.clone() }
    }

    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(members) => members.iter().map(Self::to_json).collect(),
            Shape::Table(entries) => {
                let mut object = serde_json::Map::new();
                object.extend(entries.iter().map(|(key, setting)| (key.clone(), setting.to_json())));
                object.into()
            }
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// The entries of a table. Anything else has none.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Setting)> {
        let table = match &self.shape {
            Shape::Table(table) => Some(table),
            _ => None,
        };
        table.into_iter().flatten()
    }

    /// The entry `key` of a table, or the member of a list at that number.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        match &self.shape {
            Shape::Table(table) => table.get(key),
            Shape::List(members) => members.get(key.parse::<usize>().ok()?),
            Shape::Scalar(_) => None,
        }
    }

    /// The setting that `path` leads to, or the last one on the way, and how many steps were taken.
    pub fn nearest(&self, path: &[impl AsRef<str>]) -> (&Setting, usize) {
        let mut found = (self, 0);
        while let Some(next) = path.get(found.1).and_then(|step| found.0.get(step.as_ref())) {
            found = (next, found.1 + 1);
        }
        found
    }

    /// Takes out the entry at `path`, which leads through tables only.
    pub fn remove(&mut self, path: &[impl AsRef<str>]) -> Option<Setting> {
        match (&mut self.shape, path) {
            (Shape::Table(table), [last]) => table.remove(last.as_ref()),
            (Shape::Table(table), [first, rest @ ..]) => table.get_mut(first.as_ref())?.remove(rest),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection, prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn table() -> impl Strategy<Value = Value> {
        let leaf =
            prop_oneof![any::<u8>().prop_map(Value::from), collection::vec(any::<u8>(), 0..3).prop_map(Value::from)];
        let entries = |value| collection::btree_map("[abc]", value, 0..3).prop_map(|entries| json!(entries));
        entries(leaf.prop_recursive(3, 12, 3, entries).boxed())
    }

    fn merged(layers: &[(Value, Vec<String>)]) -> Value {
        let location = SourceLocation { file: "test".into(), line: 1 };
        let mut merged = Setting::empty(location.clone());
        for (settings, unset) in layers {
            let unset = unset.iter().map(|key| (key.clone(), location.clone())).collect();
            Layer { level: Level::Stack, settings: Setting::from_json(settings, &location), config: None, unset }
                .apply(&mut merged, &|_| true);
        }
        merged.to_json()
    }

    /// The value at a path that is not a table, found by asking the layers from the last to the first.
    fn expected<'a>(layers: &'a [(Value, Vec<String>)], path: &[&str]) -> Option<&'a Value> {
        for (settings, unset) in layers.iter().rev() {
            let at = |steps: usize| path[..steps].iter().try_fold(settings, |value, step| value.get(step));
            if let Some(value) = at(path.len()) {
                return Some(value).filter(|value| !value.is_object());
            }
            let is_cut =
                |steps| at(steps).is_some_and(|value| !value.is_object()) || unset.contains(&path[..steps].join("."));
            if (1..=path.len()).any(is_cut) {
                return None;
            }
        }
        None
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn each_value_comes_from_the_last_layer_that_speaks_of_it(
            layers in collection::vec((table(), collection::vec("[abc](\\.[abc])?", 0..2)), 1..6),
        ) {
            let merged = merged(&layers);
            let keys = ["a", "b", "c"];
            for path in keys.iter().flat_map(|a| keys.iter().flat_map(move |b| keys.map(|c| [*a, *b, c]))) {
                for path in [&path[..1], &path[..2], &path[..]] {
                    let found = path.iter().try_fold(&merged, |value, step| value.get(step));
                    prop_assert_eq!(found.filter(|value| !value.is_object()), expected(&layers, path));
                }
            }
        }
    }
}
