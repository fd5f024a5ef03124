//! Contracts into a folder's variables.
//!
//! A root module's variable cannot be given an expression, so each use of it is changed to a local. Where the
//! declaration does more to a value than a function can, the local goes through a module that has the same variable.

use terrane_hcl::{Edit, Type, Variable};

use super::{
    contracts::{constraint, converted},
    root::Root,
};
use crate::{
    Block, BlockKind, Error, Result, blocks::Body, expr::node::Node, manifest::Fields, schema::flag::TRANSIENT,
};

/// The folder, in the copy, that has those modules.
const MODULES: &str = "_imports";

pub(super) fn import(root: &mut Root<'_>) {
    for (name, from) in &root.folder.settings.imports {
        if let Err(error) = import_one(root, name, from) {
            root.stack.report(error);
        }
    }
}

/// Writes each imported variable's `validation` blocks as the preconditions of an output. There they can refer to
/// anything in the root module. The output is null, so no state has it. All edits must have been made.
pub(super) fn keep_validations(root: &Root<'_>) {
    let variables = root.read.tree.root().variables.iter();
    for (name, variable) in variables.filter(|(name, _)| root.folder.settings.imports.contains_key(*name)) {
        let (output, validations) = (format!("terrane_input_{name}"), variable.validations.iter());
        let Some(first) = variable.validations.first() else { continue };
        match root.is_json(first) {
            true => {
                let all = Vec::from_iter(validations.map(|own| format!("\"precondition\": {}", root.text(own))));
                let text =
                    format!("{{\"output\": {{\"{output}\": {{\"value\": \"${{null}}\", {}}}}}}}\n", all.join(", "));
                root.add_file(format!("{output}.validation.tf.json"), text);
            }
            false => {
                let renamed = |own| format!("  {}\n", root.text(own).replacen("validation", "precondition", 1));
                let all = String::from_iter(validations.map(renamed));
                root.add_file(
                    format!("{output}.validation.tf"),
                    format!("output \"{output}\" {{\n  value = null\n{all}}}\n"),
                );
            }
        }
    }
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

    let local = format!("terrane_input_{name}");
    let mut value = read.attribute(field).0;
    let reference = if variable.nullable && (is_plain || variable.r#type == Type::Any) {
        value = converted(value, &variable.r#type);
        format!("local.{local}")
    } else {
        add_module(root, &local, name, variable);
        format!("module.{local}.value")
    };
    let value = if variable.sensitive { Node::call("sensitive", vec![value]) } else { value };
    let body = Body::new().with("value".into(), TRANSIENT, value);
    root.stack.add_block(Block { name: local, ..Block::new(BlockKind::Local, "", body, settings.call) }, 0);
    root.edits[0].extend(variable.removal.iter().cloned());
    for (index, file) in module.files.iter().enumerate() {
        let edit = |bytes| Edit { file: index, bytes, text: reference.clone() };
        root.edits[0].extend(file.references(&format!("var.{name}")).into_iter().map(edit));
    }
    Ok(())
}

/// Adds a module called `local`, whose output is that local after the engine has applied the variable's declaration.
fn add_module(root: &Root<'_>, local: &str, name: &str, variable: &Variable) {
    let Variable { type_text, nullable, sensitive, .. } = variable;
    let mut body = format!("  type = {type_text}\n  nullable = {nullable}\n  sensitive = {sensitive}\n");
    // A default is used only in place of null.
    match variable.default_source.as_ref().filter(|_| !nullable) {
        Some(default) if root.is_json(default) => root.add_file(
            format!("{MODULES}/{name}/override.tf.json"),
            format!("{{\"variable\": {{\"{name}\": {{\"default\": {}}}}}}}\n", root.text(default)),
        ),
        Some(default) => body += &format!("  default = {}\n", root.text(default)),
        None => {}
    }
    let output = format!("output \"value\" {{\n  value = var.{name}\n  sensitive = {sensitive}\n}}\n");
    root.add_file(format!("{MODULES}/{name}/main.tf"), format!("variable \"{name}\" {{\n{body}}}\n\n{output}"));
    let call = format!("module \"{local}\" {{\n  source = \"./{MODULES}/{name}\"\n  {name} = local.{local}\n}}\n");
    root.add_file(format!("{local}.module.tf"), call);
}
