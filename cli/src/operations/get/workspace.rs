//! The user's Cargo workspace, or single package.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{CargoOpt, Metadata, MetadataCommand, Package};

use super::{manifest::Manifest, origin::Origin};
use crate::support::files;

pub struct Workspace {
    pub root: PathBuf,
    /// The folders of its packages, other than bindings.
    pub members: Vec<PathBuf>,
    /// The members that get a dependency on the new bindings.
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

impl Workspace {
    pub fn find(working_dir: &Path) -> Result<Self> {
        let Metadata { workspace_root, packages, .. } = metadata(MetadataCommand::new().no_deps())?;
        let root = workspace_root.into_std_path_buf();
        let top = Manifest::read(&root)?;
        let mut found = Vec::new();
        for package in packages.iter().filter(|package| !package.manifest_path.starts_with(root.join("bindings"))) {
            let folder = folder_of(package);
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
        let here = able.iter().filter(|(package, _)| working_dir.starts_with(folder_of(package)));
        let mut users = Vec::from_iter(here.max_by_key(|(package, _)| folder_of(package)));
        if users.is_empty() {
            users
                .extend(able.iter().filter(|(package, _)| package.targets.iter().any(|target| target.name == "synth")));
        }
        if users.is_empty() {
            users.extend(&able);
        }
        let Some(&&(_, declared)) = users.first() else {
            bail!("no package of {} has `terrane` among its dependencies. Add it first", files::display(&top.path));
        };
        let patch = top.declaration(&["patch", &declared.patch_key()], "terrane");
        Ok(Self {
            members: found.iter().map(|(package, _)| folder_of(package).to_owned()).collect(),
            users: users.iter().map(|(package, _)| folder_of(package).to_owned()).collect(),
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
        let found = resolve(&folder)?.into_iter().find(|found| found.name.as_str() == package);
        let found = found.with_context(|| format!("Cargo did not find `{package}`"))?;
        Ok(Bundled {
            folder: folder_of(&found).to_owned(),
            version: found.version.to_string(),
            features: found.features,
        })
    }
}

/// The folder of a package's `Cargo.toml`.
pub fn folder_of(package: &Package) -> &Path {
    package.manifest_path.parent().unwrap_or(&package.manifest_path).as_std_path()
}

fn resolve(folder: &Path) -> Result<Vec<Package>> {
    // Without a platform, Cargo would download the dependencies of every other one too.
    let version = Command::new("cargo").arg("-vV").stdin(Stdio::null()).output().context("cannot start cargo")?;
    let version = String::from_utf8_lossy(&version.stdout);
    let host =
        version.lines().find_map(|line| line.strip_prefix("host: ")).context("Cargo did not name its platform")?;
    let mut command = MetadataCommand::new();
    command.manifest_path(folder.join("Cargo.toml")).features(CargoOpt::AllFeatures);
    Ok(metadata(command.other_options(["--filter-platform".to_owned(), host.to_owned()]))?.packages)
}

/// Cargo runs in the working folder, so that the project's own Cargo configuration and toolchain apply.
fn metadata(command: &mut MetadataCommand) -> Result<Metadata> {
    command.cargo_path("cargo").exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => anyhow!("Cargo cannot read the project:\n{}", stderr.trim()),
        other => anyhow!("cannot run `cargo metadata`: {other}"),
    })
}
