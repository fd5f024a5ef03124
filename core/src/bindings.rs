//! The seam between this crate and generated code. Nothing here is for hand-written programs.

use std::mem;

pub use inventory;

use crate::{
    Any, BlockKind, Expr, IntoExpr, Repeat,
    expr::node::{Function, Kind, Node, mark},
    manifest::Fields,
};
pub use crate::{
    adopt::ModuleInfo,
    blocks::body::Body,
    expr::{
        Nominal, Object,
        expansion::{Fragment, document, object, raw, template},
    },
    policy::DefaultPolicies,
};

/// What a schema says of one argument or attribute.
pub mod flag {
    /// It must not be null.
    pub const REQUIRED: u16 = 1;
    /// The provider treats its value as a secret.
    pub const SENSITIVE: u16 = 1 << 1;
    /// It is never stored, so it may be ephemeral.
    pub const WRITE_ONLY: u16 = 1 << 2;
    /// Something nested in it is sensitive.
    pub const HOLDS_SENSITIVE: u16 = 1 << 3;
    /// It is a nested block, not an attribute.
    pub const BLOCK: u16 = 1 << 4;
    /// It is one object, not a collection of them.
    pub const SINGLE: u16 = 1 << 5;
    /// It is a list or set with at most one member.
    pub const AT_MOST_ONE: u16 = 1 << 6;
    /// Its members have keys.
    pub const MAP: u16 = 1 << 7;
    /// It is a list or set, to which Terraform converts the value by itself.
    pub const SEQUENCE: u16 = 1 << 8;
    /// It is a set, so the order and repeats of its members do not matter.
    pub const SET: u16 = 1 << 13;

    /// Written as bare syntax, with no `${…}` around it.
    pub(crate) const BARE: u16 = 1 << 9;
    /// Written as it is: the engine reads no template here.
    pub(crate) const LITERAL: u16 = 1 << 10;
    /// Not stored in state or plan, so it may be ephemeral.
    pub(crate) const TRANSIENT: u16 = 1 << 11;
    /// Set by existing HCL, and here only for policies to see.
    pub(crate) const UNWRITTEN: u16 = 1 << 12;

    /// The flags of an argument that has no schema. Providers end the name of a write-only one in `_wo`.
    pub(crate) fn guess(name: &str) -> u16 {
        if name.ends_with("_wo") { WRITE_ONLY | SENSITIVE } else { 0 }
    }
}

/// The state of a required argument that has been given.
pub enum Given {}
/// The state of a required argument that has not.
pub enum Missing {}

/// Each argument's own trait is implemented through this one, which keeps a list of impls out of its message.
pub trait IsGiven {}
impl IsGiven for Given {}

/// Implemented by nothing, so that setting a computed attribute is an error that says so.
#[diagnostic::on_unimplemented(
    message = "this attribute is computed by the provider, and cannot be set",
    label = "read it from the handle that `add` returns"
)]
pub trait Computed {}

/// A provider, as its bindings know it.
pub struct ProviderInfo {
    /// Its source address, such as `hashicorp/aws`.
    pub source: &'static str,
    /// The version that the bindings were generated from. Empty if unknown.
    pub version: &'static str,
    /// The arguments of its configuration, with their [`flag`]s.
    pub arguments: &'static [(&'static str, u16)],
    /// The form that its tags or labels must have.
    pub tags: TagRules,
}

/// What one provider allows in a tag.
pub struct TagRules {
    /// The most characters in a key.
    pub key_length: usize,
    /// The most characters in a value.
    pub value_length: usize,
    /// What a key may hold besides letters and digits.
    pub key_punctuation: &'static str,
    /// What a value may hold besides letters and digits.
    pub value_punctuation: &'static str,
    /// Whether letters must be lower case.
    pub lowercase: bool,
    /// Whether only ASCII is allowed, with a letter or digit at each end.
    pub strict: bool,
    /// The dotted path of the map of default tags in its configuration. Empty if it has none.
    pub defaults: &'static str,
}

/// Where a type of block takes its tags, and in what form.
#[derive(Clone, Copy)]
pub enum Tags {
    /// It takes none.
    None,
    /// A map at this dotted path, in a nested block only if that is given.
    Map(&'static str),
    /// The same, but the nested block is added if it is missing.
    MapInNewBlock(&'static str),
    /// Objects with a `key` and a `value`: the argument's name and [`flag`]s, and other fields to set to true.
    Pairs(&'static str, u16, &'static [&'static str]),
}

/// A type of block, as its bindings know it.
pub struct ResourceInfo {
    /// Resource, data source and so on.
    pub kind: BlockKind,
    /// Its Terraform name.
    pub type_name: &'static str,
    /// Its provider, unless it is built into the engine.
    pub provider: Option<&'static ProviderInfo>,
    /// Where it takes its tags.
    pub tags: Tags,
    /// Whether one of its attributes is sensitive.
    pub holds_sensitive: bool,
}

/// A generated builder. The functions below are the whole bodies of its methods: there are tens of thousands of those,
/// and rustc spends least on one that is a single call.
///
/// # Safety
///
/// The type must be `#[repr(transparent)]` over [`Body`].
pub unsafe trait Builder: Sized {
    /// The attributes of an object type, of which Terraform wants every one, if only as null.
    const PADDED: &'static [&'static str] = &[];
}

/// A builder with nothing set.
pub fn start<B: Builder>() -> B {
    wrap(Body::padded(B::PADDED))
}

/// What a builder holds.
pub fn body<B: Builder>(builder: B) -> Body {
    // SAFETY: `Builder` promises the layout, and the original is not dropped.
    unsafe { mem::transmute_copy(&mem::ManuallyDrop::new(builder)) }
}

fn wrap<B: Builder>(body: Body) -> B {
    // SAFETY: as in `body`.
    unsafe { mem::transmute_copy(&mem::ManuallyDrop::new(body)) }
}

/// Sets an argument.
pub fn set<A: Builder, B: Builder, T>(builder: A, name: &'static str, flags: u16, value: impl IntoExpr<T>) -> B {
    wrap(body(builder).set(name, flags, value))
}

/// Adds a nested block.
pub fn nest<A: Builder, B: Builder, I: Builder, O: Builder>(
    builder: A,
    name: &'static str,
    flags: u16,
    make: impl FnOnce(I) -> O,
) -> B {
    wrap(body(builder).nest(name, flags, None, body(make(start()))))
}

/// Adds a nested block under a key.
pub fn nest_keyed<A: Builder, B: Builder, I: Builder, O: Builder>(
    builder: A,
    name: &'static str,
    flags: u16,
    key: impl IntoExpr<String>,
    make: impl FnOnce(I) -> O,
) -> B {
    wrap(body(builder).nest(name, flags, Some(key.into_expr()), body(make(start()))))
}

/// Adds a nested block for each of `items`.
pub fn repeat<A: Builder, B: Builder, I: Builder, O: Builder, C: Repeat>(
    builder: A,
    name: &'static str,
    flags: u16,
    items: C,
    mut make: impl FnMut(I, C::Item) -> O,
) -> B {
    wrap(body(builder).repeat(name, flags, items, |item| (None, body(make(start(), item)))))
}

/// Adds a nested block for each of `items`, under the key that `make` gives.
pub fn repeat_keyed<A: Builder, B: Builder, I: Builder, O: Builder, C: Repeat, K: IntoExpr<String>>(
    builder: A,
    name: &'static str,
    flags: u16,
    items: C,
    mut make: impl FnMut(I, C::Item) -> (K, O),
) -> B {
    wrap(body(builder).repeat(name, flags, items, |item| {
        let (key, made) = make(start(), item);
        (Some(key.into_expr()), body(made))
    }))
}

/// The body of a getter.
pub fn get<T>(object: &Expr<Any>, name: &'static str, flags: u16) -> Expr<T> {
    Expr::of(object.0.attribute(name.into(), Some(flags)))
}

/// The body of a provider's function.
pub fn call<T>(provider: &'static ProviderInfo, name: &'static str, arguments: Vec<Expr<Any>>) -> Expr<T> {
    let arguments = arguments.into_iter().map(|argument| argument.0).collect();
    let call = Kind::Call(Function { provider: Some(provider), name }, arguments);
    Expr::of(Node::marked(call, |marks| marks | mark::PROVIDER_CALL))
}

/// An object type, from each attribute's name and type and whether it is optional.
pub fn object_type(attributes: &[(&str, String, bool)]) -> String {
    let mut attributes: Vec<_> = attributes.iter().collect();
    // `for` cannot be the first word in braces.
    attributes.sort_by_key(|(name, ..)| (*name == "for", *name));
    let attribute = |(name, kind, optional): &(&str, String, bool)| match optional {
        true => format!("{name} = optional({kind})"),
        false => format!("{name} = {kind}"),
    };
    format!("object({{{}}})", attributes.into_iter().map(attribute).collect::<Vec<_>>().join(", "))
}

/// A contract's fields, from each one's name and type.
pub fn contract_fields(fields: &[(&str, String)]) -> Fields {
    let mut all = Fields::new();
    all.extend(fields.iter().map(|(name, kind)| ((*name).to_owned(), kind.clone())));
    all
}
