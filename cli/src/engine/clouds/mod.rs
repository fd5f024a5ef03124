//! What the command knows of each cloud's resource types.

mod aws;
mod google;

/// Types of the utility providers that hold no data.
const UTILITIES: &[&str] = &["null_resource", "time_sleep"];
const HOLDS_NO_DATA: [&[&str]; 3] = [aws::HOLDS_NO_DATA, google::HOLDS_NO_DATA, UTILITIES];

/// Whether destroying a resource of this type can lose data, and so needs approval. Any type may, unless it is listed.
pub(super) fn may_hold_data(type_name: &str) -> bool {
    !HOLDS_NO_DATA.iter().any(|types| types.contains(&type_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_type_that_holds_no_data() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/operating.md")).unwrap();
        for kind in HOLDS_NO_DATA.concat() {
            assert!(manual.contains(&format!("`{kind}`")), "docs/operating.md does not list {kind}");
        }
    }
}
