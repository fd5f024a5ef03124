//! Finding the engine's program, and the environment that it runs in.

use std::{
    env,
    path::{self, Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::project::{
    key,
    provider_locks::{self, ENGINES},
};

#[derive(Clone, clap::Args)]
pub struct EngineChoice {
    /// `terraform`, `tofu`, or the path of either [default: the one that has files in provider-locks/, or else the first on PATH]
    #[arg(long, env = "TERRANE_ENGINE", hide_env_values = true, value_name = "PROGRAM")]
    engine: Option<PathBuf>,
}

impl EngineChoice {
    /// The engine that the user named. By default it is the one with files in the folder `locks`, or the first on PATH.
    pub fn find_program(&self, locks: &Path) -> Result<PathBuf> {
        if let Some(named) = &self.engine {
            let found = which::which(named).ok();
            let found = found.with_context(|| format!("cannot find the engine `{}`. Check PATH", named.display()))?;
            return Ok(path::absolute(found)?);
        }
        // A team that has locked providers for one engine must not get the other just because it is installed.
        let locked = provider_locks::locked_engines(locks);
        let candidates = if locked.is_empty() { &ENGINES[..] } else { &locked };
        let found = candidates.iter().find_map(|name| which::which(name).ok());
        found.with_context(|| format!("cannot find {} on PATH. Install it, or pass --engine", candidates.join(" or ")))
    }
}

/// A command for the engine at `program`, to run on the user's stacks.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // Another workspace would mean a different state from the one that `stacks.lock` records.
    command.env("TF_IN_AUTOMATION", "1").env_remove("TF_WORKSPACE").env_remove("TF_DATA_DIR");
    command.env_remove(key::VARIABLE);
    command
}

/// A command for a scratch configuration. It ignores `TF_CLI_ARGS`, which is meant for the user's stacks.
pub fn scratch_command(program: &Path) -> Command {
    let mut command = command(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TF_CLI_ARGS")) {
        command.env_remove(name);
    }
    command
}
