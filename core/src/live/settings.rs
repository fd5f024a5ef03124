//! Turns merged settings into a typed value, with each mistake at its line.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;
use terrane_common::{credentials, text::nearest};

use super::{
    Setting, Shape,
    schema::{Schema, View},
};
use crate::{Error, expr::SECRET_KEYWORD};

/// Where deserializing failed, and why.
pub(crate) type Mismatch = serde_path_to_error::Error<serde_json::Error>;

pub(crate) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, Mismatch> {
    serde_path_to_error::deserialize(value)
}

/// Reads `settings` with `read`, whose type has `schema`. `prefix` goes before their keys in messages.
pub(crate) fn load<T>(
    mut settings: Setting,
    schema: &Schema,
    prefix: &[&str],
    read: &dyn Fn(&Value) -> Result<T, Mismatch>,
) -> Result<T, Vec<Error>> {
    let mut checker =
        Checker { path: prefix.iter().map(|key| (*key).to_owned()).collect(), errors: Vec::new(), refused: Vec::new() };
    let view = schema.view();
    checker.check(&mut settings, &view);
    // A unit struct is read from null.
    let is_unit = view.has_type("null") && !view.has_type("object");
    // serde stops at its first error, so each bad value is taken out in turn to find the next.
    loop {
        let mismatch = match read(&if is_unit { Value::Null } else { settings.to_json() }) {
            Ok(value) if checker.errors.is_empty() => return Ok(value),
            Ok(_) => return Err(checker.errors),
            Err(mismatch) => mismatch,
        };
        let path: Vec<String> = mismatch.path().iter().filter_map(step).collect();
        let message = mismatch.inner().to_string();
        let (found, steps) = settings.nearest(&path);
        let key = [&checker.path[..], &path].concat().join(".");
        if let Some(name) = message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
            let key = if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
            if !checker.refused.contains(&key) {
                let error =
                    Error::at(&found.location, format!("the setting `{key}` has no default, and no layer gives it"));
                checker.errors.push(error.help("set it in this file, or in a layer above"));
            }
        } else {
            let subject = if key.is_empty() { "the settings are".to_owned() } else { format!("`{key}` is") };
            // serde quotes the value, which may be a connection string that is under the wrong key.
            let is_secret = |text: &str| credentials::is_in_text(text) && message.contains(['"', '`']);
            let message = if found.as_text().is_some_and(is_secret) { "it seems to hold a secret" } else { &message };
            let error = Error::at(&found.location, format!("{subject} not valid: {message}"));
            let at = path[..steps].iter().try_fold(schema.view(), |view, key| view.entry(key));
            checker.errors.push(match (&found.shape, at) {
                (Shape::Scalar(Value::String(given)), Some(view)) if view.choices().next().is_some() => {
                    error.suggest(given, view.choices().filter_map(Value::as_str))
                }
                _ => error,
            });
        }
        // A member of a list goes with the whole list, so that no other member changes its number.
        match (1..=path.len()).rev().find(|&steps| settings.remove(&path[..steps]).is_some()) {
            Some(steps) => checker.refused.push([&checker.path[..], &path[..steps]].concat().join(".")),
            None => return Err(checker.errors),
        }
    }
}

/// The errors of keys that the type does not have.
pub(crate) fn unknown_keys(mut settings: Setting, schema: &Schema, prefix: &str) -> Vec<Error> {
    let mut checker = Checker { path: vec![prefix.to_owned()], errors: Vec::new(), refused: Vec::new() };
    checker.check(&mut settings, &schema.view());
    checker.errors
}

fn step(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Unknown => None,
    }
}

struct Checker {
    path: Vec<String>,
    errors: Vec<Error>,
    /// The keys that have an error, or that one was probably meant for, and so are not reported as missing too.
    refused: Vec<String>,
}

impl Checker {
    /// Takes out unknown keys, completes tables from their defaults, and puts each secret's name in its place.
    fn check(&mut self, setting: &mut Setting, view: &View<'_>) {
        if view.is_secret() {
            if !matches!(setting.shape, Shape::Scalar(Value::Bool(_))) {
                let (key, variable) = (self.path.join("."), self.path.join("_"));
                let error =
                    Error::at(&setting.location, format!("`{key}` is a secret, and cannot be written in this file"));
                self.errors.push(error.help(format!("put `{variable}` in a secrets file, or set `TF_VAR_{variable}`")));
            }
            *setting = Setting::from_json(&json!({ SECRET_KEYWORD: self.path.join("_") }), &setting.location);
            return;
        }
        let view = view.matching(setting);
        let table = match &mut setting.shape {
            Shape::Scalar(_) => return,
            Shape::List(members) => {
                let view = view.members();
                return members
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, member)| self.enter(&index.to_string(), member, &view));
            }
            Shape::Table(table) => table,
        };
        if let Some(Value::Object(defaults)) = view.keyword("default").filter(|_| !view.is_enum()) {
            for (key, default) in defaults.iter().filter(|(_, default)| !default.is_null()) {
                table.entry(key.clone()).or_insert_with(|| Setting::from_json(default, &setting.location));
            }
        }
        table.retain(|key, given| {
            let is_off = matches!(given.shape, Shape::Scalar(Value::Bool(false)));
            !(is_off && view.entry(key).is_some_and(|entry| entry.is_secret()))
        });
        for key in view.required() {
            if !table.contains_key(key) && !view.is_enum() && view.entry(key).is_some_and(|entry| entry.is_secret()) {
                table.insert(key.to_owned(), Setting::from_json(&true.into(), &setting.location));
            }
        }
        table.retain(|key, given| {
            let entry = view.entry(key);
            match &entry {
                Some(entry) => self.enter(key, given, entry),
                None => {
                    let dotted = |key: &str| [&self.path[..], &[key.to_owned()]].concat().join(".");
                    let keys: Vec<_> = view.keys().collect();
                    self.refused.extend(nearest(key, &keys).map(dotted));
                    self.errors.push(
                        Error::at(&given.location, format!("unknown setting `{}`", dotted(key))).suggest(key, keys),
                    );
                }
            }
            entry.is_some()
        });
    }

    fn enter(&mut self, key: &str, setting: &mut Setting, view: &View<'_>) {
        self.path.push(key.to_owned());
        self.check(setting, view);
        self.path.pop();
    }
}
