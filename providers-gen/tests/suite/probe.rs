//! Learning rules from a stand-in provider.

use std::{collections::BTreeMap, net::Ipv4Addr};

use serde_json::json;
use terrane_gen::{
    model::Kind,
    probe::{Refusal, Validator},
};

/// A provider whose errors for the argument `name` come from this function.
struct StandIn<F>(F);

impl<F: Fn(&str) -> Vec<String> + Sync> Validator for StandIn<F> {
    fn validate(&self, _: Option<(Kind, &str)>, config: &[u8]) -> Option<Vec<Refusal>> {
        // The value follows the map's length and the key.
        let name = config.get(6..).and_then(|value| rmp::decode::read_str_from_slice(value).ok());
        let problems = name.into_iter().flat_map(|(name, _)| self.0(name));
        // Another error is always there, with a path that changes.
        let other = Refusal { path: config.len().to_string(), text: "Missing required argument".to_owned() };
        Some(problems.map(|text| Refusal { path: "name".to_owned(), text }).chain([other]).collect())
    }
}

/// The first detail of each kind of rule that is learnt.
fn learn(problems: impl Fn(&str) -> Vec<String> + Sync) -> BTreeMap<String, String> {
    let schema =
        crate::with_block(json!({ "attributes": { "name": { "type": "string", "optional": true } } })).unwrap();
    let rules = schema.probe(&StandIn(problems), 1).0.into_values().flatten();
    rules.map(|rule| (rule.kind, rule.details[0].clone())).collect()
}

#[test]
fn a_limit_of_length_is_not_taken_for_a_refused_character() {
    for limit in [6, 7, 8, 9, 32] {
        let rules = learn(|name| {
            let is_odd = name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            let odd = is_odd.then(|| "only alphanumeric characters and hyphens are allowed".to_owned());
            odd.into_iter().chain((name.len() > limit).then(|| format!("it has over {limit} characters"))).collect()
        });
        assert_eq!(rules["max-length"], limit.to_string());
        assert_eq!(rules.get("without").is_some_and(|all| all.contains('_')), limit >= 9, "{limit}");
        assert!(!rules.get("without").is_some_and(|all| all.contains(['-', 'A'])), "{limit}");
        assert_eq!((rules.get("not-first"), rules.get("not-last")), (None, None));
    }
}

#[test]
fn a_broken_form_is_not_taken_for_a_limit_of_length() {
    let of_form = |is_valid: fn(&str) -> bool, error: &str| {
        learn(|text| Vec::from_iter((!is_valid(text)).then(|| error.to_owned())))
    };
    let address = of_form(|text| text.parse::<Ipv4Addr>().is_ok(), "use one like 10.1.2.3");
    let seconds = of_form(|text| text.strip_suffix('s').is_some_and(|own| own.parse::<u8>().is_ok()), "use 2s or 3s");
    for rules in [address, seconds] {
        assert_eq!((&*rules["min-length"], rules.get("max-length")), ("1", None));
    }
}
