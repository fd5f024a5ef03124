//! Finds the layers of a live tree.

use std::{collections::HashMap, fs, path::Path, sync::Arc};

use super::{Layer, Level, Setting, parse_toml, read_text};
use crate::{Error, error::Place, plumbing::credentials::is_secrets_file};

/// The most mebibytes in one file.
const MAX_FILE_SIZE: u64 = 1;
const SERVICES: &str = "_services";
/// The file that holds a folder's own layer, by depth.
const OWN_FILES: [&str; 3] = ["_global", "_org", "_env"];

/// Layers by what they apply to: `""`, `org`, `org/env`, `*/*/stack` or `org/env/stack`.
#[derive(Default)]
pub(crate) struct Tree(pub HashMap<String, Vec<Arc<Layer>>>);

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
                (level.ok_or_else(|| Error::at(&settings.place, message()))?, names)
            }
        };
        names.into_iter().try_for_each(check_name).map_err(|problem| Error::at(&settings.place, problem))?;
        let layer = Layer::new(level, settings)?;
        self.0.entry(target.to_owned()).or_default().push(Arc::new(layer));
        Ok(())
    }

    pub fn layers(&self, target: &str) -> &[Arc<Layer>] {
        self.0.get(target).map_or(&[], Vec::as_slice)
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
            // Secrets files may be encrypted, and are the CLI's to read.
            if name.starts_with('.') || is_secrets_file(&name) {
                continue;
            }
            match name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("toml")) {
                Some((stem, _)) => {
                    let shown = shown.to_string_lossy().into();
                    let target = target(names, stem, &shown);
                    let added = target.clone().and_then(|target| {
                        self.add(&target, parse_toml(&read_text(&path, &shown, MAX_FILE_SIZE)?, &shown)?)
                    });
                    errors.extend(added.err().map(|error| (target.unwrap_or_default(), error)));
                }
                None if names.len() < 2 && names != [SERVICES] && path.is_dir() => {
                    self.read_folder(&path, &shown, &[names, &[&name]].concat(), errors);
                }
                None => {}
            }
        }
    }
}

/// What the file `stem`.toml, in the folder that `names` lead to, applies to.
fn target(names: &[&str], stem: &str, file: &Arc<str>) -> Result<String, Error> {
    let own = OWN_FILES[names.len()];
    match names {
        [SERVICES] => Ok(format!("*/*/{stem}")),
        _ if stem == own => Ok(names.join("/")),
        [org, env] if !stem.starts_with('_') => Ok(format!("{org}/{env}/{stem}")),
        _ => Err(Error::at(Place { file: file.clone(), line: 1 }, "this file has no place in the live tree").help(
            format!("this folder's own settings go in `{own}.toml`, and a stack's in `<org>/<env>/<stack>.toml`"),
        )),
    }
}

/// Checks an `org/env/stack` path. It names a folder and a state, so it must be plain.
pub(crate) fn check_path(path: &str) -> Result<(), String> {
    if path.split('/').count() != 3 {
        return Err(format!("`{path}` is not a stack's path, which is `org/env/stack`"));
    }
    path.split('/').try_for_each(check_name)
}

fn check_name(name: &str) -> Result<(), String> {
    const MAX_LENGTH: usize = 100;
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    if is_plain && name.len() <= MAX_LENGTH {
        return Ok(());
    }
    Err(format!(
        "`{name}` cannot name an organisation, environment or stack; use up to {MAX_LENGTH} ASCII letters, digits, `-` \
         and `_`, starting with a letter or digit"
    ))
}
