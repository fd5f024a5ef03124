//! The program that a project's `synth` binary is.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    panic::Location,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    Any, Block, Blueprint, Error, Errors, IntoExpr, Policy, Result, Site, Stack,
    error::Caller,
    files::GivenPaths,
    live::{
        Setting, Shape, Tree,
        schema::Schema,
        settings::{self, Mismatch},
    },
    passes::Conventions,
    synth::{self, Builder, Loaded, Options, Preview, Program, Registration, Summary},
};

/// A project's blueprints, conventions and policies. [`run`](Self::run) synthesises every stack of the live tree.
#[must_use = "an app does nothing until it is run"]
pub struct App(Program);

impl App {
    /// An app with no blueprint yet, the default conventions, and the policies that linked crates turn on.
    #[track_caller]
    pub fn new() -> Self {
        Self(Program {
            blueprints: BTreeMap::new(),
            stacks: Vec::new(),
            tree: Tree::default(),
            extensions: Vec::new(),
            naming: Arc::new(Site::default_name),
            conventions: Conventions {
                tagging: Box::new(Site::default_tags),
                transforms: Vec::new(),
                policies: Policy::defaults(),
            },
            paths: GivenPaths::default(),
            errors: Vec::new(),
            call: Location::caller(),
        })
    }

    /// Lets the live tree use `B`. A stack called `name` is made from it, as is any with `terrane.blueprint = "name"`.
    #[track_caller]
    pub fn blueprint<B: Blueprint + DeserializeOwned + JsonSchema + 'static>(self, name: &str) -> Self {
        fn load<B: Blueprint + DeserializeOwned + 'static>(value: &serde_json::Value) -> Result<Loaded, Mismatch> {
            let blueprint: B = settings::deserialize(value)?;
            Ok(Box::new(move |stack| blueprint.build(stack)))
        }
        self.register(registration::<B>(name, Builder::Settings(Schema::of::<B>(), load::<B>)))
    }

    /// Declares the stack `org/env/stack` in Rust, from a blueprint's value or a closure. The live tree's `[terrane]`
    /// keys apply to it.
    #[track_caller]
    pub fn stack<B: Blueprint + Send + Sync + 'static>(mut self, path: &str, blueprint: B) -> Self {
        let name = path.rsplit('/').next().unwrap_or_default();
        let blueprint = registration::<B>(name, Builder::Value(Box::new(move |stack| blueprint.build(stack))));
        self.0.stacks.push((path.to_owned(), Arc::new(blueprint)));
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

    /// Runs `extension` after the blueprint of each stack that the [`Selector`](crate::Selector) matches, to add or edit resources.
    #[track_caller]
    pub fn extend(mut self, selector: &str, extension: impl Fn(&Stack) -> Result<()> + Send + Sync + 'static) -> Self {
        match selector.parse() {
            Ok(selector) => self.0.extensions.push((selector, Box::new(extension), Location::caller())),
            Err(problem) => self.0.errors.push(Error::new(problem)),
        }
        self
    }

    /// Checks every stack against `policy`.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.0.conventions.policies.push(policy);
        self
    }

    /// Runs `transform` on every block of every stack, after tags and before policies.
    pub fn transform(mut self, transform: impl Fn(&mut Block, &Site) + Send + Sync + 'static) -> Self {
        self.0.conventions.transforms.push(Box::new(transform));
        self
    }

    /// Replaces the naming convention, [`Site::default_name`]. Renaming most cloud resources replaces them.
    pub fn naming(mut self, naming: impl Fn(&Site, &str) -> String + Send + Sync + 'static) -> Self {
        self.0.naming = Arc::new(naming);
        self
    }

    /// Replaces the conventional tags, [`Site::default_tags`].
    pub fn tagging(mut self, tagging: impl Fn(&Site) -> Vec<(String, String)> + Send + Sync + 'static) -> Self {
        self.0.conventions.tagging = Box::new(tagging);
        self
    }

    /// Sets the project's root. By default, it is the nearest folder with a `Cargo.lock`, from the working folder up.
    ///
    /// The `terrane` command cannot see this, so give it the same output folder with `--out`.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.paths.root = Some(folder.into());
        self
    }

    /// Sets the live tree's folder, relative to the project's root. By default, it is `live`.
    pub fn live(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.paths.live = Some(folder.into());
        self
    }

    /// Does what the program's arguments ask, and prints the summary or the errors. Return this from `main`.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os().skip(1))
    }

    /// Like [`run`](Self::run), with other arguments.
    pub fn run_with(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> ExitCode {
        synth::run_command(self.0, arguments.into_iter().map(Into::into).collect())
    }

    /// Synthesises as [`run_with`](Self::run_with) does, but prints nothing, and so takes no option that only prints.
    pub fn synth(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Result<Summary, Errors> {
        synth::run_silently(self.0, arguments.into_iter().map(Into::into).collect())
    }

    /// Checks a plan of the stack at `path` against the policies, as `--check-plan` does, but prints nothing. `file` has
    /// the output of `show -json`.
    pub fn check_plan(self, path: &str, file: impl AsRef<Path>) -> Result<(), Errors> {
        synth::check_plan(self.0, &Options::default(), path, file.as_ref())
    }

    /// Builds the one stack at `path` in memory. What it imports is not checked.
    ///
    /// Files are read only if [`live`](Self::live) names their folder.
    pub fn preview(self, path: &str) -> Result<Preview, Errors> {
        Preview::new(self.0, path)
    }

    fn register(mut self, blueprint: Registration) -> Self {
        let (name, call) = (blueprint.name.clone(), blueprint.call);
        if terrane_common::check_name(&name).is_err() {
            self.0.errors.push(Error::at(
                call,
                format!("`{name}` cannot name a blueprint; use ASCII letters, digits, `-` and `_`"),
            ));
        } else if let Some(earlier) = self.0.blueprints.insert(name.clone(), Arc::new(blueprint)) {
            self.0.errors.push(
                Error::at(call, format!("two blueprints are named `{name}`")).see(earlier.call, "the other is here"),
            );
        }
        self
    }

    fn add_layer(mut self, target: &str, settings: Option<serde_json::Value>, call: Caller) -> Self {
        let added = match settings.map(|settings| Setting::from_json(&settings, &call.into())) {
            Some(settings @ Setting { shape: Shape::Table(_), .. }) => self.0.tree.add(target, settings),
            _ => Err(Error::at(call, "settings must be an object of literal values")),
        };
        self.0.errors.extend(added.err());
        self
    }
}

impl Default for App {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

#[track_caller]
fn registration<B: Blueprint>(name: &str, builder: Builder) -> Registration {
    let (name, type_name) = (name.to_owned(), std::any::type_name::<B>());
    Registration { name, type_name, version: B::VERSION, builder, call: Location::caller() }
}
