//! Writes the Rust of a bindings crate. Each method is one line that calls a body in `terrane`.

mod aliases;
mod builder;
mod docs;
mod handle;
mod module;
mod rules;

use std::{collections::BTreeMap, fmt::Write};

pub(crate) use docs::one_line;

use self::rules::Owner;
use crate::{
    conventions,
    model::{Block, Collection, Field, Kind, Leaf, Schema, Type},
    names,
};

/// Generated types may be called anything, `String` too, so everything else is reached through this module.
const PRELUDE: &str = "\
#[allow(unused_imports)]
mod t {
    pub use ::core::{marker::PhantomData, ops::{FnMut, FnOnce}, iter::IntoIterator, option::Option::{None, Some}};
    pub use ::core::{clone::Clone, fmt::{Debug, Formatter, Result as FmtResult}, result::Result as CoreResult};
    pub use ::std::{borrow::Cow, string::String};
    pub use ::terrane::{bindings::{flag::*, *}, *};
}
";

impl Schema {
    /// The Rust for the types whose feature `is_on`.
    pub fn to_rust(&self, is_on: &dyn Fn(&str) -> bool) -> String {
        let prefix = self.prefix();
        let is_enabled = |block: &&Block| names::feature(&block.name, prefix).is_none_or(|feature| is_on(&feature));
        let enabled = Vec::from_iter(self.blocks.iter().filter(is_enabled));
        let mut emitter = Emitter::new(self, &enabled);
        emitter.out.push_str(PRELUDE);
        if let Some(module) = &self.module {
            emitter.module(module);
        } else {
            emitter.provider_handle(&enabled);
            for kind in Kind::ALL {
                let (enabled, disabled): (Vec<_>, Vec<_>) =
                    self.blocks.iter().filter(|block| block.kind == kind).partition(is_enabled);
                if kind == Kind::Resource || enabled.len() + disabled.len() > 0 {
                    emitter.kind(kind, &enabled, &disabled);
                }
            }
        }
        emitter.nested();
        emitter.nested_aliases();
        emitter.functions();
        emitter.required();
        emitter.out
    }
}

struct Emitter<'a> {
    schema: &'a Schema,
    prefix: &'a str,
    out: String,
    /// For each nested shape.
    uses: Vec<Use>,
    /// The trait that says a required argument is set, by the argument's name and whether it is a block.
    required: BTreeMap<(&'a str, bool), String>,
    arguments: rules::Arguments,
    /// The address of the page that describes each nested shape. It is that of the first type that has it.
    pages: Vec<Option<String>>,
}

/// What the enabled types need of one nested shape.
#[derive(Clone, Copy, Default)]
struct Use {
    named: bool,
    built: bool,
    /// It is inside nested collections, where no closure can set it. So it gets a public `builder` and `build`.
    standalone: bool,
    holds_sensitive: bool,
}

impl<'a> Emitter<'a> {
    fn new(schema: &'a Schema, enabled: &[&'a Block]) -> Self {
        let mut uses = vec![Use::default(); schema.shapes.len()];
        let need = |uses: &mut [Use], r#type: &Type, built: bool, standalone: bool| {
            if let Some(used) = r#type.object().map(|index| &mut uses[index]) {
                *used =
                    Use { named: true, built: used.built || built, standalone: used.standalone || standalone, ..*used };
            }
        };
        let visit = |uses: &mut [Use], fields: &[Field], built: bool| {
            for field in fields {
                let built = built && field.is_settable();
                need(uses, &field.r#type, built, built && field.nested().is_none());
            }
        };
        enabled
            .iter()
            .map(|block| &block.shape)
            .chain([&schema.configuration])
            .chain(schema.module.iter().map(|module| &module.outputs))
            .for_each(|shape| visit(&mut uses, &shape.fields, true));
        for function in &schema.functions {
            need(&mut uses, &function.returns, false, false);
            function.parameters.iter().for_each(|parameter| need(&mut uses, &parameter.r#type, true, true));
        }
        // A shape refers only to earlier ones, so one pass each way reaches everything.
        for (index, named) in schema.shapes.iter().enumerate().rev() {
            if let Use { named: true, built, .. } = uses[index] {
                visit(&mut uses, &named.shape.fields, built);
            }
        }
        let (arguments, pages) = (rules::arguments(schema, enabled), docs::nested_pages(schema, enabled));
        let mut emitter = Self {
            schema,
            prefix: schema.prefix(),
            out: String::new(),
            uses,
            required: BTreeMap::new(),
            arguments,
            pages,
        };
        for (index, named) in schema.shapes.iter().enumerate() {
            emitter.uses[index].holds_sensitive =
                emitter.uses[index].named && emitter.holds_sensitive(&named.shape.fields);
        }
        emitter
    }

    fn kind(&mut self, kind: Kind, enabled: &[&'a Block], disabled: &[&Block]) {
        if let Some(module) = kind.module() {
            _ = writeln!(self.out, "/// The provider's `{module}` blocks.\npub mod {module} {{\n{USE_PRELUDE}");
        }
        for block in disabled {
            // With this, rustc names the feature when the type is used.
            let feature = names::feature(&block.name, self.prefix).unwrap_or_default();
            _ = writeln!(
                self.out,
                "#[cfg(feature = {feature:?})] pub struct {};\n#[cfg(feature = {feature:?})] pub mod {} {{}}",
                names::type_name(&block.name, self.prefix),
                names::block_module(&block.name, self.prefix),
            );
        }
        enabled.iter().for_each(|block| self.block_handle(block));
        enabled.iter().for_each(|block| self.block_aliases(block));
        if kind == Kind::Resource {
            self.provider_aliases();
        }
        self.open_builders();
        enabled.iter().for_each(|block| self.block_builder(block));
        if kind == Kind::Resource {
            self.provider_builder();
            self.out.push_str(STATES);
        }
        self.out.push_str(if kind.module().is_some() { "}\n}\n" } else { "}\n" });
    }

    fn nested(&mut self) {
        let doc = "/// Nested blocks and objects. Equal ones share a type, whose name may change with the provider's version.\n\
                   /// For a name that stays the same, use the module of the resource: `RESOURCE::BLOCK::Builder`.";
        _ = writeln!(self.out, "{doc}\npub mod nested {{\n{USE_PRELUDE}");
        let indices = 0..self.uses.len();
        indices.clone().for_each(|index| self.nested_handle(index));
        self.open_builders();
        indices.for_each(|index| self.nested_builder(index));
        self.out.push_str("}\n}\n");
    }

    /// Writes the enums of the arguments of `owner`.
    fn enums(&mut self, owner: &Owner) {
        for (name, known) in self.arguments.get(owner).into_iter().flatten() {
            known.write_enum(&mut self.out, name);
        }
    }

    fn open_builders(&mut self) {
        _ = writeln!(self.out, "/// The builders of the types beside this module.\npub mod builders {{\n{USE_PRELUDE}");
    }

    fn functions(&mut self) {
        if self.schema.functions.is_empty() {
            return;
        }
        _ = writeln!(self.out, "/// The provider's functions.\npub mod func {{\n{USE_PRELUDE}");
        for function in &self.schema.functions {
            let (mut parameters, mut arguments) = (Vec::new(), String::new());
            for (index, parameter) in function.parameters.iter().enumerate() {
                let is_repeated = function.parameters[..index].iter().any(|earlier| earlier.name == parameter.name);
                // A name with a capital could be taken for a pattern, such as `None`.
                let is_unusable = is_repeated || parameter.name.starts_with(|c: char| c.is_ascii_uppercase());
                let name = if is_unusable { format!("p__{index}") } else { names::method(&parameter.name) };
                let r#type = self.rust_type(&parameter.r#type);
                let (bound, values) = match parameter.optional {
                    true => (
                        format!("t::List<{type}>"),
                        format!("t::func::__expansion::variadic::<{type}>({:?}, {name})", function.name),
                    ),
                    false => (r#type.clone(), format!("[t::Expr::<{type}>::new({name}).untyped()]")),
                };
                parameters.push(format!("{name}: impl t::IntoExpr<{bound}>"));
                _ = write!(arguments, ".chain({values})");
            }
            docs::write(&mut self.out, &format!("The function {}.", docs::code(&function.name)), &function.docs);
            docs::deprecation(&mut self.out, &function.docs);
            _ = writeln!(
                self.out,
                "pub fn {}({}) -> t::Expr<{}> {{\nt::call(&crate::PROVIDER, {:?}, [].into_iter(){arguments}.collect())\n}}",
                names::method(&function.name),
                parameters.join(", "),
                self.rust_type(&function.returns),
                function.name,
            );
            self.function_aliases(function);
        }
        self.out.push_str("}\n");
    }

    /// One trait for each name of a required argument, which carries the compiler's message for it.
    fn required(&mut self) {
        _ = writeln!(self.out, "#[doc(hidden)]\npub mod required {{");
        for ((name, is_block), r#trait) in &self.required {
            let what = if *is_block { "block" } else { "argument" };
            let message = format!("required {what} `{}` is not set", name.replace(['{', '}'], ""));
            let label = format!("call `.{}(…)` first", names::method(name));
            _ = writeln!(self.out, "#[diagnostic::on_unimplemented(message = {message:?}, label = {label:?})]");
            _ = writeln!(
                self.out,
                "pub trait {trait} {{}}\n#[diagnostic::do_not_recommend]\nimpl<__T: crate::t::IsGiven> {trait} for __T {{}}"
            );
        }
        self.out.push_str("}\n");
    }

    fn rust_type(&self, r#type: &Type) -> String {
        let mut text = String::new();
        for collection in &r#type.collections {
            text.push_str(["t::List<", "t::Set<", "t::Map<"][*collection as usize]);
        }
        match r#type.leaf {
            Leaf::String => text.push_str("t::String"),
            Leaf::Number => text.push_str("t::Number"),
            Leaf::Bool => text.push_str("bool"),
            Leaf::Any => text.push_str("t::Any"),
            Leaf::Object(index) => _ = write!(text, "crate::nested::{}", self.schema.shapes[index].name),
        }
        text + &">".repeat(r#type.collections.len())
    }

    fn holds_sensitive(&self, fields: &[Field]) -> bool {
        let is_inner = |field: &Field| field.r#type.object().is_some_and(|index| self.uses[index].holds_sensitive);
        fields.iter().any(|field| !field.write_only && (field.sensitive || is_inner(field)))
    }

    /// The flags that a setter passes on.
    fn setter_flags(&self, field: &Field) -> String {
        let (outermost, is_nested) = (field.r#type.collections.first(), field.nested().is_some());
        flags([
            // A module may take null for a variable that must be given.
            (field.required && self.schema.module.is_none(), "t::REQUIRED"),
            (conventions::is_secret(field), "t::SENSITIVE"),
            (field.write_only, "t::WRITE_ONLY"),
            (field.block, "t::BLOCK"),
            (is_nested && outermost.is_none(), "t::SINGLE"),
            (field.at_most_one, "t::AT_MOST_ONE"),
            (outermost == Some(&Collection::Map), "t::MAP"),
            (!is_nested && matches!(outermost, Some(Collection::List | Collection::Set)), "t::SEQUENCE"),
            (!is_nested && outermost == Some(&Collection::Set), "t::SET"),
        ])
    }
}

/// Lets users name the states of a builder's required arguments.
const STATES: &str = "#[doc(inline)]\npub use ::terrane::bindings::{Given, Missing};\n";

const USE_PRELUDE: &str = "#[allow(unused_imports)]\nuse crate::t;";

fn flags<const N: usize>(flags: [(bool, &str); N]) -> String {
    let set: Vec<_> = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name).collect();
    if set.is_empty() { "0".to_owned() } else { set.join(" | ") }
}
