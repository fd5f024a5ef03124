//! Writes bindings crates, and makes the project depend on crates.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail};
use toml_edit::{InlineTable, Item, Table, TableLike, Value};

use super::{
    bindings::Bindings,
    edits::Edits,
    manifest::{Manifest, is_for},
    origin::Origin,
    workspace::{Workspace, folder_of},
};
use crate::support::files;

const SHARED: [&str; 2] = ["workspace", "dependencies"];

pub fn install(all: &[Bindings], workspace: &Workspace) -> Result<()> {
    Edits::or_undo(&workspace.root, |edits| {
        all.iter().try_for_each(|bindings| Installer { workspace, edits }.install(bindings))
    })
}

pub struct Installer<'a> {
    pub workspace: &'a Workspace,
    pub edits: &'a mut Edits,
}

impl Installer<'_> {
    fn install(&mut self, bindings: &Bindings) -> Result<()> {
        let workspace = self.workspace;
        self.write_crate(bindings)?;
        for user in &workspace.users {
            let is_large = bindings.bundled.is_none() && !bindings.schema.is_small();
            let is_new = Manifest::read(user)?.declaration(&["dependencies"], &bindings.package).is_none();
            let features = BTreeSet::from_iter((is_large && is_new).then(|| "all".to_owned()));
            self.depend(user, &bindings.package, &|| Ok(Origin::Path(bindings.folder.clone(), false)), &features)?;
        }
        if bindings.bundled.is_none() {
            return self.verify(bindings);
        }
        for folder in workspace.members.iter().chain([&workspace.root]) {
            self.edits
                .edit_manifest(folder, |manifest| redirect(manifest.document.as_table_mut(), bindings, folder))?;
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

    pub fn write_crate(&mut self, Bindings { package, folder, schema, bundled, .. }: &Bindings) -> Result<()> {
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
        files.into_iter().try_for_each(|(name, text)| self.edits.write(&folder.join(name), text.as_bytes()))
    }

    /// Makes the package in `user` depend on `package`, with `features`. If the project does not have it yet, it is taken
    /// from `origin`.
    pub fn depend(
        &mut self,
        user: &Path,
        package: &str,
        origin: &dyn Fn() -> Result<Origin>,
        features: &BTreeSet<String>,
    ) -> Result<()> {
        let root = &self.workspace.root;
        let (top, own) = (Manifest::read(root)?, Manifest::read(user)?);
        let shared = top.declaration(&SHARED, package).map(|(key, _)| key);
        let key = shared.unwrap_or(package);
        let present = own.declaration(&["dependencies"], package).or(own.declaration(&["dependencies"], key));
        if present.is_none() {
            let mut declaration = InlineTable::from_iter([("workspace", true)]);
            if top.table(&SHARED).is_none() {
                declaration = origin()?.declaration(user);
            } else if shared.is_none() {
                let declaration = origin()?.declaration(root);
                self.edits.edit_manifest(root, |top| insert(top, &SHARED, key, declaration))?;
            }
            self.edits.edit_manifest(user, |own| insert(own, &["dependencies"], key, declaration))?;
        }
        let key = present.map_or(key, |(key, _)| key);
        self.edits.edit_manifest(user, |own| add_features(&mut own.document["dependencies"][key], features))
    }

    fn patch(&mut self, source: &Origin, bindings: &Bindings) -> Result<()> {
        let root = &self.workspace.root;
        let declaration = Origin::Path(bindings.folder.clone(), false).declaration(root);
        self.edits
            .edit_manifest(root, |top| insert(top, &["patch", &source.patch_key()], &bindings.package, declaration))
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

fn add_features(declaration: &mut Item, features: &BTreeSet<String>) {
    let listed = declaration.get("features").and_then(Item::as_array).cloned();
    let has = |name: &str| listed.iter().flatten().any(|own| own.as_str() == Some(name));
    let missing = Vec::from_iter(features.iter().filter(|name| !has(name) && !has("all")));
    if missing.is_empty() {
        return;
    }
    if let Some(version) = declaration.as_str() {
        *declaration = toml_edit::value(InlineTable::from_iter([("version", version)]));
    }
    let mut listed = listed.unwrap_or_default();
    listed.extend(missing);
    declaration["features"] = toml_edit::value(listed);
    declaration.as_inline_table_mut().into_iter().for_each(InlineTable::fmt);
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
