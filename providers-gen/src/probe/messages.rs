//! What the errors of the two provider SDKs suggest.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Refusal;

/// What an error says of some arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Combination {
    /// None of them is set.
    Choice,
    /// Several of them are set.
    Conflict,
    /// Only some of them are set.
    Together,
}

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}
pub(super) use regex;

/// Each wording, with the paths in its first group.
static WORDINGS: LazyLock<Vec<(Combination, Regex)>> = LazyLock::new(|| {
    let all = [
        (Combination::Conflict, r"only one of `(.*?)` can be specified"),
        (Combination::Conflict, r": conflicts with (\S+)$"),
        (Combination::Conflict, r#"Attribute "(.*)" cannot be specified when ".*" is specified"#),
        (Combination::Conflict, r"\d attributes specified when one \(and only one\) of \[(.*)\] is required"),
        (Combination::Conflict, r"cannot be configured together: \[(.*)\]"),
        (Combination::Conflict, r"Combination\nExactly one of these attributes must be configured: \[(.*)\]"),
        (Combination::Choice, r": one of `(.*?)` must be specified"),
        (Combination::Choice, r"No attribute specified when one \(and only one\) of \[(.*)\] is required"),
        (Combination::Choice, r"At least one attribute out of \[(.*)\] must be specified"),
        (Combination::Choice, r"one of these attributes must be configured: \[(.*)\]"),
        (Combination::Choice, r"Block (.*) must have a configuration value"),
        (Combination::Together, r": all of `(.*?)` must be specified"),
        (Combination::Together, r#"Attribute "(.*)" must be specified when ".*" is specified"#),
        (Combination::Together, r"must be configured together: \[(.*)\]"),
    ];
    all.into_iter().map(|(kind, pattern)| (kind, Regex::new(pattern).expect("the pattern is valid"))).collect()
});

/// What `refusal` says, and the dotted paths that it names, if it is about a combination.
pub(super) fn combination(refusal: &Refusal) -> Option<(Combination, Vec<String>)> {
    let text = &refusal.text;
    if !["specified", "conflicts with", "configur"].iter().any(|word| text.contains(word)) {
        return None;
    }
    let (kind, paths) = WORDINGS.iter().find_map(|(kind, wording)| Some((*kind, wording.captures(text)?.get(1)?)))?;
    let mut depth = 0;
    let without_indices = String::from_iter(paths.as_str().chars().filter(|character| {
        depth += i32::from(*character == '[') - i32::from(*character == ']');
        depth == 0 && *character != ']'
    }));
    let path = |text: &str| {
        let mut names = Vec::new();
        for name in text.trim().split('.').filter(|name| *name != "0") {
            if name == "<" { _ = names.pop() } else { names.push(name) }
        }
        names.join(".")
    };
    Some((kind, without_indices.split(',').map(path).collect()))
}

/// `text` without the path of the argument `name`, whose words and digits say nothing of a rule.
pub(super) fn without_name(text: &str, name: &str) -> String {
    let is_path = |word: &str| word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|own| own == name);
    // A list of values or a pattern may have the name too.
    let mut words = Vec::from_iter(text.split(' '));
    let first = words.iter().position(|word| is_path(word) && !word.contains(['/', '^']) && !word.starts_with('['));
    if let Some(first) = first.filter(|first| !words[..*first].iter().any(|word| word.contains('['))) {
        words[first] = "it";
    }
    words.join(" ")
}

/// The values that `text` lists as the only ones, and whether they are in quotes.
pub(super) fn listed(text: &str) -> Option<(Vec<String>, bool)> {
    let wording = regex!(
        r"(?is)(?:one of|(?:valid|possible|allowed|supported) values)[a-z :]{0,24}\[(.*)\]\)?(?:[,.]? ?(?:but )?got.*|\.?\s*)$"
    );
    let list = wording.captures(text)?.get(1)?.as_str();
    let is_quoted = list.starts_with('"');
    let values = match is_quoted {
        true => {
            regex!(r#""(?:[^"\\]|\\.)*""#).find_iter(list).map(|own| serde_json::from_str(own.as_str()).ok()).collect()
        }
        false => Some(list.split([' ', ',']).filter(|own| !own.is_empty()).map(str::to_owned).collect::<Vec<String>>()),
    };
    values.filter(|values| !values.is_empty()).map(|values| (values, is_quoted))
}

/// The first few numbers in `texts`, in order of size.
pub(super) fn numbers_in(texts: &[String]) -> Vec<f64> {
    let all = texts.iter().flat_map(|text| regex!(r"(?:\B-)?\d+(?:\.\d+)?").find_iter(text).take(12));
    let mut all = Vec::from_iter(all.filter_map(|own| own.as_str().parse::<f64>().ok()));
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}
