//! Every stack of a project, with its layers, blueprint and state, before any is built.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Deref,
    sync::Arc,
};

use terrane_common::{SourceLocation, StackPath, text::sorted};

use terrane_common::stacks_lock::Moved;

use super::{
    hcl_folders::HclFolders,
    program::{Program, Registration},
};
use crate::{
    Error,
    authoring::{Context, Producers},
    files::{Paths, Private},
    live::{
        Config, Feature, Layer, Level, Setting, Shape, Site, StackSettings, TERRANE, Tree, location_in,
        schema::{Schema, View},
        settings,
    },
    passes,
};

/// Every stack of a project.
pub(super) struct Fleet {
    pub program: Program,
    pub paths: Paths,
    /// Sorted by path.
    pub stacks: Vec<StackSpec>,
    pub config_schema: Schema,
    /// With `--keep-going`, the errors in settings that leave other stacks alone.
    pub layer_errors: Option<LayerErrors>,
    /// The stacks that are declared, and that such errors leave out.
    pub left_out: Vec<StackPath>,
    /// What is left to delete of the stacks that `--retired` names.
    pub leftovers: Vec<String>,
    pub folders: HclFolders,
    has_live_tree: bool,
}

/// One stack that is yet to be built.
pub(super) struct StackSpec {
    pub settings: Arc<StackSettings>,
    /// None only for a retired stack whose blueprint is gone.
    pub blueprint: Option<Arc<Registration>>,
    /// Providers that the lock file says it has used.
    pub earlier_providers: Vec<String>,
    /// The stacks of other environments that the lock file says it has imported from. Its state may still read them.
    pub earlier_reads: Vec<StackPath>,
    /// What the lock file says has been moved out of it or into it.
    pub moved: Vec<Moved>,
}

/// The errors that stop only the stacks that one layer of the live tree applies to, by `org`, `org/env`, `*/*/stack` or
/// `org/env/stack`.
type LayerErrors = HashMap<String, Vec<Error>>;

/// What declares a stack: a place, and a blueprint's value if that is in Rust.
type Declared = BTreeMap<StackPath, (SourceLocation, Option<Arc<Registration>>)>;

impl Fleet {
    /// The stacks of the app and its tree. One that has an error is left out.
    ///
    /// Given the errors of the files that could not be read, it keeps those and others like them in
    /// [`layer_errors`](Self::layer_errors).
    pub fn new(
        mut program: Program,
        paths: Paths,
        unreadable: Option<ByTarget>,
        has_live_tree: bool,
        errors: &mut Vec<Error>,
    ) -> Self {
        errors.append(&mut program.errors);
        let mut fleet = Self {
            program,
            paths,
            stacks: Vec::new(),
            config_schema: Schema::of::<Config>(),
            layer_errors: unreadable.is_some().then(LayerErrors::new),
            left_out: Vec::new(),
            leftovers: Vec::new(),
            folders: Default::default(),
            has_live_tree,
        };
        let mut layer_errors = unreadable.unwrap_or_default();
        let mut environments = HashMap::new();
        let declared = fleet.declared(&mut environments, &mut layer_errors, errors);
        refuse_same_but_for_case(&declared, errors);
        for (path, (location, blueprint)) in declared {
            match fleet.spec(&path, location, blueprint, &mut environments) {
                Ok(spec) => fleet.stacks.push(spec),
                Err(found) => layer_errors.push((path.to_string(), found)),
            }
        }
        // The stacks have named the folders of HCL, whose variables are settings too.
        for (target, layers) in &fleet.program.tree.0 {
            let mut found = Vec::new();
            layers.iter().for_each(|layer| fleet.check_layer(layer, &mut found));
            layer_errors.extend((!found.is_empty()).then(|| (target.clone(), found)));
        }
        for (target, found) in layer_errors {
            fleet.left_out.extend(target.parse::<StackPath>());
            fleet.report(&target, found, errors);
        }
        let (unread, specs): (Vec<_>, _) =
            std::mem::take(&mut fleet.stacks).into_iter().partition(|spec| fleet.is_left_out(&spec.site.path));
        fleet.left_out.extend(unread.iter().map(|spec| spec.site.path.clone()));
        fleet.stacks = specs;
        fleet
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.stacks.binary_search_by(|spec| spec.site.path().cmp(path)).ok()
    }

    /// Like [`find`](Self::find), for a path that the user gave.
    pub fn index_of(&self, path: &str) -> Result<usize, Error> {
        let paths = self.stacks.iter().map(|spec| spec.site.path());
        self.find(path)
            .ok_or_else(|| Error::without_location(format!("there is no stack `{path}`")).suggest(path, paths))
    }

    /// Notes `found`, which stop the stacks at `target`. They go to `errors` unless synth can go on without those.
    pub fn report(&mut self, target: &str, found: Vec<Error>, errors: &mut Vec<Error>) {
        match &mut self.layer_errors {
            Some(layer_errors) if !target.is_empty() => {
                layer_errors.entry(target.to_owned()).or_default().extend(found)
            }
            _ => errors.extend(found),
        }
    }

    /// Whether the stack at `path`, if there is one, is left out because its settings have errors.
    pub fn is_left_out(&self, path: &StackPath) -> bool {
        has_errors(self.layer_errors.as_ref(), path)
    }

    /// What its stacks are built with. With `trusts_imports`, an import from a stack that does not exist is no error.
    pub fn context(&self, trusts_imports: bool) -> Arc<Context> {
        let stacks: Vec<_> = self.stacks.iter().map(|spec| spec.settings.clone()).collect();
        // Most stacks share their environment's configuration.
        let configs = stacks.chunk_by(|a, b| Arc::ptr_eq(&a.site.config, &b.site.config));
        let remotes = configs.flat_map(|stacks| stacks[0].site.config.remotes.values());
        let foreign: Vec<_> = remotes.filter_map(|remote| remote.state(None, &self.paths).ok()).collect();
        let mut states = stacks.iter().map(|stack| &stack.state).chain(&foreign).map(|state| &state.location);
        let private = Private::new(&self.paths, self.program.tree.links(), &mut states);
        let layer_errors = self.layer_errors.clone();
        let may_be_missing = move |path: &StackPath| trusts_imports || has_errors(layer_errors.as_ref(), path);
        let producers = Producers::new(stacks, Box::new(may_be_missing));
        Arc::new(Context { paths: self.paths.clone(), private, naming: self.program.naming.clone(), producers })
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
                errors.push(Error::at(&given.location, format!("`terrane.{key}` belongs in {belongs} file")));
            }
        }
        if !layer.is_shared() && layer.unset.is_empty() {
            return;
        }
        let views: Vec<_> =
            self.program.blueprints.values().filter_map(|blueprint| Some(blueprint.schema()?.view())).collect();
        for (key, location) in &layer.unset {
            let leads = |view: &View<'_>, path: &str| {
                path.split('.').try_fold(view.clone(), |view, step| view.entry(step)).is_some()
            };
            let is_known = match key.split_once('.') {
                Some((TERRANE, rest)) => leads(&self.config_schema.view(), rest),
                _ => views.iter().any(|view| leads(view, key)) || self.folders.declare(key),
            };
            if !is_known {
                let error = Error::at(location, format!("there is no setting `{key}` to unset"));
                errors.push(error.suggest(key, views.iter().flat_map(View::keys)));
            }
        }
        for (key, given) in layer.settings.entries().filter(|_| layer.is_shared()) {
            if key != TERRANE && !views.iter().any(|view| view.declares(key)) && !self.folders.declare(key) {
                let error = Error::at(&given.location, format!("no blueprint has a setting `{key}`"));
                errors.push(match self.config_schema.view().declares(key) {
                    true => error.help("this is one of Terrane's own keys, so it goes under `[terrane]`"),
                    false => error.suggest(key, views.iter().flat_map(|view| view.keys()).chain([TERRANE])),
                });
            }
        }
    }

    fn declared(
        &self,
        environments: &mut Environments,
        layer_errors: &mut ByTarget,
        errors: &mut Vec<Error>,
    ) -> Declared {
        let (program, mut declared) = (&self.program, Declared::new());
        for (path, blueprint) in &program.stacks {
            match path.parse().map(|path| declared.insert(path, (blueprint.call.into(), Some(blueprint.clone())))) {
                Ok(None) => {}
                Ok(Some((earlier, _))) => errors.push(
                    Error::at(blueprint.call, format!("the stack `{path}` is declared twice"))
                        .see(earlier, "first here"),
                ),
                Err(problem) => errors.push(Error::at(blueprint.call, problem)),
            }
        }
        let mut seen = HashSet::new();
        for (target, layer) in program.tree.0.iter().filter_map(|(target, layers)| Some((target, layers.last()?))) {
            if layer.level == Level::Env {
                seen.insert(target.as_str());
            } else if let Ok(path) = target.parse::<StackPath>() {
                seen.insert(&target[..path.environment().len()]);
                declared.entry(path).or_insert((layer.settings.location.clone(), None));
            }
        }
        for environment in seen {
            let (layers, config) = self.environment(environment, environments);
            layer_errors.extend(config.err().map(|found| (environment.to_owned(), found)));
            let Some(listed) = Layer::own_key(&layers, "stacks") else { continue };
            let Shape::List(names) = &listed.shape else {
                errors.push(Error::at(&listed.location, "`terrane.stacks` must be a list of names"));
                continue;
            };
            for name in names {
                let path = name
                    .as_text()
                    .ok_or("a stack's name must be a string".to_owned())
                    .map(|name| format!("{environment}/{name}"));
                match path.and_then(|path| path.parse()) {
                    Ok(path) => drop(declared.entry(path).or_insert((name.location.clone(), None))),
                    Err(problem) => errors.push(Error::at(&name.location, problem)),
                }
            }
        }
        if errors.is_empty() && layer_errors.is_empty() {
            refuse_unused_services(&program.tree, &declared, errors);
        }
        declared
    }

    /// The layers and configuration that every stack of `org/env` starts from.
    fn environment(&self, environment: &str, known: &mut Environments) -> Environment {
        let resolve = || {
            let org = environment.split('/').next().unwrap_or_default();
            let layers: Vec<_> =
                ["", org, environment].iter().flat_map(|target| self.program.tree.layers(target)).cloned().collect();
            let config = self.config(&layers);
            (layers, config)
        };
        known
            .get(environment)
            .cloned()
            .unwrap_or_else(|| known.entry(environment.to_owned()).or_insert_with(resolve).clone())
    }

    fn config(&self, layers: &[Arc<Layer>]) -> Result<Arc<Config>, Vec<Error>> {
        let fallback: SourceLocation = self.program.call.into();
        let mut merged = Setting::empty(fallback.clone());
        layers.iter().for_each(|layer| layer.apply_config(&mut merged));
        let given = merged.remove(&[TERRANE]).unwrap_or(merged);
        let config: Config = settings::load(given, &self.config_schema, &[TERRANE], &settings::deserialize)?;
        let at =
            |key: &str, message: String| Error::at(location_in(layers, &format!("terrane.{key}"), &fallback), message);
        let mut errors = Vec::new();
        for (name, waiver) in &config.waivers {
            let error = |message| at(&format!("waivers.{name}"), message);
            errors.extend(passes::waiver_problem(name, &waiver.reason, &self.program.conventions.policies, error));
        }
        if config.engines.is_empty() {
            errors.push(at("engines", "`terrane.engines` must name `terraform`, `opentofu` or both".to_owned()));
        }
        if errors.is_empty() { Ok(Arc::new(config)) } else { Err(errors) }
    }

    fn spec(
        &self,
        path: &StackPath,
        location: SourceLocation,
        value: Option<Arc<Registration>>,
        known: &mut Environments,
    ) -> Result<StackSpec, Vec<Error>> {
        let name = path.name();
        let (mut layers, mut config) = self.environment(path.environment(), known);
        let shared = layers.len();
        layers.extend(
            [&format!("*/*/{name}"), path.as_str()].iter().flat_map(|target| self.program.tree.layers(target)).cloned(),
        );
        if layers[shared..].iter().any(|layer| layer.configures()) {
            config = self.config(&layers);
        }
        let config = config?;
        let at =
            |key: &str, message: String| Error::at(location_in(&layers, &format!("terrane.{key}"), &location), message);

        let named = Layer::own_key(&layers, "blueprint");
        let blueprint = named.map_or(Some(name), Setting::as_text);
        let blueprint =
            blueprint.ok_or_else(|| vec![at("blueprint", "`terrane.blueprint` must be a string".to_owned())])?;
        let registration = match &config.hcl {
            None => value.or_else(|| self.program.blueprints.get(blueprint).cloned()),
            Some(_) if value.is_some() || named.is_some() => {
                let error = at("hcl.folder", format!("`{path}` is made from both a blueprint and a folder of HCL"));
                return Err(vec![
                    error.help("add Rust to the folder with `App::extend`, or set `terrane.unset = [\"terrane.hcl\"]`"),
                ]);
            }
            Some(hcl) => Some(self.folders.get(hcl, &self.paths, self.program.call).ok_or_else(|| {
                let error = at("hcl.folder", "this program was built without support for HCL stacks".to_owned());
                vec![error.help("in Cargo.toml, add `features = [\"hcl\"]` to the `terrane` dependency")]
            })?),
        };
        if registration.is_none() && !config.retired {
            let message = format!("there is no blueprint `{blueprint}` for the stack `{path}`");
            let error = Error::at(named.map_or(&location, |named| &named.location), message);
            let error = error.help("register it with `App::blueprint`, or name another in `terrane.blueprint`");
            return Err(vec![error.suggest(blueprint, self.program.blueprints.keys().map(String::as_str))]);
        }
        let state = config.backend.state(Some(path), &self.paths);
        let state = state.map_err(|problem| vec![at(&format!("backend.{}", problem.key), problem.message)])?;
        if let (true, Err((message, help))) = (state.uses_lock_file(), config.engines.support(Feature::LOCK_FILE)) {
            return Err(vec![at("engines", message).help(help)]);
        }
        let call = registration.as_ref().map_or(self.program.call, |blueprint| blueprint.call);
        let site = Site { path: path.clone(), config, has_live_tree: self.has_live_tree };
        let settings = Arc::new(StackSettings {
            site,
            location,
            call,
            layers,
            state,
            workdir: Default::default(),
            mirrored: Default::default(),
        });
        let (earlier_providers, earlier_reads, moved) = Default::default();
        Ok(StackSpec { settings, blueprint: registration, earlier_providers, earlier_reads, moved })
    }
}

/// Errors, each with the target of the layer whose stacks they stop.
pub(super) type ByTarget = Vec<(String, Vec<Error>)>;
type Environment = (Vec<Arc<Layer>>, Result<Arc<Config>, Vec<Error>>);
type Environments = HashMap<String, Environment>;

impl StackSpec {
    pub fn schema(&self) -> Option<&Schema> {
        self.blueprint.as_ref()?.schema()
    }
}

impl Deref for StackSpec {
    type Target = StackSettings;

    fn deref(&self) -> &StackSettings {
        &self.settings
    }
}

/// Those of the layers that apply to the stack at `path`.
pub(super) fn targets(path: &StackPath) -> impl Iterator<Item = String> {
    path.folders().map(str::to_owned).into_iter().chain([format!("*/*/{}", path.name())])
}

fn has_errors(layer_errors: Option<&LayerErrors>, path: &StackPath) -> bool {
    layer_errors.is_some_and(|all| !all.is_empty() && targets(path).any(|target| all.contains_key(&target)))
}

fn refuse_unused_services(tree: &Tree, declared: &Declared, errors: &mut Vec<Error>) {
    let names = sorted(&mut declared.keys().map(StackPath::name));
    for (target, layers) in &tree.0 {
        if let Some(name) = target.strip_prefix("*/*/").filter(|name| names.binary_search(name).is_err()) {
            let error = Error::at(
                &layers[0].settings.location,
                format!("no environment has a stack `{name}` for these settings"),
            );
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
    for (path, (location, _)) in declared {
        for folder in path.folders() {
            let (other, other_place) = *seen.entry(folder.to_ascii_lowercase()).or_insert((folder, location));
            if other != folder {
                let error = Error::at(location, format!("`{folder}` and `{other}` differ only in case"));
                errors.push(error.see(other_place, "the other is here").help("rename one of them"));
                break;
            }
        }
    }
}
