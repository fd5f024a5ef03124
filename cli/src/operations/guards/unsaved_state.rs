//! Keeps a state that could not be saved to its backend, on a machine that will be discarded, such as a CI runner.
//!
//! The state is encrypted and pushed to a branch of the git remote. That outlives the runner and its artifacts, and
//! every checkout looks for such a branch before it changes a stack.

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

/// Pushes unsaved states to the git remote.
pub struct StatePusher {
    repository: Repository,
    key: Key,
}

impl StatePusher {
    /// Fails unless a state could be pushed, so that this is known before anything is applied.
    pub fn prepare(fleet: &Fleet) -> Result<Self> {
        let why = "if a state could not be saved to its backend, it would be lost with this machine";
        let key =
            Key::shared()?.with_context(|| format!("{why}. Set {} to a secret key. {}", key::VARIABLE, key::ADVICE))?;
        let state_pusher = Self { repository: Repository::around(&fleet.project.working_dir)?, key };
        let pushed = state_pusher.put(&BRANCHES.replace('*', "test"), "", b"", true);
        pushed.with_context(|| format!("{why}. Let this job push the branches {BRANCHES}"))?;
        Ok(state_pusher)
    }

    /// Pushes the state that the stack's apply left in the private folder. Returns what to do next.
    pub fn push(&self, workdir: &Workdir) -> Result<String> {
        let (stack, branch) = (&workdir.stack, branch(&workdir.stack, &workdir.entry.state));
        let sealed = self.key.encrypt(&files::read(&workdir.unsaved_state_file())?)?;
        let message = format!("Keep the state of {stack}, encrypted\n\nRun `terrane restore {stack}`.\n");
        self.put(&branch, &message, &sealed, false)?;
        Ok(advice(stack, &branch))
    }

    fn put(&self, branch: &str, message: &str, contents: &[u8], dry_run: bool) -> Result<()> {
        Remote::of(&self.repository)?.context("the repository has no remote")?.put(branch, message, contents, dry_run)
    }
}

/// Why `stack` must not be changed, if one of the remote's `branches` has its unsaved state.
pub fn refusal(stack: &StackPath, state: &StateLocation, branches: &Branches) -> Option<String> {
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
