//! The bindings that converted code uses: those of the project, those that come with Terrane, and new ones.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow};
use terrane_common::paths;
use terrane_convert::{Conversion, Job, Library, ModuleCall, Note, Source};
use terrane_gen::{SNAPSHOT_FILE, Schema};
use terrane_hcl::without_default_host;

use crate::{
    operations::get::{
        bindings::{Bindings, existing, plain_name},
        fetch::Fetcher,
        install::Installer,
        module,
        origin::Origin,
        provider,
        workspace::Workspace,
    },
    support::files,
};

pub struct Libraries<'a> {
    workspace: &'a Workspace,
    fetcher: &'a Fetcher,
    /// By source address.
    providers: RefCell<BTreeMap<String, Option<Arc<Library>>>>,
    /// The folder of each crate that is in `bindings/`, or will be.
    folders: RefCell<BTreeMap<String, PathBuf>>,
    /// The crates that are still to be written.
    new: Vec<Bindings>,
}

impl<'a> Libraries<'a> {
    pub fn new(workspace: &'a Workspace, fetcher: &'a Fetcher) -> Self {
        Self { workspace, fetcher, providers: RefCell::default(), folders: RefCell::default(), new: Vec::new() }
    }

    /// Like [`convert`](Self::convert). With `components`, each local module that can be a component becomes one.
    pub fn convert_with(&mut self, source: &Source, job: &mut Job, components: bool) -> Result<Conversion> {
        let kept;
        (job.components, kept) = if components { source.components()? } else { Default::default() };
        let mut conversion = self.convert(source, job)?;
        conversion.notes.extend(kept.into_iter().map(|(place, message)| Note { place, message }));
        Ok(conversion)
    }

    /// Translates `source`, with the bindings of all that it uses.
    pub fn convert(&mut self, source: &Source, job: &mut Job) -> Result<Conversion> {
        let sources = [source].into_iter().chain(job.components.iter().map(|own| &own.source));
        for (source, name) in
            sources.flat_map(|source| source.used_providers().into_iter().map(move |name| (source, name)))
        {
            let required = source.root().providers.get(&name);
            let address = required
                .map_or_else(|| format!("hashicorp/{name}"), |own| without_default_host(&own.source).to_owned());
            let library = self.provider(&address, required.map_or("", |own| &own.version));
            let context =
                || format!("{address} has no bindings. If the engine cannot download it, run `terrane get --schema`");
            job.providers.insert(name, library.with_context(context)?);
        }
        let mut called = BTreeMap::new();
        for call in source
            .calls()
            .iter()
            .filter(|call| !job.is_sample && !job.components.iter().any(|own| own.calls.contains(&call.name)))
        {
            let key = (paths::clean(&call.source), call.version.clone());
            if !called.contains_key(&key) {
                let place = format!("{}:{}", files::display(&call.place.file), call.place.line);
                called.insert(
                    key.clone(),
                    self.module(call, source).with_context(|| format!("{place}: cannot get the module"))?,
                );
            }
            job.modules.insert(call.name.clone(), called[&key].clone());
        }
        terrane_convert::convert(source, job).map_err(|errors| {
            let line = |error: &terrane_hcl::Error| {
                format!("\n{}:{}: {}", files::display(&error.place.file), error.place.line, error.message)
            };
            anyhow!("it cannot be converted:{}", String::from_iter(errors.iter().map(line)))
        })
    }

    /// Writes the new crates, and gives the package in `user` the dependencies and features that `conversion` needs.
    pub fn install(
        &self,
        installer: &mut Installer<'_>,
        user: &std::path::Path,
        conversion: &Conversion,
    ) -> Result<()> {
        let mut needed = self.new.iter().filter(|bindings| conversion.dependencies.contains_key(&bindings.package));
        needed.try_for_each(|bindings| installer.write_crate(bindings))?;
        let providers = self.providers.borrow();
        for (package, features) in &conversion.dependencies {
            let origin = || match self.folders.borrow().get(package) {
                Some(folder) => Ok(Origin::Path(folder.clone(), false)),
                None if package.starts_with("terrane") => self.workspace.actual.sibling(package),
                None => Ok(Origin::Remote(
                    [("version", if package == "typed-builder" { "0.23" } else { "1" })].into_iter().collect(),
                )),
            };
            // A small provider has all its features on.
            let is_small = providers.values().flatten().any(|own| own.package == *package && own.schema.is_small());
            installer.depend(user, package, &origin, if is_small { const { &BTreeSet::new() } } else { features })?;
        }
        Ok(())
    }

    /// Whether the crate `package` is still to be written.
    pub fn is_new(&self, package: &str) -> bool {
        self.new.iter().any(|bindings| bindings.package == package)
    }

    fn provider(&mut self, source: &str, constraint: &str) -> Result<Arc<Library>> {
        if let Some(library) = self.present(source)? {
            return Ok(library);
        }
        let wanted = if constraint.is_empty() { source.to_owned() } else { format!("{source}@{constraint}") };
        let library =
            self.add(provider::get(Some(&wanted), None, None, false, self.workspace, self.fetcher)?.remove(0));
        self.providers.get_mut().insert(source.to_owned(), Some(library.clone()));
        Ok(library)
    }

    /// The bindings of the provider at `source`, if they need no download.
    fn present(&self, source: &str) -> Result<Option<Arc<Library>>> {
        if let Some(known) = self.providers.borrow().get(source) {
            return Ok(known.clone());
        }
        let name = source.rsplit('/').next().unwrap_or(source);
        let mut found = None;
        let own = fs::read_dir(self.workspace.bindings()).into_iter().flatten().flatten().map(|entry| entry.path());
        for folder in own.filter(|folder| folder.join(SNAPSHOT_FILE).is_file()) {
            let crate_name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let schema =
                if crate_name.starts_with("module-") { None } else { existing(&folder)?.and_then(|own| own.schema) };
            if schema.is_some_and(|schema| schema.source == source) {
                let schema = Schema::read(&folder).map_err(anyhow::Error::msg)?;
                self.folders.borrow_mut().insert(format!("terrane-{crate_name}"), folder);
                found = Some(Library { package: format!("terrane-{crate_name}"), schema });
            }
        }
        if found.is_none() && source == format!("hashicorp/{name}") && provider::BUNDLED.contains(&name) {
            let package = format!("terrane-{name}");
            let folder = match self.workspace.actual.sibling(&package)? {
                Origin::Path(folder, _) => folder,
                Origin::Remote(_) => self.workspace.bundled(&package)?.folder,
            };
            found = Some(Library { package, schema: Schema::read(&folder).map_err(anyhow::Error::msg)? });
        }
        let found = found.map(Arc::new);
        self.providers.borrow_mut().insert(source.to_owned(), found.clone());
        Ok(found)
    }

    fn module(&mut self, call: &ModuleCall, source: &Source) -> Result<Arc<Library>> {
        let is_local = call.source.starts_with("./") || call.source.starts_with("../");
        let text = match &call.version {
            _ if is_local => paths::clean(source.root().folder.join(&call.source)).to_string_lossy().into_owned(),
            Some(version) => format!("{}@{version}", call.source),
            None => call.source.clone(),
        };
        let schemas = |source: &str, constraint: Option<&str>| match self.present(without_default_host(source))? {
            Some(library) => Ok(library.schema.clone()),
            None => Ok(self.fetcher.provider(source, constraint)?.0),
        };
        let mut bindings = module::get(&text, Some("new"), self.workspace, self.fetcher, &schemas)?;
        // Other code may use the bindings of another module, or of another version, under the same name.
        let stem = Some(module::default_name(&bindings.schema.source, !bindings.schema.version.is_empty()))
            .filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or_else(|| plain_name(&call.name));
        for name in std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}"))) {
            bindings.package = format!("module-{name}");
            bindings.folder = self.workspace.bindings().join(&bindings.package);
            bindings.schema.module.iter_mut().for_each(|module| module.name.clone_from(&name));
            let is_same =
                |other: Schema| other.source == bindings.schema.source && other.version == bindings.schema.version;
            let is_free = existing(&bindings.folder)
                .is_ok_and(|other| other.is_none_or(|other| other.schema.is_some_and(is_same)));
            if is_free && !self.is_new(&bindings.package) {
                break;
            }
        }
        Ok(self.add(bindings))
    }

    fn add(&mut self, bindings: Bindings) -> Arc<Library> {
        let library = Library { package: bindings.package.clone(), schema: bindings.schema.clone() };
        self.folders.get_mut().insert(bindings.package.clone(), bindings.folder.clone());
        self.new.push(bindings);
        library.into()
    }
}
