//! Terraform's JSON syntax as the native one. Only a schema tells which members are blocks, and strings are templates.

use terrane_hcl::{
    syntax::{self, Attribute, Block, Expression, Kind, Part},
    value,
};

use super::walk;
use crate::rust::library::Fields;

/// The byte where something is wrong, and what.
type Result<T> = std::result::Result<T, (usize, String)>;

/// Makes blocks of the top-level members that the reader leaves as attributes.
pub(super) fn top_level_blocks(body: &mut Block) -> Result<()> {
    for attribute in std::mem::take(&mut body.attributes) {
        let labels = match &*attribute.name {
            "action" => 2,
            "check" => 1,
            _ => 0,
        };
        add_blocks(&attribute.name, &[], labels, &attribute.value, &mut body.blocks)?;
    }
    for check in body.blocks.iter_mut().filter(|block| block.kind == "check") {
        for data in check.attributes.extract_if(.., |attribute| attribute.name == "data") {
            add_blocks("data", &[], 2, &data.value, &mut check.blocks)?;
        }
    }
    body.blocks.sort_by_key(|block| block.bytes.start);
    Ok(())
}

/// Rewrites a top-level `block`, whose own arguments are `fields`.
pub fn to_native(block: &mut Block, fields: Option<&Fields>) -> Result<()> {
    rewrite(block, fields, true)
}

/// `is_terraforms` says that the names in it are Terraform's own, and not only a provider's.
fn rewrite(block: &mut Block, fields: Option<&Fields>, is_terraforms: bool) -> Result<()> {
    let kind = if is_terraforms { block.kind.clone() } else { String::new() };
    for mut attribute in std::mem::take(&mut block.attributes) {
        let field = fields.and_then(|fields| fields.shape().field(&attribute.name));
        let labels = match (&*kind, &*attribute.name) {
            ("resource", "provisioner") => Some(1),
            ("resource" | "data" | "ephemeral", "lifecycle")
            | ("resource" | "provisioner", "connection")
            | ("lifecycle" | "output", "precondition")
            | ("lifecycle", "postcondition" | "action_trigger")
            | ("removed", "lifecycle")
            | ("variable", "validation")
            | ("check", "assert")
            | ("action", "config")
            | ("dynamic", "content") => Some(0),
            ("" | "resource" | "data" | "ephemeral" | "provider", "dynamic") => Some(1),
            _ => field
                .filter(|field| field.block)
                .map(|field| usize::from(field.r#type.collections == [terrane_gen::model::Collection::Map])),
        };
        if let Some(labels) = labels {
            add_blocks(&attribute.name, &[], labels, &attribute.value, &mut block.blocks)?;
            continue;
        }
        match (&*kind, &*attribute.name) {
            ("variable", _) | ("output", "description") | ("provider", "alias") | ("module", "source" | "version") => {}
            ("resource" | "data" | "ephemeral" | "action" | "module" | "output", "depends_on")
            | ("resource" | "data" | "ephemeral" | "action" | "import", "provider")
            | ("module", "providers")
            | ("lifecycle", "ignore_changes" | "replace_triggered_by")
            | ("action_trigger", "events" | "actions")
            | ("provisioner", "when" | "on_failure")
            | ("dynamic", "iterator")
            | ("moved" | "import" | "removed", "from" | "to") => parse_strings(&mut attribute.value, true)?,
            _ => parse_strings(&mut attribute.value, false)?,
        }
        block.attributes.push(attribute);
    }
    for nested in &mut block.blocks {
        if ["content", "config"].contains(&&*nested.kind) && ["dynamic", "action"].contains(&&*kind) {
            rewrite(nested, fields, false)?;
            continue;
        }
        let field = fields.and_then(|fields| fields.built_by(fields.shape().field(walk::block_type(nested))?));
        rewrite(nested, field.as_ref(), field.is_none() || nested.kind == "dynamic")?;
    }
    Ok(())
}

fn add_blocks(kind: &str, given: &[String], labels: usize, value: &Expression, into: &mut Vec<Block>) -> Result<()> {
    let members = match &value.kind {
        Kind::Null => return Ok(()),
        Kind::Array(all) => return all.iter().try_for_each(|one| add_blocks(kind, given, labels, one, into)),
        Kind::Object(members) => members.iter().map(|(key, member)| (value::key(key).unwrap_or_default(), member)),
        _ => {
            return Err((value.bytes.start, format!("`{kind}` is a block, so it must be an object or a list of them")));
        }
    };
    let mut members = members.filter(|(name, _)| name != "//");
    if given.len() < labels {
        return members
            .try_for_each(|(label, inner)| add_blocks(kind, &[given, &[label]].concat(), labels, inner, into));
    }
    let attribute =
        |(name, member): (String, &Expression)| Attribute { name, start: value.bytes.start, value: member.clone() };
    let (attributes, bytes) = (members.map(attribute).collect(), value.bytes.clone());
    into.push(Block { kind: kind.to_owned(), labels: given.to_vec(), bytes, attributes, blocks: Vec::new() });
    Ok(())
}

/// Reads each string as a template or, if it `is_bare`, as an expression.
fn parse_strings(value: &mut Expression, is_bare: bool) -> Result<()> {
    let at = value.bytes.start;
    match &mut value.kind {
        Kind::Text(text) => {
            let is_bare = is_bare && !text.starts_with("${");
            let parsed = if is_bare { syntax::parse_expression(text) } else { syntax::parse_template(text) };
            *value = parsed.map_err(|error| (at, format!("a string here cannot be read: {}", error.message)))?;
            if let Kind::Template(parts) = &value.kind
                && let [Part::Interpolation(only)] = &parts[..]
                && matches!(only.kind, Kind::Traversal(..))
            {
                *value = only.clone();
            }
            walk::relocate(value, at);
            Ok(())
        }
        Kind::Array(members) => members.iter_mut().try_for_each(|member| parse_strings(member, is_bare)),
        Kind::Object(members) => {
            members.iter_mut().flat_map(|(key, member)| [key, member]).try_for_each(|part| parse_strings(part, is_bare))
        }
        _ => Ok(()),
    }
}
