//! The Rust type of a variable, from its declared type and the values that it is known to have.

use serde_json::Value as Json;
use terrane_hcl::{Member, Type as Constraint, syntax};

use super::constant::constant;
use crate::rust::{
    names::{self, Names},
    plain::{Field, Plain, Struct},
    types::Type,
};

pub struct Inference<'a> {
    pub type_names: &'a mut Names,
    /// Whether the variable declares a type.
    pub is_declared: bool,
}

impl Inference<'_> {
    /// `name` is what a struct in it is named after.
    pub fn of(&mut self, constraint: &Constraint, samples: &[&Json], name: &str) -> Result<Plain, String> {
        let given = Vec::from_iter(samples.iter().copied().filter(|value| !value.is_null()));
        let plain = match constraint {
            Constraint::String => Plain::String,
            Constraint::Bool => Plain::Bool,
            Constraint::Number => number(&given),
            Constraint::List(member) => Plain::Vec(self.of_members(member, &given, name)?.into()),
            Constraint::Map(member) => Plain::Map(self.of_members(member, &given, name)?.into()),
            Constraint::Set(member) => match self.of_members(member, &given, name)? {
                member @ (Plain::String | Plain::Integer) => Plain::Set(member.into()),
                member => Plain::Unordered(member.into()),
            },
            Constraint::Object(members) if !members.is_empty() => self.of_object(members, &given, name)?,
            Constraint::Any if !self.is_declared => {
                let member = || alike(&members_of(&given)).unwrap_or(Plain::Json).into();
                match alike(&given) {
                    Some(plain) => plain,
                    None if given.iter().all(|value| value.is_array()) => Plain::Vec(member()),
                    None if given.iter().all(|value| value.is_object()) => Plain::Map(member()),
                    None => Plain::Json,
                }
            }
            Constraint::Any | Constraint::Tuple(_) | Constraint::Object(_) => Plain::Json,
        };
        Ok(optional_if(given.len() < samples.len(), plain))
    }

    fn of_members(&mut self, member: &Constraint, collections: &[&Json], name: &str) -> Result<Plain, String> {
        let samples = members_of(collections);
        if *member == Constraint::Any {
            // Terraform gives all members one type.
            let is_primitive = |value: &&Json| value.is_string() || value.is_number() || value.is_boolean();
            let mixed = (!samples.is_empty() && samples.iter().all(is_primitive)).then_some(Plain::String);
            return Ok(alike(&samples).or(mixed).unwrap_or(Plain::Json));
        }
        let plural = name.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u', 'i']));
        let singular = name.strip_suffix("ies").map(|stem| format!("{stem}y")).or(plural.map(str::to_owned));
        self.of(member, &samples, singular.as_deref().unwrap_or(name))
    }

    fn of_object(&mut self, members: &[Member], objects: &[&Json], name: &str) -> Result<Plain, String> {
        let own = names::of_type(name);
        // `#[derive(Value)]` declares a second type.
        let wanted = [own.clone(), format!("{own}Settings")].into_iter();
        let is_free = |name: &String| !name.ends_with("Object");
        let own = self.type_names.take(&Vec::from_iter(wanted.filter(is_free)), "");
        let (mut fields, mut field_names) = (Vec::new(), Names::default());
        for member in members {
            let computed = || format!("the default of `{}` is computed; write its value", member.name);
            let parse = |text: &String| constant(&syntax::parse_expression(text).ok()?);
            let default = member.default.as_ref().map(|text| parse(text).ok_or_else(computed)).transpose()?;
            let default = default.filter(|default| !default.is_null());
            let given = objects.iter().map(|object| object.get(&member.name).unwrap_or(&Json::Null));
            let samples = Vec::from_iter(given.filter(|value| default.is_none() || !value.is_null()).chain(&default));
            let plain =
                optional_if(member.optional && default.is_none(), self.of(&member.r#type, &samples, &member.name)?);
            let mismatch = || format!("the default of `{}` does not have its type; correct it", member.name);
            let default = default.map(|default| plain.convert(&default).ok_or_else(mismatch)).transpose()?;
            let default = default.or(member.optional.then_some(Json::Null));
            let name = field_names.take(&[names::field(&member.name)], "_");
            fields.push(Field { key: member.name.clone(), name, plain, default });
        }
        Ok(Plain::Struct(Struct { name: own, fields }.into()))
    }
}

/// The type of a variable that has neither a type nor a value, from the types that its uses convert it to.
pub fn from_uses(types: Option<&Vec<Type>>) -> Plain {
    fn plain(r#type: &Type) -> Option<Plain> {
        Some(match r#type {
            Type::String => Plain::String,
            Type::Number => Plain::Integer,
            Type::Bool => Plain::Bool,
            Type::List(member) | Type::Set(member) => Plain::Vec(plain(member)?.into()),
            Type::Map(member) => Plain::Map(plain(member)?.into()),
            _ => return None,
        })
    }
    let Some(types) = types else { return Plain::String };
    let all = Vec::from_iter(types.iter().filter_map(plain));
    // A number can be used as a string too.
    match all.iter().find(|plain| **plain != Plain::String).or(all.first()) {
        Some(one) if all.iter().all(|other| other == one || (one.is_primitive() && *other == Plain::String)) => {
            one.clone()
        }
        _ => Plain::Json,
    }
}

pub fn optional_if(is_optional: bool, plain: Plain) -> Plain {
    if is_optional && !matches!(plain, Plain::Json | Plain::Option(_)) { Plain::Option(plain.into()) } else { plain }
}

fn number(samples: &[&Json]) -> Plain {
    if samples.iter().all(|value| Plain::Integer.convert(value).is_some()) { Plain::Integer } else { Plain::Float }
}

/// The type of `samples`, if they are all strings, all numbers or all booleans.
fn alike(samples: &[&Json]) -> Option<Plain> {
    let all = |test: fn(&Json) -> bool| !samples.is_empty() && samples.iter().all(|value| test(value));
    let kinds = [
        (all(Json::is_string), Plain::String),
        (all(Json::is_boolean), Plain::Bool),
        (all(Json::is_number), number(samples)),
    ];
    kinds.into_iter().find_map(|(is_it, plain)| is_it.then_some(plain))
}

fn members_of<'a>(collections: &[&'a Json]) -> Vec<&'a Json> {
    let members = |value: &&'a Json| {
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|all| all.values()))
    };
    collections.iter().flat_map(members).collect()
}
