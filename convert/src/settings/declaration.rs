//! The Rust that declares the settings.

use heck::ToSnakeCase;

use super::Settings;
use crate::rust::{
    names::Names,
    plain::{Field, Plain, Struct},
    text,
};

/// The blueprint's struct, and what comes after its `impl`: the structs in it, and the functions that give defaults.
pub fn declare(settings: &Settings, name: &str, is_used: &dyn Fn(&Field) -> bool) -> (String, Vec<String>) {
    let mut writer = Writer::default();
    let fields = settings.fields.iter().map(|setting| {
        let unused =
            if is_used(&setting.field) { "" } else { "#[expect(dead_code, reason = \"nothing used the variable\")]\n" };
        let before = text::comments(&setting.comments) + &text::documentation(&setting.description) + unused;
        before + &writer.field(&setting.field, "")
    });
    let own = text::structure("#[derive(Deserialize, JsonSchema)]", name, &Vec::from_iter(fields));
    (own, [writer.structs, writer.functions].concat())
}

#[derive(Default)]
struct Writer {
    structs: Vec<String>,
    functions: Vec<String>,
    function_names: Names,
}

impl Writer {
    fn field(&mut self, field: &Field, owner: &str) -> String {
        let Field { key, name, plain, default } = field;
        self.add_structs(plain);
        let (mut options, mut lines) = (Vec::new(), String::new());
        if name.trim_start_matches("r#") != key {
            options.push(format!("rename = {key:?}"));
        }
        match default {
            Some(default) if !plain.defaults_to(default) => {
                let wanted = format!("default_{owner}_{}", name.trim_start_matches("r#")).to_snake_case();
                let function = self.function_names.take(&[wanted], "_");
                self.functions
                    .push(format!("fn {function}() -> {plain} {{\n{}\n}}\n", text::indented(&plain.literal(default))));
                options.push(format!("default = \"{function}\""));
                if default.is_object() && !matches!(plain.required(), Plain::Struct(_)) {
                    lines += "// A value replaces this default. Without the next line, the two would be merged.\n";
                    lines += "#[schemars(extend(\"default\" = null))]\n";
                }
            }
            Some(_) if !matches!(plain, Plain::Option(_)) => options.push("default".to_owned()),
            _ => {}
        }
        let options = if options.is_empty() { String::new() } else { format!("#[serde({})]\n", options.join(", ")) };
        format!("{options}{lines}pub {name}: {plain}")
    }

    fn add_structs(&mut self, plain: &Plain) {
        match plain {
            Plain::Option(inner) | Plain::Vec(inner) | Plain::Unordered(inner) | Plain::Map(inner) => {
                self.add_structs(inner)
            }
            Plain::Struct(own) => {
                let (Struct { name, fields }, at) = (&**own, self.structs.len());
                let fields = Vec::from_iter(fields.iter().map(|field| self.field(field, name)));
                self.structs
                    .insert(at, text::structure("#[derive(Clone, Deserialize, JsonSchema, Value)]", name, &fields));
            }
            _ => {}
        }
    }
}
