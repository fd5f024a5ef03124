//! Strings and templates.

use std::{iter::Peekable, path::Path, slice::Iter};

use terrane_common::paths;
use terrane_hcl::syntax::{Directive, Part};

use crate::{
    assets,
    rust::{
        names,
        plain::Plain,
        text,
        types::Type,
        value::{Form, Value},
    },
    translate::Translator,
};

/// The project's root, from `terrane.out/<org>/<env>/<stack>`.
const ROOT_FROM_STACK: &str = "../../../..";

impl Translator<'_> {
    pub(super) fn text(&mut self, text: &str, at: usize) -> Value {
        match self.outside_path(text, false, at) {
            Some((asset, "")) => asset,
            Some((asset, rest)) => self.joined(vec![asset, Value::literal(rest)]),
            None => Value::literal(text),
        }
    }

    pub(super) fn template(&mut self, parts: &[Part], at: usize) -> Value {
        let (path, rest) = match parts {
            [Part::Interpolation(only)] => return self.expression(only),
            [Part::Interpolation(folder), Part::Literal(path), rest @ ..] if assets::is_folder(folder) => {
                (path.strip_prefix('/').unwrap_or_default(), rest)
            }
            [Part::Literal(path), rest @ ..] => (path.as_str(), rest),
            _ => ("", parts),
        };
        let pieces = match self.outside_path(path, !rest.is_empty(), at) {
            Some((asset, after)) => {
                [vec![asset, Value::literal(after)], self.pieces(&mut rest.iter().peekable())].concat()
            }
            None => self.pieces(&mut parts.iter().peekable()),
        };
        self.joined(pieces)
    }

    /// If `path` leaves the folder for something that exists, the new path of that, and the rest of `path`.
    fn outside_path<'t>(&mut self, path: &'t str, is_continued: bool, at: usize) -> Option<(Value, &'t str)> {
        if !path.trim_start_matches("./").starts_with("../") {
            return None;
        }
        let folder = &self.source.root().folder;
        if self.reads_state {
            let end = path.rfind('/').unwrap_or_default();
            let target = paths::relative(&paths::clean(folder.join(&path[..end])), &self.job.root);
            self.note(at, "this path now leads from the stack's folder in `terrane.out` to the same state");
            let from_stack = paths::clean(Path::new(ROOT_FROM_STACK).join(target));
            return Some((Value::literal(paths::portable(&from_stack)), &path[end..]));
        }
        let whole = (!is_continued).then_some(path.trim_end_matches('/').len());
        let ends = whole.into_iter().chain(path.rmatch_indices('/').map(|(end, _)| end));
        let (end, target) =
            ends.map(|end| (end, paths::clean(folder.join(&path[..end])))).find(|(_, target)| target.exists())?;
        if folder.starts_with(&target) {
            self.note(at, "this path leaves the folder, and what it names was not found. Add that as an `Asset`");
            return None;
        }
        self.note(at, "this path leaves the folder, so it is now an asset's. A resource that stores it changes once");
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let asset = self.asset(&name, &target, None);
        Some((Value::reference(Form::Expr(asset + ".path()"), Type::String), &path[end..]))
    }

    /// Code that adds an asset, perhaps `at` a path of its own.
    pub fn asset(&mut self, name: &str, path: &Path, at: Option<&str>) -> String {
        let (id, path) =
            (self.ids.take(&[names::id(name)], "_"), paths::portable(&paths::relative(path, &self.job.root)));
        let place = at.map(|at| format!(".at({})", text::string(at))).unwrap_or_default();
        let asset = format!("Asset::path({}){place}", text::string(&path));
        self.result.assets.insert(path);
        text::call("stack.add", &[text::string(&id), asset])
    }

    /// Reads up to the end of the directive that the parts are in.
    fn pieces(&mut self, parts: &mut Peekable<Iter<'_, Part>>) -> Vec<Value> {
        let mut pieces = Vec::new();
        while let Some(part) = parts.next_if(|part| !matches!(part, Part::Directive(None, _))) {
            let inner = |this: &mut Self, parts: &mut Peekable<_>| {
                let pieces = this.pieces(parts);
                this.joined(pieces)
            };
            pieces.push(match part {
                Part::Literal(text) => Value::literal(text.as_str()),
                Part::Interpolation(expression) => self.expression(expression),
                Part::Directive(Some(over), Directive::For(names)) => {
                    let texts = self.repeated(names, over, |this| inner(this, parts));
                    parts.next();
                    Value::computed(
                        text::call("func::join", &[text::string(""), texts.typed()]),
                        Type::String,
                        [&texts],
                    )
                }
                Part::Directive(condition, _) => {
                    let condition = condition.as_ref().map_or_else(Value::null, |condition| self.expression(condition));
                    let (then, mut otherwise) = (inner(self, parts), Value::literal(""));
                    if matches!(parts.next(), Some(Part::Directive(_, Directive::Else))) {
                        otherwise = inner(self, parts);
                        parts.next();
                    }
                    Value::choice(condition, then, otherwise)
                }
            });
        }
        pieces
    }

    fn joined(&mut self, pieces: Vec<Value>) -> Value {
        if let Some(texts) = pieces.iter().map(|piece| piece.as_literal()?.as_str()).collect::<Option<String>>() {
            return Value::literal(texts);
        }
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for piece in &pieces {
            self.used_as(piece, &Type::String);
            if let Some(text) = piece.as_literal().and_then(|literal| literal.as_str()) {
                format += &text.replace('{', "{{").replace('}', "}}");
                continue;
            }
            let code = match &piece.form {
                _ if !piece.r#type.is_primitive() => piece.receiver_as(&Type::Any),
                Form::Plain(place) if !place.plain.is_primitive() && place.plain != Plain::Secret => piece.expr(),
                Form::Choice(_) if piece.plain_choice().is_none() => piece.expr(),
                _ => piece.borrowed_by_macro(),
            };
            let is_name = code.starts_with(|first: char| first.is_ascii_lowercase())
                && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && piece.as_literal().is_none();
            format += &format!("{{{}}}", if is_name { &code } else { "" });
            arguments.extend((!is_name).then_some(code));
        }
        arguments.insert(0, text::string(&format));
        Value::computed(text::call("format_expr!", &arguments), Type::String, &pieces)
    }
}
