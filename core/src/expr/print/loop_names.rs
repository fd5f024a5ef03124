//! Names a loop's variables after its collection, as in `for subnet in var.subnets`.

use terrane_common::address;

use crate::expr::{
    node::{For, Function, Kind, Node},
    raw::traversals,
};

/// Names that mean something else at the start of a reference, or in a loop.
const RESERVED: [&str; 23] = [
    "action",
    "count",
    "data",
    "each",
    "else",
    "endfor",
    "endif",
    "ephemeral",
    "false",
    "for",
    "if",
    "in",
    "local",
    "module",
    "null",
    "path",
    "provider",
    "resource",
    "self",
    "terraform",
    "tofu",
    "true",
    "var",
];

/// Names for the key and the value of `each`, which hide nothing that its body needs.
pub(super) fn choose(each: &For, is_taken: &dyn Fn(&str) -> bool) -> (String, String) {
    let is_usable = |name: &String| !is_taken(name) && each.body().all(|node| is_free(name, node));
    let first_usable = |stem: &str| {
        let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
        names.find(is_usable).unwrap_or_default()
    };
    let value = first_usable(&member_name(&each.over).filter(is_usable).unwrap_or_else(|| "item".to_owned()));
    let key = Some("key".to_owned()).filter(|key| is_usable(key) && *key != value);
    (key.unwrap_or_else(|| first_usable(&format!("{value}_key"))), value)
}

/// Whether a variable can be called `name` without hiding anything in `body`.
pub(crate) fn is_free(name: &str, body: &Node) -> bool {
    let hides = |kind: &Kind| match kind {
        Kind::Reference(target) => target.type_name == name,
        Kind::Raw(parts) => {
            let found = traversals(parts);
            found.steps.iter().map(|steps| &steps[0]).chain(&found.loop_variables).any(|own| own == name)
        }
        _ => false,
    };
    !RESERVED.contains(&name) && !body.contains(&hides)
}

/// A word for one member of `collection`.
fn member_name(collection: &Node) -> Option<String> {
    let name: &str = match collection.kind()? {
        Kind::Attribute(_, name) => name,
        Kind::Reference(target) => target.id.rsplit('/').next()?,
        Kind::Call(Function { name: "range", .. }, _) => return Some("index".to_owned()),
        Kind::Call(Function { name: "keys", .. }, _) => return Some("name".to_owned()),
        Kind::Call(_, arguments) => return arguments.iter().find_map(member_name),
        Kind::For(each) if matches!(each.value.kind(), Some(Kind::Bound(..))) => return member_name(&each.over),
        Kind::For(each) => return member_name(&each.value),
        Kind::Select(_, then, otherwise) => return member_name(then).or_else(|| member_name(otherwise)),
        _ => return None,
    };
    let name = name.replace('-', "_");
    let plurals = [("ies", "y"), ("sses", "ss"), ("ss", "ss"), ("us", "us"), ("xes", "x"), ("ases", "as"), ("s", "")];
    let singular = plurals.iter().find_map(|(plural, one)| Some([name.strip_suffix(plural)?, one].concat()));
    Some(singular.unwrap_or(name)).filter(|name| name.is_ascii() && address::is_name(name))
}
