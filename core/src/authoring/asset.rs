//! Files and folders that are copied beside a stack's JSON.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use super::scope::{Component, Scope};
use crate::{
    Expr,
    blocks::ids,
    expr::node::Node,
    files::{ASSETS, Content, Files, Purpose, content_hash},
    func,
};

/// A file or folder that synth copies beside the stack's JSON.
#[derive(Clone)]
#[must_use = "an asset does nothing until it is given to `add`"]
pub struct Asset(Origin);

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
        Self(Origin::Path(path.into()))
    }

    /// A file called `name`. With `include_bytes!`, this is how a library crate ships one.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Origin::Bytes(name.to_owned(), bytes.into()))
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
        let folder = format!("{ASSETS}{}", ids::name_of(scope.id()));
        let relative = if is_file { format!("{folder}/{}", files[0].0) } else { folder.clone() };
        let hash = content_hash(&files);
        files.into_iter().for_each(|(name, content)| scope.add_file(format!("{folder}/{name}"), content));
        AssetRef { relative, hash }
    }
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
