//! Runs synth on another commit, for `--changed`, `diff --base` and the check that a checkout is up to date.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use terrane_common::{
    StackPath,
    credentials::is_secrets_file,
    manifest::{DEFAULT_OUT, StackEntry},
    paths, stacks_lock,
};
use toml::de::{DeTable, DeValue};

use super::{
    fleet::{self, Fleet, Stacks},
    provider_locks, secret_files,
    synth::{Project, Synth},
};
use crate::support::{console, files, git::Repository, interrupt};

pub struct BaseCommit {
    /// `None` if the project did not exist yet.
    pub fleet: Option<Fleet>,
    changed_files: BTreeSet<PathBuf>,
    _lock: fs::File,
}

/// The stacks that differ, or may differ, from the merge base with `reference`.
pub fn changed_stacks(current: &Fleet, reference: &str) -> Result<Stacks> {
    let commit = Repository::around(&current.project.working_dir)?.merge_base(reference)?;
    match BaseCommit::synthesize(current, &commit, reference) {
        Ok(base) => Ok(base.changed_stacks(current, reference)),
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

        let root = in_tree(&current.project.root).context("the project's root is outside the git repository")?;
        let live = in_tree(&current.live).context("the live tree is outside the git repository")?;
        let has_cargo = root.join("Cargo.toml").exists();
        if !has_cargo && !live.exists() {
            return Ok(Self { fleet: None, changed_files, _lock: lock });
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
                let manifests = exported.into_iter().filter(|file| file.ends_with("Cargo.toml")).collect();
                link_outside_crates(manifests, &tree, &mirror, file_system)?;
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
        Ok(Self { fleet: Some(fleet), changed_files, _lock: lock })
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

/// Adds symbolic links, so that path dependencies outside `tree` resolve as they do from the real repository. `mirror`
/// stands for the root of the file system, which is `file_system`.
fn link_outside_crates(mut manifests: Vec<PathBuf>, tree: &Path, mirror: &Path, file_system: &Path) -> Result<()> {
    let mut seen = BTreeSet::new();
    while let Some(manifest) = manifests.pop() {
        // If Cargo needs a manifest that cannot be read, it reports that itself.
        let text = fs::read_to_string(&manifest).unwrap_or_default();
        let Ok(table) = DeTable::parse(&text) else { continue };
        for path in paths_in(table.get_ref()) {
            let target = paths::clean(manifest.with_file_name(path));
            // The outermost folder is linked, since a crate may inherit from a workspace around it.
            let outside: Vec<_> = target.ancestors().take_while(|folder| !tree.starts_with(folder)).collect();
            let Some(link) = outside.last() else { continue };
            let Ok(way) = link.strip_prefix(mirror) else { continue };
            if !target.starts_with(tree) && seen.insert(target.clone()) {
                if !link.is_symlink() {
                    files::link_dir(&file_system.join(way), link)?;
                }
                manifests.extend(outside.iter().map(|folder| folder.join("Cargo.toml")));
            }
        }
    }
    Ok(())
}

/// Each `path` of a Cargo manifest.
fn paths_in<'a>(table: &'a DeTable) -> Vec<&'a str> {
    let within = table.iter().map(|(key, value)| match value.get_ref() {
        DeValue::String(path) if key.get_ref() == "path" => vec![path.as_ref()],
        DeValue::Table(inner) => paths_in(inner),
        _ => Vec::new(),
    });
    within.flatten().collect()
}
