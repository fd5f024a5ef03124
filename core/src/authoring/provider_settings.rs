//! The arguments that the live tree gives a provider.

use crate::{
    Error,
    blocks::{Block, literals},
    expr::node::{Field, Kind, Node},
    live::StackSettings,
    schema::{ProviderInfo, flag},
};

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

/// Gives a provider's `configuration` the `arguments` that it leaves out.
pub(crate) fn put_beneath(configuration: &mut Block, arguments: &[Field]) {
    configuration.arguments.splice(..0, arguments.iter().cloned());
    Field::normalize(&mut configuration.arguments);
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
