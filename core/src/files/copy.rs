//! Copies assets and existing Terraform beside a stack's JSON, so that the stack's folder and hash hold all that it
//! depends on.

use std::{
    collections::HashMap,
    fs, io,
    path::{Component, Path, PathBuf},
};

use terrane_common::paths::{clean, portable};

use super::{
    Content, Paths,
    private::{self, Private},
};

/// What a copy is for. That decides what becomes of links, and of what a folder holds that cannot be copied.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The copy is exact, or there is none. Links in a folder stay links.
    Asset,
    /// Engines have run in these folders, so what they leave is left out. Links are followed, since they often lead out.
    Terraform,
}

/// Files by their paths in the copy.
pub(crate) struct Copies<'a> {
    pub files: HashMap<String, Content>,
    purpose: Purpose,
    paths: &'a Paths,
    private: &'a Private,
    size: u64,
    /// The real folders that the walk is inside, the outermost first.
    around: Vec<PathBuf>,
}

enum Failure {
    /// A path, and what it is.
    Private(PathBuf, &'static str),
    Other(io::Error),
}

impl<'a> Copies<'a> {
    pub fn new(purpose: Purpose, paths: &'a Paths, private: &'a Private) -> Self {
        Self { files: HashMap::new(), purpose, paths, private, size: 0, around: Vec::new() }
    }

    /// Copies the file or folder at the absolute path `from` to `to`. A file that is there already stays.
    pub fn add(&mut self, from: &Path, to: &Path) -> Result<(), String> {
        self.around.clear();
        let (verb, remedy) = match self.purpose {
            Purpose::Asset => ("read", "move it out of the asset, or name a folder beside it"),
            Purpose::Terraform => (
                "copy",
                "keep Terraform's own files apart from it, and read another state through `terrane.hcl.imports` or by an absolute path",
            ),
        };
        let root = &self.paths.root;
        let shown = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
        self.follow(from, to).map_err(|failure| match failure {
            Failure::Private(path, what) => {
                format!("`{}` may hold secrets, as {what}, so it is not copied; {remedy}", shown(&path))
            }
            Failure::Other(error) => format!("cannot {verb} `{}`: {error}", shown(from)),
        })
    }

    /// Copies what a path or a link names. Someone meant that, so it is never left out.
    fn follow(&mut self, from: &Path, to: &Path) -> Result<(), Failure> {
        let refuse = |reason: Option<_>| reason.map_or(Ok(()), |what| Err(Failure::Private(from.to_owned(), what)));
        refuse(self.private.reason(&clean(from)))?;
        let real = from.canonicalize()?;
        refuse(self.private.reason(&real))?;
        if self.around.contains(&real) {
            return Err(other(format!("the link `{}` makes a loop", self.paths.shown(from).display())));
        }
        if real.is_dir() { self.folder(from, real, to) } else { refuse(self.file(&real, to)?) }
    }

    fn folder(&mut self, from: &Path, real: PathBuf, to: &Path) -> Result<(), Failure> {
        let mut entries = fs::read_dir(&real)?.collect::<io::Result<Vec<_>>>()?;
        // The same input then always gives the same error.
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        self.around.push(real);
        for entry in entries {
            let name = entry.file_name();
            let (from, to) = (from.join(&name), to.join(&name));
            if self.purpose == Purpose::Asset && name.to_str().is_none() {
                return Err(other(format!("the name {name:?} is not Unicode")));
            }
            let reason = match self.private.own_reason(&entry.path()) {
                None => self.entry(&entry, &from, &to)?,
                reason => reason,
            };
            if let Some(what) = reason.filter(|_| self.purpose == Purpose::Asset) {
                return Err(Failure::Private(from, what));
            }
        }
        self.around.pop();
        Ok(())
    }

    /// Copies one entry of a folder, or says why its content is private.
    fn entry(&mut self, entry: &fs::DirEntry, from: &Path, to: &Path) -> Result<Option<&'static str>, Failure> {
        let (path, kind) = (entry.path(), entry.file_type()?);
        match self.purpose {
            Purpose::Terraform if is_left_behind(&path)? => Ok(None),
            Purpose::Terraform if kind.is_symlink() => self.follow(from, to).map(|()| None),
            Purpose::Asset if kind.is_symlink() && self.leads_out(&path, to)? => {
                Err(other(format!("the link `{}` leads out of it; put a copy in its place", portable(to))))
            }
            _ if kind.is_dir() => self.folder(from, path, to).map(|()| None),
            _ => self.file(&path, to),
        }
    }

    /// Copies a file or a link as it is, or says why its content is private.
    fn file(&mut self, path: &Path, to: &Path) -> Result<Option<&'static str>, Failure> {
        let name = portable(to);
        if self.files.contains_key(&name) {
            return Ok(None);
        }
        self.size += fs::symlink_metadata(path)?.len();
        let (limit, problem) = match self.purpose {
            Purpose::Asset => (1 << 30, "an asset may hold at most 1 GiB; upload larger files outside Terraform"),
            Purpose::Terraform => (256 << 20, "it holds more than the limit of 256 MiB"),
        };
        if self.size > limit {
            return Err(other(problem.to_owned()));
        }
        let content = Content::read(path)?;
        let reason = private::reason_in(&content);
        if reason.is_none() {
            self.files.insert(name, content);
        }
        Ok(reason)
    }

    /// Whether the `link`, which is at `to` in an asset, leads out of that as it is written or through other links.
    fn leads_out(&self, link: &Path, to: &Path) -> io::Result<bool> {
        let depth = fs::read_link(link)?.components().try_fold(to.iter().count() - 1, |depth, step| match step {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        Ok(depth.is_none() || link.canonicalize().is_ok_and(|real| !real.starts_with(&self.around[0])))
    }
}

/// Whether engines or other tools left `path` in a folder of Terraform. It is copied only where a path names it.
fn is_left_behind(path: &Path) -> io::Result<bool> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(matches!(&*name, ".DS_Store" | ".envrc" | ".git" | ".terraform" | ".terragrunt-cache")
        || [".tfbackend", ".tfvars", ".tfvars.json"].iter().any(|ending| name.ends_with(ending))
        || name.starts_with(".terraform.")
        || (name.starts_with("crash") && name.ends_with(".log"))
        // An editor's lock is a link that leads nowhere.
        || !path.try_exists()?
        // Cargo marks its target folder so.
        || path.join("CACHEDIR.TAG").exists())
}

fn other(problem: String) -> Failure {
    Failure::Other(io::Error::other(problem))
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Other(error)
    }
}
