//! Where Terraform stores a value's type. A setting is written as a literal, which does not have its variable's type.

use std::collections::BTreeSet;

use terrane_hcl::{Member, Type, syntax::Block};

use super::{item::Item, walk};

/// Whether `block` changes, or is replaced, if a value keeps its content and gets another type.
pub fn is_stored_by(block: &Block) -> bool {
    block.kind == "resource" && block.labels[0] == "terraform_data"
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

/// A template for `raw_expr!` that gives its one value exactly `type`. There is none if a part of that is left open.
pub fn conversion(r#type: &Type) -> Option<String> {
    let body = converted("v0", r#type, 1)?.replace('{', "{{").replace('}', "}}");
    Some(format!("[for v0 in [{{}}] : {body}][0]"))
}

fn converted(value: &str, r#type: &Type, depth: usize) -> Option<String> {
    // With an example in front, even an empty list has a type of member.
    let list = |member: &Type| {
        let each = format!("[for v{depth} in {value} : {}]", converted(&format!("v{depth}"), member, depth + 1)?);
        Some(format!("slice(tolist(concat([{}], {each})), 1, length({value}) + 1)", example(member)?))
    };
    let present = match r#type {
        Type::String => return Some(format!("tostring({value})")),
        Type::Number => return Some(format!("tonumber({value})")),
        Type::Bool => return Some(format!("tobool({value})")),
        Type::List(member) => list(member)?,
        Type::Set(member) => format!("toset({})", list(member)?),
        Type::Map(member) => format!("zipmap(keys({value}), {})", list(member)?),
        Type::Object(members) => {
            object(members, |own| converted(&format!("{value}[{:?}]", own.name), &own.r#type, depth))?
        }
        Type::Any | Type::Tuple(_) => return None,
    };
    Some(format!("try({present}, true ? null : {})", example(r#type)?))
}

fn example(r#type: &Type) -> Option<String> {
    Some(match r#type {
        Type::String => "\"\"".to_owned(),
        Type::Number => "0".to_owned(),
        Type::Bool => "false".to_owned(),
        Type::List(member) => format!("tolist([{}])", example(member)?),
        Type::Set(member) => format!("toset([{}])", example(member)?),
        Type::Map(member) => format!("tomap({{ key = {} }})", example(member)?),
        Type::Object(members) => object(members, |own| example(&own.r#type))?,
        Type::Any | Type::Tuple(_) => return None,
    })
}

fn object(members: &[Member], value: impl Fn(&Member) -> Option<String>) -> Option<String> {
    let members = members.iter().map(|own| Some(format!("{:?} = {}", own.name, value(own)?)));
    Some(format!("{{ {} }}", members.collect::<Option<Vec<_>>>()?.join(", ")))
}
