//! Runs synth on another commit, for `--changed`, `diff --base` and the check that a checkout is up to date.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use terrane_common::{
    StackPath,
    credentials::is_secrets_file,
    manifest::{DEFAULT_OUT, StackEntry},
    stacks_lock,
};

use super::{
    fleet::{self, Fleet, Stacks},
    outside_crates::OutsideCrates,
    provider_locks, secret_files,
    synth::{Project, Synth},
};
use crate::support::{console, files, git::Repository, interrupt};

pub struct BaseCommit {
    /// `None` if the project did not exist yet.
    pub fleet: Option<Fleet>,
    changed_files: BTreeSet<PathBuf>,
    outside_crates: OutsideCrates,
    /// When it was committed, in seconds since 1970.
    time: i64,
    _lock: fs::File,
}

/// The stacks that differ, or may differ, from the merge base with `reference`.
pub fn changed_stacks(current: &Fleet, reference: &str) -> Result<Stacks> {
    let commit = Repository::around(&current.project.working_dir)?.merge_base(reference)?;
    let compare = |base: BaseCommit| match base.outside_change(reference)? {
        Some(change) => bail!(change),
        None => Ok(base.changed_stacks(current, reference)),
    };
    match BaseCommit::synthesize(current, &commit, reference).and_then(compare) {
        Ok(changed) => Ok(changed),
        Err(error) => {
            interrupt::check()?;
            console::note(format!("warning: every stack counts as changed: {error:#}"));
            Ok(current.paths().cloned().collect())
        }
    }
}

/// The files that affect a stack's plan but not its generated configuration. A provider lock counts only if it
/// `existed`, since a new one just records what the first run chose.
pub fn inputs(fleet: &Fleet, stack: &StackPath, existed: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let locks = provider_locks::files_of(fleet, stack).into_iter().filter(|file| existed(file));
    let has_variables = !fleet.entry(stack).variables.is_empty();
    locks.chain(secret_files::files_of(&fleet.live, stack).into_iter().filter(|_| has_variables)).collect()
}

impl BaseCommit {
    /// Checks out `commit` in the private folder and runs synth there. Messages call it `reference`.
    pub fn synthesize(current: &Fleet, commit: &str, reference: &str) -> Result<Self> {
        let repository = Repository::around(&current.project.working_dir)?;
        current.create_private_dir()?;
        // The copy goes under the repository's full path, so that paths starting with `..` stay inside `mirror`.
        let (mirror, file_system) =
            (current.private_path("base/root"), repository.top.ancestors().last().unwrap_or(&repository.top));
        let tree = mirror.join(repository.top.strip_prefix(file_system)?);
        files::create_private_dir(&tree)?;
        let lock = fs::File::create(current.private_path("base/lock"))?;
        lock.lock()?;
        // This run holds the lock, so git's own lock file can only be left from a run that was killed.
        files::remove(&current.private_path("base/index.lock"))?;
        // An untracked stacks.lock from another commit would make synth report that commit's stacks as missing.
        let in_tree = |path: &Path| path.strip_prefix(&repository.top).ok().map(|inside| tree.join(inside));
        if let Some(home) = in_tree(&current.home) {
            files::remove(&home.join(stacks_lock::FILE))?;
        }
        let exported = repository.export(commit, &tree, &current.private_path("base/index"))?;
        // Synth never opens these. Git has decrypted them, and `git-crypt lock` would not reach the copies.
        let is_secret = |file: &&PathBuf| file.file_name().is_some_and(|name| is_secrets_file(&name.to_string_lossy()));
        exported.iter().filter(is_secret).try_for_each(|file| files::remove(file))?;
        let changed_files: BTreeSet<_> = repository.changed_since(commit)?.into_iter().collect();

        let (outside_crates, time) =
            (OutsideCrates::of(&exported, &tree, &repository.top), repository.time_of(commit)?);

        let root = in_tree(&current.project.root).context("the project's root is outside the git repository")?;
        let live = in_tree(&current.live).context("the live tree is outside the git repository")?;
        let has_cargo = root.join("Cargo.toml").exists();
        if !has_cargo && !live.exists() {
            return Ok(Self { fleet: None, changed_files, outside_crates, time, _lock: lock });
        }
        let working_dir = in_tree(&current.project.working_dir).filter(|dir| dir.is_dir()).unwrap_or(root.clone());
        let is_data = |file: &PathBuf| {
            (file.starts_with(&current.live) && file.extension().is_some_and(|extension| extension == "toml"))
                || *file == current.home.join(stacks_lock::FILE)
                || file.starts_with(provider_locks::root(current))
                || file.starts_with(&current.out)
        };
        // A separate target folder stops Cargo from mixing up the two commits' builds.
        let synth = match has_cargo && !changed_files.iter().all(is_data) {
            true => {
                outside_crates.link(&mirror, file_system)?;
                Synth::Cargo { package_dir: working_dir.clone(), target_dir: Some(current.private_path("base/target")) }
            }
            false => current.project.synth.clone(),
        };
        let project = Project {
            // The same location in the tree gives the same relative paths in the generated configuration.
            out: in_tree(&current.out).unwrap_or_else(|| root.join(DEFAULT_OUT)),
            live: live.exists().then_some(live),
            root,
            working_dir,
            synth,
            skip_synth: false,
            locked: false,
            main_branch: None,
        };
        // Nothing is applied from here, so no state can be lost.
        let args = [fleet::KEEP_GOING, "--abandon", "**"].map(str::to_owned);
        let fleet = Fleet::read_after(&project, &args).with_context(|| format!("cannot synthesise {reference}"))?;
        ensure!(
            fleet.home.starts_with(&tree),
            "cannot synthesise {reference}: synth used {} instead of that commit's files. \
             Give it paths relative to the project's root",
            files::display(&fleet.home)
        );
        Ok(Self { fleet: Some(fleet), changed_files, outside_crates, time, _lock: lock })
    }

    /// Describes a change since the commit to a Cargo path dependency outside the repository. Git does not have the
    /// earlier code, so nothing can tell which stacks the change affects.
    pub fn outside_change(&self, reference: &str) -> Result<Option<String>> {
        Ok(self.outside_crates.changed_since(self.time)?.map(|file| {
            let file = files::display(&file);
            format!(
                "{file}, of a path dependency outside the repository, is newer than the merge base with {reference}"
            )
        }))
    }

    /// The stacks that are new, or whose files, promotion, committed secrets or locked providers differ.
    pub fn changed_stacks(&self, current: &Fleet, reference: &str) -> Stacks {
        for (stack, why) in current.paths().filter_map(|stack| Some((stack, self.failure(stack)?))) {
            console::note(format!(
                "warning: {stack} counts as changed, since it cannot be synthesised at {reference}: {why}"
            ));
        }
        let differs = |stack: &&StackPath| {
            let now = current.entry(stack);
            self.entry(stack).is_none_or(|before| (&before.hash, &before.promote) != (&now.hash, &now.promote))
        };
        let changed = |stack: &&StackPath| differs(stack) || !self.changed_inputs(current, stack).is_empty();
        current.paths().filter(changed).cloned().collect()
    }

    /// Those of the stack's [`inputs`] that have changed.
    pub fn changed_inputs(&self, current: &Fleet, stack: &StackPath) -> Vec<PathBuf> {
        let existed = |file: &Path| {
            let before = self.fleet.as_ref().zip(file.strip_prefix(&current.home).ok());
            self.changed_files.contains(file) && before.is_some_and(|(base, file)| base.home.join(file).exists())
        };
        let mut inputs = inputs(current, stack, existed);
        inputs.retain(|file| self.changed_files.contains(file));
        inputs
    }

    /// The stack's entry, if the commit has it and it can be synthesised there.
    pub fn entry(&self, stack: &StackPath) -> Option<&StackEntry> {
        self.fleet.as_ref().filter(|fleet| !fleet.is_broken(stack))?.manifest.stacks.get(stack)
    }

    /// Why synth fails for the stack at that commit. One cause is a file that git ignores.
    pub fn failure(&self, stack: &StackPath) -> Option<String> {
        let broken = self.fleet.as_ref()?.manifest.broken.get(stack)?;
        let own = broken.errors.first().and_then(|error| error.message.lines().next()).unwrap_or_default();
        let blocked = broken
            .blocked_by
            .as_ref()
            .map(|dependency| format!("it depends on {dependency}, which cannot be synthesised either"));
        Some(blocked.unwrap_or_else(|| own.to_owned()))
    }
}
