//! The attributes into which a provider copies an argument. The engine does not mark the copy of a secret as sensitive.

/// Each resource type, with the argument and the attributes that hold it.
const COPIES: [(&str, &str, &[&str]); 4] = [
    ("terraform_data", "input", &["output"]),
    ("random_id", "prefix", &["b64_std", "b64_url", "dec", "hex"]),
    ("random_pet", "prefix", &["id"]),
    ("random_shuffle", "input", &["result"]),
];

/// The resource types that copy an argument.
pub fn types() -> impl Iterator<Item = &'static str> {
    COPIES.iter().map(|(name, ..)| *name)
}

/// The argument that resources of this type copy, and the attributes that hold it.
pub fn of(type_name: &str) -> Option<(&'static str, &'static [&'static str])> {
    COPIES.iter().find(|(name, ..)| *name == type_name).map(|(_, argument, attributes)| (*argument, *attributes))
}
