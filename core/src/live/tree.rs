//! Finds the layers of a live tree.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use terrane_common::{SourceLocation, check_name, credentials::is_secrets_file};

use super::{Layer, Level, Setting, parse_toml, read_text};
use crate::{
    Error,
    manifest::{DEFAULT_OUT, STATE_FOLDER},
};

/// The most mebibytes in one file.
const MAX_FILE_SIZE: u64 = 1;
const SERVICES: &str = "_services";
/// The file that holds a folder's own layer, by depth.
const OWN_FILES: [&str; 3] = ["_global", "_org", "_env"];

/// Layers by what they apply to: `""`, `org`, `org/env`, `*/*/stack` or `org/env/stack`. Then the [links](Self::links).
#[derive(Default)]
pub(crate) struct Tree(pub HashMap<String, Vec<Arc<Layer>>>, Vec<PathBuf>);

impl Tree {
    /// Adds a layer over any that is there for the same `target`.
    pub fn add(&mut self, target: &str, settings: Setting) -> Result<(), Error> {
        let (level, names) = match target.strip_prefix("*/*/") {
            Some(service) if !service.contains('/') => (Level::Service, vec![service]),
            _ if target.is_empty() => (Level::Global, Vec::new()),
            _ => {
                let names: Vec<_> = target.split('/').collect();
                let level = [Level::Org, Level::Env, Level::Stack].get(names.len() - 1).copied();
                let message = || format!("`{target}` is not `org`, `org/env`, `*/*/stack` or `org/env/stack`");
                (level.ok_or_else(|| Error::at(&settings.location, message()))?, names)
            }
        };
        names.into_iter().try_for_each(check_name).map_err(|problem| Error::at(&settings.location, problem))?;
        let layer = Layer::new(level, settings)?;
        self.0.entry(target.to_owned()).or_default().push(Arc::new(layer));
        Ok(())
    }

    pub fn layers(&self, target: &str) -> &[Arc<Layer>] {
        self.0.get(target).map_or(&[], Vec::as_slice)
    }

    /// The links through which files and folders elsewhere are part of the tree.
    pub fn links(&self) -> &[PathBuf] {
        &self.1
    }

    /// Adds the files below `folder`, which errors call `shown`. Each error comes with what its file applies to.
    pub fn read(&mut self, folder: &Path, shown: &Path, errors: &mut Vec<(String, Error)>) {
        self.read_folder(folder, shown, &[], errors);
    }

    fn read_folder(&mut self, folder: &Path, shown: &Path, names: &[&str], errors: &mut Vec<(String, Error)>) {
        let entries = match fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(entries) => entries,
            Err(error) => return errors.push((String::new(), Error::io("read", shown, &error))),
        };
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let (path, shown) = (entry.path(), shown.join(&name));
            if name.starts_with('.') {
                continue;
            }
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let file: Arc<str> = shown.to_string_lossy().into();
            let read = match toml_stem(&name) {
                // Secrets files may be encrypted, and are the CLI's to read.
                Some(_) if is_secrets_file(&name) => check_secrets_file(names, &name, &file),
                Some(stem) => target(names, stem, &file)
                    .and_then(|target| self.add(&target, parse_toml(&read_text(&path, &file, MAX_FILE_SIZE)?, &file)?)),
                None if names.len() < 2 && names != [SERVICES] && path.is_dir() => {
                    self.read_folder(&path, &shown, &[names, &[&name]].concat(), errors);
                    Ok(())
                }
                None => {
                    errors.extend(check_unread(&path, &shown, &name).err().map(|error| (String::new(), error)));
                    continue;
                }
            };
            let applies_to = || target(names, toml_stem(&name).unwrap_or_default(), &file).unwrap_or_default();
            errors.extend(read.err().map(|error| (applies_to(), error)));
            self.1.extend(is_link.then_some(path));
        }
    }
}

fn toml_stem(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("toml")).map(|(stem, _)| stem)
}

fn at_start(file: impl Into<Arc<str>>, message: &str) -> Error {
    Error::at(SourceLocation { file: file.into(), line: 1 }, message)
}

/// A secrets file that no stack looks for would leave that stack with the shared values.
fn check_secrets_file(names: &[&str], name: &str, file: &Arc<str>) -> Result<(), Error> {
    if names.len() == 2 || (names != [SERVICES] && name == "_secrets.toml") {
        return Ok(());
    }
    let help = "a stack's secrets go in `<org>/<env>/<stack>.secrets.toml`, and shared ones in a `_secrets.toml` there or above";
    Err(at_start(file.clone(), "no stack reads a secrets file here").help(help))
}

/// Refuses a file or folder that is not read, if it seems to hold settings.
fn check_unread(path: &Path, shown: &Path, name: &str) -> Result<(), Error> {
    let error = |message| at_start(shown.to_string_lossy(), message);
    if path.is_dir() {
        // A tree that is not called `live` may have these inside itself.
        return if [STATE_FOLDER, DEFAULT_OUT].contains(&name) { Ok(()) } else { check_too_deep(path, shown) };
    }
    if path.is_symlink() && !path.exists() && !name.contains('.') {
        return Err(error("this link leads nowhere").help("restore the folder that it names, or remove it"));
    }
    let lower = name.to_ascii_lowercase();
    let (stem, extension) = lower.rsplit_once('.').unwrap_or((&lower, ""));
    // Copies that editors and merges leave, such as `.toml~` and `.toml.orig`, are not meant to be read.
    let is_misnamed = (strsim::osa_distance(extension, "toml") == 1 && !extension.ends_with(['~', '#']))
        || (extension == "txt" && toml_stem(stem).is_some())
        || (["", "json", "txt", "yaml", "yml"].contains(&extension)
            && (OWN_FILES.contains(&stem) || stem == "_secrets"));
    if is_misnamed {
        let help = "rename it, or start its name with `.` if it holds no settings";
        return Err(error("this file is not read, since its name does not end in `.toml`").help(help));
    }
    Ok(())
}

fn check_too_deep(folder: &Path, shown: &Path) -> Result<(), Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    for entry in entries.map_err(|error| Error::io("read", shown, &error))? {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            check_too_deep(&entry.path(), &shown.join(&name))?;
        } else if toml_stem(&name).is_some() {
            let help = "a stack's file is `<org>/<env>/<stack>.toml`, and a service's `_services/<stack>.toml`; move it \
                        there, or out of the tree";
            return Err(at_start(shown.join(&name).to_string_lossy(), "this file is too deep to be read").help(help));
        }
    }
    Ok(())
}

/// What the file `stem`.toml, in the folder that `names` lead to, applies to.
fn target(names: &[&str], stem: &str, file: &Arc<str>) -> Result<String, Error> {
    let own = OWN_FILES[names.len()];
    match names {
        [SERVICES] => Ok(format!("*/*/{stem}")),
        _ if stem == own => Ok(names.join("/")),
        [org, env] if !stem.starts_with('_') => Ok(format!("{org}/{env}/{stem}")),
        _ => Err(at_start(file.clone(), "this file has no place in the live tree").help(format!(
            "this folder's own settings go in `{own}.toml`, and a stack's in `<org>/<env>/<stack>.toml`"
        ))),
    }
}
