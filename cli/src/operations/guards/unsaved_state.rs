//! Keeps a state that the backend refused, where the machine that has it will not last.
//!
//! It goes to a branch of the git remote, encrypted. That outlives a runner and its artifacts, and every checkout asks
//! the remote before it changes a stack.

use anyhow::{Context, Result};
use terrane_common::{StackPath, state::StateLocation};

use crate::{
    engine::Workdir,
    project::{
        Fleet,
        key::{self, Key},
    },
    support::{
        files,
        git::{Branches, Remote, Repository},
    },
};

/// Matches the branches that hold states.
pub const BRANCHES: &str = "terrane-unsaved/*";

/// The means to push a state.
pub struct Rescue {
    repository: Repository,
    key: Key,
}

impl Rescue {
    /// Fails unless a state could be pushed, so that this is known before anything is applied.
    pub fn prepare(fleet: &Fleet) -> Result<Self> {
        let why = "a state that the backend refuses would be lost with this machine";
        let key =
            Key::shared()?.with_context(|| format!("{why}. Set {} to a secret key. {}", key::VARIABLE, key::ADVICE))?;
        let rescue = Self { repository: Repository::around(&fleet.project.working_dir)?, key };
        let pushed = rescue.put(&BRANCHES.replace('*', "test"), "", b"", true);
        pushed.with_context(|| format!("{why}. Let this job push the branches {BRANCHES}"))?;
        Ok(rescue)
    }

    /// Pushes the state that the stack's apply left in the private folder. Returns what to do next.
    pub fn push(&self, workdir: &Workdir) -> Result<String> {
        let (stack, branch) = (&workdir.stack, branch(&workdir.stack, &workdir.entry.state));
        let sealed = self.key.encrypt(&files::read(&workdir.unsaved_state_file())?)?;
        let message = format!("Keep the state of {stack}, encrypted\n\nRun `terrane restore {stack}`.\n");
        self.put(&branch, &message, &sealed, false)?;
        Ok(advice(stack, &branch))
    }

    fn put(&self, branch: &str, message: &str, contents: &[u8], pretend: bool) -> Result<()> {
        Remote::of(&self.repository)?.context("the repository has no remote")?.put(branch, message, contents, pretend)
    }
}

/// Why `stack` may not be changed, if the remote's `branches` hold its true state.
pub fn objection(stack: &StackPath, state: &StateLocation, branches: &Branches) -> Option<String> {
    let branch = branch(stack, state);
    branches.commits.contains_key(&branch).then(|| advice(stack, &branch))
}

/// The branch for `state`, which is that of `stack`. Another project in the repository may have a stack of the same name.
pub fn branch(stack: &StackPath, state: &StateLocation) -> String {
    BRANCHES.replace('*', &format!("{stack}-{}", &files::digest(state.as_str())[..8]))
}

fn advice(stack: &StackPath, branch: &str) -> String {
    format!(
        "an apply could not save its state, which is now in the git branch {branch}, encrypted. \
         Run `terrane restore {stack}` with the same {}",
        key::VARIABLE
    )
}
