//! Lowers a module's variables and outputs to the model.

use terrane_hcl::{Member, Resource, Tree, without_default_host};

use crate::{
    model::{Collection, Docs, Field, Leaf, Module, Schema, Shape, Type},
    shapes::Shapes,
};

/// The most characters of a default value that are shown in a description.
const MAX_DEFAULT: usize = 200;

impl Schema {
    /// The bindings of the root module of `tree`, with no source, version or paths yet.
    ///
    /// `schema` gives the provider at a source, if it can. An output that is an attribute of a resource has its type
    /// from there.
    pub fn from_module<'a>(tree: &Tree, name: &str, schema: &dyn Fn(&str) -> Option<&'a Schema>) -> Self {
        let (root, mut lowering) = (tree.root(), Lowering { shapes: Shapes::default(), owner: "" });
        let mut variables = Vec::new();
        for (name, variable) in &root.variables {
            lowering.owner = name;
            let description =
                described(&variable.description, variable.default.as_deref().filter(|_| !variable.sensitive));
            variables.push(Field {
                sensitive: variable.sensitive,
                write_only: variable.ephemeral,
                docs: Docs { description, deprecated: variable.deprecated.clone() },
                ..lowering.field(name, &variable.r#type, variable.default.is_some())
            });
        }
        let types = tree.output_types(&|source, resource, name| attribute(schema(source)?, resource, name));
        let output = |(name, output): (&String, &terrane_hcl::Output)| Field {
            optional: false,
            computed: true,
            sensitive: output.sensitive,
            docs: Docs { description: output.description.clone(), deprecated: output.deprecated.clone() },
            ..lowering.field(name, &types[name.as_str()], true)
        };
        let outputs = Shape { fields: root.outputs.iter().map(output).collect(), ..Shape::default() };

        let mut providers: Vec<(String, String)> = Vec::new();
        for (name, source) in tree.providers() {
            // A provider that only an inner module uses may have a name that the root gives to another.
            if providers.iter().all(|(known, _)| known != name) {
                let aliases = root.providers.get(name).into_iter().flat_map(|own| &own.aliases).map(String::as_str);
                let names = [name].into_iter().chain(aliases.filter(|alias| *alias != name));
                providers.extend(names.map(|name| (name.to_owned(), without_default_host(source).to_owned())));
            }
        }
        let (dynamic_blocks, locals) = (Vec::from_iter(tree.dynamic_blocks()), Vec::from_iter(tree.locals()));
        Self {
            shapes: lowering.shapes.all,
            configuration: Shape { fields: variables, ..Shape::default() },
            module: Some(Module {
                name: name.to_owned(),
                outputs,
                providers,
                paths: Vec::new(),
                dynamic_blocks,
                locals,
            }),
            ..Self::default()
        }
    }
}

struct Lowering<'a> {
    shapes: Shapes,
    /// The variable being lowered.
    owner: &'a str,
}

impl Lowering<'_> {
    fn field(&mut self, name: &str, r#type: &terrane_hcl::Type, optional: bool) -> Field {
        Field {
            name: name.to_owned(),
            r#type: self.r#type(name, r#type),
            required: !optional,
            optional,
            ..Field::default()
        }
    }

    fn r#type(&mut self, name: &str, r#type: &terrane_hcl::Type) -> Type {
        use terrane_hcl::Type::{Any, Bool, List, Map, Number, Object, Set, String, Tuple};
        let (collection, inner) = match r#type {
            List(inner) => (Collection::List, inner),
            Set(inner) => (Collection::Set, inner),
            Map(inner) => (Collection::Map, inner),
            Any | Tuple(_) => return Type::default(),
            String => return Type { leaf: Leaf::String, ..Type::default() },
            Number => return Type { leaf: Leaf::Number, ..Type::default() },
            Bool => return Type { leaf: Leaf::Bool, ..Type::default() },
            Object(members) => return Type { leaf: self.object(name, members), ..Type::default() },
        };
        let mut r#type = self.r#type(name, inner);
        r#type.collections.insert(0, collection);
        r#type
    }

    fn object(&mut self, name: &str, members: &[Member]) -> Leaf {
        let field = |member: &Member| Field {
            docs: Docs { description: described("", member.default.as_deref()), deprecated: None },
            ..self.field(&member.name, &member.r#type, member.optional)
        };
        let shape = Shape { fields: members.iter().map(field).collect(), ..Shape::default() };
        self.shapes.intern(self.owner, name, shape)
    }
}

fn described(description: &str, default: Option<&str>) -> String {
    let Some(default) = default.map(crate::emit::one_line) else { return description.to_owned() };
    let shown = match default.char_indices().nth(MAX_DEFAULT) {
        Some((end, _)) => format!("{}…", &default[..end]),
        None => default,
    };
    format!("{description}\n\nThe default is `{}`.", shown.replace('`', "'")).trim_start().to_owned()
}

/// The type of one attribute of `resource`. Objects in it are left untyped.
fn attribute(provider: &Schema, resource: &Resource, name: &str) -> Option<terrane_hcl::Type> {
    use terrane_hcl::Type::{Any, Bool, List, Map, Number, Set, String};
    let block = provider
        .blocks
        .iter()
        .find(|block| block.name == resource.type_name && block.kind.keyword() == resource.kind)?;
    let Type { collections, leaf } = &block.shape.field(name)?.r#type;
    let leaf = match leaf {
        Leaf::String => String,
        Leaf::Number => Number,
        Leaf::Bool => Bool,
        Leaf::Any | Leaf::Object(_) => Any,
    };
    Some(collections.iter().rev().fold(leaf, |inner, collection| [List, Set, Map][*collection as usize](inner.into())))
}
