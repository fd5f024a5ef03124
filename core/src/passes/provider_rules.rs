//! Checks each block against what its provider refuses.

use std::fmt;

use serde_json::Value;

use super::{kinds, providers::Requirements};
use crate::{
    Error,
    blocks::{Block, Blocks},
    expr::node::{Field, Kind, Node, mark},
    live::StackSettings,
    provider_rules::{BodyRules, Combination},
    schema::{BlockKind, ProviderInfo, flag},
};

const WAY_ROUND: &str = "if the provider does take it, wrap the value in `unchecked(…)`";

pub(super) fn check(blocks: &Blocks, providers: &Requirements, settings: &StackSettings, errors: &mut Vec<Error>) {
    for block in blocks.iter() {
        let Some(provider) = block.provider else { continue };
        let type_name = if block.kind == BlockKind::Provider { "" } else { &*block.type_name };
        // Another version has other rules.
        let rules = provider.rules.of(block.kind.keyword(), type_name).filter(|_| providers.is_as_bound(provider));
        Checker { block, blocks, provider, settings, errors }.body(&block.arguments, rules, None);
    }
}

/// The names that lead to an argument.
struct Path<'a> {
    outer: Option<&'a Path<'a>>,
    field: &'a Field,
}

struct Checker<'a> {
    block: &'a Block,
    blocks: &'a Blocks,
    provider: &'static ProviderInfo,
    settings: &'a StackSettings,
    errors: &'a mut Vec<Error>,
}

impl Checker<'_> {
    fn body(&mut self, fields: &[Field], rules: Option<&BodyRules>, outer: Option<&Path<'_>>) {
        for field in fields {
            let rules = rules.and_then(|rules| rules.member(&field.name));
            if rules.is_some() || field.value.has(mark::OUTSIDE) {
                self.value(&field.value, rules, &Path { outer, field });
            }
        }
        for combination in rules.iter().flat_map(|rules| &rules.combinations) {
            let is = |name: &str, is_set: bool| presence(fields, name) == Some(is_set);
            let problem = match combination {
                Combination::AnyOf(all) if all.iter().all(|name| is(name, false)) => match &all[..] {
                    [only] => format!("needs `{only}`"),
                    _ => format!("needs one of `{}`", all.join("`, `")),
                },
                Combination::Conflict(a, b) if is(a, true) && is(b, true) => {
                    format!("cannot have both `{a}` and `{b}`")
                }
                Combination::Requires(a, b) if is(a, true) && is(b, false) => {
                    format!("has `{a}`, and so needs `{b}` too")
                }
                _ => continue,
            };
            let within = outer.map(|path| format!("`{path}` of ")).unwrap_or_default();
            self.errors.push(self.block.error(format!("{within}`{}` {problem}", self.block.address())));
        }
    }

    fn value(&mut self, value: &Node, rules: Option<&BodyRules>, path: &Path<'_>) {
        let tests = rules.map_or(&[][..], |rules| &rules.values);
        let is_body = || tests.is_empty() && (rules.is_some() || path.field.is(flag::BLOCK));
        match (value.unconverted(), value.unconverted().kind()) {
            (Node::Text(text), _) => self.literal(text, rules, path),
            (_, Some(Kind::List(members))) => members.iter().for_each(|member| self.value(member, rules, path)),
            (_, Some(Kind::Object(fields))) if is_body() && !path.field.is(flag::MAP) => {
                self.body(fields, rules, Some(path))
            }
            (_, Some(Kind::Object(fields))) if rules.is_some() => {
                fields.iter().for_each(|own| self.value(&own.value, rules, path))
            }
            // A block that is repeated over a collection may never be there.
            (_, Some(Kind::Dynamic(items))) => {
                let is_there =
                    |over: &Node| over.evaluate().is_some_and(|all| all.as_array().is_some_and(|all| !all.is_empty()));
                let items = items.iter().filter(|item| item.each.as_ref().is_none_or(|(over, _)| is_there(over)));
                items.for_each(|item| self.value(&item.body, rules, path));
            }
            _ if value.has(mark::UNCHECKED) => {}
            (_, Some(Kind::Call(function, _))) if function.name == "jsonencode" => {}
            _ => match (!tests.is_empty()).then(|| value.evaluate()).flatten() {
                Some(Value::String(text)) => self.literal(&text, rules, path),
                Some(known @ (Value::Number(_) | Value::Bool(_))) => self.literal(&known.to_string(), rules, path),
                Some(known @ (Value::Array(_) | Value::Object(_))) => self.value(&Node::from_json(&known), rules, path),
                Some(Value::Null) => {}
                None => {
                    let problem = kinds::problem(value, &path.field.name, tests, self.provider, self.blocks);
                    let error = problem.map(|problem| self.error(path, &problem).help(WAY_ROUND));
                    self.errors.extend(error);
                }
            },
        }
    }

    fn literal(&mut self, text: &str, rules: Option<&BodyRules>, path: &Path<'_>) {
        let mut tests = rules.iter().flat_map(|rules| &rules.values);
        let Some((test, problem)) = tests.find_map(|test| Some((test, test.problem(text)?))) else { return };
        let is_shown = !path.field.is(flag::SENSITIVE) && (1..=120).contains(&text.len());
        let given = if is_shown { format!("is `{}`, but ", text.escape_debug()) } else { String::new() };
        let error = self.error(path, &format!("{given}{problem}")).help(WAY_ROUND);
        // The nearest of the allowed values may differ only in case.
        let nearest = test.choices().iter().find(|own| own.eq_ignore_ascii_case(text));
        self.errors.push(match nearest {
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
            None => error.suggest(text, test.choices().iter().copied()),
        });
    }

    /// An error at the line of the live tree that gave the argument, or else at the block.
    fn error(&self, path: &Path<'_>, problem: &str) -> Error {
        let message = format!("`{path}` of `{}` {problem}", self.block.address());
        let top = std::iter::successors(Some(path), |path| path.outer).last().unwrap_or(path).field;
        let live =
            self.settings.site.config.provider(self.provider.source).filter(|_| self.block.kind == BlockKind::Provider);
        match live.filter(|(_, live)| live.arguments.get(&*top.name) == top.value.evaluate().as_ref()) {
            Some((key, _)) => Error::at(self.settings.location_of(&format!("terrane.providers.{key}.{path}")), message),
            None => self.block.error(message),
        }
    }
}

/// Whether the argument or nested block at the dotted `path` is set, if synth can tell.
fn presence(fields: &[Field], path: &str) -> Option<bool> {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let Some(field) = Field::find(fields, name).filter(|field| !field.value.is_null()) else { return Some(false) };
    let value = match field.value.unconverted().kind() {
        Some(Kind::List(members)) if members.is_empty() => return field.is(flag::BLOCK).then_some(false),
        Some(Kind::List(members))
            if let [only] = &members[..]
                && rest.is_some() =>
        {
            only
        }
        _ => field.value.unconverted(),
    };
    match (value, value.kind(), rest) {
        (_, Some(Kind::Object(inner)), Some(rest)) => presence(inner, rest),
        (.., Some(_)) => None,
        (Node::Text(text), ..) => (!text.is_empty()).then_some(true),
        (_, Some(Kind::Object(inner)), _) => (field.is(flag::BLOCK) || !inner.is_empty()).then_some(true),
        (_, Some(Kind::Public(inner)), _) => {
            (!value.has(mark::UNCHECKED) && inner.as_text().is_some_and(|text| !text.is_empty())).then_some(true)
        }
        (_, Some(Kind::Call(function, _)), _) => (function.name == "jsonencode").then_some(true),
        (_, None | Some(Kind::List(_) | Kind::Template(_)), _) => Some(true),
        _ => None,
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outer.iter().try_for_each(|outer| write!(f, "{outer}."))?;
        f.write_str(&self.field.name)
    }
}
