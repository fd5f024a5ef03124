//! Facts about particular providers that their schemas leave out.

use crate::model::{Block, Collection, Field, Kind, Leaf, Schema, Shape};

/// The form of a provider's tags, as the fields of `TagRules`.
pub(crate) fn tag_rules(provider: &Schema) -> String {
    let (key_length, value_length, key_punctuation, value_punctuation, lowercase, strict) = match provider.prefix() {
        "aws" => (128, 256, " _.:/=+-@", " _.:/=+-@", false, false),
        "azurerm" => (128, 256, " _.:=+-@", " _.:/=+-@,;#()", false, false),
        "google" => (63, 63, "_-", "_-", true, false),
        "kubernetes" => (63, 63, "_.-/", "_.-", false, true),
        // What is legal for all of the above.
        _ => (63, 63, "_-", "_-", true, true),
    };
    let is_there = |path: &&str| takes_tags(provider, &provider.configuration, path);
    let defaults =
        ["default_tags.tags", "default_tags", "default_labels"].into_iter().find(is_there).unwrap_or_default();
    format!(
        "key_length: {key_length}, value_length: {value_length}, key_punctuation: {key_punctuation:?}, \
         value_punctuation: {value_punctuation:?}, lowercase: {lowercase}, strict: {strict}, defaults: {defaults:?}"
    )
}

/// Where a resource takes its tags, as a variant of `Tags`.
pub(crate) fn tags(provider: &Schema, block: &Block) -> String {
    let candidates: &[&str] = match provider.prefix() {
        _ if block.kind != Kind::Resource => &[],
        "aws" => &["tags", "tag"],
        "azurerm" => &["tags"],
        // A domain mapping has the same form, but any change to it replaces it.
        "google" if block.name == "google_cloud_run_service" => return "MapInNewBlock(\"metadata.labels\")".to_owned(),
        "google" if block.name == "google_deployment_manager_deployment" => &["labels"],
        // Here `tags` are something else, and `labels` are too unless the provider merges its defaults into them.
        "google" if block.shape.field("effective_labels").is_some() => &["labels", "resource_labels"],
        "google" => &["user_labels", "settings.user_labels"],
        "kubernetes" => &["metadata.labels"],
        _ => &["tags", "labels"],
    };
    let form = |path: &&str| match takes_tags(provider, &block.shape, path) {
        true => Some(format!("Map({path:?})")),
        false => pairs(provider, block.shape.field(path)?),
    };
    candidates.iter().find_map(form).unwrap_or_else(|| "None".to_owned())
}

/// The form of `field`, if it is any number of objects that each hold one tag.
fn pairs(provider: &Schema, field: &Field) -> Option<String> {
    let is_sequence = matches!(field.r#type.collections[..], [Collection::List | Collection::Set]);
    let shape = provider.shape_of(&field.r#type).filter(|_| is_sequence && field.optional && !field.at_most_one)?;
    let names: Vec<_> = shape.fields.iter().map(|field| field.name.as_str()).collect();
    let switches: &[&str] = match names[..] {
        ["key", "value"] => &[],
        ["key", "propagate_at_launch", "value"] => &["propagate_at_launch"],
        _ => return None,
    };
    Some(format!("Pairs({:?}, {}, &{switches:?})", field.name, if field.block { "t::BLOCK" } else { "0" }))
}

fn takes_tags(provider: &Schema, shape: &Shape, path: &str) -> bool {
    match path.split_once('.') {
        Some((outer, rest)) => shape
            .field(outer)
            .and_then(|field| provider.shape_of(&field.r#type))
            .is_some_and(|inner| takes_tags(provider, inner, rest)),
        None => shape.field(path).is_some_and(|field| {
            field.optional && field.r#type.collections == [Collection::Map] && field.r#type.leaf == Leaf::String
        }),
    }
}

/// Whether text in `field` would be a secret in the JSON. Providers often do not flag write-only values, since those
/// never reach a plan.
pub fn is_secret(field: &Field) -> bool {
    let is_value = matches!(field.name.rsplit('_').next(), Some("wo" | "value"));
    field.sensitive || (field.write_only && is_value && field.r#type.leaf == Leaf::String)
}
