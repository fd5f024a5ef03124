//! Builders. Only required arguments have type state: one parameter each, which goes from `Missing` to `Given`.

use std::fmt::Write;

use super::{Emitter, Owner, docs};
use crate::{
    model::{Block, Collection, Field, Shape},
    names,
    rules::CONFIGURATION,
};

impl<'a> Emitter<'a> {
    pub(super) fn provider_builder(&mut self) {
        let finish = ("t::ProviderConfig<super::Provider>", "t::ProviderConfig::new(self.0)");
        self.builder(
            "Provider",
            &self.schema.configuration,
            Some(finish),
            Some((Owner::Block(CONFIGURATION.to_owned()), None)),
        );
    }

    pub(super) fn block_builder(&mut self, block: &'a Block) {
        let name = names::type_name(&block.name, self.prefix);
        self.builder(
            &name,
            &block.shape,
            Some((&format!("t::Resource<super::{name}>"), "t::Resource::new(self.0)")),
            Some((Owner::Block(block.key()), docs::page(self.schema, block))),
        );
    }

    pub(super) fn nested_builder(&mut self, index: usize) {
        let (named, used) = (&self.schema.shapes[index], self.uses[index]);
        if used.built {
            let result = format!("t::Expr<super::{}>", named.name);
            self.builder(
                &named.name,
                &named.shape,
                used.standalone.then_some((&result, "self.0.into_object()")),
                Some((Owner::Nested(index), self.pages[index].clone())),
            );
        }
    }

    /// `finish` is the type and body of `build`. A provider's configuration may come from elsewhere, so nothing in it
    /// is required. `about` is where to find the rules of its arguments, and the page about them.
    pub(super) fn builder(
        &mut self,
        name: &str,
        shape: &'a Shape,
        finish: Option<(&str, &str)>,
        about: Option<(Owner, Option<String>)>,
    ) {
        let is_configuration = matches!(&about, Some((Owner::Block(key), _)) if key == CONFIGURATION);
        let required: Vec<&Field> = shape.fields.iter().filter(|field| field.required && !is_configuration).collect();
        let states: Vec<_> = (0..required.len()).map(|index| format!("S{index}")).collect();
        let declared: Vec<_> = states.iter().map(|state| format!("{state} = t::Missing")).collect();
        let (all, declared) = (states.join(", "), declared.join(", "));
        let (marker, marker_value) = match states.is_empty() {
            true => (String::new(), ""),
            false => (format!(", t::PhantomData<({all},)>"), ", t::PhantomData"),
        };
        let names: Vec<_> = shape.fields.iter().filter(|_| shape.padded).map(|field| &field.name).collect();
        let padded = if names.is_empty() {
            String::new()
        } else {
            format!("const PADDED: &'static [&'static str] = &{names:?};")
        };
        _ = writeln!(
            self.out,
            "/// Builds a [`{name}`](super::{name}).\n#[must_use]\n#[repr(transparent)]\n\
             pub struct {name}Builder<{declared}>(t::Body{marker});\n\
             unsafe impl<{all}> t::Builder for {name}Builder<{all}> {{ {padded} }}\n\
             impl<{all}> t::Clone for {name}Builder<{all}> {{\n\
             #[inline]\nfn clone(&self) -> Self {{ Self(t::Body::clone(&self.0){marker_value}) }}\n}}\n\
             impl<{all}> t::Debug for {name}Builder<{all}> {{\n\
             #[inline]\nfn fmt(&self, f: &mut t::Formatter<'_>) -> t::FmtResult {{ <t::Body as t::Debug>::fmt(&self.0, f) }}\n}}\n\
             impl<{all}> {name}Builder<{all}> {{"
        );
        if let Some((result, body)) = finish {
            let bounds = self.bounds(&required, "S");
            _ = writeln!(self.out, "/// Finishes it.\n#[inline]\npub fn build(self) -> {result}\n{bounds}{{ {body} }}");
        }
        for field in &shape.fields {
            if !field.is_settable() {
                _ = writeln!(
                    self.out,
                    "#[doc(hidden)]\npub fn {}(self, _: impl t::Computed) -> Self {{ self }}",
                    names::method(&field.name)
                );
                continue;
            }
            let result = match required.iter().position(|required| required.name == field.name) {
                Some(own) => {
                    let states =
                        states.iter().enumerate().map(|(index, state)| if index == own { "t::Given" } else { state });
                    format!("{name}Builder<{}>", states.collect::<Vec<_>>().join(", "))
                }
                None => "Self".to_owned(),
            };
            let rules = about
                .iter()
                .filter_map(|(owner, _)| Some(self.arguments.get(owner)?.get(&field.name)?.describe(&field.name)));
            let link = about.iter().filter_map(|(_, page)| docs::link(page.as_ref()?, &field.name));
            let rules = rules.chain(link).map(|text| format!(" {text}")).collect();
            let setter = Setter { field, flags: self.setter_flags(field), result, rules };
            match field.nested() {
                Some(index) => self.nesting_setters(&setter, index),
                None => self.setter(&setter),
            }
            let is_attribute = field.nested().is_some() && !field.block;
            if let Some(method) = is_attribute.then(|| names::whole_method(&field.name, shape)).flatten() {
                self.whole_setter(&setter, &method);
            }
        }
        self.out.push_str("}\n");
    }

    fn setter(&mut self, Setter { field, flags, result, rules }: &Setter<'_>) {
        docs::field(&mut self.out, field, rules);
        let (method, r#type, name) = (names::method(&field.name), self.rust_type(&field.r#type), &field.name);
        _ = writeln!(
            self.out,
            "pub fn {method}(self, value: impl t::IntoExpr<{type}>) -> {result}\n{{ t::set(self, {name:?}, {flags}, value) }}"
        );
    }

    fn whole_setter(&mut self, Setter { field, flags, result, .. }: &Setter<'_>, method: &str) {
        self.out.push_str("/// The same as one value, whose type only the engine checks.\n");
        docs::deprecation(&mut self.out, &field.docs);
        _ = writeln!(
            self.out,
            "pub fn {method}(self, value: impl t::IntoExpr<t::Any>) -> {result}\n{{ t::set(self, {:?}, {flags}, value) }}",
            field.name
        );
    }

    /// One setter that adds a nested block, and one that adds it for each of several items.
    fn nesting_setters(&mut self, Setter { field, flags, result, rules }: &Setter<'_>, index: usize) {
        let named = &self.schema.shapes[index];
        let required: Vec<&Field> = named.shape.fields.iter().filter(|field| field.required).collect();
        let states: String = (0..required.len()).map(|index| format!("R{index}, ")).collect();
        let bounds = self.bounds(&required, "R");
        let (name, inner) = (&field.name, format!("crate::nested::builders::{}Builder", named.name));
        let done = format!("{inner}<{states}>");
        let (keyed, key_parameter, key, key_type, made) = match field.r#type.collections.as_slice() {
            [Collection::Map] => (
                "_keyed",
                "key: impl t::IntoExpr<t::String>, ",
                "key, ",
                "K: t::IntoExpr<t::String>, ",
                format!("(K, {done})"),
            ),
            _ => ("", "", "", "", done.clone()),
        };
        docs::field(&mut self.out, field, rules);
        _ = writeln!(
            self.out,
            "pub fn {}<{states}>(\nself, {key_parameter}f: impl t::FnOnce({inner}) -> {done}) -> {result}\n\
             {bounds}{{ t::nest{keyed}(self, {name:?}, {flags}, {key}f) }}",
            names::method(name),
        );
        self.out.push_str(
            "/// The same, once for each of `items`: a Rust iterator, or a collection that Terraform computes.\n",
        );
        docs::deprecation(&mut self.out, &field.docs);
        _ = writeln!(
            self.out,
            "pub fn {}<C: t::Repeat, {key_type}{states}>(\nself, items: C, f: impl t::FnMut({inner}, C::Item) -> {made}) -> {result}\n\
             {bounds}{{ t::repeat{keyed}(self, {name:?}, {flags}, items, f) }}",
            names::repeating_method(name),
        );
    }

    /// A `where` clause that holds once each of `required` is given, with one short line for each.
    fn bounds(&mut self, required: &[&'a Field], state: &str) -> String {
        let mut bounds = String::from(if required.is_empty() { "" } else { "where\n" });
        for (index, field) in required.iter().enumerate() {
            let suffix = if field.block { "__block" } else { "" };
            let name = || format!("{}{suffix}", names::method(&field.name));
            _ = writeln!(
                bounds,
                "{state}{index}: crate::required::{},",
                self.required.entry((&field.name, field.block)).or_insert_with(name)
            );
        }
        bounds
    }
}

struct Setter<'a> {
    field: &'a Field,
    flags: String,
    /// The builder's type once the field is set.
    result: String,
    /// What its docs say after the schema's facts.
    rules: String,
}
