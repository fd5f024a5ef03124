//! The local git repository.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::command::{git, run};
use crate::support::files;

/// Lists the commits that were made in this clone, as far as git's reflog remembers them.
const OWN_COMMITS: [&str; 5] = ["log", "--walk-reflogs", "--grep-reflog=^commit", "--branches", "--no-show-signature"];

pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
}

impl Repository {
    pub fn around(dir: &Path) -> Result<Self> {
        let top = run(git(dir).args(["rev-parse", "--show-toplevel"]))
            .with_context(|| format!("{} must be in a git repository", files::display(dir)))?;
        Ok(Self { top: Path::new(top.trim_end_matches('\n')).canonicalize()? })
    }

    /// Like [`around`](Self::around), but returns `None` outside a repository.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        let is_inside = dir.ancestors().any(|folder| folder.join(".git").exists());
        is_inside.then(|| Self::around(dir)).transpose()
    }

    /// The merge base of `HEAD` and `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<String> {
        let commit = self.commit(reference)?;
        let shared = run(git(&self.top).args(["merge-base", "HEAD", &commit])).ok().with_context(|| {
            format!("git finds no commit that both HEAD and {reference} have. In a shallow clone, fetch more history")
        })?;
        Ok(shared.trim().to_owned())
    }

    /// The files that differ between two commits, and those of them that are new.
    pub fn changed_between(&self, old: &str, new: &str) -> Result<(BTreeSet<PathBuf>, BTreeSet<PathBuf>)> {
        let listing = run(git(&self.top).args(["diff-tree", "-r", "--name-status", "--no-renames", "-z", old, new]))?;
        let fields: Vec<_> = listing.split_terminator('\0').collect();
        let files = || fields.as_chunks::<2>().0.iter().map(|change| (change[0], self.top.join(change[1])));
        let added = files().filter(|(status, _)| *status == "A");
        Ok((files().map(|(_, file)| file).collect(), added.map(|(_, file)| file).collect()))
    }

    /// The changed lines of `file`: those that are not committed, then those of each commit of the last `days`, after a
    /// line `commit NAME`.
    pub fn patches(&self, file: &Path, days: u32) -> Result<String> {
        if self.commit("HEAD").is_err() {
            return Ok(String::new());
        }
        let since = format!("--since={days} days ago");
        let log = ["log", "--format=commit %h", "--full-history", "-m", "--no-follow", &since];
        Ok(self.changed_lines(&["diff"], file)? + &self.changed_lines(&log, file)?)
    }

    /// Each commit that was made in this clone and changed `file`, newest first, with the changed lines.
    pub fn own_patches(&self, file: &Path) -> Result<Vec<(String, String)>> {
        let log = self.changed_lines(&[&OWN_COMMITS[..], &["--format=%x00%H", "--no-follow"]].concat(), file)?;
        let commits = log.split('\0').filter_map(|commit| commit.split_once('\n'));
        Ok(commits.map(|(commit, patch)| (commit.to_owned(), patch.to_owned())).collect())
    }

    /// Whether a commit that was made in this clone added `file`.
    pub fn was_added_here(&self, file: &Path) -> Result<bool> {
        let added = ["--diff-filter=A", "--format=%H", "--no-follow"];
        Ok(!self.changed_lines(&[&OWN_COMMITS[..], &added].concat(), file)?.is_empty())
    }

    /// Git's own folder for this working tree.
    pub fn own_folder(&self) -> Result<PathBuf> {
        Ok(run(git(&self.top).args(["rev-parse", "--absolute-git-dir"]))?.trim_end_matches('\n').into())
    }

    /// The newest commits in the history of `commit` that were not made in this clone.
    pub fn pulled_before(&self, commit: &str) -> Result<BTreeSet<String>> {
        let own = run(git(&self.top).args(OWN_COMMITS).args(["--format=%H %P", "HEAD", "--"]))?;
        let mut parents = BTreeMap::from_iter(own.lines().filter_map(|line| line.split_once(' ')));
        let (own, start) = (BTreeSet::from_iter(parents.keys().copied()), self.commit(commit)?);
        let (mut open, mut pulled) = (vec![start.as_str()], BTreeSet::new());
        while let Some(commit) = open.pop() {
            open.extend(parents.remove(commit).into_iter().flat_map(str::split_whitespace));
            pulled.extend((!own.contains(commit)).then(|| commit.to_owned()));
        }
        Ok(pulled)
    }

    /// Of the last commits that `HEAD` has after `fork`, the one with the fewest files that differ from `other`.
    pub fn most_like(&self, fork: &str, other: &str) -> Result<Option<String>> {
        let own = run(git(&self.top).args(["rev-list", "--max-count=50", &format!("{fork}..HEAD"), "--"]))?;
        let sized = own.lines().map(|commit| Ok((self.changed_between(commit, other)?.0.len(), commit)));
        let best = sized.collect::<Result<Vec<_>>>()?.into_iter().rev().min_by_key(|(size, _)| *size);
        Ok(best.map(|(_, commit)| commit.to_owned()))
    }

    fn changed_lines(&self, command: &[&str], file: &Path) -> Result<String> {
        let plain = ["--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "HEAD", "--"];
        run(git(&self.top).arg("--literal-pathspecs").args(command).args(plain).arg(file))
    }

    /// When `commit` was committed, in seconds since 1970.
    pub fn time_of(&self, commit: &str) -> Result<i64> {
        let time = run(git(&self.top).args(["log", "-1", "--no-show-signature", "--format=%ct", commit, "--"]))?;
        time.trim().parse().with_context(|| format!("git gives no time for the commit {commit}"))
    }

    /// The text that `file` has in `commit`.
    pub fn file_at(&self, commit: &str, file: &Path) -> Result<String> {
        run(git(&self.top).args([
            "cat-file",
            "blob",
            &format!("{commit}:{}", files::portable_relative(file, &self.top)),
        ]))
    }

    /// The top of each working tree, this one's included.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>> {
        let listing = run(git(&self.top).args(["worktree", "list", "--porcelain"]))?;
        Ok(listing.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from).collect())
    }

    /// The full name of the commit that `reference` stands for.
    pub fn commit(&self, reference: &str) -> Result<String> {
        let revision = format!("{reference}^{{commit}}");
        let commit = run(git(&self.top).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &revision]));
        let commit = commit.ok().with_context(|| {
            format!("git knows no commit `{reference}`. Check the name, and in a shallow clone fetch it first")
        })?;
        Ok(commit.trim().to_owned())
    }

    /// The files of the working tree that differ from `commit`, new ones included and ignored ones not.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let tracked = run(git(&self.top).args(["diff", "--name-only", "--no-renames", "-z", commit, "--"]))?;
        Ok([paths(&tracked, &self.top), self.untracked()?].concat())
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        Ok(paths(&run(git(&self.top).args(["ls-files", "--others", "--exclude-standard", "-z"]))?, &self.top))
    }

    pub fn ignores(&self, file: &Path) -> Result<bool> {
        let mut check = git(&self.top);
        Ok(check.args(["check-ignore", "--quiet", "--"]).arg(file).status().context("cannot start git")?.success())
    }

    /// Makes `tree` hold the files of `commit`, and touches neither the repository nor its working tree. Lists them.
    ///
    /// `index` remembers what `tree` holds. Unchanged files keep their times, so Cargo rebuilds only what it must.
    pub fn export(&self, commit: &str, tree: &Path, index: &Path) -> Result<Vec<PathBuf>> {
        let mut command = git(&self.top);
        command.env("GIT_INDEX_FILE", index).arg("--work-tree").arg(tree);
        command.args(["-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"]);
        run(command.args(["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]))?;
        Ok(paths(&run(git(&self.top).env("GIT_INDEX_FILE", index).args(["ls-files", "-z"]))?, tree))
    }
}

fn paths(listing: &str, top: &Path) -> Vec<PathBuf> {
    listing.split_terminator('\0').map(|file| top.join(file)).collect()
}
