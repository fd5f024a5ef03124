//! Reading and pushing the branches of the git remote.

use std::{
    collections::BTreeMap,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};

use super::{
    command::{feed, git, run, run_for_bytes},
    repository::Repository,
};
use crate::support::interrupt;

/// How long to wait for a remote before treating it as unreachable.
const TIMEOUT: Duration = Duration::from_secs(20);
/// The one file of a branch that [`Remote::put`] makes.
const FILE: &str = "contents";

pub struct Remote<'a> {
    repository: &'a Repository,
    pub name: String,
}

/// Some of a remote's branches.
#[derive(Default)]
pub struct Branches {
    /// The default branch.
    pub default: Option<String>,
    /// The commit of each, by name.
    pub commits: BTreeMap<String, String>,
}

impl<'a> Remote<'a> {
    /// The remote that the local main branch follows, or else `origin`, or else any.
    pub fn of(repository: &'a Repository) -> Result<Option<Self>> {
        let listed = run(git(&repository.top).arg("remote"))?;
        let format = "--format=%(upstream:remotename)";
        let followed =
            run(git(&repository.top).args(["for-each-ref", format, "refs/heads/main", "refs/heads/master"]))?;
        let mut wanted = followed.lines().chain(["origin"]).chain(listed.lines());
        let name = wanted.find(|name| listed.lines().any(|listed| listed == *name));
        Ok(name.map(|name| Self { repository, name: name.to_owned() }))
    }

    /// Asks for the default branch and for those that match `patterns`.
    pub fn branches(&self, patterns: &[&str]) -> Result<Branches> {
        let mut command = self.git(&["ls-remote", "--symref", "--", &self.name, "HEAD"]);
        command.args(patterns.iter().map(|pattern| format!("refs/heads/{pattern}")));
        let (listing, errors) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
        let mut child =
            command.stdout(listing.reopen()?).stderr(errors.reopen()?).spawn().context("cannot start git")?;
        let start = Instant::now();
        while child.try_wait()?.is_none() && start.elapsed() < TIMEOUT && !interrupt::is_requested() {
            thread::sleep(Duration::from_millis(2));
        }
        child.kill()?;
        if !child.wait()?.success() {
            bail!("{}", std::fs::read_to_string(errors.path())?.lines().next().unwrap_or("it did not answer"));
        }
        let mut branches = Branches::default();
        for (target, name) in std::fs::read_to_string(listing.path())?.lines().filter_map(|line| line.split_once('\t'))
        {
            match (target.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(default), _) if name == "HEAD" => branches.default = Some(default.to_owned()),
                (None, Some(name)) => drop(branches.commits.insert(name.to_owned(), target.to_owned())),
                (None, None) => branches.commits.extend(branches.default.clone().zip(Some(target.to_owned()))),
                _ => {}
            }
        }
        Ok(branches)
    }

    /// The branches as they were when they were last fetched.
    pub fn fetched_branches(&self) -> Result<Branches> {
        let prefix = format!("refs/remotes/{}/", self.name);
        let listing = run(&mut self.git(&["for-each-ref", "--format=%(refname) %(objectname) %(symref)", &prefix]))?;
        let mut branches = Branches::default();
        for line in listing.replace(&prefix, "").lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["HEAD", _, default] => branches.default = Some(default.to_owned()),
                [name, commit] => drop(branches.commits.insert(name.to_owned(), commit.to_owned())),
                _ => {}
            }
        }
        Ok(branches)
    }

    /// Fetches `branch`, unless the repository has its `commit` already.
    pub fn fetch(&self, branch: &str, commit: &str) -> Result<()> {
        if self.repository.commit(commit).is_err() {
            let refspec = format!("+refs/heads/{branch}:refs/remotes/{}/{branch}", self.name);
            let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", &self.name, &refspec];
            run(&mut self.git(&options)).with_context(|| format!("cannot fetch {branch} from {}", self.name))?;
        }
        Ok(())
    }

    /// Pushes a new `branch` with one commit that has only `contents`. With `dry_run`, it only checks that it could.
    pub fn put(&self, branch: &str, message: &str, contents: &[u8], dry_run: bool) -> Result<()> {
        let blob = feed(&mut self.git(&["hash-object", "-w", "--no-filters", "--stdin"]), contents)?;
        let tree = feed(&mut self.git(&["mktree"]), format!("100644 blob {blob}\t{FILE}\n").as_bytes())?;
        let mut command = self.git(&["-c", "user.name=Terrane", "-c", "user.email=terrane@example.invalid"]);
        let commit = feed(command.args(["commit-tree", "--no-gpg-sign", &tree]), message.as_bytes())?;
        let mut push = self.git(&["push", "--quiet", "--no-verify"]);
        push.args(dry_run.then_some("--dry-run")).args(["--", &self.name, &format!("{commit}:refs/heads/{branch}")]);
        run(&mut push).map(drop)
    }

    /// What [`put`](Self::put) left in `branch`, which is at `commit`.
    pub fn get(&self, branch: &str, commit: &str) -> Result<Vec<u8>> {
        self.fetch(branch, commit)?;
        run_for_bytes(&mut self.git(&["cat-file", "blob", &format!("{commit}:{FILE}")]))
    }

    pub fn delete(&self, branch: &str) -> Result<()> {
        run(&mut self.git(&["push", "--quiet", "--no-verify", "--", &self.name, &format!(":refs/heads/{branch}")]))
            .map(drop)
    }

    fn git(&self, args: &[&str]) -> std::process::Command {
        let mut command = git(&self.repository.top);
        command.args(args).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
        command
    }
}
