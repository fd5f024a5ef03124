//! The relative paths by which `terraform_remote_state` reads another configuration's local state.

use std::{ops::Range, path::Path};

use crate::{
    File, Module,
    syntax::{Block, Expression, Kind, Part},
    value,
};

pub(crate) struct StatePath {
    /// The whole path if it starts with a computed value. Otherwise it is empty, and where the literal text starts.
    bytes: Range<usize>,
    /// Whether it starts from its module's folder, and not the root module's.
    is_from_module: bool,
}

impl StatePath {
    /// The path of `block`, which is in the file `text`, if it has one.
    pub fn of(block: &Block, text: &str, is_json: bool) -> Option<Self> {
        let is_local = block.labels.first()? == "terraform_remote_state" && block.text("backend")? == "local";
        let mut path = value::member(&block.attribute("config").filter(|_| is_local)?.value, "path")?.clone();
        let bytes = path.bytes.clone();
        if is_json {
            path.parse_strings();
        }
        let computed = (!is_json).then(|| Self { bytes: bytes.clone(), is_from_module: false });
        let (start, literal) = match &path.kind {
            Kind::Text(literal) => (None, literal),
            Kind::Template(parts) => match &parts[..] {
                [Part::Literal(literal), ..] => (None, literal),
                [Part::Interpolation(start), Part::Literal(literal), ..] if let Some(start) = folder(start) => {
                    (Some(start), literal)
                }
                _ => return computed,
            },
            _ => return computed,
        };
        let before = if start.is_some() { "}" } else { "\"" };
        let at = bytes.start + text[bytes].find(&format!("{before}{literal}"))? + 1 + usize::from(start.is_some());
        let is_relative =
            literal.starts_with('/') == start.is_some() && !literal.starts_with('~') && !literal.contains(':');
        is_relative.then_some(Self { bytes: at..at, is_from_module: start == Some(true) })
    }
}

/// Whether `start` is `path.module`, if it is a folder's path at all.
fn folder(start: &Expression) -> Option<bool> {
    value::dotted(start).filter(|name| name.starts_with("path.")).map(|name| name == "path.module")
}

impl File {
    /// The bytes of each computed path to a local state, or no bytes at the start of a literal one, and the folder that it is relative to. That is the one of
    /// the file's `module`, or of the `root` module.
    pub fn state_paths<'a>(&self, module: &'a Module, root: &'a Module) -> Vec<(Range<usize>, &'a Path)> {
        let base = |path: &StatePath| if path.is_from_module { &*module.folder } else { &*root.folder };
        self.paths.states.iter().map(|path| (path.bytes.clone(), base(path))).collect()
    }
}
