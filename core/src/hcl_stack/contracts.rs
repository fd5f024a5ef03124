//! Contracts out of a folder's outputs.
//!
//! A root module's output cannot be referred to, so a local repeats its expression.

use terrane_hcl::Type;

use super::root::Root;
use crate::{
    Error, Expr,
    expr::node::{Field, Node},
    manifest::Fields,
    schema::object_type,
};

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
            let local = format!("terrane_output_{name}");
            if written.insert(name) {
                let (file, content) = root.local_file(&local, &output.value);
                root.stack.add_file(file, content);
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

/// `value` as the kind of thing that its type says, since `for_each` and indexing tell a list from a set.
pub(super) fn converted(value: Node, r#type: &Type) -> Node {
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
pub(super) fn constraint(r#type: &Type) -> String {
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
