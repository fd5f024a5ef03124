//! Contracts into a folder's variables, and out of its outputs.
//!
//! A root module's variable cannot be given an expression, and its output cannot be referred to. A local can do both.

use terrane_hcl::{Edit, Type};

use super::root::Root;
use crate::{
    Block, BlockKind, Error, Expr, Result,
    blocks::Body,
    expr::node::{Field, Node},
    manifest::Fields,
    schema::{flag::TRANSIENT, object_type},
};

pub(super) fn import(root: &mut Root<'_>) {
    for (name, from) in &root.folder.settings.imports {
        if let Err(error) = import_one(root, name, from) {
            root.stack.report(error);
        }
    }
}

/// Returns the addresses of the locals that it adds.
pub(super) fn export(root: &Root<'_>) -> Vec<String> {
    let (module, mut written) = (root.read.tree.root(), std::collections::BTreeSet::new());
    for (contract, declared) in &root.folder.settings.exports {
        let (mut fields, mut values) = (Fields::new(), Vec::new());
        for (name, r#type) in declared {
            let error = |message: String| root.error(&format!("exports.{contract}.{name}"), message);
            let Some(output) = module.outputs.get(name) else {
                let error = error(format!("the folder has no output `{name}`"));
                root.stack.report(error.suggest(name, module.outputs.keys().map(String::as_str)));
                continue;
            };
            if output.value.1.is_empty() {
                root.stack.report(Error::at(
                    root.folder.location(&output.place),
                    format!("the output `{name}` has no `value`"),
                ));
            }
            let r#type = r#type.parse().unwrap_or_else(|problem| {
                root.stack.report(error(problem));
                Type::Any
            });
            let (local, (index, bytes)) = (format!("terrane_output_{name}"), &output.value);
            if written.insert(name) {
                let file = &module.files[*index];
                let value = file.edited(bytes.clone(), root.edits[0].iter().filter(|edit| edit.file == *index));
                // The name must not end as an override file's does.
                match file.is_json() {
                    true => root.add_file(
                        format!("{local}.local.tf.json"),
                        format!("{{\"locals\": {{\"{local}\": {value}}}}}\n"),
                    ),
                    false => {
                        root.add_file(format!("{local}.local.tf"), format!("locals {{\n  {local} = {value}\n}}\n"))
                    }
                }
            }
            values.push(Field::new(name.clone(), 0, converted(Expr::<()>::raw(&format!("local.{local}")).0, &r#type)));
            fields.insert(name.clone(), constraint(&r#type));
        }
        let place = root.stack.settings().location_of(&format!("terrane.hcl.exports.{contract}"));
        if let Some(output) = module.outputs.get(contract) {
            let error = Error::at(place, format!("the contract `{contract}` has the name of an output"));
            root.stack.report(error.see(root.folder.location(&output.place), "that one").help("give it another"));
            continue;
        }
        root.stack.offer(contract, Expr::of(Node::object(values)), fields, root.stack.settings().call, Some(place));
    }
    written.into_iter().map(|name| format!("local.terrane_output_{name}")).collect()
}

fn import_one(root: &mut Root<'_>, name: &str, from: &str) -> Result<()> {
    let (module, settings) = (root.read.tree.root(), root.stack.settings());
    let place = settings.location_of(&format!("terrane.hcl.imports.{name}"));
    let Some(variable) = module.variables.get(name) else {
        let error = Error::at(place, format!("the folder has no variable `{name}`"));
        return Err(error.suggest(name, module.variables.keys().map(String::as_str)));
    };
    let parts = from.split_once('#').and_then(|(stack, rest)| Some((stack, rest.split_once('.')?)));
    let Some((stack, (contract, field))) = parts else {
        let error = Error::at(place, format!("`{from}` is not of the form `STACK#CONTRACT.FIELD`"));
        return Err(error.help("for example, `network#network.vpc_id`"));
    };
    // The engine converts between kinds of collection, so only other types must be the same at both ends.
    let is_plain = matches!(variable.r#type, Type::String | Type::Number | Type::Bool);
    let fields = Fields::from([(field.to_owned(), constraint(if is_plain { &variable.r#type } else { &Type::Any }))]);
    let read = root
        .stack
        .read_contract(stack, contract, fields, settings.call, Some(place.clone()))
        .map_err(|error| error.moved_to(place.clone()))?;

    let value = converted(read.attribute(field).0, &variable.r#type);
    let value = if variable.sensitive { Node::call("sensitive", vec![value]) } else { value };
    let (local, body) = (format!("terrane_input_{name}"), Body::new().with("value".into(), TRANSIENT, value));
    root.stack.add_block(Block { name: local.clone(), ..Block::new(BlockKind::Local, "", body, settings.call) }, 0);
    root.edits[0].extend(variable.removal.iter().cloned());
    for (index, file) in module.files.iter().enumerate() {
        let edit = |bytes| Edit { file: index, bytes, text: format!("local.{local}") };
        root.edits[0].extend(file.references(&format!("var.{name}")).into_iter().map(edit));
    }
    Ok(())
}

/// `value` as the kind of thing that its type says, since `for_each` and indexing tell a list from a set.
fn converted(value: Node, r#type: &Type) -> Node {
    let function = match r#type {
        Type::String => "tostring",
        Type::Number => "tonumber",
        Type::Bool => "tobool",
        Type::List(_) => "tolist",
        Type::Set(_) => "toset",
        _ => return value,
    };
    Node::call(function, vec![value])
}

/// The type as a contract written in Rust spells it.
fn constraint(r#type: &Type) -> String {
    match r#type {
        Type::Any | Type::Tuple(_) => "any".to_owned(),
        Type::String => "string".to_owned(),
        Type::Number => "number".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::List(member) => format!("list({})", constraint(member)),
        Type::Set(member) => format!("set({})", constraint(member)),
        Type::Map(member) => format!("map({})", constraint(member)),
        Type::Object(members) => {
            let members = members.iter().map(|own| (own.name.as_str(), constraint(&own.r#type), own.optional));
            object_type(&members.collect::<Vec<_>>())
        }
    }
}
