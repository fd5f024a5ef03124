//! Has the engine download providers and modules, so that its mirrors and credentials apply.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Output, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use terrane_gen::{Schema, rules::Rules};
use terrane_hcl::{Installed, Tree};
use walkdir::{DirEntry, WalkDir};

use crate::{
    engine::{
        self, Status, installed,
        program::{self, EngineChoice},
        progress::Progress,
    },
    project::provider_locks::{self, LOCK_FILE},
    support::{files, interrupt},
};

pub struct Fetcher {
    engine: EngineChoice,
    locks: PathBuf,
    progress: Progress,
}

/// A provider's package. It is deleted when this is dropped.
pub struct Download {
    _folder: TempDir,
    package: PathBuf,
}

impl Fetcher {
    pub fn new(engine: EngineChoice, root: &Path) -> Self {
        // The provider locks are beside the live tree. Only synth knows where that is, and it may not compile yet, so
        // search for them.
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "target")
        };
        let entries =
            WalkDir::new(root).max_depth(3).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        let locks = entries.filter(|entry| entry.file_name() == provider_locks::FOLDER).min_by_key(DirEntry::depth);
        Self {
            engine,
            locks: locks.map_or_else(|| root.join(provider_locks::FOLDER), DirEntry::into_path),
            progress: Progress::new(),
        }
    }

    /// Shows `what` for as long as `work` takes.
    pub fn step<T>(&self, what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let task = self.progress.start(what);
        let result = work();
        self.progress.finish_step(&task, if result.is_ok() { Status::Ok } else { Status::Failed });
        result.or_else(|error| interrupt::check().and(Err(error)))
    }

    /// The newest version of the provider at `source` that `constraint` allows.
    pub fn provider(&self, source: &str, constraint: Option<&str>) -> Result<(Schema, Download)> {
        let (folder, requirement) = (tempfile::tempdir()?, sourced(source, constraint));
        configure(&folder, &json!({ "terraform": { "required_providers": { "wanted": requirement } } }))?;
        self.step(&format!("download {source}"), || {
            self.run(&folder, &["init", "-backend=false", "-input=false", "-no-color"])
        })?;
        let locked = terrane_hcl::locked_versions(folder.path())?;
        // `init` has just checked the download. With checksums in the lock file, the next command would read it all again.
        let bare =
            locked.iter().map(|(address, version)| format!("provider {address:?} {{ version = {version:?} }}\n"));
        files::write(&folder.path().join(LOCK_FILE), String::from_iter(bare))?;
        let mut provider = self.step("read its schema", || {
            let schema = self.run(&folder, &["providers", "schema", "-json"])?;
            Ok(Schema::from_schema(&schema, true).context("cannot use the provider's schema")?.remove(0))
        })?;
        let (address, version) = locked.into_iter().next().unwrap_or_default();
        let package = installed::provider(&folder.path().join(".terraform"), &address, &version);
        provider.version = version;
        Ok((provider, Download { _folder: folder, package }))
    }

    /// Asks the provider in `download`, which has `schema`, what it refuses.
    pub fn rules(&self, schema: &Schema, download: &Download) -> Result<Rules> {
        let mut names = fs::read_dir(&download.package)?.flatten().map(|entry| entry.file_name());
        let name = names.find(|name| installed::is_program(&name.to_string_lossy(), &schema.source));
        let program = download.package.join(name.context("the provider's package has no program")?);
        self.step("learn its rules", || engine::provider_rules(&program, schema))
    }

    /// The module at `source` with those that it calls, and its version if it is from a registry.
    ///
    /// A `local` folder is read where it is. The files of any other are gone when this returns.
    pub fn module(&self, source: &str, constraint: Option<&str>, local: Option<&Path>) -> Result<(Tree, String)> {
        let folder = tempfile::tempdir()?;
        let way = local
            .map(|local| anyhow::Ok(files::portable_relative(local, &folder.path().canonicalize()?)))
            .transpose()?;
        let source_there = way.map_or(source.to_owned(), |way| format!("./{way}"));
        let call = sourced(&source_there.replace("${", "$${").replace("%{", "%%{"), constraint);
        let get = |module: Option<&Tree>| {
            configure(&folder, &calling(call.clone(), module))?;
            self.start(&folder, &["get", "-no-color"])
        };
        let read = |dir: &Path, inner: &BTreeMap<_, _>| {
            Tree::read(&local.map_or_else(|| folder.path().join(dir), Path::to_owned), &[], inner)
        };
        self.step(&format!("download {source}"), || {
            // Terraform stops at a call that lacks an argument, and only the module itself tells which it needs.
            let mut output = get(None)?;
            let (printed, none) = (String::from_utf8_lossy(&output.stdout).into_owned(), BTreeMap::new());
            if let Some(dir) =
                printed.lines().find_map(|line| line.strip_prefix("- wanted in ")).filter(|_| !output.status.success())
            {
                output = get(Some(&read(dir.as_ref(), &none)?))?;
            }
            succeeded("get", output)?;
            let installed = Installed::list(&folder.path().join(".terraform"));
            let own =
                installed.iter().find(|module| module.key == "wanted").context("the engine installed no module")?;
            let inner = |module: &Installed| {
                Some((module.key.strip_prefix("wanted.")?.to_owned(), folder.path().join(&module.dir)))
            };
            Ok((read(&own.dir, &installed.iter().filter_map(inner).collect())?, own.version.clone()))
        })
    }

    /// The standard output of an engine's command in `folder`.
    fn run(&self, folder: &TempDir, args: &[&str]) -> Result<String> {
        succeeded(args[0], self.start(folder, args)?)
    }

    fn start(&self, folder: &TempDir, args: &[&str]) -> Result<Output> {
        let program = self.engine.find_program(&self.locks)?;
        // Version managers choose the engine by the working folder, so that stays the project's.
        let mut command = program::scratch_command(&program);
        command.arg(format!("-chdir={}", folder.path().display())).args(args).stdin(Stdio::null());
        command.output().with_context(|| format!("cannot start {}", program.display()))
    }
}

fn succeeded(command: &str, output: Output) -> Result<String> {
    ensure!(
        output.status.success(),
        "the engine's `{command}` failed:\n{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// A configuration that makes `call`, with something for each variable and provider that `module` must be given.
fn calling(mut call: Value, module: Option<&Tree>) -> Value {
    let mut required = json!({});
    for root in module.map(Tree::root).iter() {
        for (name, _) in root.variables.iter().filter(|(_, variable)| variable.default.is_none()) {
            call[name] = Value::Null;
        }
        for (name, provider) in root.providers.iter().filter(|(_, provider)| !provider.aliases.is_empty()) {
            required[name] = sourced(&provider.source, None);
            provider.aliases.iter().for_each(|alias| call["providers"][alias] = name.as_str().into());
        }
    }
    json!({ "terraform": { "required_providers": required }, "module": { "wanted": call } })
}

fn sourced(source: &str, constraint: Option<&str>) -> Value {
    Value::from_iter([("source", source)].into_iter().chain(constraint.map(|constraint| ("version", constraint))))
}

fn configure(folder: &TempDir, configuration: &Value) -> Result<()> {
    files::write(&folder.path().join("main.tf.json"), configuration.to_string())
}
