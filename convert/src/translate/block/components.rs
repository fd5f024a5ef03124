//! Calls of modules that have become components.

use terrane_hcl::syntax::Block;

use super::add;
use crate::{
    rust::{
        text,
        types::{Getters, Type},
        value::{Form, Value},
    },
    translate::{Interface, Statement, Translator},
};

impl Translator<'_> {
    pub(super) fn component(
        &mut self,
        name: &str,
        [arguments, meta]: [&Block; 2],
        component: &Interface,
        variable: &str,
    ) -> (Statement, Option<Value>) {
        let missing =
            component.inputs.iter().filter(|input| input.is_required && arguments.attribute(&input.key).is_none());
        missing
            .for_each(|input| _ = self.fail(meta.bytes.start, format!("the module requires `{}`; add it", input.key)));
        self.allow_only(arguments, &Vec::from_iter(component.inputs.iter().map(|input| input.key.as_str())));
        let mut calls = Vec::new();
        for attribute in &arguments.attributes {
            let Some(input) = component.inputs.iter().find(|input| input.key == attribute.name) else { continue };
            let value = self.counted(|this| this.expression(&attribute.value));
            self.used_as(&value, &input.r#type);
            let code = match input.is_sensitive && value.origin.is_exposed {
                true => self.guarded(&value, &input.r#type, true, attribute),
                // The builder takes these as they are.
                false if value.r#type == input.r#type && matches!(value.form, Form::Literal(_) | Form::Variable(_)) => {
                    value.typed()
                }
                false
                    if value.r#type == input.r#type
                        && value.as_place().is_some_and(|place| place.plain.is_primitive()) =>
                {
                    value.typed()
                }
                false => value.converted(&input.r#type).input(&input.r#type),
            };
            calls.push(text::call(&format!(".{}", input.name), &[code]));
        }
        calls.push(".build()".to_owned());
        for call in self.meta_arguments(meta, &Type::Any) {
            // A component has no names of its own for providers.
            let alias =
                call.strip_prefix(".pass_provider(").and_then(|rest| rest.split_once(", ")).map(|(_, alias)| alias);
            calls.push(alias.map_or(call.clone(), |alias| format!(".provider({alias}")));
        }
        calls.push(format!(".moved_from(\"module.{name}\")"));
        let fields =
            component.outputs.iter().map(|output| (output.key.clone(), output.name.clone(), output.r#type.clone()));
        let r#type = Type::object(format!("{}Handle", component.path), Getters::Fields(fields.collect()));
        let code = add(name, text::chain(&format!("{}::builder()", component.path), &calls));
        (code.into(), Some(Value::reference(Form::Handle(variable.to_owned()), r#type)))
    }
}
