//! A local module as a `Component`.

use std::rc::Rc;

use terrane_hcl::Error;

use crate::{
    files::Function,
    items,
    job::{Conversion, Job},
    order::{Order, Part},
    rust::{
        names::{self, Names},
        scan, text,
        types::Type,
        value::{Form, Origin, Value},
    },
    source::{Item, Source},
    translate::{Interface, Known, Port, Translator},
};

/// Translates `source`, which goes in the Rust module `module`. Returns its items, and adds its findings to `result`.
pub fn convert(
    source: &Source,
    job: &Job,
    module: &str,
    result: &mut Conversion,
) -> Result<(Rc<Interface>, Vec<String>), Vec<Error>> {
    let mut type_names = Names::of_types();
    let name = type_names.take(&[names::of_type(module), names::of_type(module) + "Component"], "");
    let mut translator = Translator::new(source, job, type_names);
    translator.result = std::mem::take(result);
    let (inputs, fields) = inputs(&mut translator);
    let mut items = items::prepare(&mut translator, &|_| true);
    let outputs = Vec::from_iter(items.extract_if(.., |item| item.block.kind == "output"));

    let mut order = Order::of(&items);
    order.parts = vec![Part { file: 0, items: order.parts.iter().flat_map(|part| part.items.clone()).collect() }];
    let mut functions = [Function::default()];
    items::translate(&mut translator, &items, &order, &mut functions);
    let (outputs, values, handle_fields) = self::outputs(&mut translator, &outputs);
    let value = text::sequence(&format!("{name}Handle {{"), &values, "}");

    let [function] = functions;
    let mut used = function.names();
    used.extend(scan::names_in(&value));
    let field = |(port, code): (&Port, String)| match used.contains(&format!("self.{}", port.name)) {
        true => code,
        false => format!("#[expect(dead_code, reason = \"nothing used the variable\")]\n{code}"),
    };
    let fields = Vec::from_iter(inputs.iter().zip(fields).map(field));
    let body = [function.body(&used, &[]), value].join("\n\n");
    let stack = if used.contains("stack") { "stack" } else { "_" };
    let add = format!("fn add_to(self, {stack}: &Scope) -> Self::Handle {{\n{}\n}}", text::indented(body.trim_start()));
    let allow = if translator.deprecated.is_empty() { "" } else { "#[allow(deprecated)]\n" };
    let code = vec![
        text::structure("#[derive(TypedBuilder)]\n#[builder(field_defaults(setter(into)))]", &name, &fields),
        text::structure("#[allow(dead_code)]", &format!("{name}Handle"), &handle_fields),
        format!(
            "{allow}impl Component for {name} {{\n    type Handle = {name}Handle;\n\n{}\n}}\n",
            text::indented(&add)
        ),
    ];
    let loose = Vec::from_iter(source.comments.iter().flat_map(|own| own.missing_from(&code.concat(), 0..usize::MAX)));
    *result = translator.result;
    match translator.errors.is_empty() {
        true => Ok((
            Interface { path: format!("super::{module}::{name}"), inputs, outputs }.into(),
            [vec![text::comments(&loose)], code].concat(),
        )),
        false => Err(translator.errors),
    }
}

/// Each variable, and the code of its field.
fn inputs(translator: &mut Translator<'_>) -> (Vec<Port>, Vec<String>) {
    let (source, mut taken) = (translator.source, Names::default());
    let variables = source.items.iter().filter(|item| item.block.kind == "variable");
    let input = |item: &Item| {
        let (key, variable) = (item.name().to_owned(), &source.root().variables[item.name()]);
        let (name, r#type) = (taken.take(&[names::field(&key)], "_"), Type::of_constraint(&variable.r#type));
        translator.file = item.file;
        let default =
            item.block.attribute("default").map(|default| translator.expression(&default.value).converted(&r#type));
        let origin = Origin { is_computed: true, ..Origin::default() };
        let mut value = Value { form: Form::Variable(format!("self.{name}")), r#type: r#type.clone(), origin };
        if let Some(default) = default.as_ref().filter(|_| !variable.nullable) {
            value.form = Form::Expr(text::call(&format!("self.{name}.or_if_null"), &[default.argument(&r#type)]));
        }
        if variable.sensitive {
            value.form = Form::Expr(text::call("func::sensitive", &[value.typed()]));
        }
        translator.known.insert(format!("var.{key}"), Known { part: None, inside: value.clone(), outside: value });
        let default =
            default.map(|default| format!("#[builder(default = {})]\n", default.input(&r#type))).unwrap_or_default();
        let before = text::comments(&item.comments) + &text::documentation(&variable.description);
        let code = format!("{before}{default}pub {name}: Expr<{type}>");
        (Port { key, name, r#type, is_required: default.is_empty(), is_sensitive: variable.sensitive }, code)
    };
    variables.map(input).unzip()
}

/// Each output, the code of its value, and that of its field.
fn outputs(translator: &mut Translator<'_>, items: &[Item]) -> (Vec<Port>, Vec<String>, Vec<String>) {
    let mut taken = Names::default();
    let output = |item: &Item| {
        translator.file = item.file;
        let (key, output) = (item.name().to_owned(), &translator.source.root().outputs[item.name()]);
        let value = item.block.attribute("value").map(|value| translator.counted(|this| this.expression(&value.value)));
        let value = value.unwrap_or_else(Value::null).settled();
        let (name, r#type) = (taken.take(&[names::field(&key)], "_"), value.r#type.closed());
        let code = if output.sensitive { text::call("func::sensitive", &[value.typed()]) } else { value.expr() };
        let field = format!(
            "{}{}pub {name}: Expr<{type}>",
            text::comments(&item.comments),
            text::documentation(&output.description)
        );
        (
            Port { key, name: name.clone(), r#type, is_required: true, is_sensitive: output.sensitive },
            format!("{name}: {code}"),
            field,
        )
    };
    items.iter().map(output).collect()
}
