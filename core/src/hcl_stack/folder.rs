//! Reads a folder once, for all stacks that are made from it.

use std::{collections::BTreeMap, path::Path, sync::OnceLock};

use serde_json::{Map, json};
use terrane_common::{
    SourceLocation,
    paths::{clean, resolve},
};
use terrane_hcl::{Given, Module, Tree, Variable};

use crate::{
    Error,
    expr::SECRET_KEYWORD,
    files::Paths,
    live::{
        HclSettings, StackSettings,
        schema::{ORIGIN, Schema},
    },
};

/// A folder of `.tf` files. It is read when it is first needed.
pub(crate) struct HclFolder {
    /// With absolute paths.
    pub(super) settings: HclSettings,
    pub(super) paths: Paths,
    /// Whether some stack has the state that the folder names.
    pub(super) is_state_used: OnceLock<bool>,
    read: OnceLock<terrane_hcl::Result<Read>>,
}

pub(super) struct Read {
    pub tree: Tree,
    /// What its `.tfvars` files give.
    pub given: BTreeMap<String, Given>,
    pub locked: BTreeMap<String, String>,
    pub schema: Schema,
}

impl HclFolder {
    pub fn new(settings: &HclSettings, paths: &Paths) -> Self {
        let mut settings = settings.clone();
        let included = settings.include_for.values_mut().flatten().chain(&mut settings.include);
        for path in [&mut settings.folder].into_iter().chain(&mut settings.files).chain(included) {
            *path = clean(paths.root.join(&*path));
        }
        // `../` starts from the real folder.
        settings.folder = resolve(&settings.folder);
        Self { settings, paths: paths.clone(), read: OnceLock::new(), is_state_used: OnceLock::new() }
    }

    /// The settings that its variables are. There is none if it cannot be read.
    pub fn schema(&self) -> Option<&Schema> {
        self.read().ok().map(|read| &read.schema)
    }

    /// The line of the block at `address` in the module that `calls` lead to, or else of the last call that is known.
    pub fn location_of(&self, calls: &[&str], address: &str) -> Option<SourceLocation> {
        let tree = self.tree()?;
        let mut module = tree.root();
        for name in calls {
            let call = module.calls.get(*name)?;
            let Some(index) = call.module else { return Some(self.location(&call.place)) };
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
        Some(self.location(place))
    }

    pub(super) fn read(&self) -> std::result::Result<&Read, &terrane_hcl::Error> {
        let HclSettings { folder, files, imports, .. } = &self.settings;
        let read = || {
            let tree = Tree::read(folder, files, &BTreeMap::new())?;
            let given = terrane_hcl::given_variables(folder, files)?;
            let schema = schema(tree.root(), &given, imports, &|place| self.location(place));
            Ok(Read { tree, given, locked: terrane_hcl::locked_versions(folder)?, schema })
        };
        self.read.get_or_init(read).as_ref()
    }

    pub(super) fn tree(&self) -> Option<&Tree> {
        self.read().ok().map(|read| &read.tree)
    }

    pub(super) fn location(&self, place: &terrane_hcl::Place) -> SourceLocation {
        SourceLocation { file: self.shown(&place.file).into(), line: place.line }
    }

    pub(super) fn shown(&self, path: &Path) -> String {
        self.paths.shown(path).display().to_string()
    }

    pub(super) fn error(&self, error: &terrane_hcl::Error, settings: &StackSettings) -> Error {
        match error.place.line {
            0 => {
                let message = format!("`{}`: {}", self.shown(&error.place.file), error.message);
                Error::at(settings.location_of("terrane.hcl.folder"), message)
            }
            _ => Error::at(self.location(&error.place), &error.message),
        }
    }
}

pub(super) type Imports = BTreeMap<String, String>;

/// Says which keys there are, for shared layers, `terrane list` and `terrane explain`. Types are checked below, since
/// Terraform's rules for them are not those of JSON Schema.
fn schema(
    module: &Module,
    given: &BTreeMap<String, Given>,
    imports: &Imports,
    place: &dyn Fn(&terrane_hcl::Place) -> SourceLocation,
) -> Schema {
    let property = |(name, variable): (&String, &Variable)| {
        let schema = match given.get(name) {
            _ if is_secret(variable) => json!({ SECRET_KEYWORD: true }),
            Some(given) => json!({ "default": given.value, ORIGIN: place(&given.place).to_string() }),
            None => json!({ "default": variable.default_value }),
        };
        (name.clone(), schema)
    };
    let properties: Map<_, _> = settable(module, imports).map(property).collect();
    Schema(json!({ "type": "object", "properties": properties }))
}

/// The variables that the live tree can set.
pub(super) fn settable<'a>(
    module: &'a Module,
    imports: &'a Imports,
) -> impl Iterator<Item = (&'a String, &'a Variable)> {
    module.variables.iter().filter(|(name, _)| !imports.contains_key(*name))
}

pub(super) fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}
