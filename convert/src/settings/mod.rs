//! Variables as the settings of a blueprint.

mod constant;
pub mod declaration;
mod infer;

use std::collections::{BTreeSet, HashMap};

pub use constant::{comments_in, constant, variables_in, variables_of};
use serde_json::{Map, Value as Json};
use terrane_common::credentials;
use terrane_hcl::{Result, Type as Constraint, Variable};

use self::infer::Inference;
use crate::{
    job::Job,
    rust::{
        names::{self, Names},
        plain::{Field, Plain},
        types::Type,
    },
    source::{Item, Source, walk},
};

/// The setting that stands for `terraform.workspace`.
pub const WORKSPACE: &str = "workspace";

/// What a first translation has shown of how each variable is used.
#[derive(Default)]
pub struct Uses {
    /// The types that it is converted to. A variable that is never used has no entry.
    pub types: HashMap<String, Vec<Type>>,
    /// Those that are the whole value of a sensitive argument.
    pub sensitive: BTreeSet<String>,
}

pub struct Settings {
    pub fields: Vec<Setting>,
    /// The names of types that are in use.
    pub type_names: Names,
    field_names: Names,
}

pub struct Setting {
    pub field: Field,
    pub description: String,
    pub comments: Vec<String>,
}

impl Settings {
    /// A setting for each variable that can be one. The others stay variables, or are imported.
    pub fn of(source: &Source, job: &Job, uses: &Uses, type_names: Names) -> Result<Self> {
        let mut settings = Self { fields: Vec::new(), type_names, field_names: Names::default() };
        for item in source.items.iter().filter(|item| item.block.kind == "variable") {
            let variable = &source.root().variables[item.name()];
            if item.name() == "terrane" {
                return Err(variable.place.error("a setting cannot be called `terrane`; rename the variable"));
            }
            if !job.imports.contains_key(item.name()) {
                settings.add_variable(item, variable, source, job, uses)?;
            }
        }
        let mut undeclared = BTreeSet::new();
        for item in &source.items {
            walk::each_argument(&item.block, &mut |_, value| {
                value.for_each_reference(&mut |name, steps, _| {
                    undeclared.extend(walk::split_address(name, steps).map(|own| own.0))
                });
            });
        }
        for name in undeclared.iter().filter_map(|address| address.strip_prefix("var.")) {
            if job.is_sample && !source.root().variables.contains_key(name) {
                let plain =
                    if uses.sensitive.contains(name) { Plain::Secret } else { infer::from_uses(uses.types.get(name)) };
                settings.add(name, plain, None, "", Vec::new());
            }
        }
        if undeclared.contains("terraform.workspace") && !source.root().variables.contains_key(WORKSPACE) {
            settings.add(WORKSPACE, Plain::String, None, "What `terraform.workspace` was.", Vec::new());
        }
        Ok(settings)
    }

    /// `given` in the types of the settings. Terraform ignores a value that no variable takes, and so does this.
    pub fn values(&self, given: &Map<String, Json>, source: &Source) -> Result<Map<String, Json>> {
        let mut values = Map::new();
        for Setting { field, .. } in self.fields.iter().filter(|own| *own.field.plain.required() != Plain::Secret) {
            let (Some(value), variable) = (given.get(&field.key), source.root().variables.get(&field.key)) else {
                continue;
            };
            let Some(variable) = variable else {
                values.insert(field.key.clone(), value.clone());
                continue;
            };
            let refuse =
                |problem| Err(variable.place.error(format!("a value that is given to `{}` {problem}", field.key)));
            match field.plain.convert(value) {
                _ if value.is_null() && (!variable.nullable || field.default == Some(Json::Null)) => {}
                _ if value.is_null() && field.default.is_some() => {
                    return refuse("is null in place of its default, and TOML has no null; make null the default");
                }
                Some(value) if has_null(&value) => return refuse("holds null, and TOML has none; give another value"),
                Some(value) => _ = values.insert(field.key.clone(), value),
                None => return refuse("does not have its type; correct the value"),
            }
        }
        Ok(values)
    }

    /// Whether the variable `name` is a setting whose value synth has.
    pub fn is_plain(&self, name: &str) -> bool {
        self.fields.iter().any(|own| own.field.key == name && *own.field.plain.required() != Plain::Secret)
    }

    /// The variables with a default whose value in `given` is a secret, and so is not among its [values](Self::values).
    pub fn withheld(&self, given: &Map<String, Json>, source: &Source, job: &Job) -> Vec<String> {
        let is_withheld = |(name, value): &(&String, &Json)| {
            let variable = source.root().variables.get(*name).filter(|variable| variable.default.is_some());
            variable.is_some_and(|variable| variable.default_value.as_ref() != Some(value))
                && !self.is_plain(name)
                && !job.imports.contains_key(*name)
        };
        given.iter().filter(is_withheld).map(|(name, _)| name.clone()).collect()
    }

    fn add_variable(
        &mut self,
        item: &Item,
        variable: &Variable,
        source: &Source,
        job: &Job,
        uses: &Uses,
    ) -> Result<()> {
        let name = item.name();
        let computed = || variable.place.error("this default is computed; write its value");
        let default = match (&variable.default_value, item.block.attribute("default")) {
            (Some(value), _) => Some(value.clone()),
            (None, Some(default)) => Some(constant(&default.value).ok_or_else(computed)?),
            (None, None) => None,
        };
        let given = job.values.iter().filter_map(|values| values.get(name));
        // A file of variables is often kept out of git, and the live tree is not.
        let is_private = |value: &Json| {
            let text = value.as_str().unwrap_or_default();
            uses.sensitive.contains(name)
                || has_secret_member(value)
                || (!text.is_empty() && credentials::is_certainly_in(name, text))
        };
        let is_sensitive = variable.sensitive
            || (!job.public.contains(name) && given.clone().filter(|value| !value.is_null()).any(is_private));
        let samples = Vec::from_iter(default.iter().chain(given).filter(|value| variable.nullable || !value.is_null()));
        if samples.iter().copied().any(has_great_number) {
            return Err(variable.place.error("a value has a whole number that `i64` cannot hold; make it a string"));
        }
        let is_typed = variable.r#type != Constraint::Any || item.block.attribute("type").is_some();
        let can_be_secret =
            (variable.r#type == Constraint::String || !is_typed) && default.as_ref().is_none_or(Json::is_null);
        let has_value = samples.iter().any(|value| !value.is_null());
        let plain = if can_be_secret && (variable.sensitive || (uses.sensitive.contains(name) && !has_value)) {
            if default.is_some() { Plain::Option(Plain::Secret.into()) } else { Plain::Secret }
        } else if is_sensitive || variable.ephemeral {
            return Ok(());
        } else if !is_typed && !has_value {
            infer::optional_if(default.is_some(), infer::from_uses(uses.types.get(name)))
        } else {
            let mut inference = Inference { type_names: &mut self.type_names, is_declared: is_typed };
            inference.of(&variable.r#type, &samples, name).map_err(|problem| variable.place.error(problem))?
        };
        let mismatch = || variable.place.error("the default does not have the variable's type; correct it");
        let default = default.map(|default| plain.convert(&default).ok_or_else(mismatch)).transpose()?;
        let comments = &source.comments[item.file];
        let mut lines = item.comments.clone();
        lines.extend(comments.within(item.block.bytes.clone()));
        lines.extend(variable.deprecated.iter().map(|reason| format!("Deprecated: {reason}")));
        self.add(name, plain, default, &variable.description, lines);
        Ok(())
    }

    fn add(&mut self, key: &str, plain: Plain, default: Option<Json>, description: &str, comments: Vec<String>) {
        let field =
            Field { key: key.to_owned(), name: self.field_names.take(&[names::field(key)], "_"), plain, default };
        self.fields.push(Setting { field, description: description.to_owned(), comments });
    }
}

fn has_great_number(value: &Json) -> bool {
    match value {
        Json::Array(members) => members.iter().any(has_great_number),
        Json::Object(members) => members.values().any(has_great_number),
        _ => !value.is_i64() && value.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64),
    }
}

/// Whether a member of `value` at any depth is named as a credential.
fn has_secret_member(value: &Json) -> bool {
    let is_secret = |(name, member): (&String, &Json)| match member.as_str() {
        Some(text) => {
            !text.is_empty() && (credentials::is_in_variable(name, text) || credentials::is_certainly_in(name, text))
        }
        None => has_secret_member(member),
    };
    value.as_array().into_iter().flatten().any(has_secret_member)
        || value.as_object().into_iter().flatten().any(is_secret)
}

fn has_null(value: &Json) -> bool {
    match value {
        Json::Array(members) => members.iter().any(has_null),
        Json::Object(members) => members.values().any(has_null),
        _ => value.is_null(),
    }
}
