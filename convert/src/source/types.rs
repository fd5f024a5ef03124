//! The variables whose Terraform type a setting does not keep.

use std::collections::BTreeSet;

use terrane_hcl::{Module, Type, syntax::Expression};

use super::{item::Item, walk};

/// Those that `expression` uses. Only a flat collection that is not null keeps its type, and not through a local.
pub(crate) fn inexact_variables(expression: &Expression, module: &Module, items: &[Item]) -> BTreeSet<String> {
    let (mut names, mut seen, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![(expression, true)]);
    while let Some((expression, is_direct)) = pending.pop() {
        expression.for_each_reference(&mut |start, steps, _| {
            let Some((address, _)) = walk::split_address(start, steps) else { return };
            match address.split_once('.') {
                Some(("local", _)) if seen.insert(address.clone()) => {
                    let local = items.iter().find(|item| item.address().as_ref() == Some(&address));
                    pending.extend(local.map(|local| (&local.block.attributes[0].value, false)));
                }
                Some(("var", name)) => {
                    let Some(variable) = module.variables.get(name) else { return };
                    let may_be_null = variable.default_value.as_ref().is_some_and(serde_json::Value::is_null);
                    let is_exact = match &variable.r#type {
                        Type::List(own) | Type::Set(own) | Type::Map(own) => is_direct && is_flat(own) && !may_be_null,
                        Type::Object(members) => members.iter().all(|own| is_flat(&own.r#type) && !own.optional),
                        _ => true,
                    };
                    names.extend((!is_exact).then(|| name.to_owned()));
                }
                _ => {}
            }
        });
    }
    names
}

fn is_flat(r#type: &Type) -> bool {
    matches!(r#type, Type::String | Type::Number | Type::Bool)
}
