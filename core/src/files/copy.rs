//! Copies assets and existing Terraform beside a stack's JSON, so that the stack's folder and hash hold all that it
//! depends on.

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::{Component, Path, PathBuf},
};

use terrane_common::paths::{clean, portable, relative};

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
    places: Option<Places>,
}

/// What is known of a copy in which everything keeps its place among the rest, and links stay links.
#[derive(Default)]
struct Places {
    /// The real folder that the names in the copy start from.
    origin: PathBuf,
    /// The lowest folder that holds all that is copied, and every step of its links.
    top: PathBuf,
    /// The real paths that have been copied.
    done: HashSet<PathBuf>,
    /// The real paths of what the copied folders have, and the copy does not.
    left_out: Vec<PathBuf>,
}

enum Failure {
    /// A path, and what it is.
    Private(PathBuf, &'static str),
    Other(io::Error),
}

impl<'a> Copies<'a> {
    pub fn new(purpose: Purpose, paths: &'a Paths, private: &'a Private) -> Self {
        Self { files: HashMap::new(), purpose, paths, private, size: 0, around: Vec::new(), places: None }
    }

    /// Copies the file or folder at the absolute path `from` to `to`. A file that is there already stays.
    pub fn add(&mut self, from: &Path, to: &Path) -> Result<(), String> {
        self.around.clear();
        self.follow(from, to).map_err(|failure| self.explain(failure, from))
    }

    fn explain(&self, failure: Failure, from: &Path) -> String {
        let (verb, remedy) = match self.purpose {
            Purpose::Asset => ("read", "move it out of the asset, or name a folder beside it"),
            Purpose::Terraform => (
                "copy",
                "keep Terraform's own files apart from it, and read another state through `terrane.hcl.imports` or by an absolute path",
            ),
        };
        let root = &self.paths.root;
        let shown = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
        match failure {
            Failure::Private(path, what) => {
                format!("`{}` may hold secrets, as {what}, so it is not copied; {remedy}", shown(&path))
            }
            Failure::Other(error) => format!("cannot {verb} `{}`: {error}", shown(from)),
        }
    }

    /// Copies what a path or a link names. Someone meant that, so it is never left out.
    fn follow(&mut self, from: &Path, to: &Path) -> Result<(), Failure> {
        let refuse = |reason: Option<_>| reason.map_or(Ok(()), |what| Err(Failure::Private(from.to_owned(), what)));
        refuse(self.private.reason(&clean(from)))?;
        let real = from.canonicalize()?;
        refuse(self.private.reason(&real))?;
        if let Some(places) = &mut self.places {
            let to = relative(&real, &places.origin);
            let is_new = places.done.insert(real.clone());
            self.links_to(&clean(from))?;
            return match is_new {
                true if real.is_dir() => self.folder(&real, real.clone(), &to),
                true => refuse(self.file(&real, &to)?),
                false => Ok(()),
            };
        }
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
            let (from, mut to) = (from.join(&name), to.join(&name));
            if let Some(places) = &self.places {
                to = relative(&from, &places.origin);
            }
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
            self.places.iter_mut().filter(|_| reason.is_some()).for_each(|places| places.left_out.push(entry.path()));
        }
        self.around.pop();
        Ok(())
    }

    /// Copies each link on the way to the absolute `path`, which exists. Returns its real path.
    fn links_to(&mut self, path: &Path) -> Result<PathBuf, Failure> {
        let mut real = PathBuf::new();
        for step in path.components() {
            real = clean(real.join(step));
            let link = real.is_symlink().then(|| real.clone());
            if let Some(link) = &link {
                let (folder, mut text) = (link.parent().unwrap_or(link), fs::read_link(link)?);
                if text.is_absolute() {
                    // It must lead to the copy, and not back to the original.
                    text = relative(&link.canonicalize()?, folder);
                }
                real = self.links_to(&folder.join(&text))?;
                if let Some(places) = &self.places {
                    self.files.entry(portable(&relative(link, &places.origin))).or_insert(Content::Link(text));
                }
            }
            let passed = link.as_deref().and_then(Path::parent).or((step == Component::ParentDir).then_some(&real));
            self.places.iter_mut().zip(passed).for_each(|(places, folder)| places.cover(folder));
        }
        self.places.iter_mut().for_each(|places| places.cover(&real));
        Ok(real)
    }

    /// Copies one entry of a folder, or says why it is left out.
    fn entry(&mut self, entry: &fs::DirEntry, from: &Path, to: &Path) -> Result<Option<&'static str>, Failure> {
        let (path, kind) = (entry.path(), entry.file_type()?);
        match self.purpose {
            // An editor's lock is a link that leads nowhere.
            Purpose::Terraform if !path.try_exists()? => Ok(None),
            Purpose::Terraform if is_left_behind(&path) => Ok(Some("a tool's own file")),
            // One of `terrane.hcl.files` has taken its place.
            Purpose::Terraform if self.files.contains_key(&portable(to)) => Ok(None),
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

#[cfg_attr(not(feature = "hcl"), expect(dead_code, reason = "only a folder of HCL is copied in place"))]
impl Copies<'_> {
    /// From now on, each file goes by its path from the real folder `origin`, and links stay links.
    pub fn keep_places(&mut self, origin: &Path) {
        self.places = Some(Places { origin: origin.to_owned(), top: origin.to_owned(), ..Places::default() });
    }

    /// Copies what is at the absolute `path`, with the links that lead there. It follows [`keep_places`](Self::keep_places).
    pub fn add_in_place(&mut self, path: &Path) -> Result<(), String> {
        self.add(path, path)
    }

    /// The lowest folder that holds all that was copied in place.
    pub fn top(&self) -> &Path {
        self.places.as_ref().map_or(&self.paths.root, |places| &places.top)
    }

    /// The files in the real `folder`, at any depth, that were left out. Terrane's own folders do not count.
    pub fn left_out_of(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(places) = &self.places else { return Vec::new() };
        let is_own = |path: &Path| *path == self.paths.out || path.ends_with(".terrane");
        let mut open = Vec::from_iter(places.left_out.iter().filter(|path| path.starts_with(folder)).cloned());
        let mut files = Vec::new();
        while let Some(path) = open.pop() {
            match fs::read_dir(&path) {
                _ if is_own(&path) || places.done.contains(&path) => {}
                Ok(entries) if !path.is_symlink() => open.extend(entries.flatten().map(|entry| entry.path())),
                _ if self.files.contains_key(&portable(&relative(&path, &places.origin))) => {}
                _ => files.push(path),
            }
        }
        files.sort();
        files
    }
}

impl Places {
    fn cover(&mut self, path: &Path) {
        while !path.starts_with(&self.top) && self.top.pop() {}
    }
}

/// Whether engines or other tools left `path` in a folder of Terraform. It is copied only where a path names it.
fn is_left_behind(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    matches!(&*name, ".envrc" | ".git" | ".terraform" | ".terragrunt-cache")
        || [".tfbackend", ".tfvars", ".tfvars.json"].iter().any(|ending| name.ends_with(ending))
        || name.starts_with(".terraform.")
        || (name.starts_with("crash.") && name.ends_with(".log"))
        // Cargo marks its target folder so.
        || path.join("CACHEDIR.TAG").exists()
}

fn other(problem: String) -> Failure {
    Failure::Other(io::Error::other(problem))
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Other(error)
    }
}
