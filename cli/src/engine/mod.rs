//! Running Terraform or OpenTofu.

mod backend;
mod cache;
mod choice;
mod config;
mod diagnostic;
mod init;
pub mod marks;
mod process;
mod progress;
pub mod provider_locks;
pub mod remote;
mod schedule;
mod state;
mod workdir;

use std::{
    collections::BTreeMap,
    env, fs,
    num::NonZeroUsize,
    path::{self, Path, PathBuf},
    process::Command,
    sync::{Mutex, OnceLock},
    thread,
};

use anyhow::Result;
use terrane_common::StackPath;

pub use self::{
    backend::keeping_private,
    choice::{EngineChoice, NAMES, locked_engines},
    diagnostic::{Diagnostic, EngineFailure, Sources},
    process::{OnInterrupt, supervise},
    progress::Progress,
    state::State,
    workdir::{Workdir, parse_output},
};
use crate::{
    files,
    fleet::{Fleet, Stacks},
    interrupt, key,
    outcome::{Outcome, Outcomes, Status},
    secrets::Declared,
};

/// One plan with the aws provider takes over 600 MB in its largest process.
const BYTES_PER_STACK: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    #[command(flatten)]
    choice: EngineChoice,
    /// How many stacks run at once [default: one for each core, within 1 GB of memory each]
    #[arg(long, short, env = "TERRANE_JOBS", hide_env_values = true, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// How long to wait for a state that somebody else has locked
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    lock_timeout: u32,
}

/// One engine, at work on one fleet for the length of one command.
pub struct Engine<'a> {
    pub fleet: &'a Fleet,
    /// One of [`NAMES`].
    pub name: &'static str,
    pub sources: Sources,
    program: PathBuf,
    jobs: usize,
    lock_timeout: String,
    /// The command's name, which its logs and its report are called after.
    pub command: &'static str,
    /// The stacks whose log has been started afresh.
    logged: Mutex<Stacks>,
    provider_cache: PathBuf,
    /// Held while deciding whether providers must be downloaded, and while they are.
    installing: Mutex<()>,
    progress: progress::Progress,
    /// What secrets files may hold, once a stack has needed to know.
    declared: OnceLock<Declared>,
}

impl<'a> Engine<'a> {
    pub fn new(fleet: &'a Fleet, args: &EngineArgs, command: &'static str) -> Result<Self> {
        fleet.check_format()?;
        let program = args.choice.find_program(&provider_locks::root(fleet))?;
        let is_tofu = program.file_name().is_some_and(|name| name.to_string_lossy().contains("tofu"));
        fleet.create_private_dir()?;
        let provider_cache = match env::var_os("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => path::absolute(dir)?,
            None => fleet.private("providers"),
        };
        files::create_private_dir(&provider_cache)?;
        workdir::remove_leftovers(&fleet.out)?;
        interrupt::catch_signals()?;
        Ok(Self {
            fleet,
            name: NAMES[usize::from(is_tofu)],
            sources: Sources::new(&fleet.out),
            program,
            jobs: args.jobs.map_or_else(default_jobs, NonZeroUsize::get),
            lock_timeout: format!("-lock-timeout={}s", args.lock_timeout),
            command,
            logged: Mutex::default(),
            provider_cache,
            installing: Mutex::default(),
            progress: progress::Progress::new(),
            declared: OnceLock::new(),
        })
    }

    /// Does `work` on each stack, several at a time, starting with producers but not waiting for them.
    pub fn each(&self, verb: &str, stacks: &Stacks, work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync) -> Outcomes {
        self.each_after(verb, stacks, |_| Stacks::new(), work)
    }

    /// Does `work` on each stack once it has succeeded on those that `first` gives for that stack.
    pub fn each_after(
        &self,
        verb: &str,
        stacks: &Stacks,
        first: impl Fn(&StackPath) -> Stacks,
        work: impl Fn(&mut Workdir) -> Result<Outcome> + Sync,
    ) -> Outcomes {
        self.progress.begin(verb, stacks.len());
        let outcomes = schedule::run(&self.fleet.in_order(stacks), first, self.jobs, |stack| {
            let task = self.progress.start(stack);
            let result = Workdir::open(self, stack).and_then(|workdir| work(&mut workdir.showing(task.clone())));
            let mut outcome = result.unwrap_or_else(|error| Outcome::from(&error));
            outcome.log = Some(files::shown(&self.log_path(stack)));
            self.progress.finish(&task, outcome.status);
            outcome
        });
        self.progress.end();
        outcomes
    }

    /// Fetches something from each stack. A stack for which that fails has an outcome that says why, and no value.
    pub fn gather<T: Send>(
        &self,
        verb: &str,
        stacks: &Stacks,
        fetch: impl Fn(&mut Workdir) -> Result<T> + Sync,
    ) -> (BTreeMap<StackPath, T>, Outcomes) {
        let values = Mutex::new(BTreeMap::new());
        let outcomes = self.each(verb, stacks, |workdir| {
            let value = fetch(workdir)?;
            values.lock().unwrap().insert(workdir.stack.clone(), value);
            Ok(Status::Ok.into())
        });
        (values.into_inner().unwrap(), outcomes)
    }

    /// The flag that makes a command wait for a locked state.
    pub fn lock_timeout(&self) -> &str {
        &self.lock_timeout
    }

    fn log_path(&self, stack: &StackPath) -> PathBuf {
        self.fleet.private("logs").join(stack).join(format!("{}.log", self.command))
    }
}

/// The engine at `program`, for work on the user's own states.
fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // A workspace is another state than the one that `stacks.lock` records.
    command.env("TF_IN_AUTOMATION", "1").env_remove("TF_WORKSPACE").env_remove("TF_DATA_DIR");
    command.env_remove(key::VARIABLE);
    command
}

/// The engine at `program`, for a configuration of Terrane's own, which the user's extra arguments would not fit.
pub fn own_command(program: &Path) -> Command {
    let mut command = command(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TF_CLI_ARGS")) {
        command.env_remove(name);
    }
    command
}

fn default_jobs() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let number = |file: &str, label: &str| -> Option<u64> {
        let text = fs::read_to_string(file).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    let available = number("/proc/meminfo", "MemAvailable:").map(|kilobytes| kilobytes * 1024);
    let memory = available.into_iter().chain(number("/sys/fs/cgroup/memory.max", "")).min();
    memory.map_or(cores, |bytes| cores.min((bytes / BYTES_PER_STACK) as usize)).max(1)
}
