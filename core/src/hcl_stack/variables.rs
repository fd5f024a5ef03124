//! A folder's variables, as settings of the live tree.

use std::fmt::Write;

use serde_json::Value;
use terrane_common::paths::resolve;
use terrane_hcl::Type;

use super::{
    folder::{is_secret, settable},
    root::Root,
};
use crate::{
    Error,
    live::{Setting, Shape},
    manifest,
};

/// The secrets, and the other variables that are left to their defaults, which the environment can override.
///
/// A secret with a default needs a value only where `name = true` says so.
pub(super) fn given_at_plan(root: &Root<'_>) -> Vec<manifest::Variable> {
    let (read, imports) = (root.read, &root.folder.settings.imports);
    let settings = root.stack.settings().merged(Some(&read.schema));
    let is_on = |name: &str| settings.get(name).is_some_and(|given| given.to_json() == true);
    let is_set = |name: &str| settings.get(name).is_some() || read.given.contains_key(name);
    let open = settable(read.tree.root(), imports).filter(|(name, own)| is_secret(own) || !is_set(name));
    open.map(|(name, own)| manifest::Variable {
        name: name.clone(),
        sensitive: is_secret(own),
        ephemeral: own.ephemeral,
        optional: own.default.is_some() && !is_on(name),
    })
    .collect()
}

/// Checks the settings against the declarations, and writes them where the engine reads them unasked.
pub(super) fn write(root: &Root<'_>) {
    let (module, imports) = (root.read.tree.root(), &root.folder.settings.imports);
    let (stack, mut errors, mut json, mut hcl) = (root.stack.settings(), Vec::new(), Vec::new(), String::new());
    let settings = stack.merged(Some(&root.read.schema));
    for (key, given) in settings.entries().filter(|(key, _)| !root.read.schema.view().declares(key)) {
        errors.push(match imports.contains_key(key) {
            true => Error::at(&given.location, format!("`{key}` is imported from a contract, and cannot be set too")),
            false => Error::at(&given.location, format!("unknown setting `{key}`"))
                .suggest(key, settable(module, imports).map(|(name, _)| name.as_str())),
        });
    }
    for (name, given) in root.read.given.iter().filter(|(name, _)| !module.variables.contains_key(*name)) {
        // A file that several folders share may hold another one's variables.
        let is_shared = resolve(&given.place.file).parent() != Some(&resolve(&module.folder));
        if is_shared && (root.others.declare)(name) {
            continue;
        }
        let error = Error::at(root.folder.location(&given.place), format!("the folder has no variable `{name}`"));
        errors.push(
            error.help("declare it, or delete this line").suggest(name, module.variables.keys().map(String::as_str)),
        );
    }
    for (name, variable) in settable(module, imports) {
        let declared = root.folder.location(&variable.place);
        let in_file = |place| {
            Error::at(place, format!("`{name}` is a secret, and cannot be written in this file"))
                .help(format!("put `{name}` in a secrets file, or set `TF_VAR_{name}`"))
        };
        match (settings.get(name), root.read.given.get(name)) {
            (_, Some(given)) if is_secret(variable) => errors.push(in_file(root.folder.location(&given.place))),
            (Some(Setting { shape: Shape::Scalar(Value::Bool(_)), .. }) | None, _) if is_secret(variable) => {}
            (Some(given), _) if is_secret(variable) => errors.push(in_file(given.location.clone())),
            (Some(given), _) => {
                let mut found = Vec::new();
                check(given, &variable.r#type, name, &mut found);
                errors.extend(found.into_iter().map(|error| error.see(&declared, "declared here")));
                json.push(format!("{}: {}", Value::from(&**name), given.to_json()));
            }
            (None, Some(given)) if given.is_json => json.push(format!("{}: {}", Value::from(&**name), given.text)),
            (None, Some(given)) => _ = writeln!(hcl, "{name} = {}", given.text),
            (None, None) if variable.default.is_none() => errors.push(
                Error::at(&stack.location, format!("the variable `{name}` has no default, and no layer gives it"))
                    .see(declared, "declared here")
                    .help("set it in this file, or in a layer above"),
            ),
            (None, None) => {}
        }
    }
    errors.into_iter().for_each(|error| root.stack.report(error));
    if !json.is_empty() {
        root.add_file("terraform.tfvars.json", ascii(&format!("{{\n  {}\n}}\n", json.join(",\n  "))));
    }
    if !hcl.is_empty() {
        root.add_file("terraform.tfvars", hcl);
    }
}

/// Allows what the engine would convert. An unknown attribute, which the engine would drop in silence, is an error.
fn check(given: &Setting, r#type: &Type, key: &str, errors: &mut Vec<Error>) {
    let mut enter =
        |step: &dyn std::fmt::Display, inner, r#type| check(inner, r#type, &format!("{key}.{step}"), errors);
    let expected = match (r#type, &given.shape) {
        (Type::Any, _) | (_, Shape::Scalar(Value::Null)) | (Type::String, Shape::Scalar(_)) => return,
        (Type::Number, Shape::Scalar(Value::Number(_))) | (Type::Bool, Shape::Scalar(Value::Bool(_))) => return,
        (Type::Number, Shape::Scalar(Value::String(text))) if text.parse().is_ok_and(f64::is_finite) => return,
        (Type::Bool, Shape::Scalar(text)) if text == "true" || text == "false" => return,
        (Type::List(member) | Type::Set(member), Shape::List(members)) => {
            return members.iter().enumerate().for_each(|(index, inner)| enter(&index, inner, member));
        }
        (Type::Tuple(types), Shape::List(members)) if types.len() == members.len() => {
            return members.iter().enumerate().for_each(|(index, inner)| enter(&index, inner, &types[index]));
        }
        (Type::Map(member), Shape::Table(entries)) => {
            return entries.iter().for_each(|(name, inner)| enter(name, inner, member));
        }
        (Type::Object(members), Shape::Table(entries)) => {
            for (name, inner) in entries {
                match members.iter().find(|member| member.name == *name) {
                    Some(member) => check(inner, &member.r#type, &format!("{key}.{name}"), errors),
                    None => errors.push(
                        Error::at(&inner.location, format!("unknown setting `{key}.{name}`"))
                            .suggest(name, members.iter().map(|member| member.name.as_str())),
                    ),
                }
            }
            let missing = members.iter().filter(|member| !member.optional && !entries.contains_key(&member.name));
            let error = |name| Error::at(&given.location, format!("`{key}.{name}` is required, and no layer gives it"));
            return errors.extend(missing.map(|member| error(&member.name)));
        }
        (Type::String, _) => "a string".to_owned(),
        (Type::Number, _) => "a number".to_owned(),
        (Type::Bool, _) => "true or false".to_owned(),
        (Type::List(_) | Type::Set(_), _) => "a list".to_owned(),
        (Type::Tuple(types), _) => format!("a list of {}", types.len()),
        (Type::Map(_) | Type::Object(_), _) => "a table".to_owned(),
    };
    errors.push(Error::at(&given.location, format!("`{key}` is not valid: expected {expected}")));
}

/// The engine misreads some characters before a quote unless they are escaped.
fn ascii(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => text.push(byte.into()),
            None => _ = write!(text, "\\u{unit:04x}"),
        }
    }
    text
}
