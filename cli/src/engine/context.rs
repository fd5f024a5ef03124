//! The engine's settings, and what all the stacks share during one command.

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
    thread,
};

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use terrane_common::StackPath;
use walkdir::WalkDir;

use super::{cache::ProviderCache, diagnostic::SourceMaps, host::Host, program::EngineChoice, progress::Progress};
use crate::{
    project::{
        Fleet, Stacks,
        provider_locks::{self, ENGINES},
        secrets::declared::DeclaredVariables,
    },
    support::{files, interrupt},
};

/// How the name of a scratch folder starts.
pub(super) const SCRATCH_PREFIX: &str = ".terrane-scratch-";
/// The memory of one stack with the aws provider, with the provider host and without it.
const BYTES_WITH_HOST: u64 = 400 << 20;
const BYTES_WITHOUT_HOST: u64 = 1 << 30;
/// A stack mostly waits for the network, so several share a core.
const JOBS_PER_CORE: usize = 4;
/// Each makes up to ten calls at once, and clouds limit the rate of calls.
const MOST_JOBS: usize = 16;

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    #[command(flatten)]
    pub choice: EngineChoice,
    /// How many stacks run at once [default: four for each core, at most 16, and no more than fit in the free memory]
    #[arg(long, short, env = "TERRANE_JOBS", hide_env_values = true, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// Let the engine start its own providers. This is slower
    #[arg(long, env = "TERRANE_NO_PROVIDER_HOST", hide_env_values = true, value_parser = BoolishValueParser::new())]
    no_provider_host: bool,
    /// How long to wait for a state lock
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    lock_timeout: u32,
}

/// The engine (Terraform or OpenTofu), set up for one command on one fleet.
pub struct Engine<'a> {
    pub fleet: &'a Fleet,
    /// One of [`ENGINES`].
    pub name: &'static str,
    pub sources: SourceMaps,
    pub(super) program: PathBuf,
    jobs: Option<NonZeroUsize>,
    lock_timeout: String,
    /// The command's name. Its logs and its report are named after it.
    pub command: &'static str,
    /// The stacks whose log from an earlier run has been removed.
    pub(super) logged: Mutex<Stacks>,
    pub(super) provider_cache: ProviderCache,
    pub(super) host: Host,
    /// Held while deciding whether providers must be downloaded, and while they are.
    pub(super) installing: Mutex<()>,
    pub(super) progress: Progress,
    /// The variables that secrets files may set. It is computed on first use.
    pub(super) declared: OnceLock<DeclaredVariables>,
}

impl<'a> Engine<'a> {
    pub fn new(fleet: &'a Fleet, args: &EngineArgs, command: &'static str) -> Result<Self> {
        fleet.check_format()?;
        let program = args.choice.find_program(&provider_locks::root(fleet))?;
        let is_tofu = program.file_name().is_some_and(|name| name.to_string_lossy().contains("tofu"));
        fleet.create_private_dir()?;
        let provider_cache = ProviderCache::open(fleet)?;
        remove_scratch_folders(&fleet.out)?;
        interrupt::catch_signals()?;
        Ok(Self {
            fleet,
            name: ENGINES[usize::from(is_tofu)],
            sources: SourceMaps::new(&fleet.out),
            program,
            jobs: args.jobs,
            lock_timeout: format!("-lock-timeout={}s", args.lock_timeout),
            command,
            logged: Mutex::default(),
            provider_cache,
            host: Host::new(fleet.private_path("host"), !args.no_provider_host),
            installing: Mutex::default(),
            progress: Progress::new(),
            declared: OnceLock::new(),
        })
    }

    /// The flag that makes a command wait for a locked state.
    pub fn lock_timeout(&self) -> &str {
        &self.lock_timeout
    }

    /// How many stacks may do `verb` at once.
    pub(super) fn jobs(&self, verb: &str) -> usize {
        let is_hosted = self.host.is_on() && !["apply", "exec"].contains(&verb);
        let bytes = if is_hosted { BYTES_WITH_HOST } else { BYTES_WITHOUT_HOST };
        self.jobs.map_or_else(|| default_jobs(bytes), NonZeroUsize::get)
    }

    pub(super) fn log_path(&self, stack: &StackPath) -> PathBuf {
        self.fleet.private_path("logs").join(stack).join(format!("{}.log", self.command))
    }
}

fn default_jobs(bytes_per_job: u64) -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let number = |file: &str, label: &str| -> Option<u64> {
        let text = fs::read_to_string(file).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    let available = number("/proc/meminfo", "MemAvailable:").map(|kilobytes| kilobytes * 1024);
    let memory = available.into_iter().chain(number("/sys/fs/cgroup/memory.max", "")).min();
    // Where the memory is not known, a gigabyte for each core is taken to be free.
    let memory = memory.unwrap_or(cores as u64 * BYTES_WITHOUT_HOST);
    (cores * JOBS_PER_CORE).min((memory / bytes_per_job) as usize).clamp(1, MOST_JOBS)
}

/// Removes the scratch folders of runs that were killed, since they can hold copies of states.
fn remove_scratch_folders(out: &Path) -> Result<()> {
    let entries = WalkDir::new(out).min_depth(3).max_depth(3).into_iter().flatten();
    for leftover in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)) {
        fs::remove_dir_all(leftover.path())
            .with_context(|| format!("cannot remove {}", files::display(leftover.path())))?;
    }
    Ok(())
}
