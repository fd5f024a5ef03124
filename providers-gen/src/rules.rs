//! What a provider has shown that it refuses, and the file that holds it. `docs/provider-rules.md` describes the format.

use std::collections::BTreeMap;

use crate::Error;

/// The name of that file in a bindings crate.
pub const RULES_FILE: &str = "rules.tsv";
/// Stands for the provider's configuration, in place of a block's kind and type.
pub const CONFIGURATION: &str = "provider\t";

const HEADER: &str = "terrane-rules\t1";

/// The rules of each type of block, by its kind and its name with a tab between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules(pub BTreeMap<String, Vec<Rule>>);

/// One fact about an argument, or about the members of a block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    /// The dotted path of the argument or the nested block. It is empty for the top-level block.
    pub path: String,
    /// What kind of fact it is, such as `values` or `max-length`.
    pub kind: String,
    /// Its values, bounds or members.
    pub details: Vec<String>,
}

impl Rule {
    /// A rule of `kind` about `path`.
    pub fn new(path: &str, kind: &str, details: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { path: path.into(), kind: kind.into(), details: details.into_iter().map(|it| it.to_string()).collect() }
    }

    /// The allowed values, if it lists them.
    pub fn values(&self) -> Option<&[String]> {
        self.kind.starts_with("values").then_some(&self.details)
    }

    /// Its line in the file.
    pub(crate) fn line(&self) -> String {
        format!("\t{}\t{}\t{}\n", self.path, self.kind, self.details.join("\t"))
    }
}

impl Rules {
    /// Those of the block with this `key`.
    pub fn of(&self, key: &str) -> &[Rule] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// The text of the file.
    pub fn to_text(&self) -> String {
        let block =
            |(key, rules): (&String, &Vec<Rule>)| format!("{key}\n{}", String::from_iter(rules.iter().map(Rule::line)));
        format!("{HEADER}\n{}", String::from_iter(self.0.iter().map(block)))
    }

    /// Reads what [`to_text`](Self::to_text) wrote.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        let error = |index: usize, message: &str| Error { at: format!("line {}", index + 1), message: message.into() };
        let mut lines = text.trim_start_matches('\u{feff}').lines().enumerate().peekable();
        if lines.next().is_none_or(|(_, line)| line != HEADER) {
            return Err(error(0, "this release cannot read the format of these rules"));
        }
        let mut all = BTreeMap::new();
        while let Some((index, key)) = lines.next() {
            if key.split('\t').count() != 2 {
                return Err(error(index, "expected the kind and the name of a block"));
            }
            let mut rules = Vec::new();
            while let Some((index, line)) = lines.next_if(|(_, line)| line.starts_with('\t')) {
                let ["", path, kind, details @ ..] = &Vec::from_iter(line.split('\t'))[..] else {
                    return Err(error(index, "expected a path, a kind of rule and its details"));
                };
                rules.push(Rule::new(path, kind, details));
            }
            all.insert(key.to_owned(), rules);
        }
        Ok(Self(all))
    }
}
