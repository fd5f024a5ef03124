//! The rules of one string or number.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::formats;

pub(crate) enum ValueRule {
    Values {
        all: Vec<&'static str>,
        is_any_case: bool,
    },
    Numbers(Vec<f64>),
    Min(f64),
    Max(f64),
    MinLength(usize),
    MaxLength(usize),
    Pattern(&'static str, OnceLock<Option<Regex>>),
    /// The characters that are refused. `A` stands for every capital, and `1` for every digit.
    Without(&'static str),
    /// The same, of an argument that may take a path, an address or a placeholder as well as a word.
    WordWithout(&'static str),
    NotFirst(&'static str),
    NotLast(&'static str),
    /// No value is taken.
    Computed,
    /// It must have one of these.
    Format(Vec<&'static str>),
    /// The last key of the id is one of these.
    AzureId(Vec<&'static str>),
}

impl ValueRule {
    pub(super) fn read(kind: &str, details: &[&'static str]) -> Option<Self> {
        let first = *details.first()?;
        Some(match kind {
            "values" | "values-any-case" => Self::Values { all: details.to_vec(), is_any_case: kind != "values" },
            "numbers" => Self::Numbers(details.iter().map(|own| own.parse().ok()).collect::<Option<_>>()?),
            "min" => Self::Min(first.parse().ok()?),
            "max" => Self::Max(first.parse().ok()?),
            "min-length" => Self::MinLength(first.parse().ok()?),
            "max-length" => Self::MaxLength(first.parse().ok()?),
            "pattern" => Self::Pattern(first, OnceLock::new()),
            "without" => Self::Without(first),
            "word-without" => Self::WordWithout(first),
            "not-first" => Self::NotFirst(first),
            "not-last" => Self::NotLast(first),
            "computed" => Self::Computed,
            "format" => Self::Format(details.to_vec()),
            "azure-id" => Self::AzureId(details.to_vec()),
            _ => return None,
        })
    }

    /// The allowed values, if it lists them.
    pub fn choices(&self) -> &[&'static str] {
        if let Self::Values { all, .. } = self { all } else { &[] }
    }

    /// What the value must be, if it is not. A number is given as text, since the engine converts either to the other.
    pub fn problem(&self, text: &str) -> Option<String> {
        let number = || text.parse::<f64>().ok();
        match self {
            Self::Values { all, is_any_case } => {
                let is_same = |own: &&str| *own == text || (*is_any_case && own.to_lowercase() == text.to_lowercase());
                (!all.iter().any(is_same))
                    .then(|| format!("must be {}", listed(all.iter().map(|own| format!("`{own}`")))))
            }
            Self::Numbers(all) => {
                (!all.contains(&number()?)).then(|| format!("must be {}", listed(all.iter().map(f64::to_string))))
            }
            Self::Min(least) => (number()? < *least).then(|| format!("must be at least {least}")),
            Self::Max(most) => (number()? > *most).then(|| format!("must be at most {most}")),
            Self::Computed => Some("must not be set, since the provider computes it".to_owned()),
            Self::MinLength(1) => text.is_empty().then(|| "must not be empty".to_owned()),
            Self::MinLength(least) => (text.len() < *least).then(|| format!("must have at least {least} characters")),
            // Whether the empty string passes is a rule of its own. Providers count and match other scripts in several ways.
            _ if text.is_empty() || !text.is_ascii() => None,
            Self::MaxLength(most) => {
                (text.len() > *most).then(|| format!("must have at most {most} characters, and has {}", text.len()))
            }
            Self::Pattern(pattern, compiled) => {
                let compiled = compiled.get_or_init(|| Regex::new(pattern).ok()).as_ref()?;
                (!compiled.is_match(text)).then(|| format!("must match `{pattern}`"))
            }
            Self::WordWithout(_) if text.contains([':', '/', '@', '$', '{', '*']) => None,
            Self::Without(all) | Self::WordWithout(all) => {
                Some(format!("must not have {} in it", refused(text.chars(), all)?))
            }
            Self::NotFirst(all) => Some(format!("must not start with {}", refused(text.chars().take(1), all)?)),
            Self::NotLast(all) => Some(format!("must not end with {}", refused(text.chars().rev().take(1), all)?)),
            Self::Format(all) => (!all.iter().any(|format| formats::may_have(format, text)))
                .then(|| format!("must be {}", listed(all.iter().map(|format| formats::name(format).to_owned())))),
            Self::AzureId(keys) => {
                let key = text.trim_end_matches('/').rsplit('/').nth(1).unwrap_or_default();
                (!keys.iter().any(|own| own.eq_ignore_ascii_case(key))).then(|| {
                    format!("must be an id that ends in {}", listed(keys.iter().map(|key| format!("`/{key}/NAME`"))))
                })
            }
        }
    }
}

/// The first of `characters` that is among `all`, in words.
fn refused(mut characters: impl Iterator<Item = char>, all: &str) -> Option<String> {
    characters.find_map(|own| match own {
        'a'..='z' => None,
        'A'..='Z' => all.contains('A').then(|| "a capital letter".to_owned()),
        '0'..='9' => all.contains('1').then(|| "a digit".to_owned()),
        _ => all.contains(own).then(|| format!("{own:?}")),
    })
}

fn listed(all: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 8;
    let more = (all.len() > MOST).then(|| format!("one of {} others", all.len() - MOST + 1));
    let mut all = Vec::from_iter(all.take(MOST - usize::from(more.is_some())).chain(more));
    let last = all.pop().unwrap_or_default();
    if all.is_empty() { last } else { format!("{} or {last}", all.join(", ")) }
}
