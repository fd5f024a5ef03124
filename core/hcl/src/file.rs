//! One file, as blocks and attributes that read the same in either syntax.

use std::{borrow::Cow, fs, io::Read, ops::Range, path::Path, sync::Arc};

use hcl_edit::{
    Span,
    expr::Expression,
    structure::{Body, Structure},
};

use crate::{Place, Result, json, paths::Paths, uses::Uses, value};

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

#[derive(Default)]
pub(crate) struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The whole block; in JSON, its body.
    pub bytes: Range<usize>,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

pub(crate) struct Attribute {
    pub name: String,
    pub value: Expression,
    /// The value's bytes.
    pub bytes: Range<usize>,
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

    /// The file, and its body as a block.
    pub(crate) fn read(path: &Path) -> Result<(Self, Block)> {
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
        if file.is_json() {
            let body = json::read(&file)?;
            (file.uses, file.paths) = (Uses::of_json(text), Paths::of_json(&body));
            return Ok((file, body));
        }
        let body = parse_leniently(text, !crate::is_variables_file(&path.to_string_lossy())).map_err(|error| {
            file.place(error.location().offset()).error(format!("the file cannot be read as HCL: {}", error.message()))
        })?;
        (file.uses, file.paths) = (Uses::of(&body), Paths::of(&body));
        Ok((file, Block::default().holding(body)))
    }
}

impl Block {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The attribute `name`, if it is literal text.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(value::text(&self.attribute(name)?.value)?.replace("\r\n", "\n"))
    }

    fn holding(mut self, body: Body) -> Self {
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => self.attributes.push(Attribute {
                    name: attribute.key.as_str().to_owned(),
                    bytes: attribute.value.span().unwrap_or_default(),
                    value: attribute.value,
                }),
                Structure::Block(block) => {
                    let labels = block.labels.iter().map(|label| label.as_str().to_owned()).collect();
                    let (kind, bytes) = (block.ident.as_str().to_owned(), block.span().unwrap_or_default());
                    self.blocks.push(Self { kind, labels, bytes, ..Self::default() }.holding(block.body));
                }
            }
        }
        self
    }
}

/// The parser refuses two things that the engines take: an object with a key twice, and a line end after `!` or `-`.
/// Each is masked in a copy, byte for byte so that positions hold. That changes a key, so it is not done to values.
fn parse_leniently(text: &str, may_mask: bool) -> std::result::Result<Body, hcl_edit::parser::Error> {
    const MAX_MASKS: usize = 100;
    let (mut text, mut masks) = (Cow::Borrowed(text), 0);
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Err(error) if may_mask && masks < MAX_MASKS => error,
            result => return result,
        };
        let at = error.location().offset();
        let Some((before, rest)) = text.split_at_checked(at) else { return Err(error) };
        let mask = if error.message().contains("redefined object key") {
            // Only a plain name or string is changed, so that no reference or path is.
            let offset = rest.len() - rest.trim_start_matches(['"', '/', '_', '-', '*']).len();
            let letter = rest.as_bytes().get(offset).copied().filter(u8::is_ascii_alphanumeric);
            letter.map(|letter| (at + offset, if (b'A'..=b'Y').contains(&letter) { letter + 1 } else { b'A' }))
        } else {
            (rest.starts_with(['\r', '\n']) && before.trim_end().ends_with(['!', '-'])).then_some((at, b' '))
        };
        let Some((at, byte)) = mask else { return Err(error) };
        text.to_mut().replace_range(at..=at, &char::from(byte).to_string());
        masks += 1;
    }
}
