//! The fleet: all the stacks in the output folder, their dependencies, and where Terrane keeps files about them.
//!
//! The private folder is `.terrane/`, beside `stacks.lock`. It has saved plans, logs and providers, and git ignores it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use petgraph::{algo::toposort, graphmap::DiGraphMap};
use terrane_common::{
    Diagnostic, Selector, StackPath,
    manifest::{self, Broken, Manifest, StackEntry},
    paths,
    state::{Backend, StateId},
};

use super::synth::Project;
use crate::support::{
    console,
    exit::refuse,
    files,
    text::{self, suggestion},
};

/// The option that makes synth write the stacks that have no errors.
pub const KEEP_GOING: &str = "--keep-going";

/// Paths of stacks.
pub type Stacks = BTreeSet<StackPath>;

pub struct Fleet {
    pub project: Project,
    pub manifest: Manifest,
    pub out: PathBuf,
    /// The folder of `stacks.lock`.
    pub home: PathBuf,
    pub live: PathBuf,
    dependents: BTreeMap<StackPath, Stacks>,
    /// Each stack's depth in the dependency graph.
    rank: BTreeMap<StackPath, usize>,
    /// The lock on the output folder.
    lock: Option<fs::File>,
    /// The lock on the private folder. Runs with different output folders share that folder.
    private_lock: Option<fs::File>,
}

impl Fleet {
    /// Runs synth, and keeps everybody else out of the output and private folders until the fleet is dropped.
    ///
    /// Stacks with errors do not stop it: see [`check_synth_errors`](Self::check_synth_errors).
    pub fn lock(project: &Project) -> Result<Self> {
        Self::lock_after(project, &[])
    }

    /// The same, with more `args` for synth.
    pub fn lock_after(project: &Project, args: &[String]) -> Result<Self> {
        project.synthesize(&[&[KEEP_GOING.to_owned()], args].concat())?;
        let mut fleet = Self::load(project, project.lock_output()?)?;
        fleet.lock_private_dir()?;
        Ok(fleet)
    }

    /// Runs synth for the selected stacks, or for all if there is no selector. This is for read-only commands.
    pub fn read(project: &Project, selectors: &[Selector]) -> Result<Self> {
        let options = (!selectors.is_empty()).then_some([KEEP_GOING, "--"]).into_iter().flatten().map(str::to_owned);
        let fleet =
            Self::read_after(project, &Vec::from_iter(options.chain(selectors.iter().map(Selector::to_string))))?;
        let is_chosen =
            |path: &&StackPath| selectors.is_empty() || selectors.iter().any(|selector| selector.matches(path));
        let chosen = fleet.manifest.broken.keys().filter(is_chosen).cloned().collect();
        fleet.check_synth_errors(&reachable(&chosen, |stack| {
            Stacks::from_iter(fleet.manifest.broken[stack].blocked_by.clone())
        }))?;
        Ok(fleet)
    }

    /// Runs synth with `args`, and takes no lock.
    pub fn read_after(project: &Project, args: &[String]) -> Result<Self> {
        let _queue = if project.skip_synth { None } else { project.queue_for_output()? };
        project.synthesize(args)?;
        Self::load(project, None)
    }

    /// Fails, with synth's errors, if any of `stacks` has errors of its own.
    pub fn check_synth_errors(&self, stacks: &Stacks) -> Result<()> {
        let mut errors = BTreeMap::<&Diagnostic, Vec<&StackPath>>::new();
        for (stack, broken) in &self.manifest.broken {
            broken.errors.iter().for_each(|error| errors.entry(error).or_default().push(stack));
        }
        errors.retain(|_, sharing| sharing.iter().any(|stack| stacks.contains(*stack)));
        for (error, stacks) in &errors {
            console::note(format!("{error}\n  in {}", text::short_list(stacks)));
        }
        ensure!(errors.is_empty(), "synth failed");
        let others = self.manifest.broken.iter().filter(|(_, broken)| !broken.errors.is_empty());
        let others: Vec<_> = others.map(|(stack, _)| stack.as_str()).collect();
        if !others.is_empty() {
            console::note(format!(
                "warning: synth fails for {}. Continuing with the other stacks",
                text::short_list(&others)
            ));
        }
        Ok(())
    }

    /// Whether synth left the stack out, for its own errors or a dependency's.
    pub fn is_broken(&self, stack: &StackPath) -> bool {
        self.manifest.broken.contains_key(stack)
    }

    /// The entry of a stack that is known to exist.
    pub fn entry(&self, stack: &StackPath) -> &StackEntry {
        &self.manifest.stacks[stack]
    }

    /// The stack that the user named.
    pub fn find(&self, stack: &str) -> Result<StackPath> {
        self.manifest.stacks.get_key_value(stack).map(|(path, _)| path.clone()).with_context(|| {
            let hint = suggestion(stack, self.paths().map(StackPath::as_str));
            format!("there is no stack `{stack}`.{hint} `terrane list` shows them all")
        })
    }

    /// The `org/env` that the user named, by its path or by a unique name.
    pub fn find_environment(&self, name: &str) -> Result<&str> {
        let name = name.trim_end_matches('/');
        let named = self.paths().filter(|stack| stack.environment() == name || stack.env() == name);
        match Vec::from_iter(BTreeSet::from_iter(named.map(StackPath::environment)))[..] {
            [environment] => Ok(environment),
            [] => {
                bail!("there is no environment `{name}`.{}", suggestion(name, self.paths().map(StackPath::environment)))
            }
            ref several => bail!("`{name}` could be {}. Give the full path", several.join(" or ")),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &StackPath> {
        self.manifest.stacks.keys()
    }

    /// The stacks whose exports `stack` reads.
    pub fn dependencies(&self, stack: &StackPath) -> Stacks {
        let dependencies = self.entry(stack).imports.iter().map(|import| &import.stack);
        dependencies.filter(|dependency| self.manifest.stacks.contains_key(*dependency)).cloned().collect()
    }

    /// The stacks that read the exports of `stack`.
    pub fn dependents(&self, stack: &StackPath) -> Stacks {
        self.dependents.get(stack).cloned().unwrap_or_default()
    }

    /// `stacks` in dependency order.
    pub fn in_order<'a>(&self, stacks: impl IntoIterator<Item = &'a StackPath>) -> Vec<&'a StackPath> {
        let mut stacks: Vec<_> = stacks.into_iter().collect();
        stacks.sort_by_cached_key(|stack| (self.rank[*stack], *stack));
        stacks
    }

    /// The depth of each of `stacks` in the graph of their dependencies on each other.
    /// Retired stacks come last, because the stacks that used to depend on them are not known.
    pub fn waves(&self, stacks: &Stacks) -> BTreeMap<StackPath, usize> {
        let (retired, active): (Vec<_>, Vec<_>) = stacks.iter().partition(|stack| self.entry(stack).retired);
        let mut waves = BTreeMap::new();
        for stack in self.in_order(active) {
            let wave =
                self.dependencies(stack).iter().filter_map(|dependency| waves.get(dependency)).max().map(|w| w + 1);
            waves.insert(stack.clone(), wave.unwrap_or(0));
        }
        let last = waves.values().max().map_or(0, |wave| wave + 1);
        waves.extend(retired.into_iter().map(|stack| (stack.clone(), last)));
        waves
    }

    /// The folder that has the stack's configuration, and that the engine runs in.
    pub fn dir(&self, stack: &StackPath) -> PathBuf {
        self.out
            .join(self.manifest.stacks.get(stack).map_or_else(|| stack.to_string(), |entry| entry.path_of(stack, "")))
    }

    /// Fails if an earlier release wrote the manifest. It did not record the backends, which an engine run needs.
    pub fn check_format(&self) -> Result<()> {
        let is_old = |entry: &StackEntry| entry.backend.is_none() && !entry.state.as_str().is_empty();
        ensure!(
            !self.manifest.stacks.values().any(is_old),
            "an earlier release of Terrane wrote {}. Run synth again, with the same release as this command",
            files::display(&self.out)
        );
        Ok(())
    }

    /// The stack's backend. A local state's path is absolute.
    pub fn backend(&self, stack: &StackPath) -> Result<Backend> {
        let backend = self.backend_block(stack)?;
        let local = backend.local_path().map(|path| Backend::local(&paths::clean(self.dir(stack).join(path))));
        Ok(local.unwrap_or_else(|| backend.clone()))
    }

    /// Identifies the stack's state. A local state goes by its absolute path.
    pub fn state_id(&self, stack: &StackPath) -> Result<StateId> {
        Ok(self.backend(stack)?.id())
    }

    /// The state that `reader` reads with a `terraform_remote_state`, whose `block` is from its code or its plan.
    pub fn state_read(&self, reader: &StackPath, block: &serde_json::Value) -> StateId {
        StateId::read_by(block).in_folder(&self.dir(reader))
    }

    /// The state that `reader` read as `recorded` when it was last applied.
    ///
    /// The engine may then have run at another depth in the stack's folder, so a local state is looked for from each.
    pub fn state_read_earlier(&self, reader: &StackPath, recorded: &StateId) -> StateId {
        let now = recorded.in_folder(&self.dir(reader));
        let from_each_depth = std::iter::successors(recorded.local_path(), |path| path.strip_prefix("..").ok());
        let earlier = from_each_depth.map(|path| StateId::local(&self.out.join(reader).join(path)));
        [now.clone()]
            .into_iter()
            .chain(earlier)
            .find(|state| state.local_path().is_some_and(Path::is_file))
            .unwrap_or(now)
    }

    fn backend_block(&self, stack: &StackPath) -> Result<&Backend> {
        let backend = self.manifest.stacks.get(stack).and_then(|entry| entry.backend.as_ref());
        backend.with_context(|| format!("the manifest has no backend for {stack}. Run synth again"))
    }

    /// A path in the private folder.
    pub fn private_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home.join(".terrane").join(path)
    }

    pub fn create_private_dir(&self) -> Result<()> {
        let ignore = self.private_path(".gitignore");
        if !ignore.exists() {
            files::write_private(&ignore, "*\n")?;
        }
        files::restrict(&self.private_path(""))
    }

    /// A handle on the output folder's lock. A process that inherits it keeps the lock if this one is killed.
    pub fn lock_handle(&self) -> Result<Option<fs::File>> {
        Ok(self.lock.as_ref().map(fs::File::try_clone).transpose()?)
    }

    /// Releases the locks while `work` runs, so that it can start other Terrane commands. Fails if they changed a
    /// stack.
    pub fn unlocked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.locks().try_for_each(fs::File::unlock)?;
        let result = work()?;
        if self.locks().any(|lock| lock.try_lock().is_err()) {
            refuse!("another run started in this project while the acceptance command ran");
        }
        self.private_lock.iter().try_for_each(|lock| self.record_output_folder(lock))?;
        let now = Manifest::read(&self.out)?;
        let differs =
            |(path, entry): &(&StackPath, &StackEntry)| now.stacks.get(*path).is_none_or(|e| e.hash != entry.hash);
        if let Some((stack, _)) = self.manifest.stacks.iter().filter(|(path, _)| !self.is_broken(path)).find(differs) {
            refuse!("{stack} was synthesised again from different code while the acceptance command ran");
        }
        Ok(result)
    }

    fn locks(&self) -> impl Iterator<Item = &fs::File> {
        self.lock.iter().chain(&self.private_lock)
    }

    fn lock_private_dir(&mut self) -> Result<()> {
        self.create_private_dir()?;
        let path = self.private_path("lock");
        let file = fs::File::options().create(true).read(true).append(true).open(&path);
        let mut file = file.with_context(|| format!("cannot open {}", files::display(&path)))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                refuse!("another run of terrane is using this project. Wait until it ends")
            }
            result => result.with_context(|| format!("cannot lock {}", files::display(&path)))?,
        }
        // The engines of a run that was killed hold only the lock of its output folder.
        let mut last = String::new();
        file.read_to_string(&mut last)?;
        if Path::new(&last) != self.out {
            Project { out: last.into(), ..self.project.clone() }.lock_output()?;
        }
        self.record_output_folder(&file)?;
        self.private_lock = Some(file);
        Ok(())
    }

    /// Writes the output folder's path to the private folder's `lock` file.
    fn record_output_folder(&self, mut lock: &fs::File) -> Result<()> {
        lock.set_len(0)?;
        Ok(lock.write_all(self.out.to_string_lossy().as_bytes())?)
    }

    fn load(project: &Project, lock: Option<fs::File>) -> Result<Self> {
        let file = files::display(&project.out.join(manifest::MANIFEST_FILE));
        let mut manifest = Manifest::read(&project.out).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("{file} does not exist. Run synth first, or leave out --no-synth"),
            _ => anyhow!("cannot read {file}: {error}. Run synth again, with the same release of Terrane as this"),
        })?;
        let out = project.out.canonicalize()?;
        // Broken and lost stacks get an entry, so that they can be selected and reported on.
        for (path, Broken { promote, earlier_imports, .. }) in manifest.broken.clone() {
            manifest.stacks.insert(path, StackEntry { promote, earlier_imports, ..StackEntry::default() });
        }
        for lost in &manifest.lost {
            manifest.stacks.entry(lost.stack.clone()).or_default();
        }

        let mut dependents = BTreeMap::<StackPath, Stacks>::new();
        let mut graph = DiGraphMap::<&StackPath, ()>::new();
        for (path, entry) in &manifest.stacks {
            graph.add_node(path);
            for import in &entry.imports {
                graph.add_edge(&import.stack, path, ());
                dependents.entry(import.stack.clone()).or_default().insert(path.clone());
            }
        }
        let mut rank = BTreeMap::<StackPath, usize>::new();
        match toposort(&graph, None) {
            Err(cycle) => bail!("{file}: the imports of {} form a cycle", cycle.node_id()),
            Ok(order) => order.into_iter().for_each(|path| {
                let dependencies = graph.neighbors_directed(path, petgraph::Incoming);
                let depth = dependencies.map(|dependency| rank[dependency] + 1).max().unwrap_or(0);
                rank.insert(path.clone(), depth);
            }),
        }
        let resolve = |path: &str| paths::resolve(&paths::clean(out.join(path)));
        let (home, live) = (resolve(&manifest.home), resolve(&manifest.live));
        Ok(Self { project: project.clone(), manifest, out, home, live, dependents, rank, lock, private_lock: None })
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        // Closing is not enough: a provider that outlives its engine may have inherited the handle.
        self.locks().for_each(|lock| drop(lock.unlock()));
    }
}

/// `stacks`, and everything that can be reached from them by repeating `step`.
pub fn reachable(stacks: &Stacks, step: impl Fn(&StackPath) -> Stacks) -> Stacks {
    let mut reached = stacks.clone();
    let mut queue: Vec<_> = stacks.iter().cloned().collect();
    while let Some(stack) = queue.pop() {
        queue.extend(step(&stack).into_iter().filter(|next| reached.insert(next.clone())));
    }
    reached
}
