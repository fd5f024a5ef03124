//! Finds a reference to the wrong kind of thing, such as a VPC's id where a subnet's is wanted.

use crate::{
    blocks::Blocks,
    expr::node::{Kind, Node, Target},
    provider_rules::ValueRule,
    schema::{BlockKind, ProviderInfo},
};

/// The most locals and expressions that are followed to a reference.
const MAX_DEPTH: u8 = 16;
/// The functions whose result is made of their arguments' members.
const COLLECTING: [&str; 9] = ["compact", "concat", "distinct", "flatten", "one", "sort", "tolist", "toset", "values"];

/// What is wrong with the references in `value`, which is given to the argument `name` that has these `rules`.
pub(super) fn problem(
    value: &Node,
    name: &str,
    rules: &[ValueRule],
    provider: &ProviderInfo,
    blocks: &Blocks,
) -> Option<String> {
    let named = provider.kind_named(name);
    let keys = rules.iter().find_map(|rule| if let ValueRule::AzureId(keys) = rule { Some(keys) } else { None });
    let is_arn = rules.iter().any(|rule| matches!(rule, ValueRule::Format(all) if all[..] == ["arn"]));
    if named.is_none() && keys.is_none() && !is_arn {
        return None;
    }
    find(value, blocks, MAX_DEPTH, &|target, attribute| {
        let own = target.filter(|own| {
            blocks.get(own.block).and_then(|block| block.provider).is_some_and(|its| its.source == provider.source)
        });
        let given =
            own.and_then(|own| provider.kind_of(&own.type_name, attribute)).or_else(|| provider.kind_named(attribute));
        let is_name = own.is_some() && attribute == "name";
        let wanted = match (named, keys) {
            (_, Some(keys))
                if is_name || given.is_some_and(|given| !keys.iter().any(|key| key.eq_ignore_ascii_case(given))) =>
            {
                format!("an id that ends in `/{}/NAME`", keys.join("/NAME` or `/"))
            }
            (Some(wanted), _) if given.is_some_and(|given| given != wanted) => wanted.to_owned(),
            _ if is_name && is_arn => "an ARN".to_owned(),
            _ => return None,
        };
        let owner = own.and_then(|own| blocks.get(own.block)).map(|block| block.address() + ".").unwrap_or_default();
        Some(format!("must be {wanted}, but is given `{owner}{attribute}`"))
    })
}

/// The first thing that `judge` says of an attribute which `value` is, or has as a member.
fn find(
    value: &Node,
    blocks: &Blocks,
    depth: u8,
    judge: &dyn Fn(Option<&Target>, &str) -> Option<String>,
) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let within = |inner: &Node| find(inner, blocks, depth, judge);
    match value.kind()? {
        Kind::Attribute(object, name) => judge(object.instance_of().map(|target| &**target), name),
        Kind::Reference(target) if target.kind == BlockKind::Local => {
            within(&blocks.get(target.block)?.arguments.first()?.value)
        }
        Kind::List(members) => members.iter().find_map(within),
        Kind::Call(function, arguments) if COLLECTING.contains(&function.name) => arguments.iter().find_map(within),
        Kind::Select(_, then, otherwise) => within(then).or_else(|| within(otherwise)),
        Kind::For(each) if each.key.is_none() => within(&each.value),
        // Of a list that is written out, only one member is meant.
        Kind::Index(all, _) if matches!(all.kind(), Some(Kind::Attribute(..) | Kind::For(_))) => within(all),
        _ => None,
    }
}
