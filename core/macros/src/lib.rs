//! The macros of the `terrane` crate. Use them through that crate.

mod arguments;
mod collection;
mod document;
mod record;
mod template;
mod value;

use proc_macro::TokenStream;

/// Builds an `Expr<String>` as `format!` builds a `String`.
#[proc_macro]
pub fn format_expr(input: TokenStream) -> TokenStream {
    finish(template::format(input.into()))
}

/// Builds an `Expr<Any>` from HCL source text. Values are inserted as in `format_expr!`.
#[proc_macro]
pub fn raw_expr(input: TokenStream) -> TokenStream {
    finish(template::raw(input.into()))
}

/// Builds a `Json` document from JSON syntax, with Rust values and expressions anywhere in it.
#[proc_macro]
pub fn json_expr(input: TokenStream) -> TokenStream {
    finish(document::expand(input.into()))
}

/// Builds an `Expr<List<T>>` from any mix of literals and references: `list_expr!["10.0.0.0/8", vpc.cidr_block()]`.
///
/// `T` is the type of the first member. To choose it, write it first: `list_expr![Any; 443, vpc.id()]`. A set's setter
/// takes the list too. Members are moved, as in `vec!`.
#[proc_macro]
pub fn list_expr(input: TokenStream) -> TokenStream {
    finish(collection::list(input.into()))
}

/// Builds an `Expr<Map<T>>` from any mix of literals and references: `map_expr! { "MODE": "live", "URL": queue.url() }`.
///
/// `T` is the type of the first value. To choose it, write it first: `map_expr! { Any; "port": 443, "id": vpc.id() }`.
/// A key is any string or string expression. Keys and values are moved, as in `vec!`.
#[proc_macro]
pub fn map_expr(input: TokenStream) -> TokenStream {
    finish(collection::map(input.into()))
}

/// Makes a struct of expressions a Terraform object type. `#[record(optional)]` lets a variable omit a field.
#[proc_macro_derive(Record, attributes(record))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| record::record(&input)))
}

/// Makes a struct of expressions a `Record` that stacks export and import. `#[contract(name = "…")]` names its output.
#[proc_macro_derive(Contract, attributes(contract, record))]
pub fn derive_contract(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| record::contract(&input)))
}

/// Lets a struct of settings be used as a Terraform object. For a struct `Rule`, it also declares `RuleObject`, so that
/// an `Expr<RuleObject>` has a getter for each field. `#[serde(rename = "…")]` names an attribute.
#[proc_macro_derive(Value)]
pub fn derive_value(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| value::derive(&input)))
}

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}
