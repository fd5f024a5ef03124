//! Reads and changes what is at a dotted path in a block's arguments.

use super::ids;
use crate::{
    expr::node::{Field, Kind, Node, Str},
    schema::flag,
};

/// The field `name` of an object or of a list of one, or null.
pub(super) fn member(value: &Node, name: &str) -> Node {
    match value.kind() {
        None | Some(Kind::Object(_)) => value.attribute_named(name, Some(0)),
        Some(Kind::List(members)) if members.len() < 2 => members.first().map_or(Node::Null, |only| member(only, name)),
        _ => {
            let only = Node::call("one", vec![value.clone()]);
            let [direct, nested] = [value, &only].map(|object| object.attribute_named(name, None));
            Node::call("try", vec![direct, nested, Node::Null])
        }
    }
}

/// Replaces the value at a dotted `path` in every nested block on the way. Given `create`, it adds the blocks
/// that are missing, with those flags. If they are `UNTYPED`, a new last step has them too.
pub(crate) fn update(fields: &mut Vec<Field>, path: &str, create: Option<u16>, change: &dyn Fn(&Node) -> Node) {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let index = match fields.binary_search_by(|field| (*field.name).cmp(name)) {
        Ok(index) => index,
        Err(_) if rest.is_some() && create.is_none() => return,
        Err(index) => {
            let flags = create.filter(|&flags| rest.is_some() || flags == flag::UNTYPED).unwrap_or(0);
            fields.insert(index, Field::new(Str::copy_of(name), flag::guess(name) | flags, Node::Null));
            index
        }
    };
    let field = &mut fields[index];
    field.value = match (ids::argument_problem(name), rest) {
        (Some(problem), _) => Node::invalid(problem),
        (None, None) => change(&field.value),
        (None, Some(rest)) => update_within(&field.value, rest, create, change),
    };
}

fn update_within(value: &Node, path: &str, create: Option<u16>, change: &dyn Fn(&Node) -> Node) -> Node {
    let within = |value: &Node| update_within(value, path, create, change);
    let mut fields = match value.kind() {
        Some(Kind::Object(fields)) => fields.clone(),
        Some(Kind::List(members)) => return Node::list(members.iter().map(within).collect()),
        Some(Kind::Dynamic(items)) => {
            let mut items = items.clone();
            items.iter_mut().for_each(|item| item.body = within(&item.body));
            return Node::new(Kind::Dynamic(items));
        }
        _ if create.is_none() => return value.clone(),
        None if value.is_null() => Vec::new(),
        _ => return Node::invalid(format!("`{path}` cannot be set inside a value that is not a block")),
    };
    update(&mut fields, path, create, change);
    Node::new(Kind::Object(fields))
}

/// `value`, noting of each of its own fields that it may be a nested block or an attribute.
pub(crate) fn untyped(value: &Node) -> Node {
    match value.kind() {
        Some(Kind::List(members)) => Node::list(members.iter().map(untyped).collect()),
        Some(Kind::Object(fields)) => {
            let field = |field: &Field| Field { flags: field.flags | flag::UNTYPED, ..field.clone() };
            Node::new(Kind::Object(fields.iter().map(field).collect()))
        }
        _ => value.clone(),
    }
}

/// Puts what an escape hatch has set into the meta-argument of the same name, or refuses the two together.
pub(super) fn join_with_raw(raw: &Field, typed: &mut Field) {
    let members = |value: &Node| match value.kind() {
        Some(Kind::List(members)) => members.clone(),
        _ => vec![value.clone()],
    };
    let (raw_members, typed_members) = (members(&raw.value), members(&typed.value));
    if !raw.value.is_null() && raw_members.iter().all(|member| matches!(member.kind(), Some(Kind::Object(_)))) {
        if let ("lifecycle", [only], Some(Kind::Object(own))) = (&*raw.name, &*raw_members, typed.value.kind())
            && let Some(Kind::Object(given)) = only.kind()
        {
            let mut fields = [given.as_slice(), own].concat();
            Field::normalize_with(&mut fields, join_with_raw);
            (typed.value, typed.flags) = (Node::new(Kind::Object(fields)), flag::BLOCK | flag::UNTYPED);
            return;
        }
        if ["precondition", "postcondition"].contains(&&*raw.name) {
            typed.value = Node::list([raw_members, typed_members].concat());
            return;
        }
    }
    if !raw.value.is_null() {
        typed.value = Node::invalid(format!(
            "`{}` is set by name and also through its own method, and one value would be lost; use only the method",
            raw.name
        ));
    }
}
