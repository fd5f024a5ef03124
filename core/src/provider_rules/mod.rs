//! What a provider refuses, as its bindings have it. `docs/provider-rules.md` describes the text.

mod formats;
mod values;

use std::{collections::HashMap, sync::OnceLock};

pub(crate) use values::ValueRule;

/// The rules of one provider. Those of a type are read when a stack first has it.
pub struct ProviderRules {
    text: &'static str,
    /// By type, each with the keyword of its kind of block.
    index: OnceLock<HashMap<&'static str, Vec<Entry>>>,
}

struct Entry {
    keyword: &'static str,
    lines: &'static str,
    rules: OnceLock<BodyRules>,
}

/// The rules of a block, a nested block or an argument.
#[derive(Default)]
pub(crate) struct BodyRules {
    /// Those of an argument's value, or of each of its members.
    pub values: Vec<ValueRule>,
    pub combinations: Vec<Combination>,
    /// Sorted by name.
    members: Vec<(&'static str, BodyRules)>,
}

/// The names are dotted paths from the block that has it.
pub(crate) enum Combination {
    AnyOf(Vec<&'static str>),
    Conflict(&'static str, &'static str),
    /// The first needs the second.
    Requires(&'static str, &'static str),
}

impl ProviderRules {
    /// The rules in `text`.
    pub const fn new(text: &'static str) -> Self {
        Self { text, index: OnceLock::new() }
    }

    /// Those of a type. The provider's configuration has the empty name.
    pub(crate) fn of(&self, keyword: &str, type_name: &str) -> Option<&BodyRules> {
        let entries = self.index.get_or_init(|| index(self.text)).get(type_name)?;
        let entry = entries.iter().find(|entry| entry.keyword == keyword)?;
        Some(entry.rules.get_or_init(|| BodyRules::read(entry.lines)))
    }
}

/// An empty line ends the rules of each type.
fn index(text: &'static str) -> HashMap<&'static str, Vec<Entry>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (key, lines) in text.split("\n\n").filter_map(|section| section.split_once('\n')) {
        let (keyword, name) = key.split_once('\t').unwrap_or_default();
        all.entry(name).or_default().push(Entry { keyword, lines, rules: OnceLock::new() });
    }
    all
}

impl BodyRules {
    pub fn member(&self, name: &str) -> Option<&Self> {
        Some(&self.members[self.members.binary_search_by(|(own, _)| (*own).cmp(name)).ok()?].1)
    }

    fn read(lines: &'static str) -> Self {
        let mut all = Self::default();
        for line in lines.lines() {
            let [_, path, kind, ref details @ ..] = Vec::from_iter(line.split('\t'))[..] else { continue };
            let own = path.split('.').filter(|name| !name.is_empty()).fold(&mut all, Self::member_mut);
            match (kind, details) {
                ("any-of", _) => own.combinations.push(Combination::AnyOf(details.to_vec())),
                ("conflict", [first, second]) => own.combinations.push(Combination::Conflict(first, second)),
                ("requires", [first, second]) => own.combinations.push(Combination::Requires(first, second)),
                _ => own.values.extend(ValueRule::read(kind, details)),
            }
        }
        all
    }

    fn member_mut(&mut self, name: &'static str) -> &mut Self {
        let index = self.members.binary_search_by(|(own, _)| (*own).cmp(name)).unwrap_or_else(|index| {
            self.members.insert(index, (name, Self::default()));
            index
        });
        &mut self.members[index].1
    }
}
