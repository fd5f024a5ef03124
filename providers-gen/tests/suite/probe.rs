//! Learning rules from a stand-in provider.

use serde_json::json;
use terrane_gen::{
    model::Kind,
    probe::{Refusal, Validator},
};

/// Takes a `name` of letters, digits and hyphens, up to this length.
struct Names(usize);

impl Validator for Names {
    fn validate(&self, _: Option<(Kind, &str)>, config: &[u8]) -> Option<Vec<Refusal>> {
        // The value follows the map's length and the key.
        let name = config.get(6..).and_then(|value| rmp::decode::read_str_from_slice(value).ok());
        let problems = name.into_iter().flat_map(|(name, _)| {
            let is_odd = name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            let odd = is_odd.then(|| "only alphanumeric characters and hyphens are allowed".to_owned());
            odd.into_iter().chain((name.len() > self.0).then(|| format!("it has over {} characters", self.0)))
        });
        Some(problems.map(|text| Refusal { path: "name".to_owned(), text }).collect())
    }
}

#[test]
fn a_limit_of_length_is_not_taken_for_a_refused_character() {
    let schema =
        crate::with_block(json!({ "attributes": { "name": { "type": "string", "optional": true } } })).unwrap();
    for limit in [6, 7, 8, 9, 32] {
        let rules = schema.probe(&Names(limit), 1);
        let detail = |kind| rules.0.values().flatten().find(|rule| rule.kind == kind).map(|rule| &*rule.details[0]);
        assert_eq!(detail("max-length"), Some(&*limit.to_string()));
        assert_eq!(detail("without").is_some_and(|all| all.contains('_')), limit >= 9, "{limit}");
        assert!(!detail("without").is_some_and(|all| all.contains(['-', 'A'])), "{limit}");
        assert_eq!((detail("not-first"), detail("not-last")), (None, None));
    }
}
