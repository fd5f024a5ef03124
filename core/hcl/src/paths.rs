//! Finds the relative paths in a file's expressions, so that what they name can be copied with the module.

use crate::{
    syntax::{self, Block, Call, Expression, Kind, Part},
    value,
};

/// The characters that start a wildcard in a `fileset` pattern.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Default)]
pub(crate) struct Paths {
    pub found: Vec<PathText>,
    /// The first byte of a `fileset` or `fileexists` whose path starts with a computed value.
    pub computed_lookup: Option<usize>,
}

/// Literal text that may start a relative path.
pub(crate) struct PathText {
    /// A byte on its line.
    pub at: usize,
    pub base: Base,
    pub text: String,
    /// Something computed, or a wildcard, follows it.
    pub is_partial: bool,
    /// It is used as a path. Other text is a path only if there is such a file.
    pub is_certain: bool,
    /// If files are listed by it, the whole pattern, which starts with `text`.
    pub pattern: Option<String>,
}

/// The folder that a path starts from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Base {
    Root,
    Module,
    /// Either, since the text may be joined to `path.module` elsewhere.
    Unknown,
}

impl Paths {
    pub fn of(body: &Block, is_json: bool) -> Self {
        let mut finder = Finder { paths: Self::default(), at: 0, is_json };
        finder.block(body);
        finder.paths
    }
}

struct Finder {
    paths: Paths,
    /// The first byte of the expression being visited. In JSON, that of its attribute.
    at: usize,
    is_json: bool,
}

impl Finder {
    fn add(&mut self, base: Base, text: &str, is_partial: bool, is_certain: bool) {
        let path =
            |text: &str| PathText { at: self.at, base, text: text.to_owned(), is_partial, is_certain, pattern: None };
        if text.starts_with('/') || !(is_certain || text.split('/').any(|step| step == "..")) {
            return;
        }
        // In a `format` string, the folder is a placeholder.
        let after_placeholder = text.strip_prefix('%').and_then(|rest| rest.split_once('/'));
        self.paths.found.push(path(after_placeholder.map_or(text, |(_, rest)| rest)));
    }

    /// `is_read` says that it is the path of a function that reads a file.
    fn text(&mut self, text: &str, is_partial: bool, is_read: bool) {
        self.add(if is_read { Base::Root } else { Base::Unknown }, text, is_partial, is_read);
    }

    fn template(&mut self, parts: &[Part], is_read: bool) {
        for (index, part) in parts.iter().enumerate() {
            let Part::Literal(literal) = part else { continue };
            let is_partial = matches!(parts.get(index + 1), Some(Part::Interpolation(_) | Part::Directive(Some(_))));
            let Some(Part::Interpolation(before)) = parts[..index].last() else {
                self.text(literal, is_partial, is_read);
                continue;
            };
            let Some(text) = literal.strip_prefix('/') else { continue };
            match as_pattern(before) {
                Some((base, folder)) if folder == "." => self.add(base, text, is_partial, true),
                Some((base, folder)) => self.add(base, &format!("{folder}/{text}"), is_partial, false),
                None => self.add(Base::Unknown, text, is_partial, false),
            }
        }
    }

    /// Notes that the files in `folder` which match `pattern` are listed. Returns whether `folder` could be followed.
    fn listing(&mut self, folder: &Expression, pattern: &str) -> bool {
        let Some((base, folder)) = as_pattern(folder) else { return false };
        if !folder.starts_with('/') {
            let pattern = format!("{folder}/{pattern}");
            let end = pattern.find(WILDCARDS);
            let (text, is_partial) = (pattern[..end.unwrap_or(pattern.len())].to_owned(), end.is_some());
            let pattern = Some(pattern);
            self.paths.found.push(PathText { at: self.at, base, text, is_partial, is_certain: true, pattern });
        }
        true
    }

    fn block(&mut self, block: &Block) {
        let is_archive = block.labels.first().is_some_and(|label| label == "archive_file");
        if let Some(folder) =
            block.attribute("source_dir").filter(|_| is_archive && block.attribute("excludes").is_none())
        {
            self.at = folder.value.bytes.start;
            self.listing(self.as_template(&folder.value).as_ref().unwrap_or(&folder.value), "**");
        }
        let is_other = |name: &str| name != "description" && (block.kind != "module" || name != "source");
        for attribute in block.attributes.iter().filter(|attribute| is_other(&attribute.name)) {
            self.at = attribute.value.bytes.start;
            if self.is_json { self.json(&attribute.value) } else { self.expression(&attribute.value, false) }
        }
        block.blocks.iter().for_each(|nested| self.block(nested));
    }

    /// What a string in JSON means. Not every one is a template: a variable's default is not.
    fn as_template(&self, value: &Expression) -> Option<Expression> {
        syntax::parse_template(value.as_str().filter(|_| self.is_json)?).ok()
    }

    fn json(&mut self, value: &Expression) {
        match value.kind {
            Kind::Text(_) => self.expression(self.as_template(value).as_ref().unwrap_or(value), false),
            _ => value.for_each_child(&mut |child| self.json(child)),
        }
    }

    fn expression(&mut self, expression: &Expression, is_read: bool) {
        if !self.is_json {
            self.at = expression.bytes.start;
        }
        match &expression.kind {
            Kind::Text(text) => self.text(text, false, is_read),
            Kind::Template(parts) => self.template(parts, is_read),
            Kind::Call(call) => return self.call(call),
            _ => {}
        }
        expression.for_each_child(&mut |child| self.expression(child, false));
    }

    fn call(&mut self, Call { name, arguments, .. }: &Call) {
        let Some(first) = arguments.first() else { return };
        let mut is_listed = false;
        match (name.as_str(), as_pattern(first)) {
            ("fileset" | "fileexists", None) => _ = self.paths.computed_lookup.get_or_insert(self.at),
            ("fileset", Some(_)) => {
                let pattern = match arguments.get(1).map(|pattern| &pattern.kind) {
                    Some(Kind::Text(pattern)) => pattern.clone(),
                    Some(Kind::Template(parts)) => with_wildcards(parts),
                    _ => "**".to_owned(),
                };
                is_listed = self.listing(first, &pattern);
            }
            ("dirname", Some((base, path))) => self.add(base, &format!("{path}/.."), false, false),
            _ => {}
        }
        let before = self.paths.found.len();
        for (index, argument) in arguments.iter().enumerate() {
            self.expression(argument, index == 0 && (name.starts_with("file") || name == "templatefile"));
        }
        // Only a listing's matches are read, and nothing of a path whose last name is wanted.
        if is_listed || name == "basename" {
            self.paths.found[before..].iter_mut().for_each(|path| path.is_certain = false);
        }
    }
}

/// A path with `*` for each computed part. There is none if its start is computed.
fn as_pattern(path: &Expression) -> Option<(Base, String)> {
    match &path.kind {
        Kind::Text(text) if text.is_empty() => Some((Base::Root, ".".to_owned())),
        Kind::Text(text) => Some((Base::Root, text.clone())),
        Kind::Traversal(..) => match value::dotted(path)?.as_str() {
            "path.module" => Some((Base::Module, ".".to_owned())),
            "path.root" | "path.cwd" => Some((Base::Root, ".".to_owned())),
            _ => None,
        },
        Kind::Call(call) => {
            let step = match call.name.as_str() {
                "abspath" => "",
                "dirname" => "/..",
                _ => return None,
            };
            as_pattern(call.arguments.first()?).map(|(base, path)| (base, path + step))
        }
        Kind::Template(parts) => match &parts[..] {
            [Part::Interpolation(first), rest @ ..] => {
                as_pattern(first).map(|(base, path)| (base, path + &with_wildcards(rest)))
            }
            [Part::Literal(_), ..] => Some((Base::Root, with_wildcards(parts))),
            _ => None,
        },
        _ => None,
    }
}

fn with_wildcards(parts: &[Part]) -> String {
    parts.iter().map(|part| if let Part::Literal(literal) = part { literal } else { "*" }).collect()
}
