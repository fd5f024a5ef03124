//! Writes bindings crates and edits the project's manifests. If any step fails, every change is undone.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use toml_edit::{Array, InlineTable, Item, Table, TableLike, Value};

use super::{
    bindings::Bindings,
    manifest::{Manifest, is_for},
    origin::Origin,
    workspace::{Workspace, folder_of},
};
use crate::support::{console, files, interrupt};

const SHARED: [&str; 2] = ["workspace", "dependencies"];

pub fn install(all: &[Bindings], workspace: &Workspace) -> Result<()> {
    let mut writer = Writer { workspace, originals: BTreeMap::new(), created: Vec::new() };
    let result = writer.remember(&workspace.root.join("Cargo.lock")).and_then(|()| {
        all.iter().try_for_each(|bindings| writer.install(bindings))?;
        interrupt::check()
    });
    result.map_err(|error| {
        writer.undo();
        error.context("no file of the project was changed")
    })
}

struct Writer<'a> {
    workspace: &'a Workspace,
    /// What each file held, if it existed.
    originals: BTreeMap<PathBuf, Option<Vec<u8>>>,
    created: Vec<PathBuf>,
}

impl Writer<'_> {
    fn install(&mut self, bindings: &Bindings) -> Result<()> {
        let workspace = self.workspace;
        self.write_crate(bindings)?;
        for user in &workspace.users {
            self.depend(user, bindings)?;
        }
        if bindings.bundled.is_none() {
            return self.verify(bindings);
        }
        for folder in workspace.members.iter().chain([&workspace.root]) {
            self.edit(folder, |manifest| redirect(manifest.document.as_table_mut(), bindings, folder))?;
        }
        if let Origin::Remote(_) = workspace.declared {
            self.patch(&workspace.declared, bindings)?;
        }
        // Only an absolute URL can patch a path, so that is kept for a crate outside the project that needs it.
        self.verify(bindings).or_else(|_| {
            self.patch(&workspace.actual.sibling(&bindings.package)?, bindings)?;
            self.verify(bindings)
        })
    }

    fn write_crate(&mut self, Bindings { package, folder, schema, bundled, .. }: &Bindings) -> Result<()> {
        let core = self.workspace.declared.declaration(folder);
        let generator = self.workspace.actual.sibling("terrane-gen")?.declaration(folder);
        let version = bundled.as_ref().map_or("0.1.0", |bundled| &bundled.version);
        let manifest = format!(
            "# Written by `terrane get`. Run that again to change it.\n\
             [package]\nname = \"{package}\"\nversion = \"{version}\"\nedition = \"2024\"\npublish = false\n\n\
             [lib]\ntest = false\ndoctest = false\n\n\
             [dependencies]\nterrane = {core}\n\n\
             [build-dependencies]\nterrane-gen = {generator}\n"
        );
        // Cargo refuses a dependency that names a feature which is gone, even if no type behind it is used.
        let mut features = schema.features();
        features.extend(bundled.iter().flat_map(|bundled| bundled.features.keys().cloned()));
        if let Ok(old) = Manifest::read(folder) {
            let declared = old.table(&["features"]).and_then(Item::as_table_like);
            features.extend(declared.iter().flat_map(|all| all.iter()).map(|(name, _)| name.to_owned()));
        }
        let had_default = features.remove("default");
        features.remove("all");
        let files = schema.package(&manifest, &features, had_default || (bundled.is_none() && schema.is_small()));
        files.into_iter().try_for_each(|(name, text)| self.write(&folder.join(name), text.as_bytes()))
    }

    /// Makes the package in `user` depend on the bindings, unless it does.
    fn depend(&mut self, user: &Path, Bindings { package, folder, schema, bundled, .. }: &Bindings) -> Result<()> {
        let root = &self.workspace.root;
        let (top, own) = (Manifest::read(root)?, Manifest::read(user)?);
        let shared = top.declaration(&SHARED, package).map(|(key, _)| key);
        let key = shared.unwrap_or(package);
        if own.declaration(&["dependencies"], package).or(own.declaration(&["dependencies"], key)).is_some() {
            return Ok(());
        }
        let origin = Origin::Path(folder.clone(), false);
        let mut declaration = origin.declaration(user);
        if top.table(&SHARED).is_some() {
            declaration = InlineTable::from_iter([("workspace", true)]);
            if shared.is_none() {
                self.edit(root, |top| insert(top, &SHARED, key, origin.declaration(root)))?;
            }
        }
        if bundled.is_none() && !schema.is_small() {
            declaration.insert("features", Array::from_iter(["all"]).into());
        }
        self.edit(user, |own| insert(own, &["dependencies"], key, declaration))
    }

    fn patch(&mut self, source: &Origin, bindings: &Bindings) -> Result<()> {
        let root = &self.workspace.root;
        let declaration = Origin::Path(bindings.folder.clone(), false).declaration(root);
        self.edit(root, |top| insert(top, &["patch", &source.patch_key()], &bindings.package, declaration))
    }

    /// Has Cargo confirm that the build has the bindings, and no other crate of their name.
    fn verify(&self, Bindings { package, folder, .. }: &Bindings) -> Result<()> {
        let all = self.workspace.resolve()?;
        match all.iter().find(|other| other.name.as_str() == package && folder_of(other) != folder) {
            Some(other) => bail!(
                "the project has another crate `{package}`, in {}. Choose another --name",
                files::display(folder_of(other))
            ),
            None => Ok(()),
        }
    }

    /// Changes the manifest in `folder`, which keeps its comments, line ends and byte order mark.
    fn edit(&mut self, folder: &Path, change: impl FnOnce(&mut Manifest)) -> Result<()> {
        let mut manifest = Manifest::read(folder)?;
        let before = manifest.document.to_string();
        change(&mut manifest);
        let text = manifest.document.to_string();
        if text == before {
            return Ok(());
        }
        let old = String::from_utf8(files::read(&manifest.path)?)?;
        let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let text = text.replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
        self.write(&manifest.path.canonicalize()?, format!("{mark}{text}").as_bytes())
    }

    /// A file that would not change is left alone, so that Cargo has nothing to build again.
    fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        if files::read_optional(path)?.is_some_and(|present| present == bytes) {
            return Ok(());
        }
        self.remember(path)?;
        self.created.extend(path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
        files::write(path, bytes)
    }

    fn remember(&mut self, path: &Path) -> Result<()> {
        self.originals.entry(path.to_owned()).or_insert(files::read_optional(path)?);
        Ok(())
    }

    fn undo(mut self) {
        for (path, original) in self.originals {
            if let Err(error) = original.map_or_else(|| files::remove(&path), |bytes| files::write(&path, bytes)) {
                console::note(format!("warning: {error:#}"));
            }
        }
        self.created.sort();
        self.created.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

fn insert(manifest: &mut Manifest, keys: &[&str], key: &str, declaration: InlineTable) {
    let table = keys.iter().try_fold(manifest.document.as_table_mut() as &mut dyn TableLike, |table, key| {
        let mut new = Table::new();
        new.set_implicit(true);
        table.entry(key).or_insert(Item::Table(new)).as_table_like_mut()
    });
    if let Some(table) = table {
        table.insert(key, toml_edit::value(declaration));
    }
}

/// Points each dependency on the bundled crate that gives a path, in any table of a manifest in `folder`, at the bindings.
fn redirect(table: &mut dyn TableLike, bindings: &Bindings, folder: &Path) {
    for (name, inner) in table.iter_mut().filter(|(name, _)| name.get() != "package") {
        let Some(inner) = inner.as_table_like_mut() else { continue };
        if !name.ends_with("dependencies") {
            redirect(inner, bindings, folder);
            continue;
        }
        for (_, declaration) in inner.iter_mut().filter(|(key, own)| is_for(&bindings.package, key, own)) {
            let path = declaration.as_table_like_mut().and_then(|keys| keys.get_mut("path")?.as_value_mut());
            if let Some(path) = path {
                let decor = path.decor().clone();
                *path = Value::from(files::portable_relative(&bindings.folder, folder));
                *path.decor_mut() = decor;
            }
        }
    }
}
