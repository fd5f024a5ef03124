//! The user's Cargo workspace, or single package.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use toml_edit::{DocumentMut, Item};

use super::origin::Origin;
use crate::files;

pub struct Workspace {
    pub root: PathBuf,
    /// The folders of its packages, other than bindings.
    pub members: Vec<PathBuf>,
    /// Those of them that are to use new bindings.
    pub users: Vec<PathBuf>,
    /// Where its manifests say that `terrane` is.
    pub declared: Origin,
    /// Where that really is, which differs if they patch it.
    pub actual: Origin,
}

/// One of the bindings crates that come with Terrane.
pub struct Bundled {
    pub folder: PathBuf,
    pub version: String,
    pub features: BTreeMap<String, Vec<String>>,
}

/// A `Cargo.toml`.
pub struct Manifest {
    pub path: PathBuf,
    pub document: DocumentMut,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    version: String,
    pub manifest_path: PathBuf,
    features: BTreeMap<String, Vec<String>>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Workspace {
    pub fn find(working_dir: &Path) -> Result<Self> {
        let Metadata { workspace_root: root, packages } = metadata(&["--no-deps"])?;
        let top = Manifest::read(&root)?;
        let mut found = Vec::new();
        for package in packages.iter().filter(|package| !package.manifest_path.starts_with(root.join("bindings"))) {
            let folder = package.folder();
            let origin = match Manifest::read(folder)?.declaration(&["dependencies"], "terrane") {
                Some((key, own)) if own.get("workspace").is_some() => top
                    .table(&["workspace", "dependencies"])
                    .and_then(|all| all.get(key))
                    .map(|shared| Origin::of(shared, &root)),
                own => own.map(|(_, own)| Origin::of(own, folder)),
            };
            found.push((package, origin));
        }

        let able: Vec<_> = found.iter().filter_map(|(package, origin)| Some((*package, origin.as_ref()?))).collect();
        let here = able.iter().filter(|(package, _)| working_dir.starts_with(package.folder()));
        let mut users = Vec::from_iter(here.max_by_key(|(package, _)| package.folder()));
        if users.is_empty() {
            users
                .extend(able.iter().filter(|(package, _)| package.targets.iter().any(|target| target.name == "synth")));
        }
        if users.is_empty() {
            users.extend(&able);
        }
        let Some(&&(_, declared)) = users.first() else {
            bail!("no package of {} has `terrane` among its dependencies. Add it first", files::shown(&top.path));
        };
        let patch = top.declaration(&["patch", &declared.patch_key()], "terrane");
        Ok(Self {
            members: found.iter().map(|(package, _)| package.folder().to_owned()).collect(),
            users: users.iter().map(|(package, _)| package.folder().to_owned()).collect(),
            actual: patch.map_or(declared.clone(), |(_, patch)| Origin::of(patch, &root)),
            declared: declared.clone(),
            root,
        })
    }

    pub fn bindings(&self) -> PathBuf {
        self.root.join("bindings")
    }

    /// Every package of the project's build. This brings `Cargo.lock` up to date.
    pub fn resolve(&self) -> Result<Vec<Package>> {
        resolve(&self.root)
    }

    /// Terrane's own `package`. It is looked up from outside, since the project may not use it or may have replaced it.
    pub fn bundled(&self, package: &str) -> Result<Bundled> {
        let probe = tempfile::tempdir()?;
        let folder = probe.path().canonicalize()?;
        let declaration = self.actual.sibling(package)?.declaration(&folder);
        let manifest = format!("[package]\nname = \"probe\"\n[workspace]\n[dependencies]\n{package} = {declaration}\n");
        files::write(&folder.join("Cargo.toml"), manifest)?;
        files::write(&folder.join("src/lib.rs"), "")?;
        if let Some(lock) = files::read_optional(&self.root.join("Cargo.lock"))? {
            files::write(&folder.join("Cargo.lock"), lock)?;
        }
        let found = resolve(&folder)?.into_iter().find(|found| found.name == package);
        let found = found.with_context(|| format!("Cargo did not find `{package}`"))?;
        Ok(Bundled { folder: found.folder().to_owned(), version: found.version, features: found.features })
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("Cargo.toml");
        let document = files::read_text(&path)?.parse().map_err(|error| anyhow!("{}: {error}", files::shown(&path)))?;
        Ok(Self { path, document })
    }

    pub fn package(&self) -> Option<&str> {
        self.table(&["package", "name"])?.as_str()
    }

    pub fn table(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// The key and value of the dependency on `package`, in the table that `keys` lead to.
    pub fn declaration(&self, keys: &[&str], package: &str) -> Option<(&str, &Item)> {
        self.table(keys)?.as_table_like()?.iter().find(|(key, own)| is_for(package, key, own))
    }
}

/// Whether the dependency `key` is on `package`, perhaps under another name.
pub fn is_for(package: &str, key: &str, declaration: &Item) -> bool {
    declaration.get("package").and_then(Item::as_str).unwrap_or(key) == package
}

fn resolve(folder: &Path) -> Result<Vec<Package>> {
    // Without a platform, Cargo would download the dependencies of every other one too.
    let version = cargo(&["-vV"])?;
    let host =
        version.lines().find_map(|line| line.strip_prefix("host: ")).context("Cargo did not name its platform")?;
    let manifest = folder.join("Cargo.toml");
    Ok(metadata(&["--all-features", "--filter-platform", host, "--manifest-path", &manifest.to_string_lossy()])?
        .packages)
}

fn metadata(args: &[&str]) -> Result<Metadata> {
    Ok(serde_json::from_str(&cargo(&[&["metadata", "--format-version=1", "--quiet"], args].concat())?)?)
}

/// It runs in the working folder, so that the project's own Cargo configuration and toolchain apply.
fn cargo(args: &[&str]) -> Result<String> {
    let output = Command::new("cargo").args(args).stdin(Stdio::null()).output().context("cannot start cargo")?;
    if !output.status.success() {
        bail!("Cargo cannot read the project:\n{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8(output.stdout)?)
}
