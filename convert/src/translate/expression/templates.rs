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

impl Translator<'_> {
    pub(super) fn text(&mut self, text: &str) -> Value {
        match self.state_path(text, true) {
            Some((state, rest)) => self.joined(vec![state, Value::literal(rest)]),
            None => Value::literal(text),
        }
    }

    pub(super) fn template(&mut self, parts: &[Part]) -> Value {
        let (path, rest) = match parts {
            [Part::Interpolation(only)] => return self.expression(only),
            [Part::Interpolation(folder), Part::Literal(path), rest @ ..] if assets::is_folder(folder) => {
                (path.strip_prefix('/').unwrap_or_default(), rest)
            }
            [Part::Literal(path), rest @ ..] => (path.as_str(), rest),
            _ => ("", parts),
        };
        let pieces = match self.state_path(path, rest.is_empty()) {
            Some((state, after)) => {
                [vec![state, Value::literal(after)], self.pieces(&mut rest.iter().peekable())].concat()
            }
            None => self.pieces(&mut parts.iter().peekable()),
        };
        self.joined(pieces)
    }

    /// If `path` is the relative path of a local state, or its start, the new path of that and the rest of `path`.
    fn state_path<'t>(&mut self, path: &'t str, is_whole: bool) -> Option<(Value, &'t str)> {
        if !std::mem::take(&mut self.is_state_path) || path.is_empty() || path.starts_with(['/', '~']) {
            return None;
        }
        let (start, rest) = path.split_at(if is_whole { path.len() } else { path.rfind('/')? });
        let target = paths::relative(&paths::clean(self.source.root().folder.join(start)), &self.job.root);
        let code = format!(
            "Expr::<String>::new({})",
            text::call("stack.project_path", &[text::string(&paths::portable(&target))])
        );
        Some((Value::reference(Form::Expr(code), Type::String), rest))
    }

    /// Code that adds the file or folder at `path` as an asset, `at` a path from the configuration.
    pub fn asset(&mut self, path: &Path, at: &str) -> String {
        let id = self.ids.take(&[names::id(at.rsplit('/').next().unwrap_or(at))], "_");
        let path = paths::portable(&paths::relative(path, &self.job.root));
        let asset = format!("Asset::path({}).at({})", text::string(&path), text::string(at));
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
