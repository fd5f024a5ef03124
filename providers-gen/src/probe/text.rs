//! The text that an argument takes: listed values, lengths and characters.

use super::{Ask, characters, formats, messages, patterns};
use crate::rules::Rule;

pub(super) const JUNK: &str = "~?~";
/// A greater limit is not looked for.
const LONG: usize = 5000;

/// The rules of the argument `name`.
pub(super) fn rules(name: &str, ask: Ask<'_, str>) -> Option<Vec<Rule>> {
    let (long, empty) = (ask(&long_junk())?, ask("")?);
    if long.is_empty() && empty.is_empty() {
        return None;
    }
    let junk = ask(JUNK)?;
    // The older SDK lists an `id` as optional in every type.
    if junk == ["Invalid or unknown key"] && junk == empty && junk == long {
        return Some(vec![Rule::new("", "computed", [name])]);
    }
    if let Some(rule) = values(&junk, empty.is_empty(), ask) {
        return Some(vec![rule]);
    }
    let (mut rules, mut accepted) = (Vec::new(), vec![JUNK.to_owned(), "a".to_owned()]);
    if !junk.is_empty() {
        accepted =
            formats::SAMPLES.iter().map(|(_, sample)| (*sample).to_owned()).filter(|own| passes(ask, own)).collect();
        rules.extend(formats::azure_id(&junk, &mut accepted, ask).or_else(|| formats::named(&junk, &accepted)));
        rules.extend(rules.is_empty().then(|| patterns::rule(&junk, &mut accepted, ask)).flatten());
        rules.extend(if rules.is_empty() { characters::rules(name, &junk, &accepted, ask) } else { Vec::new() });
        // The limit of length may be all that the samples break.
        let longer = messages::numbers_in(&junk).into_iter().map(|length| "a".repeat((length as usize).min(LONG)));
        accepted.extend(
            longer.filter(|own| accepted.is_empty() && !own.is_empty() && passes(ask, own)).collect::<Vec<_>>(),
        );
        rules.extend(
            accepted.first().filter(|own| *own != formats::SAMPLES[0].1).map(|own| Rule::new("", "example", [own])),
        );
    }
    let first = accepted.first()?;
    let padded = ask(&resized(first, LONG))?;
    // Cutting a duration or an address, or adding a little to it, breaks its form and shows no limit of length.
    let is_plain = junk.is_empty() || first == formats::SAMPLES[0].1 || first.chars().all(|c| c == 'a');
    let longest = longest(&padded, &accepted, ask).filter(|length| is_plain || *length >= 2 * first.len());
    rules.extend(longest.map(|length| Rule::new("", "max-length", [length])));
    if !empty.is_empty() {
        let shortest = is_plain.then(|| shortest(&empty, &accepted, ask)).flatten();
        rules.push(Rule::new("", "min-length", [shortest.unwrap_or(1)]));
    }
    Some(rules)
}

pub(super) fn long_junk() -> String {
    format!("{JUNK}{}", "a".repeat(LONG))
}

pub(super) fn passes(ask: Ask<'_, str>, text: &str) -> bool {
    ask(text).is_some_and(|errors| errors.is_empty())
}

pub(super) fn fails_once(ask: Ask<'_, str>, text: &str) -> bool {
    ask(text).is_some_and(|errors| errors.len() == 1)
}

fn values(junk: &[String], takes_empty: bool, ask: Ask<'_, str>) -> Option<Rule> {
    let [error] = junk else { return None };
    let (mut values, is_quoted) = messages::listed(error)?;
    // Without quotes, a value with a space in it looks like two.
    let is_confirmed = match is_quoted {
        true => values.iter().any(|own| !own.is_empty() && passes(ask, own)),
        false => values.iter().all(|own| passes(ask, own)),
    };
    let is_taken = |text: &str| !values.iter().any(|own| own == text) && !fails_once(ask, text);
    let first = values.iter().find(|own| !own.is_empty())?;
    let loose = values.iter().find(|own| own.contains(['-', '_', ' '])).unwrap_or(first);
    let near =
        [format!("{first} "), format!("{first}x"), format!("{first},{first}"), loose.replace(['-', '_', ' '], "")];
    let others = ["sample", "1", "*", formats::ARN];
    if !is_confirmed || near.iter().map(String::as_str).chain(others).any(is_taken) {
        return None;
    }
    let cased = values.iter().filter(|own| own.contains(char::is_alphabetic)).take(2);
    let is_any_case = cased.flat_map(|own| [own.to_uppercase(), own.to_lowercase()]).any(|own| is_taken(&own));
    values.extend(takes_empty.then(String::new));
    // A provider may list them in another order each time.
    values.sort();
    values.dedup();
    Some(Rule::new("", if is_any_case { "values-any-case" } else { "values" }, values))
}

fn longest(errors: &[String], accepted: &[String], ask: Ask<'_, str>) -> Option<usize> {
    // An error may name the first length that is too great.
    let suggested = lengths_in(errors).into_iter().rev().flat_map(|length| [length, length - 1]);
    suggested.filter(|length| accepted.iter().all(|own| own.len() <= *length || own == JUNK)).find(|length| {
        let is_limit = |own: &String| !passes(ask, &resized(own, length + 1));
        passes(ask, &resized(&accepted[0], *length))
            && fails_once(ask, &resized(&accepted[0], length + 1))
            && accepted[1..].iter().all(is_limit)
    })
}

fn shortest(errors: &[String], accepted: &[String], ask: Ask<'_, str>) -> Option<usize> {
    let suggested = lengths_in(errors).into_iter().flat_map(|length| [length, length + 1]);
    suggested.filter(|length| *length > 1 && accepted.iter().all(|own| own.len() >= *length)).find(|length| {
        passes(ask, &resized(&accepted[0], *length))
            && fails_once(ask, &resized(&accepted[0], length - 1))
            && accepted[1..].iter().all(|own| !passes(ask, &resized(own, length - 1)))
    })
}

fn lengths_in(errors: &[String]) -> Vec<usize> {
    let all = messages::numbers_in(errors).into_iter().map(|number| number.abs() as usize);
    let mut all = Vec::from_iter(all.filter(|length| (1..LONG).contains(length)));
    all.sort();
    all
}

/// `sample`, cut or with its last character repeated. JSON gets spaces.
fn resized(sample: &str, length: usize) -> String {
    let last = sample.chars().last().map_or('a', |last| if last == '}' { ' ' } else { last });
    sample.chars().chain(std::iter::repeat(last)).take(length).collect()
}
