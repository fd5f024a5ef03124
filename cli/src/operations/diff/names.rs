//! Tells text that differs only in the names of two environments.

/// Whether `left` becomes `right` when some of the whole words in it are replaced as `names` pairs them up.
pub fn differs_only_in_names(left: &str, right: &str, names: &[(String, String)]) -> bool {
    let is_edge = |character: Option<char>| character.is_none_or(|character| !character.is_alphanumeric());
    let (mut rest_left, mut rest_right, mut previous) = (left, right, None);
    loop {
        let after_name = names.iter().filter(|_| is_edge(previous)).find_map(|(from, to)| {
            let rests = (rest_left.strip_prefix(from.as_str())?, rest_right.strip_prefix(to.as_str())?);
            (!from.is_empty() && is_edge(rests.0.chars().next()) && is_edge(rests.1.chars().next())).then_some(rests)
        });
        let (mut left_characters, mut right_characters) = (rest_left.chars(), rest_right.chars());
        (rest_left, rest_right) = match (after_name, left_characters.next(), right_characters.next()) {
            (Some(rests), ..) => rests,
            (None, None, None) => return true,
            (None, a, b) if a == b => {
                previous = a;
                (left_characters.as_str(), right_characters.as_str())
            }
            _ => return false,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_in_the_same_places_are_folded() {
        let names = [("dev".to_owned(), "pre-prod".to_owned())];
        let is_folded = |left, right| differs_only_in_names(left, right, &names);
        assert!(is_folded("dev-orders", "pre-prod-orders") && is_folded("/dev/null dev", "/dev/null pre-prod"));
        assert!(!is_folded("device", "pre-prodice") && !is_folded("undev", "unpre-prod"));
        assert!(!is_folded("dev-small", "pre-prod-large") && !is_folded("dev", "pre-prod-"));
    }
}
