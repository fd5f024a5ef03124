//! The characters that a word must not have, start with or end with. `A` stands for every capital, and `1` for every digit.

use super::{Ask, formats, messages::regex, text::passes};
use crate::rules::Rule;

/// Few arguments have a use for these.
const RARE: &str = "!\"#&'();<>?^|~";
/// These are tried in names too. Elsewhere they may be allowed in just one place, which no sample has.
const IN_NAMES: &str = " +-A_";
/// These are tried only if the error says that it is about characters. They may be part of another form of value.
const IN_FORMS: &str = "$%*,./:=@[\\]`{}";
const NAME_ENDINGS: [&str; 7] = ["alias", "bucket", "identifier", "name", "names", "prefix", "id"];

/// The rules of the argument `name`. `junk` are its errors for a value of punctuation.
pub(super) fn rules(name: &str, junk: &[String], accepted: &[String], ask: Ask<'_, str>) -> Vec<Rule> {
    let word = formats::SAMPLES[0].1;
    // The words that are tried below are longer, and must not fail for that.
    if accepted.first().is_none_or(|own| own != word) || !passes(ask, &format!("{word}aaa")) {
        return Vec::new();
    }
    let is_about_characters = |error: &String| {
        regex!(r"(?i)\b(alpha ?-?numeric|letters?|characters|lower ?case)\b").is_match(error)
            && !regex!(r"(?i)\b(arn|either|id of|resource id|url|uri|path|format|domain|wildcard|optional)\b")
                .is_match(error)
    };
    let is_whole = junk.iter().all(is_about_characters);
    let is_name = is_whole || name.rsplit('_').next().is_some_and(|last| NAME_ENDINGS.contains(&last));
    // Several errors about characters are all of one rule, and not alternatives.
    let fails = |text: &String| ask(text).is_some_and(|errors| errors.len() == 1 || (is_whole && !errors.is_empty()));
    let class = |c: char| {
        if c.is_ascii_uppercase() {
            'A'
        } else if c.is_ascii_digit() {
            '1'
        } else {
            c
        }
    };
    let is_refused = |c: &char| {
        let mut places = vec![format!("sam{c}ple"), format!("{c}{word}"), format!("{word}{c}")];
        if !RARE.contains(*c) {
            places.extend([format!("{word}{c}1"), format!("sam{c}{c}ple"), format!("{word}1{c}1")]);
        }
        let endings = [".fifo", ".example.com", ".com:sample"].into_iter().filter(|ending| ending.starts_with(*c));
        places.extend(endings.map(|ending| format!("{word}{ending}")));
        !accepted.iter().any(|own| own.chars().any(|own| class(own) == *c)) && places.iter().all(fails)
    };
    let tried = RARE.chars().chain(IN_NAMES.chars().filter(|_| is_name)).chain(IN_FORMS.chars().filter(|_| is_whole));
    let refused = String::from_iter(tried.filter(is_refused));
    let mut found = vec![(if is_whole { "without" } else { "word-without" }, refused.clone())];
    let at_an_end = |c: &char| is_whole && !refused.contains(*c) && passes(ask, &format!("sam{c}ple"));
    let ends = Vec::from_iter("1-_.".chars().filter(at_an_end));
    let is_first = |c: &&char| {
        !accepted.iter().any(|own| own.starts_with(|own| class(own) == **c)) && fails(&format!("{c}{word}"))
    };
    let is_last =
        |c: &&char| !accepted.iter().any(|own| own.ends_with(|own| class(own) == **c)) && fails(&format!("{word}{c}"));
    found.extend([
        ("not-first", ends.iter().filter(is_first).collect()),
        ("not-last", ends.iter().filter(is_last).collect()),
    ]);
    found.into_iter().filter(|(_, all)| !all.is_empty()).map(|(kind, all)| Rule::new("", kind, [all])).collect()
}
