//! Reads and changes files of the live tree. It does not ask synth, which may not compile yet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::Value as Json;
use terrane_common::StackPath;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};
use walkdir::WalkDir;

use super::ignored;
use crate::{operations::get::edits::Edits, project::Project, support::files};

/// One TOML file, which need not exist.
pub struct LiveFile {
    pub path: PathBuf,
    document: DocumentMut,
    /// Comments for its top.
    pub header: String,
}

/// The live tree's folder.
pub fn find(project: &Project, package: &Path, root: &Path) -> Result<PathBuf> {
    let usual = [package.join("live"), root.join("live")].into_iter().find(|folder| folder.is_dir());
    project.live.clone().or(usual).context("there is no folder `live`. Create it, or name the live tree with --live")
}

/// Each environment as `ORG/ENV`, in order.
pub fn environments(live: &Path) -> Vec<String> {
    let folders =
        WalkDir::new(live).min_depth(2).max_depth(2).sort_by_file_name().follow_links(true).into_iter().flatten();
    let names =
        folders.filter(|entry| entry.file_type().is_dir()).map(|entry| files::portable_relative(entry.path(), live));
    names.filter(|name| !name.split('/').any(|part| part.starts_with(['_', '.']))).collect()
}

impl LiveFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = files::read_optional_text(&path)?.unwrap_or_default();
        let document = text.parse().map_err(|error| anyhow!("{}: {error}", files::display(&path)))?;
        Ok(Self { path, document, header: String::new() })
    }

    /// The layers beneath a stack's own file.
    pub fn shared_with(live: &Path, stack: &StackPath) -> Result<Vec<Self>> {
        let environment = live.join(stack.environment());
        let service = live.join(format!("_services/{}.toml", stack.name()));
        let paths = [
            live.join("_global.toml"),
            environment.with_file_name("_org.toml"),
            environment.join("_env.toml"),
            service,
        ];
        paths.into_iter().map(Self::read).collect()
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key)).is_some()
    }

    /// The keys of the table at `keys`.
    pub fn keys(&self, keys: &[&str]) -> Vec<String> {
        let table =
            keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key)).and_then(Item::as_table_like);
        table.into_iter().flat_map(TableLike::iter).map(|(key, _)| key.to_owned()).collect()
    }

    pub fn set(&mut self, keys: &[&str], value: &Json) {
        let Some((last, outer)) = keys.split_last() else { return };
        let item = match toml_value(value) {
            // A long value is easier to read as tables.
            Value::InlineTable(table) if outer.is_empty() && table.to_string().len() > 80 => {
                Item::Table(table.into_table())
            }
            value => Item::Value(value),
        };
        if let Some(table) = self.table(outer) {
            table.insert(last, item);
        }
    }

    /// Puts the comments of the `.tfvars` files at `paths` before the keys that they were about. Those of a file
    /// that git ignores may be secret.
    pub fn keep_comments(&mut self, paths: &[PathBuf]) -> Result<()> {
        let mut tracked = Vec::new();
        for path in paths {
            tracked.extend((!ignored::is_ignored(path)?).then(|| path.clone()));
        }
        for (name, lines) in terrane_convert::comments_in(&tracked)?.into_iter().filter(|(_, lines)| !lines.is_empty())
        {
            let text = String::from_iter(
                lines.iter().map(|line| format!("# {}\n", line.replace(char::is_control, " ").trim())),
            );
            match self.document.get_key_value_mut(&name) {
                Some((_, Item::Table(table))) => table.decor_mut().set_prefix(format!("\n{text}")),
                Some((mut key, _)) => key.leaf_decor_mut().set_prefix(text),
                None => {}
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, outer: &[&str], key: &str) {
        if self.has(&[outer, &[key]].concat()) {
            self.table(outer).into_iter().for_each(|table| _ = table.remove(key));
        }
    }

    /// Adds the dotted `key` to `terrane.unset`.
    pub fn unset(&mut self, key: &str) {
        let list = self.table(&["terrane"]).map(|table| table.entry("unset").or_insert(toml_edit::value(Array::new())));
        list.and_then(Item::as_array_mut).into_iter().for_each(|list| list.push(key));
    }

    pub fn save(&self, edits: &mut Edits) -> Result<()> {
        let body = self.document.to_string();
        let gap = if self.header.is_empty() || body.is_empty() { "" } else { "\n" };
        edits.rewrite(&self.path, &format!("{}{gap}{}", self.header, body.trim_start_matches('\n')))
    }

    fn table(&mut self, keys: &[&str]) -> Option<&mut dyn TableLike> {
        keys.iter().try_fold(self.document.as_table_mut() as &mut dyn TableLike, |table, key| {
            let mut new = Table::new();
            new.set_implicit(true);
            table.entry(key).or_insert(Item::Table(new)).as_table_like_mut()
        })
    }
}

/// TOML has no null, so a member that is null is left out.
fn toml_value(value: &Json) -> Value {
    match value {
        Json::Array(members) => {
            let mut array = Array::from_iter(members.iter().map(toml_value));
            if array.to_string().len() > 80 {
                array.iter_mut().for_each(|member| member.decor_mut().set_prefix("\n    "));
                array.set_trailing("\n");
                array.set_trailing_comma(true);
            }
            array.into()
        }
        Json::Object(members) => {
            let given = members.iter().filter(|(_, member)| !member.is_null());
            InlineTable::from_iter(given.map(|(key, member)| (key, toml_value(member)))).into()
        }
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::from),
        Json::Bool(flag) => (*flag).into(),
        Json::String(text) => text.into(),
        Json::Null => InlineTable::new().into(),
    }
}
