//! Locals, outputs, and the variables that cannot be settings.

use serde_json::Value as Json;
use terrane_hcl::syntax::Block;

use super::{Naming, add};
use crate::{
    rust::{
        names,
        plain::Plain,
        text,
        types::Type,
        value::{Form, Origin, Value},
    },
    translate::{Statement, Translator},
};

impl Translator<'_> {
    pub(super) fn local(&mut self, block: &Block, naming: &Naming<'_>) -> (Statement, Option<Value>) {
        let value = self.counted(|this| this.expression(&block.attributes[0].value)).settled();
        let origin = Origin { setting: None, constraint: None, ..value.origin.clone() };
        let variable =
            Value { form: Form::Variable(naming.variable.to_owned()), r#type: value.r#type.closed(), origin };
        if naming.stays_local {
            let (name, id) = (&block.labels[0], names::id(&block.labels[0]));
            let id = if id == *name { id } else { self.ids.take(&[id], "_") };
            let reference = Value { origin: Origin { is_reference: true, ..variable.origin }, ..variable };
            return (add(&id, text::call("Local::new", &[value.with_its_type().typed()])).into(), Some(reference));
        }
        // What goes to another function cannot borrow the settings.
        let may_borrow = naming.holder.is_none();
        let plain = match &value.form {
            Form::Literal(Json::String(_)) => Some((value.typed(), Plain::Str, false)),
            Form::Literal(number) if number.is_i64() => Some((value.typed(), Plain::Integer, false)),
            Form::Literal(Json::Bool(_)) | Form::Condition(_) => Some((value.typed(), Plain::Bool, false)),
            Form::Plain(place) if place.plain == Plain::Str && !may_borrow => None,
            Form::Plain(place) if place.plain.is_copy() => Some((place.copied(), place.plain.clone(), false)),
            Form::Plain(place) if may_borrow => Some((place.borrowed(), place.plain.clone(), true)),
            _ => value
                .plain_choice()
                .filter(|(_, plain)| may_borrow || *plain != Plain::Str)
                .map(|(code, plain)| (code, plain, false)),
        };
        match plain {
            Some((code, plain, is_reference)) => {
                let place = Value::plain(naming.variable.to_owned(), plain, is_reference);
                (code.into(), Some(Value { origin: value.origin, ..place }))
            }
            None => (value.with_its_type().expr().into(), Some(variable)),
        }
    }

    /// A variable that stays one, or that is read from another stack.
    pub(super) fn variable(&mut self, block: &Block, rust: &str) -> (Statement, Option<Value>) {
        let (name, at) = (&block.labels[0], block.bytes.start);
        let variable = &self.source.root().variables[name];
        let r#type = Type::of_constraint(&variable.r#type);
        let value = Some(Value::reference(Form::Variable(rust.to_owned()), r#type.clone()));
        if variable.type_text.contains("optional") {
            self.fail(at, "this variable cannot be a setting, so its `optional` attributes would be lost; remove them");
        }
        if let Some(from) = self.job.imports.get(name) {
            return (self.imported(name, from, &r#type, at), value);
        }
        if names::id(name) != *name {
            self.fail(at, "this variable cannot be a setting, and its name cannot be an id; rename it");
        }
        let reason = match variable.sensitive || variable.ephemeral {
            true => "a `Secret` is a string with no default",
            false => "its value looks like a secret",
        };
        self.note(at, format!("`{name}` stays a Terraform variable, since {reason}"));
        self.result.secrets.extend(variable.default.is_none().then(|| name.clone()));
        let mut calls = Vec::from_iter(
            (!variable.description.is_empty())
                .then(|| text::call(".description", &[text::string(&variable.description)])),
        );
        if let Some(default) = block.attribute("default") {
            let value = self.expression(&default.value);
            calls.push(text::call(".default", &[self.guarded(&value, &r#type, variable.sensitive, default)]));
        }
        let flags = [
            (!variable.nullable, ".nullable(false)"),
            (variable.sensitive, ".sensitive()"),
            (variable.ephemeral, ".ephemeral()"),
        ];
        calls.extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, call)| call.to_owned()));
        (add(name, text::chain(&format!("Variable::<{type}>::new()"), &calls)).into(), value)
    }

    /// The `validation` blocks of one variable.
    pub(super) fn validations(&mut self, block: &Block) -> String {
        let key = text::string(&block.labels[0]);
        let one =
            |validation| text::call("stack.validate", &[vec![key.clone()], self.assertion(validation, None)].concat());
        Vec::from_iter(block.blocks.iter().map(one)).join(";\n")
    }

    pub(super) fn output(&mut self, block: &Block) -> String {
        self.allow_only(block, &["depends_on", "description", "precondition", "sensitive", "value"]);
        let value = self.required(block, "value").map(|value| self.counted(|this| this.expression(&value.value)));
        let value = value.unwrap_or_else(Value::null).with_its_type().accepted_as(&Type::Any);
        let (name, mut id, mut calls) = (&block.labels[0], names::id(&block.labels[0]), Vec::new());
        if id != *name {
            id = self.ids.take(&[id], "_");
            calls.push(format!(".pin_name({})", text::string(name)));
        }
        if let Some(description) = block.attribute("description") {
            let text = block.text("description").unwrap_or_else(|| {
                self.fail(description.start, "a description must be literal text; write it").typed()
            });
            calls.push(text::call(".description", &[text::string(&text)]));
        }
        calls.extend((self.flag(block, "sensitive") == Some(true)).then(|| ".sensitive()".to_owned()));
        calls.extend(block.attribute("depends_on").map(|list| self.dependencies(&list.value)).unwrap_or_default());
        calls
            .extend(block.blocks.iter().map(|condition| text::call(".precondition", &self.assertion(condition, None))));
        match calls.is_empty() {
            true => text::call("stack.output", &[text::string(&id), value]),
            false => add(&id, text::chain(&text::call("Output::new", &[value]), &calls)),
        }
    }
}
