//! Files and folders that are copied beside a stack's JSON.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use terrane_common::paths::clean;

use super::scope::{Component, Scope};
use crate::{
    Expr,
    blocks::ids,
    expr::node::Node,
    files::{ASSETS, Content, Files, Purpose, content_hash, is_configuration},
    func,
};

/// A file or folder that synth copies beside the stack's JSON.
#[derive(Clone)]
#[must_use = "an asset does nothing until it is given to `add`"]
pub struct Asset(Origin, Option<String>);

/// An [`Asset`] in a stack.
#[derive(Clone, Debug)]
pub struct AssetRef {
    relative: String,
    hash: String,
}

#[derive(Clone)]
enum Origin {
    Path(PathBuf),
    Bytes(String, Vec<u8>),
}

impl Asset {
    /// The file or folder at `path`, relative to the project's root. A symbolic link in a folder is kept as a link,
    /// and must not lead out of the folder.
    ///
    /// It is an error if the asset is or holds a secrets file, a state, a saved plan, or any of the live tree, the
    /// output folder or `.terrane/`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Origin::Path(path.into()), None)
    }

    /// A file called `name`. With `include_bytes!`, this is how a library crate ships one.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Origin::Bytes(name.to_owned(), bytes.into()), None)
    }

    /// Puts the copy at `path` in the stack's folder, and not under `assets/`. This keeps a relative path that is
    /// already in state, such as a function's `filename`. After [`run_in`](crate::Stack::run_in), it may start with `../`.
    pub fn at(self, path: &str) -> Self {
        Self(self.0, Some(path.to_owned()))
    }
}

impl fmt::Debug for Asset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.0 {
            Origin::Path(path) => path,
            Origin::Bytes(name, _) => Path::new(name),
        };
        f.debug_tuple("Asset").field(&name).finish()
    }
}

impl AssetRef {
    /// Where the engine finds the copy. It does not change with the content.
    pub fn path(&self) -> Expr<String> {
        Expr::of(Node::template(vec![func::path_module().0, Node::text("/"), Node::text(&self.relative)]))
    }

    /// 32 hexadecimal digits that change with any file's name, content or executable bit, and with nothing else.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

#[diagnostic::do_not_recommend]
impl Component for Asset {
    type Handle = AssetRef;

    fn add_to(self, scope: &Scope) -> AssetRef {
        let files = match self.0 {
            Origin::Bytes(name, _) if Path::new(&name).file_name() != Some(name.as_ref()) => {
                Err(format!("`{name}` cannot be the name of a file"))
            }
            Origin::Bytes(name, bytes) => Ok((true, vec![(name, Content::file(bytes))])),
            Origin::Path(path) => read(&path, scope),
        };
        let (is_file, files) = files.unwrap_or_else(|message| {
            scope.fail(message);
            (false, Vec::new())
        });
        let relative = match self.1 {
            Some(path) => {
                place_problem(&path, scope).into_iter().for_each(|problem| scope.fail(problem));
                path
            }
            None if is_file => format!("{ASSETS}{}/{}", ids::name_of(scope.id()), files[0].0),
            None => format!("{ASSETS}{}", ids::name_of(scope.id())),
        };
        let hash = content_hash(&files);
        for (name, content) in files {
            scope.add_file(if is_file { relative.clone() } else { format!("{relative}/{name}") }, content);
        }
        AssetRef { relative, hash }
    }
}

/// Why an asset cannot be at `path` in the stack's folder, if it cannot.
fn place_problem(path: &str, scope: &Scope) -> Option<String> {
    let (first, workdir) = (path.split('/').next().unwrap_or_default(), Path::new(scope.settings().workdir()));
    let ups = path.split('/').take_while(|step| *step == "..").count().min(workdir.components().count());
    let is_around =
        ups > 0 && (clean(workdir.join(path)).starts_with(workdir) || workdir.starts_with(clean(workdir.join(path))));
    let is_odd = |step: &str| matches!(step, "" | "." | "..") || step.contains(['\\', ':']);
    let why = if is_around || path.split('/').count() == ups || path.split('/').skip(ups).any(is_odd) {
        "give a path inside the stack's folder, with `/` between its names"
    } else if is_configuration(first) || first.starts_with(".terra") || first.contains(".tfstate") {
        "the engine would read it as one of its own files"
    } else if scope.has_file_at(Path::new(path)) {
        "another file of the stack is there"
    } else {
        return None;
    };
    Some(format!("an asset cannot be at `{path}`: {why}"))
}

/// Whether the `given` path is one file, and the files at or below it by relative name, sorted.
fn read(given: &Path, scope: &Scope) -> Result<(bool, Files), String> {
    // These need not exist yet, and the next synth would then refuse what this one took.
    if scope.context().paths.is_around_own_files(given) {
        let given = given.display();
        return Err(format!("`{given}` holds Terrane's own output, state or live tree; name a folder beside them"));
    }
    let path = scope.context().paths.root.join(given);
    let is_file = !path.is_dir();
    let name = path.file_name().filter(|_| is_file).unwrap_or_default();
    let name = name.to_str().ok_or_else(|| format!("the name {name:?} is not Unicode"))?;
    let mut copies = scope.context().copies(Purpose::Asset);
    copies.add(&path, Path::new(name))?;
    let mut files = Vec::from_iter(copies.files);
    if files.is_empty() {
        return Err(format!("cannot read `{}`: it holds no file", given.display()));
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    Ok((is_file, files))
}
