//! Ids, and the Terraform names and addresses made from them.

use terrane_common::address::{ID_SEPARATOR, is_name};

/// Why `id` cannot be an id, if it cannot.
pub(crate) fn id_problem(id: &str) -> Option<&'static str> {
    if !id.starts_with(|c: char| c.is_ascii_alphabetic()) {
        Some("it must start with an ASCII letter")
    } else if !id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-') {
        Some("it may hold only ASCII letters, digits, `_` and `-`")
    } else if id.contains(ID_SEPARATOR) || id.ends_with('_') {
        Some("`__` joins nested ids, so it cannot hold `__` or end in `_`")
    } else {
        None
    }
}

/// The Terraform name of the block at an id path: `db/main` is `db__main`.
pub(crate) fn name_of(path: &str) -> String {
    if path.as_bytes().contains(&b'/') { path.replace('/', ID_SEPARATOR) } else { path.to_owned() }
}

/// Why an escape hatch cannot set the argument `name`, if it cannot.
pub(crate) fn argument_problem(name: &str) -> Option<String> {
    match name {
        "dynamic" => {
            Some("policies could not see into a `dynamic` block written by hand; use a `…_each` method".to_owned())
        }
        _ => (!is_name(name)).then(|| format!("`{name}` cannot be the name of an argument")),
    }
}

/// The id path that `relative` names from inside `scope`. It may hold `.` and `..`, or start at the stack with `/`.
pub(crate) fn resolve(scope: &str, relative: &str) -> Result<String, String> {
    let base = if relative.starts_with('/') { "" } else { scope };
    let mut ids: Vec<&str> = base.split('/').filter(|id| !id.is_empty()).collect();
    for id in relative.split('/') {
        match (id, id_problem(id)) {
            ("" | ".", _) => {}
            ("..", _) => drop(ids.pop().ok_or_else(|| format!("`{relative}` leads out of the stack"))?),
            (_, Some(problem)) => return Err(format!("`{id}` cannot be an id: {problem}")),
            (_, None) => ids.push(id),
        }
    }
    Ok(ids.join("/"))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use terrane_common::address::is_address;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_name_leads_back_to_exactly_its_ids(ids in vec("[ab][ab_-]{0,4}", 1..4)) {
            let valid: Vec<_> = ids.into_iter().filter(|id| id_problem(id).is_none()).collect();
            if !valid.is_empty() {
                let name = name_of(&valid.join("/"));
                prop_assert!(is_name(&name));
                prop_assert_eq!(name.split(ID_SEPARATOR).collect::<Vec<_>>(), valid);
            }
        }

        #[test]
        fn no_text_upsets_the_readers(text in r#"[a.\[\]"\\0/é_]{0,12}"#) {
            prop_assert!(!is_address(&text) || text.contains('.'));
            if let Ok(path) = resolve("a/b", &text) {
                prop_assert!(path.is_empty() || path.split('/').all(|id| id_problem(id).is_none()));
            }
        }
    }
}
