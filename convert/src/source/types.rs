//! Where Terraform stores a value's type. A setting is written as a literal, which does not have its variable's type.

use std::collections::BTreeSet;

use terrane_hcl::{
    Type,
    syntax::{Block, Step},
};

use super::{item::Item, walk};

/// Whether `block` changes, or is replaced, if a value keeps its content and gets another type.
pub fn is_stored_by(block: &Block) -> bool {
    block.kind == "output" || (block.kind == "resource" && block.labels[0] == "terraform_data")
}

/// The addresses of the locals that such blocks use.
pub(crate) fn stored_locals(items: &[Item]) -> BTreeSet<String> {
    let mut locals = BTreeSet::new();
    let mut pending = Vec::from_iter(items.iter().filter(|item| is_stored_by(&item.block)));
    while let Some(item) = pending.pop() {
        for attribute in &item.block.attributes {
            attribute.value.for_each_reference(&mut |start, steps, _| {
                if let Some((address, _)) = walk::split_address(start, steps).filter(|_| start == "local")
                    && locals.insert(address.clone())
                {
                    pending.extend(items.iter().find(|item| item.address().as_ref() == Some(&address)));
                }
            });
        }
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
