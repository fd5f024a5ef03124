//! What differs between two versions of one provider or module.

use std::collections::{BTreeMap, HashSet};

use crate::model::{Docs, Field, Leaf, Schema, Shape, Type};

/// One difference that may affect code written for the old version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The path of what changed: `aws_vpc`, `data.aws_vpc.filter.name`, `provider.region`.
    pub path: String,
    /// The two types, or the reason for a deprecation. It may be empty.
    pub detail: String,
}

/// The kinds of [`Change`], from the harmless to those that break code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    /// It is new, and optional.
    Added,
    /// It still works, with a warning.
    Deprecated,
    /// It has another type, can no longer be set, or has become a secret.
    Changed,
    /// It must now be given.
    NewlyRequired,
    /// It is gone.
    Removed,
}

impl Schema {
    /// What is different here from `old`, sorted. A nested block that several places share is reported once in each
    /// top-level block, since recursive schemas repeat one thousands of times.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut comparison = Comparison { old, new: self, seen: HashSet::new(), changes: Vec::new() };
        for (path, pair) in paired(old.top_level(), self.top_level()) {
            comparison.seen.clear();
            if let Some((old, new)) = comparison.both(&path, pair) {
                comparison.deprecation(&path, &old.docs, &new.docs);
                comparison.shapes(&path, old, new);
            }
        }
        let functions = paired(
            old.functions.iter().map(|function| (&function.name, function)),
            self.functions.iter().map(|function| (&function.name, function)),
        );
        for (name, pair) in functions {
            let path = format!("{name}()");
            if let Some((old, new)) = comparison.both(&path, pair) {
                comparison.deprecation(&path, &old.docs, &new.docs);
                if old.parameters.len() != new.parameters.len() {
                    let detail = format!("{} parameters, was {}", new.parameters.len(), old.parameters.len());
                    comparison.note(ChangeKind::Changed, &path, detail);
                }
                for (old, new) in old.parameters.iter().zip(&new.parameters) {
                    comparison.types(&format!("{name}({})", new.name), &old.r#type, &new.r#type);
                }
                comparison.types(&path, &old.returns, &new.returns);
            }
        }
        for alias in self.aliases().filter(|alias| old.aliases().all(|known| known != *alias)) {
            comparison.note(ChangeKind::NewlyRequired, &format!("provider.{alias}"), String::new());
        }
        comparison.changes.sort();
        comparison.changes
    }

    fn top_level(&self) -> impl Iterator<Item = (String, &Shape)> {
        let blocks = self.blocks.iter().map(|block| match block.kind.module() {
            Some(kind) => (format!("{kind}.{}", block.name), &block.shape),
            None => (block.name.clone(), &block.shape),
        });
        let own = match &self.module {
            Some(module) => vec![("var".to_owned(), &self.configuration), ("output".to_owned(), &module.outputs)],
            None => vec![("provider".to_owned(), &self.configuration)],
        };
        blocks.chain(own)
    }
}

struct Comparison<'a> {
    old: &'a Schema,
    new: &'a Schema,
    seen: HashSet<(usize, usize)>,
    changes: Vec<Change>,
}

type Pair<T> = (Option<T>, Option<T>);

impl Comparison<'_> {
    fn shapes(&mut self, owner: &str, old: &Shape, new: &Shape) {
        for (name, pair) in paired(by_name(old), by_name(new)) {
            let path = format!("{owner}.{name}");
            if pair.1.is_some_and(|new| new.required) && pair.0.is_none_or(|old| !old.required) {
                self.note(ChangeKind::NewlyRequired, &path, String::new());
                if pair.0.is_none() {
                    continue;
                }
            }
            let Some((old, new)) = self.both(&path, pair) else { continue };
            self.deprecation(&path, &old.docs, &new.docs);
            if old.is_settable() && !new.is_settable() {
                self.note(ChangeKind::Changed, &path, "can no longer be set".to_owned());
            }
            let became =
                [(!old.sensitive && new.sensitive, "sensitive"), (!old.write_only && new.write_only, "write-only")];
            for (_, what) in became.into_iter().filter(|(has, _)| *has) {
                self.note(ChangeKind::Changed, &path, format!("is now {what}"));
            }
            self.types(&path, &old.r#type, &new.r#type);
        }
    }

    fn types(&mut self, path: &str, old: &Type, new: &Type) {
        let (was, is) = (spelled(old), spelled(new));
        if was != is {
            self.note(ChangeKind::Changed, path, format!("{is}, was {was}"));
        }
        if let (Leaf::Object(old), Leaf::Object(new)) = (old.leaf, new.leaf)
            && self.seen.insert((old, new))
        {
            self.shapes(path, &self.old.shapes[old].shape, &self.new.shapes[new].shape);
        }
    }

    /// The old and the new item, if both exist. Otherwise it records an addition or a removal.
    fn both<T>(&mut self, path: &str, (old, new): Pair<T>) -> Option<(T, T)> {
        if old.is_none() || new.is_none() {
            self.note(if old.is_none() { ChangeKind::Added } else { ChangeKind::Removed }, path, String::new());
        }
        old.zip(new)
    }

    fn deprecation(&mut self, path: &str, old: &Docs, new: &Docs) {
        if let (None, Some(reason)) = (&old.deprecated, &new.deprecated) {
            self.note(ChangeKind::Deprecated, path, crate::emit::one_line(reason));
        }
    }

    fn note(&mut self, kind: ChangeKind, path: &str, detail: String) {
        self.changes.push(Change { kind, path: crate::emit::one_line(path), detail });
    }
}

fn by_name(shape: &Shape) -> impl Iterator<Item = (&String, &Field)> {
    shape.fields.iter().map(|field| (&field.name, field))
}

fn paired<K: Ord, T>(old: impl Iterator<Item = (K, T)>, new: impl Iterator<Item = (K, T)>) -> BTreeMap<K, Pair<T>> {
    let mut pairs: BTreeMap<_, _> = old.map(|(key, old)| (key, (Some(old), None))).collect();
    for (key, new) in new {
        pairs.entry(key).or_insert((None, None)).1 = Some(new);
    }
    pairs
}

fn spelled(r#type: &Type) -> String {
    let leaf = r#type.leaf.keyword().to_owned();
    r#type.collections.iter().rev().fold(leaf, |inner, collection| format!("{}({inner})", collection.keyword()))
}
