//! Expressions.

mod functions;
mod loops;
mod operators;
mod references;
mod signatures;
mod templates;

use terrane_hcl::{
    syntax::{Expression, Kind},
    value,
};

use super::Translator;
use crate::rust::{
    text,
    types::Type,
    value::{Form, Member, Value},
};
use crate::source::types;

impl Translator<'_> {
    pub fn expression(&mut self, expression: &Expression) -> Value {
        let has_fixed_type = match &expression.kind {
            Kind::Template(parts) => parts.len() > 1,
            Kind::Call(call) => signatures::of(&call.name).is_some() || ["contains", "format"].contains(&&*call.name),
            kind => matches!(kind, Kind::Not(_) | Kind::Operation { .. }),
        };
        if std::mem::take(&mut self.is_state_path) {
            return self.state_path(expression);
        }
        let stores_types = (self.stores_types && !has_fixed_type) || types::compares_types(expression);
        self.storing_types(stores_types, |this| this.translate(expression))
    }

    /// Calls `translate`. Settings get their exact types in it if it `stores_types`.
    fn storing_types<T>(&mut self, stores_types: bool, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.stores_types, stores_types);
        let result = translate(self);
        self.stores_types = outer;
        result
    }

    fn translate(&mut self, expression: &Expression) -> Value {
        let at = expression.bytes.start;
        match &expression.kind {
            Kind::Null => Value::null(),
            Kind::Bool(value) => Value::literal(*value),
            Kind::Number(number) => self.number(number.as_ref(), expression),
            Kind::Text(text) => Value::literal(text.as_str()),
            Kind::Template(parts) => self.template(parts),
            Kind::Name(name) => self.reference(name, &[], at),
            Kind::Array(members) => Value::list(self.members(expression, members.iter().map(|member| (None, member)))),
            Kind::Object(members) => self.object(expression, members),
            Kind::Call(call) => self.call(call, at),
            Kind::Traversal(start, steps) => match start.as_name() {
                Some(name) => self.reference(name, steps, at),
                None => {
                    let start = self.expression(start);
                    self.steps(start, steps)
                }
            },
            Kind::Parenthesis(inner) => self.expression(inner),
            Kind::Not(inner) => self.not(inner),
            Kind::Negative(inner) => match value::literal(expression) {
                Some(number) => Value::literal(number),
                None => self.negative(inner),
            },
            Kind::Operation { operators, operands, .. } => self.operation(operators, operands),
            Kind::Conditional(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.expression(part));
                self.used_as(&condition, &Type::Bool);
                Value::choice(condition, then, otherwise)
            }
            Kind::For { is_object, is_grouped, names, parts } => {
                self.for_expression(names, parts, *is_object, *is_grouped)
            }
        }
    }

    /// Code for a parameter of the type `wanted`.
    pub fn expression_as(&mut self, expression: &Expression, wanted: &Type) -> String {
        let value = self.expression(expression);
        self.argument(&value, wanted)
    }

    /// Code that makes an `Expr<bool>`.
    pub fn condition(&mut self, expression: &Expression) -> String {
        let value = self.expression(expression);
        self.used_as(&value, &Type::Bool);
        value.converted(&Type::Bool).expr_as(&Type::Bool)
    }

    /// HCL as text. Each `{}` in it is one of `values`.
    pub fn raw(&mut self, hcl: &str, values: &[Value], at: usize, reason: impl Into<String>) -> Value {
        self.escape(at, format!("`raw_expr!`: {}", reason.into()));
        let arguments =
            [text::string(hcl)].into_iter().chain(values.iter().map(|value| value.settled().borrowed_by_macro()));
        Value::reference(Form::Expr(text::call("raw_expr!", &Vec::from_iter(arguments))), Type::Any)
    }

    fn number(&mut self, number: Option<&serde_json::Number>, expression: &Expression) -> Value {
        let digits = self.source.root().files[self.file].text.get(expression.bytes.clone()).unwrap_or_default();
        let is_long = digits.starts_with(|first: char| first.is_ascii_digit()) && digits.len() > 16;
        match number.filter(|number| !(number.is_f64() && is_long)) {
            Some(number) => Value::literal(number.clone()),
            None if digits.is_empty() => self.fail(expression.bytes.start, "this number is too great"),
            None => self.raw(digits, &[], expression.bytes.start, "no Rust number has this many digits"),
        }
    }

    fn object(&mut self, whole: &Expression, members: &[(Expression, Expression)]) -> Value {
        // Of several members with one key, the last counts.
        let keys = members.iter().enumerate().filter_map(|(index, (key, _))| Some((value::key(key)?, index)));
        let last = std::collections::HashMap::<_, _>::from_iter(keys);
        let counts = |(index, (key, _)): &(usize, &(_, _))| value::key(key).is_none_or(|key| last[&key] == *index);
        Value::object(
            self.members(
                whole,
                members.iter().enumerate().filter(counts).map(|(_, (key, member))| (Some(key), member)),
            ),
        )
    }

    fn members<'e>(
        &mut self,
        whole: &Expression,
        members: impl Iterator<Item = (Option<&'e Expression>, &'e Expression)>,
    ) -> Vec<Member> {
        let (mut all, mut done) = (Vec::new(), whole.bytes.start);
        for (key, member) in members {
            let bytes = key.unwrap_or(member).bytes.start..member.bytes.end;
            let line_end = self.comments().line_end(bytes.end);
            // A comment after the closing bracket is about the whole.
            let comments = if line_end < whole.bytes.end {
                self.comments().around(done, &bytes)
            } else {
                self.comments().within(done..bytes.start)
            };
            done = line_end;
            let is_path = key.and_then(value::key).is_some_and(|key| key == "path");
            let key = key.map(|key| value::key(key).map_or_else(|| self.expression(key), Value::literal));
            self.is_state_path = self.reads_state && is_path;
            all.push(Member { comments, key, value: self.expression(member) });
            self.is_state_path = false;
        }
        all
    }
}
