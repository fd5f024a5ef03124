//! Where Terraform stores a value's type. A setting is written as a literal, which does not have its variable's type.

use std::collections::BTreeSet;

use terrane_hcl::{
    Module, Tree, Type,
    syntax::{Block, Expression, Kind, Step},
};

use super::{item::Item, walk};

/// Whether `block` changes, or is replaced, if a value keeps its content and gets another type.
pub fn is_stored_by(block: &Block, tree: &Tree) -> bool {
    let stores = |module: &Module| module.resources.values().any(|own| own.type_name == "terraform_data");
    match block.kind.as_str() {
        "resource" => block.labels[0] == "terraform_data",
        "module" => tree.modules[1..].iter().any(stores),
        kind => kind == "output",
    }
}

/// Whether `expression` compares something with a collection. A list is not equal to a tuple of the same members.
pub fn compares_types(expression: &Expression) -> bool {
    let is_collection = |own: &Expression| match &own.kind {
        Kind::Call(call) => ["tolist", "tomap", "toset"].contains(&&*call.name),
        kind => matches!(kind, Kind::Array(_) | Kind::Object(_)),
    };
    match &expression.kind {
        Kind::Operation { operands, .. } => operands.iter().any(is_collection),
        Kind::Call(call) if call.name == "contains" => {
            call.arguments.first().and_then(Expression::as_array).is_some_and(|all| all.iter().any(is_collection))
        }
        _ => false,
    }
}

/// Whether Terraform converts a part of it that has no Rust type: a tuple, or `any` in a collection, whose members all get
/// one type.
pub fn has_open_conversion(r#type: &Type, is_in_collection: bool) -> bool {
    match r#type {
        Type::List(member) | Type::Set(member) | Type::Map(member) => has_open_conversion(member, true),
        Type::Object(members) => members.iter().any(|own| has_open_conversion(&own.r#type, is_in_collection)),
        Type::Any => is_in_collection,
        other => matches!(other, Type::Tuple(_)),
    }
}

/// The addresses of the locals that such blocks and comparisons use.
pub(crate) fn stored_locals(items: &[Item], tree: &Tree) -> BTreeSet<String> {
    let mut pending = Vec::new();
    for item in items {
        for attribute in item.block.attributes.iter().filter(|_| is_stored_by(&item.block, tree)) {
            pending.push(attribute.value.clone());
        }
        walk::each_argument(&item.block, &mut |_, value| {
            walk::each_part(value, &mut |part| pending.extend(compares_types(part).then(|| part.clone())));
        });
    }
    let mut locals = BTreeSet::new();
    while let Some(value) = pending.pop() {
        value.for_each_reference(&mut |start, steps, _| {
            if let Some((address, _)) = walk::split_address(start, steps).filter(|_| start == "local")
                && locals.insert(address.clone())
            {
                let local = items.iter().find(|item| item.address().as_ref() == Some(&address));
                pending.extend(local.map(|item| item.block.attributes[0].value.clone()));
            }
        });
    }
    locals
}

/// The type of the attribute that `steps` lead to. There is none for any other step.
pub fn at<'a>(whole: &'a Type, steps: &[Step]) -> Option<&'a Type> {
    steps.iter().try_fold(whole, |outer, step| match outer {
        Type::Object(members) => Some(&members.iter().find(|own| Some(&*own.name) == step.name())?.r#type),
        _ => None,
    })
}

pub fn is_primitive(r#type: &Type) -> bool {
    matches!(r#type, Type::String | Type::Number | Type::Bool)
}

pub fn has_primitive_members(r#type: &Type) -> bool {
    matches!(r#type, Type::List(member) | Type::Set(member) | Type::Map(member) if is_primitive(member))
}
