//! The arguments and nested blocks of a provider's or a module's block, as calls of its builder.

use std::collections::BTreeSet;

use terrane_common::credentials;
use terrane_gen::{
    model::{Collection, Field},
    names,
};
use terrane_hcl::{
    syntax::{Attribute, Block, Expression, Kind},
    value,
};

use crate::{
    rust::{library::Fields, text, types::Type, value::Value},
    source::walk,
    translate::Translator,
};

/// What the calls for one block are made from.
#[derive(Default)]
pub struct Builder {
    /// Without these, the block is untyped.
    pub fields: Option<Fields>,
    pub is_provider: bool,
}

/// A required argument of `fields` that `block`, or a block in it, does not give to its setter.
pub fn missing_argument(block: &Block, fields: &Fields) -> Option<String> {
    let is_given = |name: &str| {
        let nested =
            block.blocks.iter().any(|nested| walk::block_type(nested) == name && builder_of(nested, fields).is_some());
        nested || (block.attribute(name).is_some() && has_setter(fields, name))
    };
    let missing = fields.shape().fields.iter().find(|field| field.required && !is_given(&field.name));
    missing.map(|field| field.name.clone())
}

/// The fields of the nested `block`, if its closure's builder can take it.
fn builder_of(block: &Block, outer: &Fields) -> Option<Fields> {
    let field = outer.shape().field(walk::block_type(block)).filter(|field| field.is_settable())?;
    let (fields, is_dynamic) = (outer.built_by(field)?, block.kind == "dynamic");
    let content = if is_dynamic { block.blocks.first()? } else { block };
    let has_labels =
        if is_keyed(field) { !is_dynamic && block.labels.len() == 1 } else { is_dynamic || block.labels.is_empty() };
    (has_labels && missing_argument(content, &fields).is_none()).then_some(fields)
}

fn has_setter(fields: &Fields, name: &str) -> bool {
    let field = fields.shape().field(name).filter(|field| field.is_settable() && !field.block);
    field.is_some_and(|field| field.nested().is_none() || names::whole_method(name, fields.shape()).is_some())
}

fn is_keyed(field: &Field) -> bool {
    field.r#type.collections == [Collection::Map]
}

impl Translator<'_> {
    /// The calls for what `block` has, in its order and with its comments.
    pub(super) fn setters(&mut self, block: &Block, builder: &Builder) -> Vec<String> {
        let attributes = block.attributes.iter().map(|own| (own.start..own.value.bytes.end, Ok(own)));
        let mut members =
            Vec::from_iter(attributes.chain(block.blocks.iter().map(|own| (own.bytes.clone(), Err(own)))));
        members.sort_by_key(|(bytes, _)| bytes.start);
        let (mut calls, mut done) = (Vec::new(), block.bytes.start);
        for (bytes, member) in members {
            let own = match member {
                Ok(attribute) => self.setter(attribute, builder),
                Err(nested) => vec![self.nested_block(nested, builder)],
            };
            let line_end = self.comments().line_end(bytes.end);
            let mut comments = if line_end < block.bytes.end {
                self.comments().around(done, &bytes)
            } else {
                self.comments().within(done..bytes.start)
            };
            comments.extend(self.comments().missing_from(&own.join("\n"), bytes));
            done = done.max(line_end);
            let mut comments = Some(text::comments(&comments));
            calls.extend(own.into_iter().map(|call| comments.take().unwrap_or_default() + &call));
        }
        let may_be_empty = |name: &&str| {
            let is_attribute = builder
                .fields
                .as_ref()
                .and_then(|fields| fields.shape().field(name))
                .is_some_and(|own| !own.block && !own.required);
            let mut own = block.blocks.iter().filter(|nested| walk::block_type(nested) == *name);
            is_attribute && own.all(|nested| nested.kind == "dynamic")
        };
        let names = BTreeSet::from_iter(block.blocks.iter().map(walk::block_type).filter(may_be_empty));
        calls.extend(names.into_iter().map(|name| text::call(".unset_if_empty", &[text::string(name)])));
        calls
    }

    fn setter(&mut self, attribute: &Attribute, builder: &Builder) -> Vec<String> {
        let Attribute { name, start, value } = attribute;
        let Some(fields) = builder.fields.clone() else {
            self.result.arguments += 1;
            self.result.escaped_arguments += 1;
            let value = self.expression(value);
            let is_secret = name.ends_with("_wo") || credentials::is_certainly_in(name, "text");
            return vec![text::call(
                ".set",
                &[text::string(name), self.guarded(&value, &Type::Any, is_secret, attribute)],
            )];
        };
        let Some(field) = fields.shape().field(name).filter(|_| has_setter(&fields, name)) else {
            let value = self.counted(|this| {
                this.escape(*start, format!("`raw_argument`: the bindings have no `{name}`"));
                this.expression_as(value, &Type::Any)
            });
            return vec![text::call(".raw_argument", &[text::string(name), value])];
        };
        if field.docs.deprecated.is_some() {
            self.use_deprecated(name, *start);
        }
        let (mut method, mut wanted) = (names::method(name), Type::of_field(&fields, name, &field.r#type));
        if let Some(inner) = fields.built_by(field) {
            if let Some(objects) = literal_objects(value, field, &inner) {
                return objects.iter().map(|object| self.nested_block(object, builder)).collect();
            }
            (method, wanted) = (names::whole_method(name, fields.shape()).unwrap_or_default(), Type::Any);
        }
        let is_secret =
            terrane_gen::is_secret(field) || (builder.is_provider && credentials::is_in_argument(name, "text"));
        let variant =
            value.as_str().filter(|_| wanted == Type::String && !is_secret).and_then(|text| fields.variant(name, text));
        let argument = self.counted(|this| {
            if let Some(variant) = variant {
                return variant;
            }
            let value = this.expression(value);
            let value = if wanted == Type::Any && fields.library.schema.module.is_none() {
                value.with_its_type()
            } else {
                value
            };
            this.guarded(&value, &wanted, is_secret, attribute)
        });
        vec![text::call(&format!(".{method}"), &[argument])]
    }

    /// The code of an argument. Synth refuses literal text in one that `is_secret`, unless it is told otherwise.
    pub(super) fn guarded(&mut self, value: &Value, wanted: &Type, is_secret: bool, attribute: &Attribute) -> String {
        let converted = value.converted(wanted);
        if is_secret {
            self.uses.sensitive.extend(value.origin.setting.clone());
        }
        if !is_secret || !converted.origin.is_exposed {
            return self.argument(value, wanted);
        }
        self.used_as(value, wanted);
        let message = format!(
            "`{}` is sensitive, and its text is in the code or the live tree. If it is a secret, replace `not_secret` with a `Secret` setting",
            attribute.name
        );
        self.note(attribute.start, message);
        let r#type = if *wanted == Type::Any { converted.settled().r#type.closed() } else { wanted.clone() };
        text::call("not_secret", &[converted.typed_as(&r#type)])
    }

    fn nested_block(&mut self, block: &Block, outer: &Builder) -> String {
        let name = walk::block_type(block);
        let field = outer.fields.as_ref().and_then(|fields| fields.shape().field(name));
        if field.is_some_and(|field| field.docs.deprecated.is_some()) {
            self.use_deprecated(name, block.bytes.start);
        }
        let builder = Builder { fields: outer.fields.as_ref().and_then(|fields| builder_of(block, fields)), ..*outer };
        let (is_typed, untyped) =
            (builder.fields.is_some(), if outer.fields.is_some() { "raw_block" } else { "block" });
        if outer.fields.is_some() && !is_typed {
            self.escape(
                block.bytes.start,
                format!("`raw_block`: the bindings have no block `{name}` with these arguments"),
            );
        }
        let initial = name.chars().next().filter(char::is_ascii_lowercase).unwrap_or('b');
        let own = self.names.take(&[initial.to_string(), crate::rust::names::variable(name), "block".to_owned()], "_");
        let mut arguments = Vec::from_iter((!is_typed).then(|| text::string(name)));
        let method = if block.kind == "dynamic" {
            self.allow_only(block, &["for_each", "iterator", "content"]);
            let content = block.blocks.first().cloned().unwrap_or_default();
            let (items, parameter, body) =
                self.dynamic(block, &content, |this| text::chain(&own, &this.setters(&content, &builder)));
            arguments.extend([items, text::closure(&format!("{own}, {parameter}"), &body)]);
            if is_typed { names::repeating_method(name) } else { format!("{untyped}_each") }
        } else {
            if !is_typed && !block.labels.is_empty() {
                self.fail(
                    block.bytes.start,
                    "without bindings, a nested block cannot have a label; run `terrane get` for its provider",
                );
            }
            arguments.extend(block.labels.iter().map(|label| text::string(label)));
            arguments.push(text::closure(&own, &text::chain(&own, &self.setters(block, &builder))));
            if is_typed { names::method(name) } else { untyped.to_owned() }
        };
        self.names.release(&own);
        text::call(&format!(".{method}"), &arguments)
    }
}

/// The objects in the value of an attribute, as nested blocks, if they are written out and fit `fields`.
fn literal_objects(expression: &Expression, field: &Field, fields: &Fields) -> Option<Vec<Block>> {
    let object = |label: Option<String>, object: &Expression| {
        let attribute = |(key, member): &(Expression, Expression)| {
            Some(Attribute { name: value::key(key)?, start: key.bytes.start, value: member.clone() })
        };
        let attributes: Vec<_> = object.as_object()?.iter().map(attribute).collect::<Option<_>>()?;
        let is_distinct =
            std::collections::HashSet::<_>::from_iter(attributes.iter().map(|own| &own.name)).len() == attributes.len();
        let block = Block {
            kind: field.name.clone(),
            labels: Vec::from_iter(label),
            bytes: object.bytes.clone(),
            attributes,
            blocks: Vec::new(),
        };
        let is_known = block.attributes.iter().all(|own| has_setter(fields, &own.name));
        (is_distinct && is_known && missing_argument(&block, fields).is_none()).then_some(block)
    };
    let objects: Vec<_> = match (&expression.kind, field.r#type.collections.first()) {
        _ if field.name == "dynamic" => return None,
        (Kind::Object(_), None) => vec![object(None, expression)?],
        (Kind::Object(members), Some(Collection::Map)) => {
            members.iter().map(|(key, member)| object(Some(value::key(key)?), member)).collect::<Option<_>>()?
        }
        (Kind::Array(members), Some(Collection::List | Collection::Set)) => {
            members.iter().map(|member| object(None, member)).collect::<Option<_>>()?
        }
        _ => return None,
    };
    (!objects.is_empty()).then_some(objects)
}
