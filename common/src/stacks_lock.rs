//! The format of `stacks.lock`, which records where each stack's state is and what the stack has used.
//!
//! Each stack, forgotten state and moved address takes one line, so that git merges the file well and its history can be read.

use std::{collections::BTreeMap, fmt::Write};

use serde::Deserialize;
use toml::de::DeTable;

use crate::{StackPath, state::StateLocation};

/// The format that this release writes. Format 1 has no `policies`, `reads`, `[forgotten]` or `[moved]`.
pub const VERSION: u64 = 2;
/// The file's name.
pub const FILE: &str = "stacks.lock";

const HEADER: &str = "# Where each stack's state is, and what it has used. Synth writes this; commit it.\n";
const MOVED_HEADER: &str = "[moved]";

/// A stack's line in `[stacks]`.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Where its state is.
    pub state: StateLocation,
    /// The providers that the live tree has configured for it.
    #[serde(default)]
    pub providers: Vec<String>,
    /// The stacks of other environments that it has imported from.
    #[serde(default)]
    pub reads: Vec<StackPath>,
}

/// A line in `[forgotten]`: a state that the user chose to stop managing.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forgotten {
    /// Where it is. This is the line's key.
    #[serde(skip)]
    pub state: StateLocation,
    /// The stack that had it.
    pub stack: StackPath,
    /// Whether `terrane retire` has emptied it, and the stack's files are not deleted yet.
    #[serde(default)]
    pub retired: bool,
}

/// A line in `[moved]`: an address that `terrane move` has moved out of a stack or into it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moved {
    /// The stack. With the address, it is the line's key.
    pub stack: StackPath,
    /// The address in that stack.
    pub address: String,
    /// Where it went or came from, as the stack's state has it.
    pub note: String,
}

impl Moved {
    /// Reads a line, if its `key` is `STACK:ADDRESS`.
    pub fn new(key: &str, note: &str) -> Option<Self> {
        let (stack, address) = key.split_once(':')?;
        Some(Self { stack: stack.parse().ok()?, address: address.to_owned(), note: note.to_owned() })
    }
}

/// What one line says, read apart from the rest of its file, as in the output of `git log -p`.
#[derive(Debug, PartialEq)]
pub enum Line {
    /// The file's format.
    Version(u64),
    /// A stack, and where its state is.
    Stack(StackPath, StateLocation),
    /// A forgotten state.
    Forgotten(StateLocation),
    /// A moved address.
    Moved(Moved),
}

impl Line {
    /// Reads `text`, if it is one of these lines. The state has no credentials.
    pub fn parse(text: &str) -> Option<Self> {
        let (key, value) = DeTable::parse(text.trim()).ok()?.into_inner().into_iter().next()?;
        let (key, value) = (key.into_inner(), value.into_inner());
        if key == "version" {
            return value.as_integer()?.as_str().parse().ok().map(Self::Version);
        }
        if let Some(note) = value.as_str() {
            return Moved::new(&key, note).map(Self::Moved);
        }
        // A header, such as `[stacks]`, is an empty table.
        let Some(state) = value.as_table().filter(|table| !table.is_empty())?.get("state") else {
            return Some(Self::Forgotten(key.into_owned().into()));
        };
        let mut state = StateLocation::from(state.get_ref().as_str()?.to_owned());
        state.remove_credentials();
        Some(Self::Stack(key.parse().ok()?, state))
    }
}

impl Entry {
    /// The line for this entry of the stack at `path`.
    pub fn line(&self, path: &StackPath) -> String {
        let mut line = format!("\"{path}\" = {{ state = {}", quoted(self.state.as_str()));
        write_list(&mut line, ", providers", &mut self.providers.iter().map(String::as_str));
        write_list(&mut line, ", reads", &mut self.reads.iter().map(StackPath::as_str));
        line + " }"
    }
}

/// The text of a whole file.
pub fn text(policies: &[&str], entries: &[(&StackPath, Entry)], forgotten: &[Forgotten], moved: &[Moved]) -> String {
    let mut text = format!("{HEADER}version = {VERSION}");
    write_list(&mut text, "\npolicies", &mut policies.iter().copied());
    text += "\n\n[stacks]\n";
    for (path, entry) in entries {
        text.extend([&entry.line(path), "\n"]);
    }
    text += if forgotten.is_empty() { "" } else { "\n[forgotten]\n" };
    for Forgotten { state, stack, retired } in forgotten {
        let retired = if *retired { ", retired = true" } else { "" };
        _ = writeln!(text, "{} = {{ stack = \"{stack}\"{retired} }}", quoted(state.as_str()));
    }
    text + &moved_section(moved)
}

/// The file `text`, in which `notes` by address are all that `[moved]` has for `stack`.
pub fn with_moves(text: &str, stack: &StackPath, notes: &BTreeMap<String, String>) -> String {
    let line = |(address, note): (&String, &String)| Moved {
        stack: stack.clone(),
        address: address.clone(),
        note: note.clone(),
    };
    let (mut rest, mut moved) = (String::new(), Vec::from_iter(notes.iter().map(line)));
    for line in text.lines().filter(|line| line.trim() != MOVED_HEADER) {
        match Line::parse(line) {
            Some(Line::Moved(other)) => moved.extend((other.stack != *stack).then_some(other)),
            Some(Line::Version(_)) => _ = writeln!(rest, "version = {VERSION}"),
            _ => rest.extend([line, "\n"]),
        }
    }
    moved.sort();
    format!("{}\n{}", rest.trim_end(), moved_section(&moved))
}

fn moved_section(moved: &[Moved]) -> String {
    let mut text = if moved.is_empty() { String::new() } else { format!("\n{MOVED_HEADER}\n") };
    for Moved { stack, address, note } in moved {
        _ = writeln!(text, "{} = {}", quoted(&format!("{stack}:{address}")), quoted(note));
    }
    text
}

/// Writes `key = [words]`, unless there are none.
fn write_list(out: &mut String, key: &str, words: &mut dyn Iterator<Item = &str>) {
    let words = Vec::from_iter(words.map(quoted));
    if !words.is_empty() {
        _ = write!(out, "{key} = [{}]", words.join(", "));
    }
}

/// A JSON string is a TOML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_can_be_read_alone() {
        let (path, state) = ("a/b/c".parse::<StackPath>().unwrap(), StateLocation::local("x \"y\".tfstate"));
        let entry = Entry { state: state.clone(), providers: vec!["hashicorp/aws".into()], reads: vec![path.clone()] };
        let gone = Forgotten { state: StateLocation::local("old"), stack: path.clone(), retired: true };
        let moved = Moved::new("a/b/c:t.a[\"x:y\"]", "to a/b/d").unwrap();
        let with = |moved: &[Moved]| text(&["policy"], &[(&path, entry.clone())], std::slice::from_ref(&gone), moved);
        let text = with(std::slice::from_ref(&moved));
        let notes = BTreeMap::from([(moved.address.clone(), moved.note.clone())]);
        assert_eq!(with_moves(&with(&[]), &path, &notes), text);
        assert_eq!(with_moves(&text, &path, &BTreeMap::new()), with(&[]));
        let lines: Vec<_> = text.lines().filter_map(Line::parse).collect();
        let expected =
            [Line::Version(VERSION), Line::Stack(path, state), Line::Forgotten(gone.state), Line::Moved(moved)];
        assert_eq!(lines, expected);
    }
}
