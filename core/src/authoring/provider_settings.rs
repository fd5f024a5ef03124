//! The arguments that the live tree gives a provider.

use crate::{
    Any, Error, Expr,
    blocks::{Block, LiveSettings, literals},
    expr::node::{Field, Kind, Node},
    live::StackSettings,
    schema::{ProviderInfo, flag},
};

/// The one argument that every configuration gets from the live tree. It can only make the provider refuse an account.
pub(crate) const ALLOWED_ACCOUNTS: &str = "allowed_account_ids";
/// The provider refuses a configuration that has both.
pub(crate) const ACCOUNT_CHECKS: [&str; 2] = [ALLOWED_ACCOUNTS, "forbidden_account_ids"];

/// The arguments for the provider at `source`, checked against its schema if it has bindings.
pub(crate) fn live_arguments(
    source: &str,
    info: Option<&'static ProviderInfo>,
    settings: &StackSettings,
    errors: &mut Vec<Error>,
) -> Vec<Field> {
    const REQUIRED_BLOCK: u16 = flag::REQUIRED | flag::BLOCK;
    let schema = info.map_or(&[][..], |info| info.arguments);
    let own = || schema.iter().filter(|(name, _)| !name.contains('.'));
    let required = own().filter(|(_, flags)| flags & REQUIRED_BLOCK == REQUIRED_BLOCK);
    let mut fields: Vec<_> =
        required.map(|(name, _)| Field::new(*name, flag::BLOCK, Node::object(Vec::new()))).collect();
    let Some((key, given)) = settings.site.config.provider(source) else { return fields };
    for (name, value) in &given.arguments {
        let error = |message| Error::at(settings.location_of(&format!("terrane.providers.{key}.{name}")), message);
        let flags = own().find(|(known, _)| known == name).map(|(_, flags)| *flags);
        let is_flagged = flags.is_some_and(|flags| flags & flag::SENSITIVE != 0);
        let node = Node::from_json(value);
        if info.is_some() && flags.is_none() {
            let names = own().map(|(name, _)| *name).chain(["source", "version"]);
            errors.push(error(format!("the provider `{source}` has no argument `{name}`")).suggest(name, names));
        } else if let Some(name) = is_flagged.then_some(&**name).or_else(|| literals::credential(name, &node)) {
            errors.push(
                error(format!("`{name}` is a secret, and would be written into the configuration"))
                    .help("give it to the provider through its environment variable, or as a `Secret` setting"),
            );
        } else {
            fields.push(with_syntax(Field::new(name.clone(), 0, node), name, schema));
        }
    }
    Field::normalize(&mut fields);
    fields
}

/// Gives a provider's `configuration` the live tree's `arguments`, as far as it wants them.
pub(crate) fn add_live_arguments(configuration: &mut Block, arguments: &[Field]) {
    let own = &configuration.arguments;
    let (at, added): (_, Vec<_>) = match configuration.meta.live_settings {
        LiveSettings::Inherited => (0, arguments.to_vec()),
        LiveSettings::Ignored => {
            let is_open = ACCOUNT_CHECKS.iter().all(|name| Field::find(own, name).is_none());
            let is_kept = |field: &&Field| if field.name == ALLOWED_ACCOUNTS { is_open } else { is_empty_block(field) };
            (0, arguments.iter().filter(is_kept).cloned().collect())
        }
        LiveSettings::Preferred => (own.len(), arguments.iter().map(|given| over(own, given)).collect()),
    };
    configuration.arguments.splice(at..at, added);
    Field::normalize(&mut configuration.arguments);
}

/// Such a block is there only because the schema requires it.
fn is_empty_block(field: &Field) -> bool {
    field.flags & flag::BLOCK != 0 && matches!(field.value.kind(), Some(Kind::Object(fields)) if fields.is_empty())
}

/// `given`, with the other keys of the argument of its name among `own`.
fn over(own: &[Field], given: &Field) -> Field {
    let (Some(own), Some(Kind::Object(table))) = (Field::find(own, &given.name), given.value.kind()) else {
        return given.clone();
    };
    let value = match own.value.kind() {
        Some(Kind::List(blocks)) if let [only] = &blocks[..] => merged_values(only, table),
        Some(Kind::Object(_)) => merged_values(&own.value, table),
        _ if own.flags & flag::BLOCK == 0 => merged_values(&own.value, table),
        _ => Node::invalid(
            "the live tree's table cannot be merged with blocks that are repeated or dynamic; remove one of the two",
        ),
    };
    Field { value, ..given.clone() }
}

/// The map or object `own`, which may be null, with the keys of `table` at any depth.
pub(crate) fn merged_values(own: &Node, table: &[Field]) -> Node {
    if table.is_empty() {
        return own.clone();
    }
    let known = if let Some(Kind::Object(known)) = own.kind() { Some(known) } else { None };
    let member = |field: &Field| {
        let Some(Kind::Object(inner)) = field.value.kind() else { return field.clone() };
        let own = match known {
            Some(known) => {
                Field::find(known, &field.name).map_or_else(|| Node::object(Vec::new()), |own| own.value.clone())
            }
            None => Node::call("try", vec![Expr::<Any>::of(own.clone()).attribute(&field.name).0, Node::Null]),
        };
        Field { value: merged_values(&own, inner), ..field.clone() }
    };
    let mut fields = Vec::from_iter(known.into_iter().flatten().cloned().chain(table.iter().map(member)));
    Field::normalize(&mut fields);
    if known.is_some() { Node::object(fields) } else { Node::call("merge", vec![own.clone(), Node::object(fields)]) }
}

/// `field`, which is at the dotted `path`, with flags that tell its nested blocks from its attributes.
fn with_syntax(field: Field, path: &str, schema: &[(&str, u16)]) -> Field {
    fn body(value: &Node, path: &str, schema: &[(&str, u16)]) -> Node {
        let inner = |field: &Field| with_syntax(field.clone(), &format!("{path}.{}", field.name), schema);
        match value.kind() {
            Some(Kind::List(blocks)) => Node::list(blocks.iter().map(|block| body(block, path, schema)).collect()),
            Some(Kind::Object(fields)) => Node::object(fields.iter().map(inner).collect()),
            _ => value.clone(),
        }
    }
    match schema.iter().find(|(known, _)| *known == path) {
        Some((_, flags)) if flags & flag::BLOCK == 0 => field,
        Some((_, flags)) if flags & flag::MAP == 0 => {
            Field { flags: flag::BLOCK, value: body(&field.value, path, schema), ..field }
        }
        _ => Field { flags: flag::UNTYPED, ..field },
    }
}
