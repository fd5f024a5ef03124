//! A provider's answers about its schema: kept on disk if they are large, and cut down to the types in use.

use std::{collections::HashSet, path::PathBuf};

use anyhow::Result;
use hyper::body::Bytes;
use tokio::sync::Mutex;

use super::{grpc, plugin::Surroundings};
use crate::support::files;

/// A smaller schema is quick to get, and may come from a server that the provider asks. So each run gets it again.
const LEAST_KEPT: usize = 1 << 20;
/// The fields of the answer to `GetProviderSchema`, which are the same in protocols 5 and 6.
const DIAGNOSTICS: usize = 4;
const CAPABILITIES: usize = 6;
/// `get_provider_schema_optional = true`, as it is encoded.
const MAY_BE_CACHED: [u8; 2] = [2 << 3, 1];

/// What the engine asks of a provider before it uses it.
#[derive(Clone, Copy)]
pub enum Question {
    Schema,
    Identities,
}

/// The answers of one package.
pub struct SchemaCache {
    dir: PathBuf,
    /// Held while the provider is asked, so that other stacks wait for an answer that is kept.
    pub asking: Mutex<()>,
}

impl Question {
    pub fn of(method: &str) -> Option<Self> {
        match method {
            "GetSchema" | "GetProviderSchema" => Some(Self::Schema),
            "GetResourceIdentitySchemas" => Some(Self::Identities),
            _ => None,
        }
    }

    /// Whether another process of the provider works without being asked, and `answer` has no diagnostic.
    pub fn may_be_reused(self, answer: &[u8]) -> bool {
        let field = |number| grpc::fields(answer).find(|field| field.number == number);
        match self {
            // Each capability is a flag of two bytes.
            Self::Schema => {
                field(DIAGNOSTICS).is_none()
                    && field(CAPABILITIES).is_some_and(|all| all.value.chunks(2).any(|flag| flag == MAY_BE_CACHED))
            }
            Self::Identities => field(2).is_none(),
        }
    }

    /// `answer` with only the types that are `named`. It adds the others to `left_out`.
    pub fn trim(self, answer: &[u8], named: &HashSet<String>, left_out: &mut HashSet<String>) -> Vec<u8> {
        let maps: &[usize] = match self {
            // Resources, data sources, ephemeral resources, lists and actions.
            Self::Schema => &[2, 3, 8, 9, 11],
            Self::Identities => &[1],
        };
        let (mut kept, mut read) = (Vec::new(), 0);
        for field in grpc::fields(answer) {
            read += field.whole.len();
            let key = grpc::fields(field.value).next().filter(|key| key.number == 1 && maps.contains(&field.number));
            match key.map(|key| String::from_utf8_lossy(key.value)) {
                Some(name) if !named.contains(&*name) => _ = left_out.insert(name.into_owned()),
                _ => kept.extend(field.whole),
            }
        }
        [&kept, &answer[read..]].concat()
    }
}

impl SchemaCache {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, asking: Mutex::default() }
    }

    /// What the answers depend on. A variable that is set can make an argument optional, and a flag can add features.
    pub fn key(checksum: &str, surroundings: &Surroundings) -> String {
        let variables = surroundings.variables.iter().filter(|(name, value)| {
            let name = name.as_encoded_bytes();
            !value.is_empty() && !name.starts_with(b"TF_VAR_") && ![&b"_"[..], b"OLDPWD", b"SHLVL"].contains(&name)
        });
        let is_flag = |value: &&std::ffi::OsString| value.len() <= "false".len();
        let mut variables = Vec::from_iter(variables.map(|(name, value)| (name, Some(value).filter(is_flag))));
        variables.sort();
        files::digest(format!("{checksum} {variables:?}"))
    }

    pub fn get(&self, question: Question, key: &str) -> Result<Option<Bytes>> {
        let kept = files::read_optional(&self.file(question))?.filter(|kept| kept.starts_with(key.as_bytes()));
        Ok(kept.map(|kept| Bytes::from(kept).slice(key.len()..)))
    }

    pub fn keep(&self, question: Question, key: &str, answer: &[u8]) -> Result<()> {
        let is_large = match question {
            Question::Schema => answer.len() >= LEAST_KEPT,
            Question::Identities => self.file(Question::Schema).exists(),
        };
        if is_large { files::write_private(&self.file(question), [key.as_bytes(), answer].concat()) } else { Ok(()) }
    }

    fn file(&self, question: Question) -> PathBuf {
        self.dir.join(["schema", "identities"][question as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(number: u8, value: &[u8]) -> Vec<u8> {
        [&[number << 3 | 2, value.len() as u8], value].concat()
    }

    #[test]
    fn only_types_are_left_out_and_what_is_not_understood_stays() {
        let entry = |number, name: &str| field(number, &[field(1, name.as_bytes()), field(2, b"schema")].concat());
        let (used, function, unknown) = (entry(2, "used"), entry(7, "function"), [13 << 3, 1]);
        let answer =
            [&entry(2, "other"), &used, &entry(3, "read"), &function, &unknown[..], &entry(2, "last")].concat();
        let mut left_out = HashSet::new();
        let trimmed = Question::Schema.trim(&answer, &HashSet::from(["used".to_owned()]), &mut left_out);
        assert_eq!(trimmed, [&used, &function, &unknown[..], &entry(2, "last")].concat());
        assert_eq!(left_out, HashSet::from(["other".to_owned(), "read".to_owned()]));
    }

    #[test]
    fn a_schema_is_reused_only_if_its_provider_says_so() {
        let may_be_reused = |fields: &[Vec<u8>]| Question::Schema.may_be_reused(&fields.concat());
        assert!(may_be_reused(&[field(6, &[8, 1, 16, 1])]));
        assert!(!may_be_reused(&[field(6, &[8, 1, 24, 1])]) && !may_be_reused(&[]));
        assert!(!may_be_reused(&[field(4, b"a warning"), field(6, &[16, 1])]));
    }
}
