//! The seam between this crate and generated code. Nothing here is for hand-written programs.

use std::mem::ManuallyDrop;

use crate::{
    Any, Expr, IntoExpr, RawArguments, Repeat,
    expr::node::{Function, Kind, Node, mark},
    manifest::Fields,
};

pub use inventory;
pub use schemars::{JsonSchema, Schema, SchemaGenerator};
pub use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use crate::{
    blocks::Body,
    choice::{Choice, choice_schema, choice_text, read_choice},
    expr::{
        Nominal, Object,
        expansion::{Fragment, document, object, raw, template},
    },
    passes::DefaultPolicies,
    provider_rules::ProviderRules,
    schema::{ModuleInfo, ProviderInfo, ResourceInfo, TagRules, Tags, flag, object_type},
};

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

/// A builder, or its body. With `transmute_copy`, rustc would generate several more functions for each builder's type.
#[repr(C)]
union Cast<B> {
    builder: ManuallyDrop<B>,
    body: ManuallyDrop<Body>,
}

/// What a builder holds.
pub fn body<B: Builder>(builder: B) -> Body {
    // SAFETY: `Builder` promises the layout, and the original is not dropped.
    ManuallyDrop::into_inner(unsafe { Cast { builder: ManuallyDrop::new(builder) }.body })
}

fn wrap<B: Builder>(body: Body) -> B {
    // SAFETY: as in `body`.
    ManuallyDrop::into_inner(unsafe { Cast { body: ManuallyDrop::new(body) }.builder })
}

impl<B: Builder> RawArguments for B {
    fn with_body(self, change: impl FnOnce(Body) -> Body) -> Self {
        wrap(change(body(self)))
    }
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

/// The body of a getter of `#[derive(Value)]`. Reading from null fails in the engine, where `try` can catch it.
pub fn member<T>(object: &Expr<Any>, name: &'static str) -> Expr<T> {
    match object.0.is_null() {
        true => object.get(name).cast(),
        false => Expr::of(object.0.attribute(name.into(), None)),
    }
}

/// The body of a provider's function.
pub fn call<T>(provider: &'static ProviderInfo, name: &'static str, arguments: Vec<Expr<Any>>) -> Expr<T> {
    let arguments = arguments.into_iter().map(|argument| argument.0).collect();
    let call = Kind::Call(Function { provider: Some(provider), name }, arguments);
    Expr::of(Node::marked(call, |marks| marks | mark::PROVIDER_CALL))
}

/// A contract's fields, from each one's name and type.
pub fn contract_fields(fields: &[(&str, String)]) -> Fields {
    let mut all = Fields::new();
    all.extend(fields.iter().map(|(name, kind)| ((*name).to_owned(), kind.clone())));
    all
}
