//! Finds the relative paths in a file's expressions, so that what they name can be copied with the module.

use hcl_edit::{
    Span,
    expr::{Expression, FuncCall},
    structure::{self, Attribute, Body},
    template::{Element, StringTemplate, Template},
    visit::{self, Visit},
};

use crate::{file::Block, value};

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
    pub fn of(body: &Body) -> Self {
        let mut finder = Finder::default();
        finder.visit_body(body);
        finder.paths
    }

    pub fn of_json(body: &Block) -> Self {
        let mut finder = Finder::default();
        finder.json_block(body);
        finder.paths
    }
}

#[derive(Default)]
struct Finder {
    paths: Paths,
    /// The first byte of the expression being visited. In JSON, that of its attribute.
    at: usize,
    is_json: bool,
    /// Whether the expression being visited is the path of a function that reads a file.
    is_read: bool,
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

    fn text(&mut self, text: &str, is_partial: bool) {
        self.add(if self.is_read { Base::Root } else { Base::Unknown }, text, is_partial, self.is_read);
    }

    fn elements(&mut self, elements: &[&Element]) {
        for (index, element) in elements.iter().enumerate() {
            let Some(literal) = element.as_literal() else { continue };
            let is_partial = index + 1 < elements.len();
            let Some(before) = index.checked_sub(1) else {
                self.text(literal, is_partial);
                continue;
            };
            let Some(text) = literal.strip_prefix('/') else { continue };
            match elements[before].as_interpolation().and_then(|before| as_pattern(&before.expr)) {
                Some((base, folder)) if folder == "." => self.add(base, text, is_partial, true),
                Some((base, folder)) => self.add(base, &format!("{folder}/{text}"), is_partial, false),
                None => self.add(Base::Unknown, text, is_partial, false),
            }
        }
        self.is_read = false;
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

    fn move_to(&mut self, span: Option<std::ops::Range<usize>>) {
        self.at = span.filter(|_| !self.is_json).map_or(self.at, |span| span.start);
    }

    fn json_block(&mut self, block: &Block) {
        self.is_json = true;
        let is_other = |name: &str| name != "description" && (block.kind != "module" || name != "source");
        for attribute in block.attributes.iter().filter(|attribute| is_other(&attribute.name)) {
            self.at = attribute.bytes.start;
            self.json_value(&attribute.value);
        }
        block.blocks.iter().for_each(|nested| self.json_block(nested));
    }

    fn json_value(&mut self, value: &Expression) {
        match value {
            Expression::Array(members) => members.iter().for_each(|member| self.json_value(member)),
            Expression::Object(members) => members.iter().for_each(|(_, member)| self.json_value(member.expr())),
            Expression::String(text) => match hcl_edit::parser::parse_template(text) {
                Ok(template) => self.visit_template(&template),
                // Not every string is a template: a variable's default is not.
                Err(_) => self.text(text, false),
            },
            _ => {}
        }
    }
}

impl Visit for Finder {
    fn visit_block(&mut self, block: &structure::Block) {
        let is_archive = block.labels.first().is_some_and(|label| label.as_str() == "archive_file");
        let folder = block.body.get_attribute("source_dir").filter(|_| is_archive);
        if let Some(folder) = folder.filter(|_| !block.body.has_attribute("excludes")) {
            self.move_to(folder.span());
            self.listing(&folder.value, "**");
        }
        visit::visit_block(self, block);
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        self.is_read = false;
        if !attribute.has_key("description") {
            visit::visit_attr(self, attribute);
        }
    }

    fn visit_expr(&mut self, expression: &Expression) {
        self.move_to(expression.span());
        if let Expression::String(text) = expression {
            self.text(text, false);
        }
        self.is_read &= matches!(expression, Expression::StringTemplate(_));
        visit::visit_expr(self, expression);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let (name, at) = (call.name.name.as_str(), self.at);
        let Some(first) = call.args.iter().next() else { return };
        let mut is_listed = false;
        match (name, as_pattern(first)) {
            ("fileset" | "fileexists", None) => _ = self.paths.computed_lookup.get_or_insert(at),
            ("fileset", Some(_)) => {
                let pattern = match call.args.iter().nth(1) {
                    Some(Expression::StringTemplate(template)) => with_wildcards(template.iter()),
                    other => other.and_then(value::text).unwrap_or_else(|| "**".to_owned()),
                };
                is_listed = self.listing(first, &pattern);
            }
            ("dirname", Some((base, path))) => self.add(base, &format!("{path}/.."), false, false),
            _ => {}
        }
        let before = self.paths.found.len();
        for (index, argument) in call.args.iter().enumerate() {
            self.is_read = index == 0 && (name.starts_with("file") || name == "templatefile");
            self.visit_expr(argument);
        }
        // Only a listing's matches are read, and nothing of a path whose last name is wanted.
        if is_listed || name == "basename" {
            self.paths.found[before..].iter_mut().for_each(|path| path.is_certain = false);
        }
    }

    fn visit_string_template(&mut self, template: &StringTemplate) {
        self.elements(&template.iter().collect::<Vec<_>>());
        visit::visit_string_template(self, template);
    }

    fn visit_template(&mut self, template: &Template) {
        self.elements(&template.iter().collect::<Vec<_>>());
        visit::visit_template(self, template);
    }
}

/// A path with `*` for each computed part. There is none if its start is computed.
fn as_pattern(path: &Expression) -> Option<(Base, String)> {
    match path {
        Expression::String(text) if text.is_empty() => Some((Base::Root, ".".to_owned())),
        Expression::String(text) => Some((Base::Root, text.to_string())),
        Expression::Traversal(_) => match value::dotted(path)?.as_str() {
            "path.module" => Some((Base::Module, ".".to_owned())),
            "path.root" | "path.cwd" => Some((Base::Root, ".".to_owned())),
            _ => None,
        },
        Expression::FuncCall(call) => {
            let step = match call.name.name.as_str() {
                "abspath" => "",
                "dirname" => "/..",
                _ => return None,
            };
            as_pattern(call.args.iter().next()?).map(|(base, path)| (base, path + step))
        }
        Expression::StringTemplate(template) => match template.iter().next()?.as_interpolation() {
            Some(first) => {
                as_pattern(&first.expr).map(|(base, path)| (base, path + &with_wildcards(template.iter().skip(1))))
            }
            None => Some((Base::Root, with_wildcards(template.iter()))),
        },
        _ => None,
    }
}

fn with_wildcards<'a>(elements: impl Iterator<Item = &'a Element>) -> String {
    elements.map(|element| element.as_literal().map_or("*", |literal| literal.as_str())).collect()
}
