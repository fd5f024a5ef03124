//! The regular expression that an error quotes.

use regex_lite::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{
    Ask,
    messages::regex,
    text::{JUNK, fails_once, passes},
};
use crate::rules::Rule;

/// The pattern, if all that is accepted matches it. Adds an example of it to `accepted`, if that is empty.
pub(super) fn rule(junk: &[String], accepted: &mut Vec<String>, ask: Ask<'_, str>) -> Option<Rule> {
    junk.iter().flat_map(|error| quoted(error)).find_map(|pattern| {
        let compiled = Regex::new(&pattern).ok().filter(|compiled| !compiled.is_match(JUNK))?;
        let own =
            example(&regex_syntax::parse(&pattern).ok()?).filter(|own| compiled.is_match(own) && passes(ask, own));
        let spoilt = own.as_ref().or(accepted.first())?.chars().skip(1).collect::<String>();
        let spoilt = format!("~{spoilt}");
        let is_confirmed = !compiled.is_match(&spoilt) && fails_once(ask, &spoilt);
        accepted.extend(own.filter(|_| accepted.is_empty()));
        (is_confirmed && accepted.iter().all(|own| compiled.is_match(own))).then(|| Rule::new("", "pattern", [pattern]))
    })
}

/// What may be a pattern in `error`.
fn quoted(error: &str) -> Vec<String> {
    let after =
        regex!(r#"(?i)(?:regular expression|regexp?|pattern)[ :]+(?:("(?:[^"\\]|\\.)*")|'(.*)'|`(.*)`|(\^\S*\$))"#);
    let pattern = |found: regex_lite::Captures<'_>| match found.get(1) {
        Some(escaped) => serde_json::from_str(escaped.as_str()).ok(),
        None => Some(found.iter().skip(2).flatten().next()?.as_str().to_owned()),
    };
    let anchored =
        regex!(r#""\^(?:[^"\\]|\\.)*\$""#).find_iter(error).filter_map(|own| serde_json::from_str(own.as_str()).ok());
    // Go's dialect reads these as plain characters in a class, and Rust's as operators.
    let is_portable = |own: &String| {
        !["&&", "--", "~~"].iter().any(|operator| own.contains(operator)) && !regex!(r"\[[^\]]*\[").is_match(own)
    };
    after.captures_iter(error).filter_map(pattern).chain(anchored).filter(is_portable).collect()
}

fn example(pattern: &Hir) -> Option<String> {
    Some(match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8(literal.0.to_vec()).ok()?,
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            ['a', '1', 'A'].into_iter().find(has).or(class.ranges().first().map(|range| range.start()))?.into()
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeated) => {
            let wanted = if repeated.max.is_none() { 3 } else { 0 };
            example(&repeated.sub)?.repeat(repeated.min.max(wanted).min(256) as usize)
        }
        HirKind::Capture(group) => example(&group.sub)?,
        HirKind::Concat(parts) => parts.iter().map(example).collect::<Option<_>>()?,
        HirKind::Alternation(all) => all.iter().filter_map(example).find(|own| !own.is_empty())?,
    })
}
