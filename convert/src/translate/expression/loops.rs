//! `for` expressions.

use terrane_hcl::{
    syntax::{Expression, LoopNames},
    value,
};

use crate::{
    rust::{
        scan, text,
        types::Type,
        value::{Form, Origin, Value},
    },
    source::{types, walk},
    translate::Translator,
};

/// A collection, and what its closures get.
struct Loop<'a> {
    names: &'a LoopNames,
    receiver: String,
    /// The type of the key, if the closure gets one.
    key: Option<Type>,
    member: Type,
    origin: Origin,
}

impl Translator<'_> {
    pub(super) fn for_expression(
        &mut self,
        names: &LoopNames,
        parts: &[Expression],
        is_object: bool,
        is_grouped: bool,
    ) -> Value {
        let name = value::dotted(&parts[0]).unwrap_or_default();
        let variable = name.strip_prefix("var.").and_then(|name| self.source.root().variables.get(name));
        let is_flat = variable.is_some_and(|own| types::has_primitive_members(&own.r#type));
        let over = self.storing_types(self.stores_types && !is_flat, |this| this.expression(&parts[0]));
        let (results, condition) = parts[1..].split_at(1 + usize::from(is_object));
        let uses_key =
            names.key.as_ref().is_some_and(|key| parts[1..].iter().any(|part| walk::mentions(part, key, None)));
        let is_indexed = uses_key && !is_object && condition.is_empty() && matches!(over.r#type, Type::List(_));
        let mut each = Loop::over(&over, names, uses_key && !is_indexed);
        each.key = each.key.or(is_indexed.then_some(Type::Number));

        let mut calls = Vec::new();
        let mut origin = Origin::computed_from([&over]);
        if let [condition] = condition {
            calls.push(format!(".filter({})", self.loop_closure(&each, false, |this| this.condition(condition))));
            let kept = Vec::from_iter(
                names.key.iter().filter(|_| is_object).chain([&names.value]).map(|name| Some(name.as_str())),
            );
            let is_same_kind =
                matches!((&over.r#type, is_object, &each.key), (Type::Map(_), true, _) | (Type::List(_), false, None));
            if is_same_kind && !is_grouped && results.iter().map(Expression::as_name).eq(kept) {
                return Value {
                    form: Form::Expr(text::chain(&each.receiver, &calls)),
                    r#type: over.r#type.closed(),
                    origin,
                };
            }
        }
        let mut member = Type::Any;
        let closure = self.loop_closure(&each, is_indexed, |this| {
            let values = Vec::from_iter(results.iter().map(|result| this.expression(result)));
            let value = values[values.len() - 1].settled();
            (member, origin) = (value.r#type.closed(), Origin::computed_from(values.iter().chain([&over])));
            match &values[..] {
                [key, _] => {
                    let (key, value) = (key.converted(&Type::String), this.result(&value, each.key.is_some()));
                    let key = match &key.form {
                        Form::Variable(name) if scan::names_in(&value).contains(name) => key.expr_as(&Type::String),
                        _ if key.r#type == Type::String => this.result(&key, true),
                        _ => key.expr_as(&Type::String),
                    };
                    text::call("", &[key, value])
                }
                _ => this.result(&value, each.key.is_some()),
            }
        });
        let (method, r#type) = match (is_object, is_grouped) {
            (true, true) => ("group_by", Type::map(Type::list(member))),
            (true, false) => ("to_map", Type::map(member)),
            (false, _) => (if is_indexed { "map_indexed" } else { "map" }, Type::list(member)),
        };
        calls.push(format!(".{method}({closure})"));
        Value { form: Form::Expr(text::chain(&each.receiver, &calls)), r#type, origin }
    }

    /// The list of what `body` is for each member of `over`.
    pub(super) fn repeated(
        &mut self,
        names: &LoopNames,
        over: &Expression,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let over = self.expression(over);
        let each = Loop::over(&over, names, names.key.is_some());
        let closure = self.loop_closure(&each, false, |this| body(this).returned());
        Value::computed(format!("{}.map({closure})", each.receiver), Type::list(Type::String), [&over])
    }

    /// What the innermost closure returns. Its own parameters can be moved.
    fn result(&self, value: &Value, has_key: bool) -> String {
        let own = &self.scope[self.scope.len().saturating_sub(1 + usize::from(has_key))..];
        let is_own = |name: &String| own.iter().any(|(_, own)| matches!(&own.form, Form::Variable(own) if own == name));
        match &value.form {
            Form::Variable(name) if is_own(name) => name.clone(),
            _ => value.returned(),
        }
    }

    fn loop_closure(&mut self, each: &Loop<'_>, is_indexed: bool, body: impl FnOnce(&mut Self) -> String) -> String {
        let LoopNames { key, value } = each.names;
        let variable = |name: &String, r#type: &Type| Value {
            origin: Origin { is_reference: true, ..each.origin.clone() },
            ..Value::reference(Form::Variable(name.clone()), r#type.clone())
        };
        let bind = |[own_key, own_value]: &[String; 2]| {
            let key = each.key.iter().map(|r#type| (key.clone().unwrap_or_default(), variable(own_key, r#type)));
            key.chain([(value.clone(), variable(own_value, &each.member))]).collect()
        };
        let ([key, value], body) = self.closure([key.as_deref().unwrap_or("unused"), value], bind, body);
        let parameters = match each.key {
            Some(_) if is_indexed => format!("{key}, {value}"),
            Some(_) => format!("({key}, {value})"),
            None => value,
        };
        text::closure(&parameters, &body)
    }
}

impl<'a> Loop<'a> {
    fn over(collection: &Value, names: &'a LoopNames, needs_key: bool) -> Self {
        let (receiver, key, member) = match collection.r#type.closed() {
            Type::Map(member) => (collection.receiver(), Some(Type::String), (*member).clone()),
            Type::List(member) | Type::Set(member) if !needs_key => (collection.receiver(), None, (*member).clone()),
            _ => (collection.receiver_as(&Type::Any), Some(Type::Any), Type::Any),
        };
        Self { names, receiver, key, member, origin: Origin::computed_from([collection]) }
    }
}
