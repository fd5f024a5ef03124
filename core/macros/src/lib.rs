//! The macros of the `terrane` crate, which documents them.

mod arguments;
mod document;
mod record;
mod template;

use proc_macro::TokenStream;

/// Builds an `Expr<String>` as `format!` builds a `String`.
#[proc_macro]
pub fn format_expr(input: TokenStream) -> TokenStream {
    finish(template::format(input.into()))
}

/// Escape hatch: HCL source text as an `Expr<Any>`, with values put in as by `format_expr!`.
#[proc_macro]
pub fn raw_expr(input: TokenStream) -> TokenStream {
    finish(template::raw(input.into()))
}

/// Builds a `Json` document from JSON syntax, with Rust values and expressions anywhere in it.
#[proc_macro]
pub fn json_expr(input: TokenStream) -> TokenStream {
    finish(document::expand(input.into()))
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

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}
