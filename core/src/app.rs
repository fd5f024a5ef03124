//! The program that a project's `synth` binary is.

use std::{collections::BTreeMap, ffi::OsString, panic::Location, path::PathBuf, process::ExitCode, sync::Arc};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    Any, Block, Blueprint, Error, Errors, IntoExpr, Policy, Result, Selector, Site, Stack,
    error::Caller,
    live::{
        Setting, Shape, Tree,
        schema::Schema,
        settings::{self, Mismatch},
    },
    synth::{self, Summary},
};

/// A project's blueprints, conventions and policies. [`run`](Self::run) synthesises every stack of the live tree.
#[must_use = "an app does nothing until it is run"]
pub struct App {
    pub(crate) blueprints: BTreeMap<String, Arc<Recipe>>,
    pub(crate) stacks: Vec<(String, Arc<Recipe>)>,
    pub(crate) tree: Tree,
    pub(crate) extensions: Vec<(Selector, Box<Build>, Caller)>,
    pub(crate) policies: Vec<Policy>,
    pub(crate) transforms: Vec<Box<Transform>>,
    pub(crate) naming: Box<Naming>,
    pub(crate) tagging: Box<Tagging>,
    pub(crate) root: Option<PathBuf>,
    pub(crate) live: Option<PathBuf>,
    pub(crate) errors: Vec<Error>,
    pub(crate) call: Caller,
}

type Build = dyn Fn(&Stack) -> Result<()> + Send + Sync;
type Transform = dyn Fn(&mut Block, &Site) + Send + Sync;
type Naming = dyn Fn(&Site, &str) -> String + Send + Sync;
type Tagging = dyn Fn(&Site) -> Vec<(String, String)> + Send + Sync;
/// A blueprint with its settings filled in.
pub(crate) type Loaded = Box<dyn Fn(&Stack) -> Result<()>>;

/// How stacks of one kind are made.
pub(crate) struct Recipe {
    pub name: String,
    pub type_name: &'static str,
    pub version: &'static str,
    pub maker: Maker,
    pub call: Caller,
}

pub(crate) enum Maker {
    Settings(Schema, fn(&serde_json::Value) -> Result<Loaded, Mismatch>),
    Value(Box<Build>),
    Folder(Box<dyn crate::adopt::Folder>),
}

impl App {
    /// An app with no blueprint yet, the default conventions, and the policies that linked crates turn on.
    #[track_caller]
    pub fn new() -> Self {
        Self {
            blueprints: BTreeMap::new(),
            stacks: Vec::new(),
            tree: Tree::default(),
            extensions: Vec::new(),
            policies: Policy::defaults(),
            transforms: Vec::new(),
            naming: Box::new(Site::default_name),
            tagging: Box::new(Site::default_tags),
            root: None,
            live: None,
            errors: Vec::new(),
            call: Location::caller(),
        }
    }

    /// Lets the live tree use `B`. A stack called `name` is made from it, as is any with `terrane.blueprint = "name"`.
    #[track_caller]
    pub fn blueprint<B: Blueprint + DeserializeOwned + JsonSchema + 'static>(self, name: &str) -> Self {
        fn load<B: Blueprint + DeserializeOwned + 'static>(value: &serde_json::Value) -> Result<Loaded, Mismatch> {
            let blueprint: B = settings::deserialize(value)?;
            Ok(Box::new(move |stack| blueprint.build(stack)))
        }
        self.register(Recipe::of::<B>(name, Maker::Settings(Schema::of::<B>(), load::<B>)))
    }

    /// Declares the stack `org/env/stack` in Rust, from a blueprint's value or a closure. The live tree's `[terrane]`
    /// keys apply to it.
    #[track_caller]
    pub fn stack<B: Blueprint + Send + Sync + 'static>(mut self, path: &str, blueprint: B) -> Self {
        let name = path.rsplit('/').next().unwrap_or_default();
        let recipe = Recipe::of::<B>(name, Maker::Value(Box::new(move |stack| blueprint.build(stack))));
        self.stacks.push((path.to_owned(), Arc::new(recipe)));
        self
    }

    /// Declares a layer of the live tree in Rust, beneath any file for the same `target`.
    ///
    /// `target` is `""` for all stacks, `org`, `org/env`, `*/*/stack` or `org/env/stack`. `settings` is what the file
    /// would hold, as a `json_expr!` or a `serde_json::Value`.
    #[track_caller]
    pub fn settings(self, target: &str, settings: impl IntoExpr<Any>) -> Self {
        self.add_layer(target, settings.into_expr().known(), Location::caller())
    }

    /// Runs `extension` after the blueprint of each stack that the [`Selector`] matches, to add or edit resources.
    #[track_caller]
    pub fn extend(mut self, selector: &str, extension: impl Fn(&Stack) -> Result<()> + Send + Sync + 'static) -> Self {
        match selector.parse() {
            Ok(selector) => self.extensions.push((selector, Box::new(extension), Location::caller())),
            Err(problem) => self.errors.push(Error::new(problem)),
        }
        self
    }

    /// Holds every stack to `policy`.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policies.push(policy);
        self
    }

    /// Runs `transform` on every block of every stack, after tags and before policies.
    pub fn transform(mut self, transform: impl Fn(&mut Block, &Site) + Send + Sync + 'static) -> Self {
        self.transforms.push(Box::new(transform));
        self
    }

    /// Replaces the naming convention, [`Site::default_name`]. Renaming most cloud resources replaces them.
    pub fn naming(self, naming: impl Fn(&Site, &str) -> String + Send + Sync + 'static) -> Self {
        Self { naming: Box::new(naming), ..self }
    }

    /// Replaces the conventional tags, [`Site::default_tags`].
    pub fn tagging(self, tagging: impl Fn(&Site) -> Vec<(String, String)> + Send + Sync + 'static) -> Self {
        Self { tagging: Box::new(tagging), ..self }
    }

    /// Sets the project's root. Unset, it is the nearest folder with a `Cargo.lock`, from the working folder up.
    ///
    /// The `terrane` command cannot see this, so give it the same output folder with `--out`.
    pub fn root(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// Sets the live tree's folder, relative to the project's root. Unset, it is `live`.
    pub fn live(self, folder: impl Into<PathBuf>) -> Self {
        Self { live: Some(folder.into()), ..self }
    }

    /// Does what the program's arguments ask, and prints the summary or the errors. Return this from `main`.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os().skip(1))
    }

    /// Like [`run`](Self::run), with other arguments.
    pub fn run_with(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> ExitCode {
        synth::command::run(self, arguments.into_iter().map(Into::into).collect())
    }

    /// Synthesises as [`run_with`](Self::run_with) does, but prints nothing, and so takes no option that only prints.
    pub fn synth(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Result<Summary, Errors> {
        synth::command::synthesize(self, arguments.into_iter().map(Into::into).collect())
    }

    fn register(mut self, recipe: Recipe) -> Self {
        let (name, call) = (recipe.name.clone(), recipe.call);
        if terrane_common::check_name(&name).is_err() {
            self.errors.push(Error::at(
                call,
                format!("`{name}` cannot name a blueprint; use ASCII letters, digits, `-` and `_`"),
            ));
        } else if let Some(earlier) = self.blueprints.insert(name.clone(), Arc::new(recipe)) {
            self.errors.push(
                Error::at(call, format!("two blueprints are named `{name}`")).see(earlier.call, "the other is here"),
            );
        }
        self
    }

    fn add_layer(mut self, target: &str, settings: Option<serde_json::Value>, call: Caller) -> Self {
        let added = match settings.map(|settings| Setting::from_json(&settings, &call.into())) {
            Some(settings @ Setting { shape: Shape::Table(_), .. }) => self.tree.add(target, settings),
            _ => Err(Error::at(call, "settings must be an object of literal values")),
        };
        self.errors.extend(added.err());
        self
    }
}

impl Default for App {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl Recipe {
    #[track_caller]
    fn of<B: Blueprint>(name: &str, maker: Maker) -> Self {
        Self {
            name: name.to_owned(),
            type_name: std::any::type_name::<B>(),
            version: B::VERSION,
            maker,
            call: Location::caller(),
        }
    }

    pub fn schema(&self) -> Option<&Schema> {
        match &self.maker {
            Maker::Settings(schema, _) => Some(schema),
            Maker::Value(_) => None,
            Maker::Folder(folder) => folder.schema(),
        }
    }
}
