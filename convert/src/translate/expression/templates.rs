//! Strings and templates.

use std::{iter::Peekable, path::Path, slice::Iter};

use terrane_common::paths;
use terrane_hcl::syntax::{Directive, Expression, Part};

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
    pub(super) fn template(&mut self, parts: &[Part]) -> Value {
        if let [Part::Interpolation(only)] = parts {
            return self.expression(only);
        }
        let pieces = self.pieces(&mut parts.iter().peekable());
        self.joined(pieces)
    }

    /// The `path` of another configuration's local state, which is read where it is.
    pub(super) fn state_path(&mut self, path: &Expression) -> Value {
        let (folder, root) = (&self.source.root().folder, &self.job.root);
        let from_stack = |path: &str| {
            let target = paths::relative(&paths::clean(folder.join(path)), root);
            text::call("stack.project_path", &[text::string(&paths::portable(&target))])
        };
        let code = match assets::literal_path(path) {
            Some(path) if path.starts_with('/') => return Value::literal(path),
            Some(path) => text::call("Expr::<String>::new", &[from_stack(&path)]),
            None => {
                let (start, path) = (from_stack("") + " + \"/$1\"", self.expression_as(path, &Type::String));
                text::call("func::replace", &[path, text::string("/^([^/])/"), start])
            }
        };
        Value::reference(Form::Expr(code), Type::String)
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
