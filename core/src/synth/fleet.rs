//! Every stack of a project, with its layers, blueprint and state, before any is built.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use terrane_common::{SourceLocation, StackPath, text::sorted};

use super::{Slot, broken::Confined, paths::Paths, slot::place_in};
use crate::{
    App, Error, Site,
    app::Recipe,
    live::{
        Config, Feature, Layer, Level, Setting, Shape, TERRANE, Tree,
        schema::{Schema, View},
        settings,
    },
    policy,
};

pub(crate) struct Fleet {
    pub app: App,
    pub paths: Paths,
    /// Sorted by path.
    pub slots: Vec<Slot>,
    pub config_schema: Schema,
    /// Whether an import from a stack that does not exist is let through, as it is in a test of one blueprint.
    pub assume_producers: bool,
    /// With `--keep-going`, the errors in settings that leave other stacks alone.
    pub(super) confined: Option<Confined>,
    /// The stacks that are declared, and that such errors leave out.
    pub(super) unread: Vec<StackPath>,
    /// What is left to delete of the stacks that `--retired` names.
    pub(super) leftovers: Vec<String>,
    pub folders: crate::adopt::Folders,
    /// What is never copied into the output. It is worked out for the first copy.
    pub private: std::sync::OnceLock<crate::content::Private>,
}

/// What declares a stack: a place, and a blueprint's value if that is in Rust.
type Declared = BTreeMap<StackPath, (SourceLocation, Option<Arc<Recipe>>)>;

impl Fleet {
    /// The stacks of the app and its tree. One that has an error is left out.
    pub fn new(app: App, paths: Paths, errors: &mut Vec<Error>) -> Self {
        Self::with(app, paths, None, errors)
    }

    /// Like [`new`](Self::new). Given the errors of the files that could not be read, it keeps those and others like
    /// them in [`confined`](Self::confined).
    pub(super) fn with(mut app: App, paths: Paths, unreadable: Option<ByTarget>, errors: &mut Vec<Error>) -> Self {
        errors.append(&mut app.errors);
        let mut fleet = Self {
            app,
            paths,
            slots: Vec::new(),
            config_schema: Schema::of::<Config>(),
            assume_producers: false,
            confined: unreadable.is_some().then(Confined::new),
            unread: Vec::new(),
            leftovers: Vec::new(),
            folders: Default::default(),
            private: Default::default(),
        };
        let mut confined = unreadable.unwrap_or_default();
        let mut environments = HashMap::new();
        let declared = fleet.declared(&mut environments, &mut confined, errors);
        refuse_same_but_for_case(&declared, errors);
        for (path, (place, recipe)) in declared {
            match fleet.slot(&path, place, recipe, &mut environments) {
                Ok(slot) => fleet.slots.push(slot),
                Err(found) => confined.push((path.to_string(), found)),
            }
        }
        // The slots have named the folders of HCL, whose variables are settings too.
        for (target, layers) in &fleet.app.tree.0 {
            let mut found = Vec::new();
            layers.iter().for_each(|layer| fleet.check_layer(layer, &mut found));
            confined.extend((!found.is_empty()).then(|| (target.clone(), found)));
        }
        for (target, found) in confined {
            fleet.unread.extend(target.parse::<StackPath>());
            fleet.report(&target, found, errors);
        }
        let (unread, slots): (Vec<_>, _) =
            std::mem::take(&mut fleet.slots).into_iter().partition(|slot| fleet.is_unread(&slot.site.path));
        fleet.unread.extend(unread.iter().map(|slot| slot.site.path.clone()));
        fleet.slots = slots;
        fleet
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.slots.binary_search_by(|slot| slot.site.path().cmp(path)).ok()
    }

    /// Like [`find`](Self::find), for a path that the user gave.
    pub fn index_of(&self, path: &str) -> Result<usize, Error> {
        let paths = self.slots.iter().map(|slot| slot.site.path());
        self.find(path)
            .ok_or_else(|| Error::without_location(format!("there is no stack `{path}`")).suggest(path, paths))
    }

    /// Checks what can be told from one layer alone.
    fn check_layer(&self, layer: &Layer, errors: &mut Vec<Error>) {
        if let Some(config) = layer.settings.get(TERRANE) {
            errors.extend(settings::unknown_keys(config.clone(), &self.config_schema, TERRANE));
            let (keys, belongs) = match layer.is_shared() {
                true => (&["blueprint", "names"][..], "a stack's or service's"),
                false => (&["stacks"][..], "an environment's"),
            };
            for (key, given) in config.entries().filter(|(key, _)| keys.contains(&key.as_str())) {
                errors.push(Error::at(&given.place, format!("`terrane.{key}` belongs in {belongs} file")));
            }
        }
        if !layer.is_shared() && layer.unset.is_empty() {
            return;
        }
        let views: Vec<_> = self.app.blueprints.values().filter_map(|recipe| Some(recipe.schema()?.view())).collect();
        for (key, place) in &layer.unset {
            let leads = |view: &View<'_>, path: &str| {
                path.split('.').try_fold(view.clone(), |view, step| view.entry(step)).is_some()
            };
            let is_known = match key.split_once('.') {
                Some((TERRANE, rest)) => leads(&self.config_schema.view(), rest),
                _ => views.iter().any(|view| leads(view, key)) || self.folders.declare(key),
            };
            if !is_known {
                let error = Error::at(place, format!("there is no setting `{key}` to unset"));
                errors.push(error.suggest(key, views.iter().flat_map(View::keys)));
            }
        }
        for (key, given) in layer.settings.entries().filter(|_| layer.is_shared()) {
            if key != TERRANE && !views.iter().any(|view| view.declares(key)) && !self.folders.declare(key) {
                let error = Error::at(&given.place, format!("no blueprint has a setting `{key}`"));
                errors.push(match self.config_schema.view().declares(key) {
                    true => error.help("this is one of Terrane's own keys, so it goes under `[terrane]`"),
                    false => error.suggest(key, views.iter().flat_map(|view| view.keys()).chain([TERRANE])),
                });
            }
        }
    }

    fn declared(&self, environments: &mut Environments, confined: &mut ByTarget, errors: &mut Vec<Error>) -> Declared {
        let (app, mut declared) = (&self.app, Declared::new());
        for (path, recipe) in &app.stacks {
            match path.parse().map(|path| declared.insert(path, (recipe.call.into(), Some(recipe.clone())))) {
                Ok(None) => {}
                Ok(Some((earlier, _))) => errors.push(
                    Error::at(recipe.call, format!("the stack `{path}` is declared twice")).see(earlier, "first here"),
                ),
                Err(problem) => errors.push(Error::at(recipe.call, problem)),
            }
        }
        let mut seen = HashSet::new();
        for (target, layer) in app.tree.0.iter().filter_map(|(target, layers)| Some((target, layers.last()?))) {
            if layer.level == Level::Env {
                seen.insert(target.as_str());
            } else if let Ok(path) = target.parse::<StackPath>() {
                seen.insert(&target[..path.environment().len()]);
                declared.entry(path).or_insert((layer.settings.place.clone(), None));
            }
        }
        for environment in seen {
            let (layers, config) = self.environment(environment, environments);
            confined.extend(config.err().map(|found| (environment.to_owned(), found)));
            let Some(listed) = Layer::own_key(&layers, "stacks") else { continue };
            let Shape::List(names) = &listed.shape else {
                errors.push(Error::at(&listed.place, "`terrane.stacks` must be a list of names"));
                continue;
            };
            for name in names {
                let path = name
                    .as_text()
                    .ok_or("a stack's name must be a string".to_owned())
                    .map(|name| format!("{environment}/{name}"));
                match path.and_then(|path| path.parse()) {
                    Ok(path) => drop(declared.entry(path).or_insert((name.place.clone(), None))),
                    Err(problem) => errors.push(Error::at(&name.place, problem)),
                }
            }
        }
        if errors.is_empty() && confined.is_empty() {
            refuse_unused_services(&app.tree, &declared, errors);
        }
        declared
    }

    /// The layers and configuration that every stack of `org/env` starts from.
    fn environment(&self, environment: &str, known: &mut Environments) -> Environment {
        let resolve = || {
            let org = environment.split('/').next().unwrap_or_default();
            let layers: Vec<_> =
                ["", org, environment].iter().flat_map(|target| self.app.tree.layers(target)).cloned().collect();
            let config = self.config(&layers);
            (layers, config)
        };
        known
            .get(environment)
            .cloned()
            .unwrap_or_else(|| known.entry(environment.to_owned()).or_insert_with(resolve).clone())
    }

    fn config(&self, layers: &[Arc<Layer>]) -> Result<Arc<Config>, Vec<Error>> {
        let fallback: SourceLocation = self.app.call.into();
        let mut merged = Setting::empty(fallback.clone());
        layers.iter().for_each(|layer| layer.apply_config(&mut merged));
        let given = merged.remove(&[TERRANE]).unwrap_or(merged);
        let config: Config = settings::load(given, &self.config_schema, &[TERRANE], &settings::deserialize)?;
        let at =
            |key: &str, message: String| Error::at(place_in(layers, &format!("terrane.{key}"), &fallback), message);
        let mut errors = Vec::new();
        for (name, waiver) in &config.waivers {
            let error = |message| at(&format!("waivers.{name}"), message);
            errors.extend(policy::waiver_problem(name, &waiver.reason, &self.app.policies, error));
        }
        if config.engines.is_empty() {
            errors.push(at("engines", "`terrane.engines` must name `terraform`, `opentofu` or both".to_owned()));
        }
        if errors.is_empty() { Ok(Arc::new(config)) } else { Err(errors) }
    }

    fn slot(
        &self,
        path: &StackPath,
        place: SourceLocation,
        value: Option<Arc<Recipe>>,
        known: &mut Environments,
    ) -> Result<Slot, Vec<Error>> {
        let name = path.name();
        let (mut layers, mut config) = self.environment(path.environment(), known);
        let shared = layers.len();
        layers.extend(
            [&format!("*/*/{name}"), path.as_str()].iter().flat_map(|target| self.app.tree.layers(target)).cloned(),
        );
        if layers[shared..].iter().any(|layer| layer.configures()) {
            config = self.config(&layers);
        }
        let config = config?;
        let at = |key: &str, message: String| Error::at(place_in(&layers, &format!("terrane.{key}"), &place), message);

        let named = Layer::own_key(&layers, "blueprint");
        let blueprint = named.map_or(Some(name), Setting::as_text);
        let blueprint =
            blueprint.ok_or_else(|| vec![at("blueprint", "`terrane.blueprint` must be a string".to_owned())])?;
        let recipe = match &config.hcl {
            None => value.or_else(|| self.app.blueprints.get(blueprint).cloned()),
            Some(_) if value.is_some() || named.is_some() => {
                let error = at("hcl.folder", format!("`{path}` is made from both a blueprint and a folder of HCL"));
                return Err(vec![
                    error.help("add Rust to the folder with `App::extend`, or set `terrane.unset = [\"terrane.hcl\"]`"),
                ]);
            }
            Some(hcl) => {
                Some(self.folders.recipe(hcl, self, |message| at("hcl.folder", message)).map_err(|error| vec![error])?)
            }
        };
        if recipe.is_none() && !config.retired {
            let message = format!("there is no blueprint `{blueprint}` for the stack `{path}`");
            let error = Error::at(named.map_or(&place, |named| &named.place), message);
            let error = error.help("register it with `App::blueprint`, or name another in `terrane.blueprint`");
            return Err(vec![error.suggest(blueprint, self.app.blueprints.keys().map(String::as_str))]);
        }
        let state = config.backend.state(Some(path), &self.paths);
        let state = state.map_err(|problem| vec![at(&format!("backend.{}", problem.key), problem.message)])?;
        if let (true, Err((message, help))) = (state.uses_lock_file(), config.engines.support(Feature::LOCK_FILE)) {
            return Err(vec![at("engines", message).help(help)]);
        }
        let call = recipe.as_ref().map_or(self.app.call, |recipe| recipe.call);
        let site = Site { path: path.clone(), config, has_live_tree: true };
        Ok(Slot { site, place, call, layers, recipe, state, earlier_providers: Vec::new(), earlier_reads: Vec::new() })
    }
}

/// Errors, each with the target of the layer whose stacks they stop.
pub(super) type ByTarget = Vec<(String, Vec<Error>)>;
type Environment = (Vec<Arc<Layer>>, Result<Arc<Config>, Vec<Error>>);
type Environments = HashMap<String, Environment>;

fn refuse_unused_services(tree: &Tree, declared: &Declared, errors: &mut Vec<Error>) {
    let names = sorted(&mut declared.keys().map(StackPath::name));
    for (target, layers) in &tree.0 {
        if let Some(name) = target.strip_prefix("*/*/").filter(|name| names.binary_search(name).is_err()) {
            let error =
                Error::at(&layers[0].settings.place, format!("no environment has a stack `{name}` for these settings"));
            errors.push(error.suggest(name, names.iter().copied()));
        }
    }
}

/// Such names are one folder on macOS and Windows.
fn refuse_same_but_for_case(declared: &Declared, errors: &mut Vec<Error>) {
    if !declared.keys().any(|path| path.contains(|c: char| c.is_ascii_uppercase())) {
        return;
    }
    let mut seen = HashMap::new();
    for (path, (place, _)) in declared {
        for folder in path.folders() {
            let (other, other_place) = *seen.entry(folder.to_ascii_lowercase()).or_insert((folder, place));
            if other != folder {
                let error = Error::at(place, format!("`{folder}` and `{other}` differ only in case"));
                errors.push(error.see(other_place, "the other is here").help("rename one of them"));
                break;
            }
        }
    }
}
