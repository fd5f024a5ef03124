//! Calls of functions.

use terrane_gen::names;
use terrane_hcl::{
    syntax::{Call, Expression, Kind},
    value,
};

use super::signatures;
use crate::{
    assets,
    rust::{
        plain::Plain,
        text,
        types::Type,
        value::{Form, Origin, Value},
    },
    translate::Translator,
};

/// The code of a call, and its type.
type Typed = Option<(String, Type)>;

impl Translator<'_> {
    pub(super) fn call(&mut self, call: &Call, at: usize) -> Value {
        let Call { name, arguments, expands } = call;
        if name == "basename" && arguments.first().is_some_and(is_whole_path_of_folder) {
            self.note(at, "the name of the folder is now a literal");
            return Value::literal(self.source.root().folder.file_name().unwrap_or_default().to_string_lossy());
        } else if name == "abspath" {
            self.note(at, "`abspath` now gives a path in the stack's folder");
        } else if (name.starts_with("file") || name == "templatefile")
            && let Some(path) = arguments.first().and_then(|path| assets::missing(path, self.source, self.job))
        {
            self.note(
                at,
                format!("`{path}` does not exist. If a build makes it, add it with `Asset::path(…).at({path:?})`"),
            );
        }
        let values = Vec::from_iter(arguments.iter().map(|argument| self.expression(argument)));
        if let Some(value) = (!expands).then(|| self.without_call(name, &values)).flatten() {
            return value;
        }
        let typed = match name.strip_prefix("provider::").and_then(|rest| rest.split_once("::")) {
            _ if *expands => None,
            Some((provider, function)) => self.provider_function(provider, function, &values),
            None => {
                let name = name.trim_start_matches("core::");
                self.fixed(name, &values)
                    .or_else(|| self.variadic(name, &values))
                    .or_else(|| self.generic(name, &values))
            }
        };
        let Some((code, r#type)) = typed else {
            let (dots, reason) =
                if *expands { ("...", "`...` expands its arguments") } else { ("", "Rust has no such function") };
            let hcl = format!("{name}({}{dots})", vec!["{}"; values.len()].join(", "));
            return self.raw(&hcl, &values, at, format!("`{name}`: {reason}"));
        };
        let mut result = Value::computed(code, r#type, &values);
        if ["coalesce", "concat", "merge", "try"].contains(&&**name) {
            result.origin = Origin::one_of(&values);
        } else if name.starts_with("file")
            || ["abspath", "pathexpand", "templatefile", "timestamp", "uuid"].contains(&&**name)
        {
            result.origin = Origin { is_computed: true, ..Origin::default() };
        }
        result
    }

    /// The calls that Rust has another form for.
    fn without_call(&mut self, name: &str, values: &[Value]) -> Option<Value> {
        Some(match (name, values) {
            ("jsonencode", [document @ Value { form: Form::List(_) | Form::Object(_), .. }]) => Value {
                form: Form::Encoded(document.clone().into()),
                ..Value::computed(String::new(), Type::String, values)
            },
            ("length", [collection]) => {
                let place = collection
                    .as_place()
                    .filter(|place| matches!(place.plain, Plain::Vec(_) | Plain::Set(_) | Plain::Map(_)))?;
                Value::plain(format!("{}.len()", place.code), Plain::Length, false)
            }
            ("lookup", [map, key]) => self.index(map, key),
            ("one", [collection]) => {
                let list = sequence_type(collection);
                Value::computed(collection.receiver_as(&list) + ".one()", member_type(&list), values)
            }
            _ => return None,
        })
    }

    fn fixed(&mut self, name: &str, values: &[Value]) -> Typed {
        let (parameters, result) = signatures::of(name)?;
        let number = |number: i32| Value::literal(number);
        let is_positive = |limit: &Value| {
            limit.as_literal().is_some_and(serde_json::Value::is_u64)
                || limit.as_place().is_some_and(|place| place.plain == Plain::Length)
        };
        let completed = match (name, values) {
            ("bcrypt", [text]) => vec![text.clone(), number(10)],
            // Without a step, a range to a lesser number counts down.
            ("range", [limit]) if is_positive(limit) => vec![number(0), limit.clone(), number(1)],
            ("range", [limit]) => {
                return Some((
                    text::call("func::range_to", &[text::scalar(&0.into()), self.argument(limit, &Type::Number)]),
                    result,
                ));
            }
            ("range", [_, _]) => {
                return Some((text::call("func::range_to", &self.arguments(values, &parameters)), result));
            }
            _ => values.to_vec(),
        };
        (completed.len() == parameters.len())
            .then(|| (text::call(&format!("func::{name}"), &self.arguments(&completed, &parameters)), result))
    }

    /// Functions of any number of values, of fixed types.
    fn variadic(&mut self, name: &str, values: &[Value]) -> Typed {
        let strings = Type::list(Type::String);
        let (function, first, rest, result, least) = match name {
            "format" => ("format_", Type::String, Type::Any, Type::String, 1),
            "formatlist" => (name, Type::String, Type::Any, strings, 1),
            "join" => (name, Type::String, strings, Type::String, 2),
            "cidrsubnets" => (name, Type::String, Type::Number, strings, 2),
            "max" | "min" => (name, Type::Number, Type::Number, Type::Number, 1),
            _ => return None,
        };
        let parameters = [vec![first], vec![rest; values.len()]].concat();
        (values.len() >= least)
            .then(|| (text::call(&format!("func::{function}!"), &self.arguments(values, &parameters)), result))
    }

    /// Functions whose result has the type of their arguments, which are never converted.
    fn generic(&mut self, name: &str, values: &[Value]) -> Typed {
        let first = values.first()?;
        let members = || {
            Type::join_all(values.iter().map(|value| {
                value.r#type.member().unwrap_or(if value.r#type == Type::Open { &Type::Open } else { &Type::Any })
            }))
            .closed()
        };
        let (list, map, member) =
            (Type::list(member_type(&first.r#type)), Type::map(member_type(&first.r#type)), member_type(&first.r#type));
        let (number, any_list) = (Type::Number, Type::list(Type::Any));
        let alike = |r#type: Type| (vec![r#type.clone(); values.len()], r#type);
        let (parameters, result) = match (name, values) {
            ("try" | "coalesce", _) => alike(Type::join_all(values.iter().map(|value| &value.r#type)).closed()),
            ("concat" | "coalescelist", _) => alike(Type::list(members())),
            ("merge", _) => alike(Type::map(members())),
            ("setunion" | "setintersection", _) => {
                let sequence = |value: &Value| {
                    if matches!(value.r#type, Type::Set(_)) { Type::set(members()) } else { Type::list(members()) }
                };
                (values.iter().map(sequence).collect(), Type::set(members()))
            }
            ("setproduct", [_, _, ..]) => (alike(Type::list(members())).0, Type::list(Type::list(members()))),
            ("setsubtract", [_, _]) => alike(Type::set(members())),
            ("sensitive" | "nonsensitive" | "ephemeralasnull", [_]) => alike(first.settled().r#type.closed()),
            ("distinct" | "reverse", [_]) => alike(list),
            ("tomap", [_]) if member.is_primitive() => alike(map),
            ("tomap", [_]) => alike(Type::map(Type::Any)),
            ("tolist", [_]) => (vec![sequence_type(first)], list),
            ("toset", [_]) => (vec![sequence_type(first)], Type::set(member)),
            ("keys", [_]) => (vec![map], Type::list(Type::String)),
            ("values", [_]) => (vec![map], list),
            ("flatten", [_]) => {
                let is_nested = matches!(member, Type::List(_));
                let inner = if is_nested { member_type(&member) } else { Type::Any };
                if inner.member().is_some() {
                    (vec![Type::list(any_list.clone())], any_list)
                } else {
                    (vec![Type::list(Type::list(inner.clone()))], Type::list(inner))
                }
            }
            ("element", [_, _]) => (vec![list, number], member),
            ("chunklist", [_, _]) => (vec![list.clone(), number], Type::list(list)),
            ("slice", [_, _, _]) => (vec![list.clone(), number.clone(), number], list),
            ("index", [_, _]) => (vec![list, member], number),
            ("contains", [_, _]) => (vec![sequence_type(first), member], Type::Bool),
            ("matchkeys", [_, _, _]) => (vec![list.clone(), any_list.clone(), any_list], list),
            // A map converts the default to the type of its members, and an object does not.
            ("lookup", [_, key, default])
                if first.origin.is_declared && default.r#type.is_primitive() && member.is_primitive() =>
            {
                let arguments = [first.typed(), self.argument(key, &Type::String), default.argument(&member)];
                return Some((text::call("func::lookup", &arguments), member));
            }
            ("lookup", [_, _, default]) => {
                let member = member.join(&default.r#type).closed();
                (vec![Type::map(member.clone()), Type::String, member.clone()], member)
            }
            ("zipmap", [keys, list]) => {
                let member = member_type(&list.r#type);
                let arguments =
                    [self.argument(keys, &Type::list(Type::String)), list.typed_as(&Type::list(member.clone()))];
                return Some((text::call("func::zipmap", &arguments), Type::map(member)));
            }
            _ => return None,
        };
        let function = match name {
            "try" | "concat" => format!("func::{name}_!"),
            "coalesce" | "coalescelist" | "merge" | "setunion" | "setintersection" | "setproduct" => {
                format!("func::{name}!")
            }
            _ => format!("func::{name}"),
        };
        let others = values.iter().zip(&parameters).skip(1).map(|(value, wanted)| value.accepted_as(wanted));
        Some((
            text::call(&function, &Vec::from_iter([first.typed_as(&parameters[0])].into_iter().chain(others))),
            result,
        ))
    }

    fn provider_function(&mut self, provider: &str, name: &str, values: &[Value]) -> Typed {
        let library = self.job.providers.get(provider)?;
        let function = library.schema.functions.iter().find(|function| function.name == name)?;
        let (fields, is_variadic) =
            (library.function(name), function.parameters.last().is_some_and(|last| last.optional));
        let mut parameters =
            Vec::from_iter(function.parameters.iter().map(|own| Type::of_field(&fields, &own.name, &own.r#type)));
        let mut values = values.to_vec();
        if is_variadic && values.len() + 1 >= parameters.len() {
            let repeated = values.split_off(parameters.len() - 1);
            values.push(Value::list(repeated.into_iter().map(Into::into).collect()));
            parameters.pop().into_iter().for_each(|last| parameters.push(Type::list(last)));
        }
        let path = format!("{}::func::{}", library.alias(), names::method(name));
        let result = Type::of_field(&fields, "result", &function.returns);
        (values.len() == parameters.len()).then(|| (text::call(&path, &self.arguments(&values, &parameters)), result))
    }

    fn arguments(&mut self, values: &[Value], parameters: &[Type]) -> Vec<String> {
        values.iter().zip(parameters).map(|(value, wanted)| self.argument(value, wanted)).collect()
    }
}

fn member_type(collection: &Type) -> Type {
    collection.member().map_or(Type::Any, Type::closed)
}

/// The type of a value that is a list or a set.
fn sequence_type(value: &Value) -> Type {
    if matches!(value.r#type, Type::Set(_)) { value.r#type.closed() } else { Type::list(member_type(&value.r#type)) }
}

fn is_whole_path_of_folder(path: &Expression) -> bool {
    match &path.kind {
        Kind::Call(call) => call.name == "abspath" && call.arguments.first().is_some_and(assets::is_folder),
        _ => assets::is_folder(path) && value::dotted(path).is_some_and(|name| name == "path.cwd"),
    }
}
