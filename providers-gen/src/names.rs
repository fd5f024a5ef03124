//! Terraform names as Rust names.
//!
//! Each Rust name is a function of one Terraform name alone, and no two Terraform names share one. So a name that a
//! provider adds never renames another.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::model::{Field, Shape};

const KEYWORDS: [&str; 47] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else", "enum",
    "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod", "move",
    "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while",
];

/// Keywords that cannot be raw, and the methods that a builder or handle has of its own.
const RESERVED: [&str; 20] = [
    "Self",
    "build",
    "builder",
    "clone",
    "clone_from",
    "crate",
    "into",
    "into_expr",
    "into_value",
    "is_null",
    "is_sensitive",
    "known",
    "or_if_null",
    "self",
    "super",
    "to_owned",
    "try_into",
    "type_id",
    "untyped",
    "yield",
];

/// The modules that a bindings crate has of its own.
const OWN_MODULES: [&str; 10] =
    ["action", "builders", "data", "ephemeral", "func", "nested", "nested_aliases", "provider", "required", "t"];

/// The type aliases in the module of a block.
const ALIASES: [&str; 3] = ["Builder", "Complete", "Object"];

/// Ends the name of the setter that repeats a block.
const EACH: &str = "_each";

/// The setter and getter of the argument `name`.
///
/// | Terraform | Rust |
/// |---|---|
/// | `bucket`, `ClusterName` | the same |
/// | `type` | `r#type` |
/// | `build`, `self`, `dry-run` | `build_`, `self_`, `dry_run_` |
/// | anything else | its words, `__` and a hash |
pub fn method(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("r#{name}") } else { plain_method(name) }
}

/// The setter that adds the block `name` once for each item.
pub fn repeating_method(name: &str) -> String {
    let stem = if RESERVED.contains(&name) { name.to_owned() } else { plain_method(name) };
    stem + EACH
}

/// The setter that gives the objects of the attribute `name` as one value. `shape` has none if one of its arguments has
/// that name.
pub fn whole_method(name: &str, shape: &Shape) -> Option<String> {
    let whole = plain_method(name).trim_end_matches('_').to_owned() + "_expr";
    let is_free = |field: &Field| {
        field.name.replace('-', "_") != whole
            && (field.name == name || field.name.replace('-', "_") != name.replace('-', "_"))
    };
    shape.fields.iter().all(is_free).then_some(whole)
}

/// The type of a resource or data source: `S3Bucket` for `aws_s3_bucket`. `prefix` is the provider's.
pub fn type_name(name: &str, prefix: &str) -> String {
    match regular_words(name, prefix) {
        Some(reserved @ ("provider" | "self")) => reserved.to_upper_camel_case() + "_",
        // A digit has no capital to mark the start of its word.
        Some(words) => words
            .split('_')
            .map(|word| if starts_with_letter(word) { word.to_upper_camel_case() } else { format!("_{word}") })
            .collect(),
        None => hashed(&ascii(unprefixed(name, prefix).unwrap_or(name)).to_upper_camel_case(), "T", name),
    }
}

/// The Rust module with the type aliases of a resource or data source: `s3_bucket` for `aws_s3_bucket`.
pub fn block_module(name: &str, prefix: &str) -> String {
    match regular_words(name, prefix) {
        Some(words) => top_level_module(words),
        None => hashed(&ascii(unprefixed(name, prefix).unwrap_or(name)).to_snake_case(), "n", name),
    }
}

/// The Rust module with the type aliases of a Terraform module: `s3_bucket` for `s3-bucket`.
pub fn module_call_module(name: &str) -> String {
    top_level_module(&module_type(name).to_snake_case())
}

/// The Rust module with the type aliases of the nested block or object `name`. It is named as the setter is.
pub fn nested_module(name: &str) -> String {
    if ALIASES.contains(&name) { format!("{name}_") } else { method(name) }
}

/// The type of a module: `S3Bucket` for `s3-bucket`.
pub fn module_type(name: &str) -> String {
    match ascii(name).to_upper_camel_case() {
        name if name == "Self" || !starts_with_letter(&name) => format!("Module{name}"),
        name => name,
    }
}

/// The Cargo feature that turns a type on: the word after the prefix. A type without one is always on.
pub fn feature(name: &str, prefix: &str) -> Option<String> {
    let word = name.strip_prefix(prefix)?.strip_prefix('_')?.split('_').next()?;
    let is_plain = !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    is_plain.then(|| if matches!(word, "all" | "default") { format!("{word}_") } else { word.to_owned() })
}

/// The type of a nested block or object, from the first field that has it and a text that tells its shape from others.
pub fn nested_type(field: &str, shape: &str) -> String {
    let stem = ascii(field).to_upper_camel_case();
    format!("{}{stem}_{:04x}", if starts_with_letter(&stem) { "" } else { "T" }, hash(shape) & 0xffff)
}

/// The enum of the values of the argument `name`: `BillingMode` for `billing_mode`.
pub fn choice_type(name: &str) -> String {
    match type_name(&format!("p_{name}"), "p") {
        own if ALIASES.contains(&own.as_str()) => own + "_",
        own => own,
    }
}

/// The variant for `value`: `PayPerRequest` for `PAY_PER_REQUEST`, and `Tls1_2` for `TLS1_2`. Values that differ only in
/// case or punctuation have the same one.
pub fn variant(value: &str) -> String {
    let mut name = String::new();
    for word in ascii(value).split('_').filter(|word| !word.is_empty()) {
        let is_joined = name.ends_with(|c: char| c.is_ascii_digit()) && !starts_with_letter(word);
        name.extend([if is_joined { "_" } else { "" }, &word.to_upper_camel_case()]);
    }
    match name {
        _ if name.is_empty() => hashed("", "V", value),
        // A second public item called `String` would make rustc spell out the standard one's path in every message.
        _ if name == "Self" || name == "String" => name + "_",
        _ if starts_with_letter(&name) => name,
        _ => format!("V{name}"),
    }
}

/// The variant of each of `values`, which are sorted. A hash sets apart all but the first of those that would share one.
pub fn variants(values: &[&str]) -> Vec<String> {
    let mut taken = HashSet::new();
    values
        .iter()
        .map(|value| {
            Some(variant(value))
                .filter(|name| taken.insert(name.clone()))
                .unwrap_or_else(|| hashed(&variant(value), "V", value))
        })
        .collect()
}

fn unprefixed<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.strip_prefix(prefix)?.strip_prefix('_')
}

/// A type's name without the provider's prefix, if that is lower-case words.
fn regular_words<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    // A type that has the same name as its provider, such as `http`, keeps that name.
    let words = if name == prefix { Some(name) } else { unprefixed(name, prefix).filter(|own| *own != prefix) };
    words.filter(|words| is_words(words, '_') && !words.contains(|c: char| c.is_ascii_uppercase()))
}

fn top_level_module(words: &str) -> String {
    if OWN_MODULES.contains(&words) { format!("{words}_") } else { method(words) }
}

fn plain_method(name: &str) -> String {
    let underscored = name.replace('-', "_");
    if RESERVED.contains(&name) {
        format!("{name}_")
    } else if is_words(name, '_') && !name.ends_with(EACH) {
        name.to_owned()
    } else if is_words(name, '-') && !RESERVED.contains(&underscored.as_str()) {
        underscored + "_"
    } else {
        hashed(&ascii(name).to_snake_case(), "n", name)
    }
}

/// Whether `name` starts with a letter and is ASCII letters and digits, with single `separator`s between them.
fn is_words(name: &str, separator: char) -> bool {
    starts_with_letter(name)
        && name.split(separator).all(|word| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric()))
}

fn starts_with_letter(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
}

fn ascii(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// No other form of name holds `__` before its end.
fn hashed(stem: &str, letter: &str, name: &str) -> String {
    format!("{}{stem}__{:08x}", if starts_with_letter(stem) { "" } else { letter }, hash(name))
}

/// FNV-1a. Names are public, so this must never change.
fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn names_are_mechanical() {
        let methods = [
            ("bucket", "bucket"),
            ("type", "r#type"),
            ("self", "self_"),
            ("dry-run", "dry_run_"),
            ("1x", "n1x__53eb826c"),
        ];
        for (terraform, rust) in methods {
            assert_eq!(method(terraform), rust);
        }
        let types = [
            ("aws_s3_bucket", "S3Bucket"),
            ("aws_a_1", "A_1"),
            ("aws_a1", "A1"),
            ("aws", "Aws"),
            ("aws_provider", "Provider_"),
        ];
        for (terraform, rust) in types {
            assert_eq!(type_name(terraform, "aws"), rust);
        }
        let modules = [("aws_s3_bucket", "s3_bucket"), ("aws_data", "data_"), ("aws_type", "r#type"), ("aws", "aws")];
        for (terraform, rust) in modules {
            assert_eq!(block_module(terraform, "aws"), rust);
        }
        assert_eq!([nested_module("rule"), nested_module("Builder")], ["rule", "Builder_"]);
        assert_eq!([module_call_module("s3-bucket"), module_call_module("nested")], ["s3_bucket", "nested_"]);
        assert_eq!(feature("aws_default_vpc", "aws").as_deref(), Some("default_"));
    }

    fn is_identifier(name: &str) -> bool {
        let bare = name.strip_prefix("r#").unwrap_or(name);
        starts_with_letter(bare) && ascii(bare) == bare && !KEYWORDS.contains(&name) && !RESERVED.contains(&bare)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 30, ..ProptestConfig::default() })]

        #[test]
        fn different_names_get_different_identifiers(names in vec("(p_|a|A|1|_|-|é|each|build|type|self|is|null){0,4}", 300)) {
            let (mut methods, mut types) = (HashMap::new(), HashMap::new());
            for name in &names {
                for (rust, repeats) in [(method(name), false), (repeating_method(name), true)] {
                    prop_assert!(is_identifier(&rust), "{rust}");
                    prop_assert_eq!(*methods.entry(rust).or_insert((name, repeats)), (name, repeats));
                }
                for rust in [type_name(name, "p"), block_module(name, "p")] {
                    prop_assert!(is_identifier(&rust), "{rust}");
                    prop_assert_eq!(*types.entry(rust).or_insert(name), name);
                }
            }
        }
    }
}
