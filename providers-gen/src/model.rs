//! A provider's or module's schema, with each distinct shape of block kept once.

use crate::rules::Rules;

/// Everything that bindings are generated from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// The source address. The host of the default registry is left out, so that the address works on both engines.
    pub source: String,
    /// The version. Empty if unknown.
    pub version: String,
    /// Nested blocks and objects. One refers only to those before it.
    pub shapes: Vec<NamedShape>,
    /// The provider's own configuration.
    pub configuration: Shape,
    /// Resources, data sources and so on, sorted by kind and name.
    pub blocks: Vec<Block>,
    /// The provider's functions, sorted by name.
    pub functions: Vec<Function>,
    /// Set if the bindings are those of a module. Then the source and version are the module's, the configuration is
    /// its variables, and there are no blocks or functions.
    pub module: Option<Module>,
    /// What the provider refuses. These are in a file of their own, beside the snapshot.
    pub rules: Rules,
}

/// What a module has that a provider does not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// What its type is named after.
    pub name: String,
    /// Its outputs.
    pub outputs: Shape,
    /// The provider configurations that it uses, each as its own name for it (`aws`, `aws.replica`) and the source.
    pub providers: Vec<(String, String)>,
    /// If it is a local one, the folders and files that it needs, relative to the project's root. Its own is first.
    pub paths: Vec<String>,
    /// The nested blocks that it declares with `dynamic`, as `TYPE.NAME.BLOCK`. A plan does not show these.
    pub dynamic_blocks: Vec<String>,
    /// What its locals refer to, as pairs of `NAME SOURCE` and one reference. A plan does not show these either.
    pub locals: Vec<(String, String)>,
}

/// A type of top-level block.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// What kind of block it is.
    pub kind: Kind,
    /// Its Terraform name.
    pub name: String,
    /// Its arguments and attributes.
    pub shape: Shape,
}

/// The kinds of top-level block that a provider defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is the Terraform block of its name")]
pub enum Kind {
    Resource,
    Data,
    Ephemeral,
    Action,
}

/// A shape that fields refer to.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedShape {
    /// Its Rust name.
    pub name: String,
    /// Its fields.
    pub shape: Shape,
}

/// The fields of a block or object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Sorted by name.
    pub fields: Vec<Field>,
    /// Whether unset fields must be written as null. Terraform requires that for an object type.
    pub padded: bool,
    /// Its description and deprecation notice.
    pub docs: Docs,
}

/// An argument, attribute or nested block; or a parameter of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its Terraform name.
    pub name: String,
    /// Its type. That of a nested block is its shape, in a list, set or map if it nests so.
    pub r#type: Type,
    /// It must be given.
    pub required: bool,
    /// It may be given.
    pub optional: bool,
    /// The provider fills it in, unless it is optional and given.
    pub computed: bool,
    /// Its value is a secret.
    pub sensitive: bool,
    /// It is never stored, and so cannot be read.
    pub write_only: bool,
    /// It is written as a nested block.
    pub block: bool,
    /// It is a list or set of at most one.
    pub at_most_one: bool,
    /// The minimum number of blocks, if that is above 1, capped at 9. Otherwise 0.
    pub at_least: u8,
    /// Its description and deprecation notice.
    pub docs: Docs,
}

/// A Terraform type: collections, from the outside in, around a leaf.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    /// The collections, outermost first.
    pub collections: Vec<Collection>,
    /// What the innermost holds.
    pub leaf: Leaf,
}

/// A kind of collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the Terraform type of its name")]
pub enum Collection {
    List,
    Set,
    Map,
}

/// A type that is not a collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the Terraform type of its name")]
pub enum Leaf {
    String,
    Number,
    Bool,
    #[default]
    Any,
    /// An index into [`Schema::shapes`].
    Object(usize),
}

/// A provider's function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Its parameters, in order. The last is repeated if it is `optional`.
    pub parameters: Vec<Field>,
    /// The type of its result.
    pub returns: Type,
    /// Its description and deprecation notice.
    pub docs: Docs,
}

/// The description and deprecation notice from a schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Docs {
    /// The description. It may be empty.
    pub description: String,
    /// If it is deprecated, the reason, which may be empty.
    pub deprecated: Option<String>,
}

impl Schema {
    /// The last part of the source address.
    pub fn name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    /// The word that its types' names start with: `google`, for the provider `google-beta` too.
    pub fn prefix(&self) -> &str {
        let first_word = |name| str::split(name, ['_', '-']).next().unwrap_or_default();
        let own = first_word(self.name());
        let mut words = self.blocks.iter().map(|block| first_word(&block.name));
        if words.clone().any(|word| word == own) { own } else { words.next().unwrap_or(own) }
    }

    /// The aliases of providers that a module must be passed, such as `aws.replica`.
    pub(crate) fn aliases(&self) -> impl Iterator<Item = &str> {
        let providers = self.module.iter().flat_map(|module| &module.providers);
        providers.map(|(name, _)| name.as_str()).filter(|name| name.contains('.'))
    }

    /// The shape at the leaf of `type`, if that is an object.
    pub fn shape_of(&self, r#type: &Type) -> Option<&Shape> {
        r#type.object().map(|index| &self.shapes[index].shape)
    }
}

impl Block {
    /// Its key in [`Rules`].
    pub fn key(&self) -> String {
        format!("{}\t{}", self.kind.keyword(), self.name)
    }
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Resource, Self::Data, Self::Ephemeral, Self::Action];

    /// The keyword of its block.
    pub fn keyword(self) -> &'static str {
        ["resource", "data", "ephemeral", "action"][self as usize]
    }

    /// The module that its types are in, within a bindings crate. Resources are at the root.
    pub fn module(self) -> Option<&'static str> {
        (self != Self::Resource).then(|| self.keyword())
    }
}

impl Shape {
    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok().map(|index| &self.fields[index])
    }
}

impl Field {
    /// Whether a configuration can give it.
    pub fn is_settable(&self) -> bool {
        self.required || self.optional
    }

    /// The shape that its setter builds by closure: it is one object, or one collection of objects.
    pub fn nested(&self) -> Option<usize> {
        self.r#type.object().filter(|_| self.r#type.collections.len() < 2)
    }
}

impl Type {
    /// The index of the shape at its leaf, if that is an object.
    pub fn object(&self) -> Option<usize> {
        match self.leaf {
            Leaf::Object(index) => Some(index),
            _ => None,
        }
    }
}

impl Collection {
    /// Its name in Terraform.
    pub fn keyword(self) -> &'static str {
        ["list", "set", "map"][self as usize]
    }

    /// The collection called `keyword`.
    pub fn named(keyword: &str) -> Option<Self> {
        [Self::List, Self::Set, Self::Map].into_iter().find(|collection| collection.keyword() == keyword)
    }
}

impl Leaf {
    /// Its name in Terraform.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Number => "number",
            Self::Bool => "bool",
            Self::Any => "any",
            Self::Object(_) => "object",
        }
    }

    /// The leaf called `keyword`, other than an object.
    pub fn named(keyword: &str) -> Option<Self> {
        [Self::String, Self::Number, Self::Bool, Self::Any].into_iter().find(|leaf| leaf.keyword() == keyword)
    }
}
