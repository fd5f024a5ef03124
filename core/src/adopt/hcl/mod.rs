//! Stacks that are folders of existing `.tf` files.
//!
//! The folder stays the root module, so every address stays as it is. Synth writes a copy of it beside the generated
//! JSON, changed only where the two would clash or a path would break.

mod contracts;
mod files;
mod providers;
mod state;
mod variables;
mod workspace;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use terrane_common::{
    SourceLocation,
    paths::{clean, portable},
};
use terrane_hcl::{Edit, Given, Installed, Tree};

use super::{Folder, HclSettings, plan::Unplanned};
use crate::{
    Error, Result, Stack,
    content::Content,
    live::schema::Schema,
    manifest::Variable,
    stack::{Contents, finish::readable_secret, providers::Requirements},
    synth::{Fleet, Slot, paths::Paths},
};

/// A folder, with its settings' paths made absolute.
pub(super) struct HclFolder {
    settings: HclSettings,
    paths: Paths,
    read: OnceLock<terrane_hcl::Result<Read>>,
    /// Whether some stack has the state that the folder names.
    is_state_used: OnceLock<bool>,
}

struct Read {
    tree: Tree,
    /// What its `.tfvars` files give.
    given: BTreeMap<String, Given>,
    locked: BTreeMap<String, String>,
    schema: Schema,
}

/// One stack, on its way from a folder.
struct Making<'a> {
    folder: &'a HclFolder,
    read: &'a Read,
    stack: &'a Stack,
    /// The changes to each module.
    edits: Vec<Vec<Edit>>,
}

impl HclFolder {
    pub fn new(settings: &HclSettings, paths: &Paths) -> Self {
        let mut settings = settings.clone();
        for path in [&mut settings.folder].into_iter().chain(&mut settings.files).chain(&mut settings.include) {
            *path = clean(paths.root.join(&*path));
        }
        Self { settings, paths: paths.clone(), read: OnceLock::new(), is_state_used: OnceLock::new() }
    }

    fn read(&self) -> std::result::Result<&Read, &terrane_hcl::Error> {
        let HclSettings { folder, files, imports, .. } = &self.settings;
        let read = || {
            let tree = Tree::read(folder, files, &BTreeMap::new())?;
            let given = terrane_hcl::given_variables(folder, files)?;
            let schema = variables::schema(tree.root(), &given, imports, &|place| self.place(place));
            Ok(Read { tree, given, locked: terrane_hcl::locked_versions(folder)?, schema })
        };
        self.read.get_or_init(read).as_ref()
    }

    fn tree(&self) -> Option<&Tree> {
        self.read().ok().map(|read| &read.tree)
    }

    fn place(&self, place: &terrane_hcl::Place) -> SourceLocation {
        SourceLocation { file: self.shown(&place.file).into(), line: place.line }
    }

    fn shown(&self, path: &Path) -> String {
        self.paths.shown(path).display().to_string()
    }

    fn error(&self, error: &terrane_hcl::Error, slot: &Slot) -> Error {
        match error.place.line {
            0 => {
                let message = format!("`{}`: {}", self.shown(&error.place.file), error.message);
                Error::at(slot.place_of("terrane.hcl.folder"), message)
            }
            _ => Error::at(self.place(&error.place), &error.message),
        }
    }
}

impl Folder for HclFolder {
    fn schema(&self) -> Option<&Schema> {
        self.read().ok().map(|read| &read.schema)
    }

    fn fill(&self, stack: &Stack) -> Result<()> {
        let read = self.read().map_err(|error| self.error(error, stack.slot()))?;
        let mut edits = vec![Vec::new(); read.tree.modules.len()];
        edits[0].clone_from(&read.tree.root().without_settings);
        let mut making = Making { folder: self, read, stack, edits };
        if stack.config.retired {
            // A provider may read the folder's files while it destroys what was made from them.
            making.files()?;
            stack.contents().files.retain(|(name, _)| name.contains('/') || super::engine_may_write(name));
            return Ok(());
        }
        making.variables();
        making.imports();
        making.workspace();
        making.files()?;
        making.exports();
        Ok(())
    }

    fn require(&self, providers: &mut Requirements, slot: &Slot) {
        if let Ok(read) = self.read() {
            providers::require(read, providers, &slot.site.config);
        }
    }

    fn configure(&self, contents: &mut Contents, slot: &Slot) {
        if let Some(tree) = self.tree().filter(|_| !slot.site.config.retired) {
            providers::configure(tree.root(), contents);
        }
    }

    fn check(&self, contents: &mut Contents, fleet: &Fleet, slot: &Slot) {
        let Some(tree) = self.tree() else { return };
        contents.errors.extend(self.abandoned_state(tree.root(), fleet, slot));
        if slot.site.config.retired {
            let mut configurations = tree.modules.iter().flat_map(|module| module.configurations.values());
            if let Some(own) = configurations.find(|own| !own.arguments.is_empty()) {
                let message = "the stack cannot be retired, since its resources need this provider block";
                let help = "take out `terrane.retired`, and run `terrane retire` on it";
                contents.errors.push(Error::at(self.place(&own.place), message).help(help));
            }
            return;
        }
        for block in contents.blocks.iter().filter(|block| !block.meta.dropped && !block.meta.overrides) {
            if let Some(place) = self.place_of(&[], &block.address()) {
                let error = block.error(format!("`{}` is declared twice", block.address()));
                contents.errors.push(error.see(place, "the other is here"));
            }
        }
        for (name, output) in tree.root().outputs.iter().filter(|(_, output)| output.sensitive) {
            let error = |message| Error::at(self.place(&output.place), message);
            contents.errors.extend(readable_secret(&format!("output.{name}"), &contents.exports, error));
        }
    }

    fn secrets(&self, slot: &Slot) -> Vec<Variable> {
        let read = self.read().ok().filter(|_| !slot.site.config.retired);
        read.map(|read| variables::secrets(read, &self.settings.imports, slot)).unwrap_or_default()
    }

    fn resources(&self) -> usize {
        self.tree().map_or(0, |tree| tree.root().resources.values().filter(|own| own.kind == "resource").count())
    }

    fn place_of(&self, calls: &[&str], address: &str) -> Option<SourceLocation> {
        let tree = self.tree()?;
        let mut module = tree.root();
        for name in calls {
            let call = module.calls.get(*name)?;
            let Some(index) = call.module else { return Some(self.place(&call.place)) };
            module = &tree.modules[index];
        }
        let place = match address.split_once('.')? {
            ("var", name) => &module.variables.get(name)?.place,
            ("output", name) => &module.outputs.get(name)?.place,
            ("module", name) => &module.calls.get(name)?.place,
            ("provider", name) => {
                let (name, alias) = name.split_once('.').unwrap_or((name, ""));
                &module.configurations.get(&(name.to_owned(), alias.to_owned()))?.place
            }
            _ => &module.resources.get(address)?.place,
        };
        Some(self.place(place))
    }

    fn unplanned(&self, stack: &Path, data: &Path) -> Unplanned {
        let with_remote = || {
            let installed = Installed::list(data).into_iter().map(|module| (module.key, stack.join(module.dir)));
            Tree::read(&self.settings.folder, &self.settings.files, &installed.collect())
        };
        let mut unplanned = Unplanned::default();
        let whole = match self.tree().filter(|tree| !tree.is_whole()).map(|own| (own, with_remote())) {
            Some((own, Ok(whole))) => {
                unplanned.errors = self.remote_workspaces(own, &whole);
                Some(whole)
            }
            Some((_, Err(error))) => {
                let message = format!("policies cannot see into a remote module: {}", error.message);
                let help = "if the engine's copy is damaged, run `init` again; if not, call another version";
                unplanned.errors.push(Error::at(self.place(&error.place), message).help(help));
                None
            }
            None => None,
        };
        if let Some(tree) = whole.as_ref().or(self.tree()) {
            unplanned.dynamic.extend(tree.dynamic_blocks());
            tree.locals().into_iter().for_each(|(local, reference)| unplanned.add_reference(local, &reference));
        }
        unplanned
    }
}

impl Making<'_> {
    /// An error at the line of the live tree that gives `key` of `[terrane.hcl]`.
    fn error(&self, key: &str, message: impl Into<String>) -> Error {
        self.stack.setting_error(&format!("terrane.hcl.{key}"), message)
    }

    fn add_file(&self, name: impl Into<PathBuf>, text: String) {
        self.stack.contents().files.push((portable(&name.into()), Content::file(text)));
    }
}
