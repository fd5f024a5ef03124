//! The numbers that an argument takes.

use super::{Ask, messages};
use crate::rules::Rule;

/// It fits in 32 bits.
pub(super) const GREAT: f64 = 2_000_000_011.0;
/// Numbers that often have a meaning of their own, outside the range of the others.
const SPECIAL: [f64; 7] = [-1.0, 0.0, 1.0, 100.0, 9999.0, 65535.0, 2_147_483_647.0];

pub(super) fn rules(ask: Ask<'_, f64>) -> Option<Vec<Rule>> {
    let (low, high) = (ask(&-GREAT)?, ask(&GREAT)?);
    let passes = |number: f64| ask(&number).is_some_and(|errors| errors.is_empty());
    let fails_once = |number: f64| ask(&number).is_some_and(|errors| errors.len() == 1);
    if let [error] = &high[..]
        && let Some((values, _)) = messages::listed(error)
        && let Ok(numbers) = values.iter().map(|own| own.parse::<f64>()).collect::<Result<Vec<_>, _>>()
        && numbers.iter().all(|own| passes(*own))
        && SPECIAL.iter().all(|own| numbers.contains(own) || fails_once(*own))
    {
        return Some(vec![Rule::new("", "numbers", numbers)]);
    }
    let mut rules = Vec::new();
    let mut suggested = messages::numbers_in(&[&low[..], &high].concat());
    suggested.retain(|number| number.abs() < GREAT && passes(*number));
    for (kind, errors, bound, side) in [("min", &low, suggested.first(), -1.0), ("max", &high, suggested.last(), 1.0)] {
        let Some(bound) = bound.filter(|_| errors.len() == 1) else { continue };
        let mut beyond =
            SPECIAL.into_iter().filter(|own| (own - bound) * side > 0.0).chain([bound + side, bound + 2.0 * side]);
        if beyond.all(fails_once) && !passes(bound + side / 1024.0) {
            rules.push(Rule::new("", kind, [bound]));
        }
    }
    rules.extend(suggested.first().filter(|_| !passes(1.0)).map(|number| Rule::new("", "example", [number])));
    Some(rules)
}
