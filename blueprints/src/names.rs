//! Cloud names, host names and ids.

use terrane::prelude::*;
use terrane_random as random;

/// A globally unique name: `<env>-<service>-<name>`, then six random hexadecimal digits that are kept in state.
///
/// A name from `[terrane.names]` is used exactly as it is. The digits come from a `random_id` that is added to `scope`
/// with the id `suffix`.
#[track_caller]
pub fn unique_name(scope: &Scope, name: &str) -> Expr<String> {
    if let Some(exact) = scope.name_override(name) {
        return Expr::new(exact);
    }
    let prefix = format!("{}-", scope.name(name));
    scope.add("suffix", random::Id::builder().prefix(prefix).byte_length(3).build()).hex()
}

/// Whether `text` can be one part of a host name, or the name of a Kubernetes namespace.
#[cfg(feature = "aws")]
pub(crate) fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
        && text.trim_matches('-') == text
}

/// Joins the words in `texts` into an id. The first word must start with a letter.
pub(crate) fn id_of(texts: &[&str]) -> String {
    let words = texts.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
