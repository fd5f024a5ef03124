//! Finds the relative paths in a file's expressions, so that what they name can be copied with the module.

use crate::{
    patterns::{CHOOSING, Piece},
    state_paths::StatePath,
    syntax::{self, Attribute, Block, Call, Expression, Kind, Part, Step},
    value,
};

/// The characters that start a wildcard in a `fileset` pattern.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Default)]
pub(crate) struct Paths {
    pub found: Vec<PathText>,
    /// The paths of other configurations' local states, which are read where they are.
    pub states: Vec<StatePath>,
    /// The first byte of a `fileset` or `fileexists` whose path starts with a computed value.
    pub computed_lookup: Option<usize>,
    /// The first byte of an expression that does not fail if a file is missing, and whose path has any computed part.
    pub lenient_lookup: Option<usize>,
    /// Whether it calls `file` or a function like it.
    pub reads_files: bool,
    pub computed_listings: Vec<Listing>,
    /// The paths that locals, arguments of modules and defaults of variables may be, each with its name.
    pub named: Vec<(String, Start)>,
    /// The same values as text, since they may be parts of a pattern.
    pub texts: Vec<(String, Piece)>,
}

/// A `fileset` or an archive of a folder whose path starts with a computed value, or whose pattern is computed.
pub(crate) struct Listing {
    pub at: usize,
    pub folder: Start,
    pub pattern: Piece,
    pub excludes: Vec<String>,
}

/// What a path starts with, and the rest of it with `*` for each computed part.
pub(crate) enum Start {
    Folder(Base, String),
    /// The last name of a reference.
    Named(String, String),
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
    /// The patterns of what an archive leaves out.
    pub excludes: Vec<String>,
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
    pub fn of(body: &Block, text: &str, is_json: bool) -> Self {
        let mut finder = Finder { paths: Self::default(), at: 0, is_json, is_tried: false, loops: Vec::new() };
        for block in &body.blocks {
            match StatePath::of(block, text, is_json) {
                Some(path) => finder.paths.states.push(path),
                None => finder.block(block),
            }
        }
        finder.block(&Block { attributes: body.attributes.clone(), ..Block::default() });
        finder.paths
    }
}

impl PathText {
    pub fn new(at: usize, base: Base, text: &str, is_partial: bool, is_certain: bool) -> Self {
        Self { at, base, text: text.to_owned(), is_partial, is_certain, pattern: None, excludes: Vec::new() }
    }

    pub fn listing(at: usize, base: Base, pattern: String, excludes: Vec<String>) -> Self {
        let end = pattern.find(WILDCARDS);
        let path = Self::new(at, base, &pattern[..end.unwrap_or(pattern.len())], end.is_some(), true);
        Self { pattern: Some(pattern), excludes, ..path }
    }
}

struct Finder {
    paths: Paths,
    /// The first byte of the expression being visited. In JSON, that of its attribute.
    at: usize,
    is_json: bool,
    /// Whether the expression is inside `try` or `can`.
    is_tried: bool,
    loops: Vec<(String, Piece)>,
}

impl Finder {
    fn add(&mut self, base: Base, text: &str, is_partial: bool, is_certain: bool) {
        let path = |text: &str| PathText::new(self.at, base, text, is_partial, is_certain);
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
            let is_partial = matches!(parts.get(index + 1), Some(Part::Interpolation(_) | Part::Directive(Some(_), _)));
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
    ///
    /// If the pattern is `computed`, then `pattern` has wildcards for those parts, and only tells what to copy.
    fn listing(&mut self, folder: &Expression, pattern: &str, computed: Option<Piece>, excludes: &[String]) -> bool {
        let literal = as_pattern(folder);
        if let Some((base, folder)) = literal.as_ref().filter(|(_, folder)| !folder.starts_with('/')) {
            let path = PathText::listing(self.at, *base, format!("{folder}/{pattern}"), excludes.to_vec());
            self.paths.found.push(PathText { pattern: path.pattern.filter(|_| computed.is_none()), ..path });
        }
        let folders = match &literal {
            Some((base, folder)) => Vec::from_iter(computed.is_some().then(|| Start::Folder(*base, folder.clone()))),
            None => starts(folder),
        };
        let pattern = computed.unwrap_or_else(|| Piece::Text(pattern.to_owned()));
        let listing = |folder| Listing { at: self.at, folder, pattern: pattern.clone(), excludes: excludes.to_vec() };
        self.paths.computed_listings.extend(folders.into_iter().map(listing));
        literal.is_some()
    }

    fn archive(&mut self, block: &Block) {
        let Some(folder) = block.attribute("source_dir") else { return };
        // A computed member may exclude nothing.
        let excludes = block.attribute("excludes").and_then(|excludes| excludes.value.as_array());
        let excludes = Vec::from_iter(excludes.unwrap_or_default().iter().filter_map(value::text));
        self.at = folder.value.bytes.start;
        let template = self.as_template(&folder.value);
        let folder = template.as_ref().unwrap_or(&folder.value);
        self.listing(folder, "**", None, &excludes);
        if is_computed(folder) {
            self.paths.lenient_lookup.get_or_insert(self.at);
        }
    }

    /// Notes the paths that `value` may be, or may hold.
    fn name(&mut self, name: &str, value: &Expression) {
        let template = self.as_template(value);
        let value = template.as_ref().unwrap_or(value);
        self.paths.named.extend(starts(value).into_iter().map(|start| (name.to_owned(), start)));
        self.paths.texts.push((name.to_owned(), Piece::of(value, &[])));
        self.name_members(value);
    }

    fn name_members(&mut self, value: &Expression) {
        match value.as_object() {
            Some(members) => members.iter().for_each(|(key, own)| self.name(&value::key(key).unwrap_or_default(), own)),
            None => value.for_each_child(&mut |child| self.name_members(child)),
        }
    }

    fn block(&mut self, block: &Block) {
        if block.labels.first().is_some_and(|label| label == "archive_file") {
            self.archive(block);
        }
        for Attribute { name, value, .. } in &block.attributes {
            match (block.kind.as_str(), name.as_str(), block.labels.first()) {
                (_, "for_each", _) => ["key", "value"].iter().for_each(|name| self.name(name, value)),
                ("variable", "default", Some(variable)) => self.name(variable, value),
                ("locals", ..) => self.name(name, value),
                ("module", ..) if name != "source" => self.name(name, value),
                _ => {}
            }
        }
        let outer = self.loops.len();
        if let Some((name, collection)) = block.repetition() {
            let template = self.as_template(collection);
            self.loops.push((name, Piece::of(template.as_ref().unwrap_or(collection), &self.loops)));
        }
        let is_other = |name: &str| name != "description" && (block.kind != "module" || name != "source");
        for attribute in block.attributes.iter().filter(|attribute| is_other(&attribute.name)) {
            self.at = attribute.value.bytes.start;
            if self.is_json { self.json(&attribute.value) } else { self.expression(&attribute.value, false) }
        }
        block.blocks.iter().for_each(|nested| self.block(nested));
        self.loops.truncate(outer);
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
        let outer = self.loops.len();
        match &expression.kind {
            Kind::For { names, parts, .. } => self.loops.push((names.value.clone(), Piece::of(&parts[0], &self.loops))),
            Kind::Text(text) => self.text(text, false, is_read),
            Kind::Template(parts) => self.template(parts, is_read),
            Kind::Call(call) => return self.call(call),
            _ => {}
        }
        expression.for_each_child(&mut |child| self.expression(child, false));
        self.loops.truncate(outer);
    }

    fn call(&mut self, Call { name, arguments, .. }: &Call) {
        let Some(first) = arguments.first() else { return };
        let mut is_listed = false;
        match (name.as_str(), as_pattern(first)) {
            ("fileexists", None) => _ = self.paths.computed_lookup.get_or_insert(self.at),
            ("fileset", _) => {
                let pattern = match arguments.get(1).map(|pattern| &pattern.kind) {
                    Some(Kind::Text(pattern)) => pattern.clone(),
                    Some(Kind::Template(parts)) => with_wildcards(parts),
                    _ => "**".to_owned(),
                };
                let computed = arguments.get(1).filter(|pattern| pattern.as_str().is_none());
                is_listed = self.listing(first, &pattern, computed.map(|it| Piece::of(it, &self.loops)), &[]);
                if !is_listed {
                    self.paths.computed_lookup.get_or_insert(self.at);
                }
            }
            ("dirname", Some((base, path))) => self.add(base, &format!("{path}/.."), false, false),
            _ => {}
        }
        let (is_read, is_lookup) = (takes_path(name), is_lookup(name));
        self.paths.reads_files |= is_read && !is_lookup;
        let has_computed_pattern = name == "fileset" && arguments.get(1).is_some_and(|it| it.as_str().is_none());
        if has_computed_pattern || ((is_lookup || (is_read && self.is_tried)) && is_computed(first)) {
            self.paths.lenient_lookup.get_or_insert(self.at);
        }
        let (before, was_tried) = (self.paths.found.len(), self.is_tried);
        self.is_tried |= hides_errors(name);
        for (index, argument) in arguments.iter().enumerate() {
            self.expression(argument, index == 0 && is_read);
        }
        self.is_tried = was_tried;
        // Only a listing's matches are read, and nothing of a path whose last name is wanted.
        if is_listed || name == "basename" {
            self.paths.found[before..].iter_mut().for_each(|path| path.is_certain = false);
        }
    }
}

/// Whether the first argument of `function` is a path.
pub(crate) fn takes_path(function: &str) -> bool {
    function.starts_with("file") || function == "templatefile"
}

/// Whether `function` takes a path, and does not fail if nothing is there.
pub(crate) fn is_lookup(function: &str) -> bool {
    function == "fileset" || function == "fileexists"
}

pub(crate) fn hides_errors(function: &str) -> bool {
    function == "try" || function == "can"
}

fn is_computed(path: &Expression) -> bool {
    as_pattern(path).is_none_or(|(_, path)| path.contains('*'))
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

/// Each path that `value` may be. Of a collection, they are those of its members.
fn starts(value: &Expression) -> Vec<Start> {
    if let Some((base, path)) = as_pattern(value) {
        return Vec::from_iter((value.as_str() != Some("")).then_some(Start::Folder(base, path)));
    }
    match &value.kind {
        Kind::Traversal(_, steps) => {
            Vec::from_iter(steps.iter().rev().find_map(Step::name).map(|name| Start::Named(name.into(), String::new())))
        }
        Kind::Template(parts) => {
            let [Part::Interpolation(first), rest @ ..] = &parts[..] else { return Vec::new() };
            let mut all = starts(first);
            for Start::Folder(_, path) | Start::Named(_, path) in &mut all {
                path.push_str(&with_wildcards(rest));
            }
            all
        }
        Kind::Parenthesis(inner) => starts(inner),
        Kind::Conditional(parts) => parts[1..].iter().flat_map(starts).collect(),
        Kind::Array(members) => members.iter().flat_map(starts).collect(),
        Kind::Object(members) => {
            members.iter().filter(|(_, own)| own.as_object().is_none()).flat_map(|(_, own)| starts(own)).collect()
        }
        Kind::Call(call) if CHOOSING.contains(&call.name.as_str()) => call.arguments.iter().flat_map(starts).collect(),
        _ => Vec::new(),
    }
}

fn with_wildcards(parts: &[Part]) -> String {
    parts.iter().map(|part| if let Part::Literal(literal) = part { literal } else { "*" }).collect()
}
