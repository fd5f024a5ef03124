//! The output folder as a graph of stacks, and the places where Terrane keeps things about them.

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

/// Has synth write the stacks that have no errors.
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
    readers: BTreeMap<StackPath, Stacks>,
    /// Each stack's place in an order that has producers before their readers.
    rank: BTreeMap<StackPath, usize>,
    /// On the output folder.
    lock: Option<fs::File>,
    /// On the private folder, which runs with different output folders share.
    private_lock: Option<fs::File>,
}

impl Fleet {
    /// Runs synth, and keeps everybody else out of the output and private folders until the fleet is dropped.
    ///
    /// Stacks with errors do not stop it: see [`check_whole`](Self::check_whole).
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

    /// Runs synth for the chosen stacks, or all, for a command that only looks at the result.
    pub fn read(project: &Project, selectors: &[Selector]) -> Result<Self> {
        let options = (!selectors.is_empty()).then_some([KEEP_GOING, "--"]).into_iter().flatten().map(str::to_owned);
        let fleet =
            Self::read_after(project, &Vec::from_iter(options.chain(selectors.iter().map(Selector::to_string))))?;
        let is_chosen =
            |path: &&StackPath| selectors.is_empty() || selectors.iter().any(|selector| selector.matches(path));
        let chosen = fleet.manifest.broken.keys().filter(is_chosen).cloned().collect();
        fleet.check_whole(&closure(&chosen, |stack| {
            Stacks::from_iter(fleet.manifest.broken[stack].blocked_by.clone())
        }))?;
        Ok(fleet)
    }

    /// Runs synth with `args`, and takes no lock.
    pub fn read_after(project: &Project, args: &[String]) -> Result<Self> {
        let _turn = if project.skip_synth { None } else { project.wait_for_turn()? };
        project.synthesize(args)?;
        Self::load(project, None)
    }

    /// Fails, with synth's errors, if any of `stacks` has errors of its own.
    pub fn check_whole(&self, stacks: &Stacks) -> Result<()> {
        let mut errors = BTreeMap::<&Diagnostic, Vec<&StackPath>>::new();
        for (stack, broken) in &self.manifest.broken {
            broken.errors.iter().for_each(|error| errors.entry(error).or_default().push(stack));
        }
        errors.retain(|_, sharing| sharing.iter().any(|stack| stacks.contains(*stack)));
        for (error, stacks) in &errors {
            console::note(format!("{error}\n  in {}", text::some_of(stacks)));
        }
        ensure!(errors.is_empty(), "synth failed");
        let others = self.manifest.broken.iter().filter(|(_, broken)| !broken.errors.is_empty());
        let others: Vec<_> = others.map(|(stack, _)| stack.as_str()).collect();
        if !others.is_empty() {
            console::note(format!("warning: synth fails for {}. Going on with the others", text::some_of(&others)));
        }
        Ok(())
    }

    /// Whether synth left the stack out, for its own errors or a producer's.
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

    /// The `org/env` that the user named, by its path or by a name that only one has.
    pub fn find_environment(&self, name: &str) -> Result<&str> {
        let name = name.trim_end_matches('/');
        let named = self.paths().filter(|stack| stack.environment() == name || stack.env() == name);
        match Vec::from_iter(BTreeSet::from_iter(named.map(StackPath::environment)))[..] {
            [environment] => Ok(environment),
            [] => {
                bail!("there is no environment `{name}`.{}", suggestion(name, self.paths().map(StackPath::environment)))
            }
            ref several => bail!("`{name}` could be {}. Give the whole path", several.join(" or ")),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &StackPath> {
        self.manifest.stacks.keys()
    }

    /// The stacks whose exports `stack` reads.
    pub fn producers(&self, stack: &StackPath) -> Stacks {
        let producers = self.entry(stack).imports.iter().map(|import| &import.stack);
        producers.filter(|producer| self.manifest.stacks.contains_key(*producer)).cloned().collect()
    }

    /// The stacks that read the exports of `stack`.
    pub fn readers(&self, stack: &StackPath) -> Stacks {
        self.readers.get(stack).cloned().unwrap_or_default()
    }

    /// `stacks` with producers before their readers.
    pub fn in_order<'a>(&self, stacks: impl IntoIterator<Item = &'a StackPath>) -> Vec<&'a StackPath> {
        let mut stacks: Vec<_> = stacks.into_iter().collect();
        stacks.sort_by_cached_key(|stack| (self.rank[*stack], *stack));
        stacks
    }

    /// For each of `stacks`, the length of the longest chain of producers among them that leads to it.
    /// Retired stacks come after all others, because their former readers are not known.
    pub fn waves(&self, stacks: &Stacks) -> BTreeMap<StackPath, usize> {
        let (retired, active): (Vec<_>, Vec<_>) = stacks.iter().partition(|stack| self.entry(stack).retired);
        let mut waves = BTreeMap::new();
        for stack in self.in_order(active) {
            let wave = self.producers(stack).iter().filter_map(|producer| waves.get(producer)).max().map(|w| w + 1);
            waves.insert(stack.clone(), wave.unwrap_or(0));
        }
        let last = waves.values().max().map_or(0, |wave| wave + 1);
        waves.extend(retired.into_iter().map(|stack| (stack.clone(), last)));
        waves
    }

    /// The folder that has the stack's configuration, and that the engine runs in.
    pub fn dir(&self, stack: &StackPath) -> PathBuf {
        self.out.join(stack)
    }

    /// Fails if an earlier release wrote the manifest. It did not record the backends, which an engine run needs.
    pub fn check_format(&self) -> Result<()> {
        let is_old = |entry: &StackEntry| entry.backend.is_none() && !entry.state.as_str().is_empty();
        ensure!(
            !self.manifest.stacks.values().any(is_old),
            "an earlier release of Terrane wrote {}. Run synth again, with the same release as this command",
            files::shown(&self.out)
        );
        Ok(())
    }

    /// The stack's backend. A local state's path is absolute.
    pub fn backend(&self, stack: &StackPath) -> Result<Backend> {
        let backend = self.backend_block(stack)?;
        let local = backend.local_path().map(|path| Backend::local(&paths::clean(self.dir(stack).join(path))));
        Ok(local.unwrap_or_else(|| backend.clone()))
    }

    /// Identifies the stack's state, in the form that other stacks' `terraform_remote_state` blocks use.
    pub fn state_id(&self, stack: &StackPath) -> Result<StateId> {
        self.backend_block(stack).map(Backend::id)
    }

    fn backend_block(&self, stack: &StackPath) -> Result<&Backend> {
        let backend = self.manifest.stacks.get(stack).and_then(|entry| entry.backend.as_ref());
        backend.with_context(|| format!("the manifest has no backend for {stack}. Run synth again"))
    }

    /// A path in the folder that only the owner can enter and that git ignores.
    pub fn private(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home.join(".terrane").join(path)
    }

    pub fn create_private_dir(&self) -> Result<()> {
        let ignore = self.private(".gitignore");
        if !ignore.exists() {
            files::write_private(&ignore, "*\n")?;
        }
        files::restrict(&self.private(""))
    }

    /// A handle on the output folder's lock. A process that inherits it keeps the lock if this one is killed.
    pub fn lock_handle(&self) -> Result<Option<fs::File>> {
        Ok(self.lock.as_ref().map(fs::File::try_clone).transpose()?)
    }

    /// Lets `work` start other Terrane commands, and makes sure that they changed no stack.
    pub fn unlocked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.locks().try_for_each(fs::File::unlock)?;
        let result = work()?;
        if self.locks().any(|lock| lock.try_lock().is_err()) {
            refuse!("another run has started in this project meanwhile");
        }
        self.private_lock.iter().try_for_each(|lock| self.sign(lock))?;
        let now = Manifest::read(&self.out)?;
        let differs =
            |(path, entry): &(&StackPath, &StackEntry)| now.stacks.get(*path).is_none_or(|e| e.hash != entry.hash);
        if let Some((stack, _)) = self.manifest.stacks.iter().filter(|(path, _)| !self.is_broken(path)).find(differs) {
            refuse!("{stack} was synthesised again from other code meanwhile");
        }
        Ok(result)
    }

    fn locks(&self) -> impl Iterator<Item = &fs::File> {
        self.lock.iter().chain(&self.private_lock)
    }

    fn lock_private_dir(&mut self) -> Result<()> {
        self.create_private_dir()?;
        let path = self.private("lock");
        let file = fs::File::options().create(true).read(true).append(true).open(&path);
        let mut file = file.with_context(|| format!("cannot open {}", files::shown(&path)))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                refuse!("another run of terrane is using this project. Wait until it ends")
            }
            result => result.with_context(|| format!("cannot lock {}", files::shown(&path)))?,
        }
        // The engines of a run that was killed hold only the lock of its output folder.
        let mut last = String::new();
        file.read_to_string(&mut last)?;
        if Path::new(&last) != self.out {
            Project { out: last.into(), ..self.project.clone() }.lock_output()?;
        }
        self.sign(&file)?;
        self.private_lock = Some(file);
        Ok(())
    }

    /// Leaves the output folder's path in the private folder's `lock`.
    fn sign(&self, mut lock: &fs::File) -> Result<()> {
        lock.set_len(0)?;
        Ok(lock.write_all(self.out.to_string_lossy().as_bytes())?)
    }

    fn load(project: &Project, lock: Option<fs::File>) -> Result<Self> {
        let file = files::shown(&project.out.join(manifest::MANIFEST_FILE));
        let mut manifest = Manifest::read(&project.out).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("{file} does not exist. Run synth first, or leave out --no-synth"),
            _ => anyhow!("cannot read {file}: {error}. Run synth again, with the same release of Terrane as this"),
        })?;
        let out = project.out.canonicalize()?;
        // These can be named and reported on, though nothing is known of their code.
        for (path, Broken { promote, earlier_imports, .. }) in manifest.broken.clone() {
            manifest.stacks.insert(path, StackEntry { promote, earlier_imports, ..StackEntry::default() });
        }
        for lost in &manifest.lost {
            manifest.stacks.entry(lost.stack.clone()).or_default();
        }

        let mut readers = BTreeMap::<StackPath, Stacks>::new();
        let mut graph = DiGraphMap::<&StackPath, ()>::new();
        for (path, entry) in &manifest.stacks {
            graph.add_node(path);
            for import in &entry.imports {
                graph.add_edge(&import.stack, path, ());
                readers.entry(import.stack.clone()).or_default().insert(path.clone());
            }
        }
        let mut rank = BTreeMap::<StackPath, usize>::new();
        match toposort(&graph, None) {
            Err(cycle) => bail!("{file}: the imports of {} lead back to itself", cycle.node_id()),
            Ok(order) => order.into_iter().for_each(|path| {
                let producers = graph.neighbors_directed(path, petgraph::Incoming);
                let depth = producers.map(|producer| rank[producer] + 1).max().unwrap_or(0);
                rank.insert(path.clone(), depth);
            }),
        }
        let resolve = |path: &str| paths::resolve(&paths::clean(out.join(path)));
        let (home, live) = (resolve(&manifest.home), resolve(&manifest.live));
        Ok(Self { project: project.clone(), manifest, out, home, live, readers, rank, lock, private_lock: None })
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        // Closing is not enough: a provider that outlives its engine may have inherited the handle.
        self.locks().for_each(|lock| drop(lock.unlock()));
    }
}

/// `stacks`, and everything that can be reached from them by repeating `step`.
pub fn closure(stacks: &Stacks, step: impl Fn(&StackPath) -> Stacks) -> Stacks {
    let mut reached = stacks.clone();
    let mut queue: Vec<_> = stacks.iter().cloned().collect();
    while let Some(stack) = queue.pop() {
        queue.extend(step(&stack).into_iter().filter(|next| reached.insert(next.clone())));
    }
    reached
}
