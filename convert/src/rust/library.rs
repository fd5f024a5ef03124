//! The bindings of providers and modules, as generated code names them.

use std::sync::Arc;

use terrane_gen::{
    Schema,
    model::{Block, Field, Kind, Leaf, Shape, Type},
    names,
    rules::{CONFIGURATION, Rule},
};

/// The bindings of a provider or a module.
pub struct Library {
    /// The name of their crate, as in `Cargo.toml`.
    pub package: String,
    /// What they were generated from.
    pub schema: Schema,
}

/// The arguments and attributes of a block or object.
#[derive(Clone)]
pub struct Fields {
    pub library: Arc<Library>,
    place: Place,
    /// The Rust module that has its type aliases.
    aliases: String,
    /// The key of its top-level block in the rules, and what the paths of its arguments start with.
    rules: (String, String),
}

#[derive(Clone, Copy)]
enum Place {
    Block(usize),
    Nested(usize),
    Configuration,
    Outputs,
}

impl Library {
    /// What `terrane` itself has for the engine's built-in provider.
    pub(crate) fn built_in() -> Arc<Self> {
        let field = |(name, leaf, optional): (&str, Leaf, bool)| Field {
            name: name.to_owned(),
            r#type: Type { leaf, ..Type::default() },
            optional,
            ..Field::default()
        };
        let any = Leaf::Any;
        let fields = [
            ("id", Leaf::String, false),
            ("input", any, true),
            ("output", any, false),
            ("triggers_replace", any, true),
        ];
        let shape = Shape { fields: fields.map(field).into(), ..Shape::default() };
        let blocks = vec![Block { kind: Kind::Resource, name: "terraform_data".to_owned(), shape }];
        Arc::new(Self { package: String::new(), schema: Schema { blocks, ..Schema::default() } })
    }

    /// The name that code uses for the crate.
    pub(crate) fn alias(&self) -> String {
        super::names::variable(self.package.trim_start_matches("terrane-"))
    }

    /// The Rust type and the fields of a type of block.
    pub(crate) fn block(self: &Arc<Self>, keyword: &str, name: &str) -> Option<(String, Fields)> {
        let index =
            self.schema.blocks.iter().position(|block| block.name == name && block.kind.keyword() == keyword)?;
        let (prefix, kind) = (self.schema.prefix(), self.schema.blocks[index].kind);
        let module = self.alias() + &kind.module().map(|module| format!("::{module}")).unwrap_or_default();
        let rust = match self.package.is_empty() {
            true => "TerraformData".to_owned(),
            false => format!("{module}::{}", names::type_name(name, prefix)),
        };
        Some((rust, self.fields(Place::Block(index), format!("{module}::{}", names::block_module(name, prefix)))))
    }

    /// The Rust type and the arguments of a provider's configuration, or of a call of a module.
    pub(crate) fn configuration(self: &Arc<Self>) -> (String, Fields) {
        let (rust, aliases) = match &self.schema.module {
            Some(module) => (names::module_type(&module.name), names::module_call_module(&module.name)),
            None => ("Provider".to_owned(), "provider".to_owned()),
        };
        let alias = self.alias();
        (format!("{alias}::{rust}"), self.fields(Place::Configuration, format!("{alias}::{aliases}")))
    }

    pub(crate) fn outputs(self: &Arc<Self>) -> Fields {
        self.fields(Place::Outputs, String::new())
    }

    /// Stands for the parameters and the result of a function, in [`Fields::nested`].
    pub(crate) fn function(self: &Arc<Self>, name: &str) -> Fields {
        self.fields(Place::Configuration, format!("{}::func::{}", self.alias(), names::method(name)))
    }

    fn fields(self: &Arc<Self>, place: Place, aliases: String) -> Fields {
        let key = match place {
            Place::Block(index) => self.schema.blocks[index].key(),
            Place::Configuration => CONFIGURATION.to_owned(),
            _ => String::new(),
        };
        Fields { library: self.clone(), place, aliases, rules: (key, String::new()) }
    }
}

impl Fields {
    pub fn shape(&self) -> &Shape {
        let schema = &self.library.schema;
        match self.place {
            Place::Block(index) => &schema.blocks[index].shape,
            Place::Nested(index) => &schema.shapes[index].shape,
            Place::Configuration => &schema.configuration,
            Place::Outputs => schema.module.as_ref().map_or(&schema.configuration, |module| &module.outputs),
        }
    }

    /// The Rust type and the fields of the objects in the field `name`, whose shape has this `index`.
    pub fn nested(&self, name: &str, index: usize) -> (String, Self) {
        if self.aliases.is_empty() {
            // A module's outputs have no aliases.
            let rust = format!("{}::nested::{}", self.library.alias(), self.library.schema.shapes[index].name);
            return (rust, self.library.fields(Place::Nested(index), String::new()));
        }
        let aliases = format!("{}::{}", self.aliases, names::nested_module(name));
        let rules = (self.rules.0.clone(), format!("{}{name}.", self.rules.1));
        (format!("{aliases}::Object"), Self { rules, ..self.library.fields(Place::Nested(index), aliases) })
    }

    /// The variant for `value` of the enum of the argument `name`, if it has one that no other value could have.
    pub fn variant(&self, name: &str, value: &str) -> Option<String> {
        let (key, path) = (&self.rules.0, format!("{}{name}", self.rules.1));
        let values =
            self.library.schema.rules.of(key).iter().filter(|rule| rule.path == path).find_map(Rule::values)?;
        let (variant, all) = (names::variant(value), &self.library.schema.rules.0);
        // A nested block's enum has the values of every block of its shape.
        let like = all.values().flatten().filter(|rule| rule.path.rsplit('.').next() == Some(name));
        let mut like = like.filter_map(Rule::values).flatten().filter(|_| !self.rules.1.is_empty()).chain(values);
        let is_own = !value.is_empty() && values.iter().any(|own| own == value);
        (is_own && like.all(|own| own == value || names::variant(own) != variant))
            .then(|| format!("{}::{}::{variant}", self.aliases, names::choice_type(name)))
    }

    /// The fields of what the setter of `field` builds with a closure.
    pub fn built_by(&self, field: &Field) -> Option<Self> {
        Some(self.nested(&field.name, field.nested()?).1)
    }
}
