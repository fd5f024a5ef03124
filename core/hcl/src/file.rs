//! One file, as blocks and attributes that read the same in either syntax.

use std::{fs, io::Read, ops::Range, path::Path, sync::Arc};

use crate::{
    Place, Result, json,
    paths::Paths,
    syntax::{self, Block},
    uses::Uses,
};

/// The most mebibytes in one file.
const MAX_SIZE: u64 = 8;

/// A configuration file.
pub struct File {
    /// Where it was read.
    pub path: Arc<Path>,
    /// Its text, without a byte order mark. Line ends stay as they are, since a heredoc's value holds them.
    pub text: String,
    line_ends: Vec<usize>,
    pub(crate) uses: Uses,
    pub(crate) paths: Paths,
}

/// A change to the text of one of a module's files.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The file's index in [`Module::files`](crate::Module::files).
    pub file: usize,
    /// The bytes to replace.
    pub bytes: Range<usize>,
    /// What goes in their place.
    pub text: String,
}

impl File {
    /// Whether it is in Terraform's JSON syntax.
    pub fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    /// The line of the byte at `offset`.
    pub fn place(&self, offset: usize) -> Place {
        Place { file: self.path.clone(), line: self.line_ends.partition_point(|&end| end < offset) as u32 + 1 }
    }

    /// The bytes of each use of `var.NAME` or `terraform.workspace`.
    pub fn references(&self, name: &str) -> Vec<Range<usize>> {
        self.uses.references.get(name).cloned().unwrap_or_default()
    }

    /// The text of `bytes` after those of `edits` that lie within it. Every line keeps its number.
    pub fn edited<'a>(&self, bytes: Range<usize>, edits: impl IntoIterator<Item = &'a Edit>) -> String {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| (edit.bytes.start, std::cmp::Reverse(edit.bytes.end)));
        let (mut text, mut done) = (String::new(), bytes.start);
        for edit in edits {
            // An edit inside another has nothing left to change.
            if edit.bytes.start >= done && edit.bytes.end <= bytes.end {
                text.push_str(&self.text[done..edit.bytes.start]);
                text.push_str(&edit.text);
                text.extend(self.text[edit.bytes.clone()].matches('\n'));
                done = edit.bytes.end;
            }
        }
        text + &self.text[done..bytes.end]
    }

    /// Its body as a block, and the bytes of its comments. Call this inside [`with_room`](crate::with_room).
    pub fn syntax(&self) -> Result<(Block, Vec<Range<usize>>)> {
        if self.is_json() {
            return Ok((json::read(self)?, Vec::new()));
        }
        syntax::parse_body(&self.text)
            .map_err(|error| self.place(error.at).error(format!("the file cannot be read as HCL: {}", error.message)))
    }

    /// The file, and its body as a block.
    pub fn read(path: &Path) -> Result<(Self, Block)> {
        let mut bytes = Vec::new();
        let read = fs::File::open(path).and_then(|file| file.take((MAX_SIZE << 20) + 1).read_to_end(&mut bytes));
        let whole = Place::whole(path);
        if read.map_err(|error| whole.error(format!("cannot read it: {error}")))? as u64 > MAX_SIZE << 20 {
            return Err(whole.error(format!("the file is larger than the limit of {MAX_SIZE} MiB; split it")));
        }
        let text = String::from_utf8(bytes).map_err(|_| whole.error("the file is not UTF-8 text; save it as UTF-8"))?;
        Self::parse(path, text.trim_start_matches('\u{feff}'))
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<(Self, Block)> {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let mut file = Self {
            path: path.into(),
            text: text.to_owned(),
            line_ends,
            uses: Uses::default(),
            paths: Paths::default(),
        };
        let (body, _) = file.syntax()?;
        let uses = if file.is_json() { Uses::of_json(text) } else { Uses::of(&body) };
        (file.uses, file.paths) = (uses, Paths::of(&body, text, file.is_json()));
        Ok((file, body))
    }
}
