//! `count`, `for_each` and `dynamic`.

use terrane_hcl::{
    syntax::{Block, Expression, Kind},
    value,
};

use crate::{
    rust::{
        plain::Plain,
        text,
        types::Type,
        value::{Form, Origin, Value},
    },
    source::walk,
    translate::Translator,
};

/// What a closure is given for each instance.
enum Items {
    /// A member, which is also its own key.
    Members(Type),
    Pairs(Type, Type),
    PlainMembers(Plain),
    PlainPairs(Plain),
    /// Each member after its index.
    PlainIndexed(Plain),
    Unit,
}

impl Translator<'_> {
    /// The code of a block with its `count` or `for_each`, and the type of what `add` returns if that is an expression.
    pub(super) fn instances(
        &mut self,
        block: &Block,
        own: &Type,
        one: impl FnOnce(&mut Self) -> String,
    ) -> (String, Option<Type>) {
        if let Some(count) = block.attribute("count") {
            let count = self.counted(|this| this.expression_as(&count.value, &Type::Number));
            let bind = |[index]: &[String; 1]| {
                vec![("count.index".to_owned(), Value::reference(Form::Variable(index.clone()), Type::Number))]
            };
            let ([index], body) = self.closure(["index"], bind, one);
            (text::call("count", &[count, text::closure(&index, &body)]), Some(Type::list(own.clone())))
        } else if let Some(each) = block.attribute("for_each") {
            let (over, items) = self.counted(|this| this.keyed(&each.value));
            let (parameter, body) = self.repeating_closure("each", &items, one);
            (text::call("for_each", &[over, text::closure(&parameter, &body)]), Some(Type::map(own.clone())))
        } else {
            (one(self), None)
        }
    }

    /// The collection and the closure of `import_resources`.
    pub(super) fn each_import(&mut self, over: &Expression, one: impl FnOnce(&mut Self) -> String) -> [String; 2] {
        let (over, items) = terraform_items(&self.expression(over), true);
        let (parameter, body) = self.repeating_closure("each", &items, one);
        [over, text::closure(&parameter, &body)]
    }

    fn keyed(&mut self, over: &Expression) -> (String, Items) {
        let strings = |list: &Expression| {
            list.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(|member| member.as_str().is_some()))
        };
        let over = match &over.kind {
            Kind::Call(call) if call.name == "toset" && matches!(&call.arguments[..], [list] if strings(list)) => {
                return (self.expression(&call.arguments[0]).typed(), Items::Members(Type::String));
            }
            _ => self.expression(over),
        };
        match over.r#type.closed() {
            Type::Set(member) if *member == Type::String => (over.typed(), Items::Members(Type::String)),
            Type::Map(member) => (over.typed(), Items::Pairs(Type::String, (*member).clone())),
            _ => (over.expr_as(&Type::Any), Items::Pairs(Type::Any, Type::Any)),
        }
    }

    /// The collection of a `dynamic` block, the parameter for each item, and the closure's body.
    pub(super) fn dynamic(
        &mut self,
        block: &Block,
        content: &Block,
        one: impl FnOnce(&mut Self) -> String,
    ) -> (String, String, String) {
        let named = block.attribute("iterator").and_then(|iterator| value::dotted(&iterator.value));
        let iterator = named.unwrap_or_else(|| walk::block_type(block).to_owned());
        let uses = |attribute| {
            let mut found = false;
            walk::each_argument(content, &mut |_, value| found = found || walk::mentions(value, &iterator, attribute));
            found
        };
        let over = self.required(block, "for_each").map(|each| self.counted(|this| this.expression(&each.value)));
        let (over, uses_key) = (over.unwrap_or_else(Value::null), uses(Some("key")));
        // The engine would miss a required block even in a resource that has no instances.
        let is_repeated = self.scope.iter().any(|(name, _)| name == "each" || name == "count.index");
        let plain = plain_items(&over, uses_key, uses(None)).filter(|_| !is_repeated);
        let (over, items) = plain.unwrap_or_else(|| terraform_items(&over, uses_key));
        let (parameter, body) = self.repeating_closure(&iterator, &items, one);
        (over, parameter, body)
    }

    /// The parameter and body of a closure in which `ITERATOR.key` and `ITERATOR.value` are its `items`.
    fn repeating_closure(
        &mut self,
        iterator: &str,
        items: &Items,
        one: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let bind = |[key, value]: &[String; 2]| {
            let variable =
                |name: &String, r#type: &Type| Value::reference(Form::Variable(name.clone()), r#type.clone());
            let (key, value) = match items {
                Items::Members(r#type) => (variable(value, r#type), variable(value, r#type)),
                Items::Pairs(own, r#type) => (variable(key, own), variable(value, r#type)),
                Items::PlainMembers(plain) => {
                    (Self::place(value.clone(), plain, true), Self::place(value.clone(), plain, true))
                }
                Items::PlainPairs(plain) => {
                    (Self::place(key.clone(), &Plain::String, true), Self::place(value.clone(), plain, true))
                }
                Items::PlainIndexed(plain) => {
                    (Self::place(key.clone(), &Plain::Length, false), Self::place(value.clone(), plain, true))
                }
                Items::Unit => (Value::null(), Value::null()),
            };
            let member = |name: &str, value: &Value| crate::rust::value::Member {
                key: Some(Value::literal(name)),
                ..value.clone().into()
            };
            let whole = Value {
                origin: Origin::one_of([&value]),
                ..Value::object(vec![member("key", &key), member("value", &value)])
            };
            vec![(iterator.to_owned(), whole), (format!("{iterator}.key"), key), (format!("{iterator}.value"), value)]
        };
        let is_pair = matches!(items, Items::Pairs(..) | Items::PlainPairs(_) | Items::PlainIndexed(_));
        let wanted = match iterator {
            "each" if is_pair => "value",
            "each" => "key",
            _ if self.names.has(&crate::rust::names::variable(iterator)) => "item",
            _ => iterator,
        };
        let ([key, value], body) = self.closure([if is_pair { "key" } else { "unused" }, wanted], bind, one);
        let parameter = match items {
            Items::Unit => "()".to_owned(),
            _ if is_pair && (key != "_" || value != "_") => format!("({key}, {value})"),
            _ => value,
        };
        (parameter, body)
    }
}

/// A Rust iterator, which gives plain blocks, if the collection is made of settings alone.
fn plain_items(over: &Value, uses_key: bool, uses_item: bool) -> Option<(String, Items)> {
    if let Form::Choice(parts) = &over.form {
        let (condition, members) = match (parts[0].as_condition()?, &parts[1].form, &parts[2].form) {
            (condition, Form::List(one) | Form::Object(one), Form::List(none) | Form::Object(none))
                if none.is_empty() =>
            {
                (condition, one)
            }
            (condition, Form::List(none) | Form::Object(none), Form::List(one) | Form::Object(one))
                if none.is_empty() =>
            {
                (condition.negated(), one)
            }
            _ => return None,
        };
        let [only] = &members[..] else { return None };
        if !uses_item {
            return Some((format!("{}.then_some(())", condition.receiver()), Items::Unit));
        }
        let place =
            only.value.as_place().filter(|place| !uses_key && condition.code == format!("{}.is_some()", place.code))?;
        return Some((place.borrowed(), Items::PlainMembers(place.plain.required().clone())));
    }
    let place = over.as_place()?;
    let items = match &place.plain {
        Plain::Vec(member) if !uses_key => Items::PlainMembers((**member).clone()),
        Plain::Vec(member) => {
            return Some((format!("{}.iter().enumerate()", place.code), Items::PlainIndexed((**member).clone())));
        }
        Plain::Set(member) => Items::PlainMembers((**member).clone()),
        Plain::Map(member) => Items::PlainPairs((**member).clone()),
        _ => return None,
    };
    Some((place.borrowed(), items))
}

fn terraform_items(over: &Value, uses_key: bool) -> (String, Items) {
    let (r#type, items) = match over.r#type.closed() {
        Type::List(member) if !uses_key => (Type::List(member.clone()), Items::Members((*member).clone())),
        Type::Set(member) if !uses_key || member.is_primitive() => {
            (Type::Set(member.clone()), Items::Members((*member).clone()))
        }
        Type::Map(member) => (Type::Map(member.clone()), Items::Pairs(Type::String, (*member).clone())),
        _ => (Type::Any, Items::Pairs(Type::Any, Type::Any)),
    };
    let is_lent = matches!(over.form, Form::Variable(_)) && over.r#type == r#type;
    (if is_lent { over.typed() } else { over.expr_as(&r#type) }, items)
}
