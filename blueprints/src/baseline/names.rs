//! Checks resource names against a cloud's rules. Otherwise a bad name would fail only halfway through an apply.

use std::collections::HashMap;

use terrane::{Any, Block, Expr, Review};

use super::values::{Identity, instances, literal, members, variants};

/// The names that one resource type allows.
pub struct NameRule {
    /// The argument that holds the name.
    argument: &'static str,
    shortest: usize,
    longest: usize,
    form: Form,
    /// The characters that are allowed besides ASCII letters and digits.
    punctuation: &'static str,
    /// Replaces `longest` for a name that contains a dot.
    pub longest_with_dots: usize,
    /// An ending that is allowed even if its characters are not.
    pub allowed_suffix: Option<&'static str>,
    /// What the name must not start with.
    pub reserved_prefix: Option<&'static str>,
    /// Two resources may have the same name if they differ in one of these arguments, or in their provider.
    pub unique_within: &'static [&'static str],
}

/// Where in a name the allowed characters may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Unrestricted,
    /// It starts and ends with a letter or digit.
    AlphanumericEnds,
    /// Like `AlphanumericEnds`, with no upper-case letters.
    LowerCase,
    /// Like `LowerCase`, and it starts with a letter.
    DnsLabel,
    /// Like `DnsLabel`, with no `--`.
    Identifier,
    /// Like `Identifier`, but upper-case letters are allowed.
    MixedCaseIdentifier,
}

/// Finds the rule for a resource type.
type RuleLookup = fn(&str) -> Option<NameRule>;

pub fn check_limits(review: &mut Review<'_>, rule_for: RuleLookup) {
    for &block in review.resources() {
        let Some(rule) = rule_for(block.type_name()) else { continue };
        let names = variants(review, block, block.get(rule.argument));
        let mut names = names.iter().filter_map(|value| literal(value).or_else(|| with_random_suffix(review, value)));
        if let Some((problem, name)) = names.find_map(|name| Some((rule.problem(&name)?, name))) {
            let remedy =
                "To replace a generated name, `<env>-<service>-<name>`, set `<name> = \"…\"` in `[terrane.names]`";
            review.deny(block, format!("its name, `{name}`, {problem}. {remedy}"));
        }
    }
}

pub fn check_unique(review: &mut Review<'_>, rule_for: RuleLookup) {
    let mut named = Vec::new();
    for &block in review.resources() {
        let Some(rule) = rule_for(block.type_name()) else { continue };
        // Skip a block whose instances synth cannot count. Two such blocks are often alternatives, and only one exists.
        for (index, name) in instances(review, block, block.get(rule.argument)).into_iter().flatten().enumerate() {
            named.extend(literal(&name).map(|name| ((name, block.type_name()), block, index, rule.unique_within)));
        }
    }
    named.sort_by(|a, b| a.0.cmp(&b.0));
    for same_name in named.chunk_by(|a, b| a.0 == b.0).filter(|same_name| same_name.len() > 1) {
        let mut seen = HashMap::new();
        for of_block in same_name.chunk_by(|a, b| a.1.address() == b.1.address()) {
            let ((name, _), block, _, within) = &of_block[0];
            let namespaces = namespaces(review, block, within);
            let mut namespaces = of_block.iter().filter_map(|(_, _, index, _)| namespaces.get(*index)?.clone());
            let Some(other) = namespaces.find_map(|namespace| seen.insert(namespace, *block)) else { continue };
            let message = match other.address() == block.address() {
                true => format!("two of its instances are called `{name}`; put the instance's key in the name"),
                false => format!("`{}` is also called `{name}`; give one of them another `name`", other.address()),
            };
            review.deny(block, message);
        }
    }
}

/// For each instance, the provider and argument values within which its name must be unique, if synth knows them.
fn namespaces(review: &Review<'_>, block: &Block, within: &[&str]) -> Vec<Option<Vec<(Identity, String)>>> {
    let arguments = within.iter().map(|name| block.get(name));
    let arguments: Vec<_> = arguments.chain([block.meta_argument("provider")]).collect();
    let identity = |value: &Expr<Any>| {
        let (identity, key) = Identity::of(review, value)?;
        Some((identity, key.known()?.to_string()))
    };
    let namespace = |arguments: Expr<Any>| members(&arguments)?.iter().map(identity).collect();
    instances(review, block, arguments).into_iter().flatten().map(namespace).collect()
}

/// If `value` is a `random_id` with a prefix, a name of the same length, with zeros for the random digits.
fn with_random_suffix(review: &Review<'_>, value: &Expr<Any>) -> Option<String> {
    let id = review.reference(value).filter(|id| id.block.type_name() == "random_id")?;
    let bytes = id.get("byte_length").known()?.as_u64()?.min(512);
    Some(literal(&id.get("prefix"))? + &"00".repeat(bytes as usize))
}

impl NameRule {
    pub fn new(argument: &'static str, shortest: usize, longest: usize, form: Form, punctuation: &'static str) -> Self {
        Self {
            argument,
            shortest,
            longest,
            form,
            punctuation,
            longest_with_dots: longest,
            allowed_suffix: None,
            reserved_prefix: None,
            unique_within: &[],
        }
    }

    fn problem(&self, name: &str) -> Option<String> {
        let longest = if name.contains('.') { self.longest_with_dots } else { self.longest };
        let length = name.chars().count();
        if !(self.shortest..=longest).contains(&length) {
            return Some(format!("has {length} characters, but must have from {} to {longest}", self.shortest));
        }
        let name = self.allowed_suffix.and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        let is_lower = matches!(self.form, Form::LowerCase | Form::DnsLabel | Form::Identifier);
        let is_allowed = |c: &char| {
            (c.is_ascii_alphanumeric() && !(is_lower && c.is_ascii_uppercase())) || self.punctuation.contains(*c)
        };
        if let Some(refused) = name.chars().find(|c| !is_allowed(c)) {
            let case = if is_lower { "lower-case " } else { "" };
            return Some(format!(
                "contains {refused:?}, but may contain only {case}letters, digits and `{}`",
                self.punctuation
            ));
        }
        let is_identifier = matches!(self.form, Form::Identifier | Form::MixedCaseIdentifier);
        let problem =
            if self.form != Form::Unrestricted && name.trim_matches(|c: char| !c.is_ascii_alphanumeric()) != name {
                "must start and end with a letter or digit"
            } else if (is_identifier || self.form == Form::DnsLabel) && name.starts_with(|c: char| c.is_ascii_digit()) {
                "must start with a letter"
            } else if is_identifier && name.contains("--") {
                "must not contain `--`"
            } else {
                let prefix = self.reserved_prefix.filter(|prefix| name.starts_with(prefix))?;
                return Some(format!("must not start with `{prefix}`"));
            };
        Some(problem.to_owned())
    }
}
