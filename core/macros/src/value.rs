//! `#[derive(Value)]`

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Attribute, Data, DataStruct, DeriveInput, Field, Fields, LitStr, Meta, ext::IdentExt};

use crate::arguments;

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, visibility) = (&input.ident, &input.vis);
    let (Data::Struct(DataStruct { fields: Fields::Named(fields), .. }), true) =
        (&input.data, input.generics.params.is_empty())
    else {
        return Err(syn::Error::new(name.span(), "`Value` can be derived only for named fields, without generics"));
    };
    let own = fields.named.iter().flat_map(|field| &field.attrs);
    if let Some(option) = serde_options(input.attrs.iter().chain(own), &["rename_all", "flatten"]).next() {
        return Err(syn::Error::new(option[0].span(), "`Value` cannot follow this; give each field a `rename`"));
    }
    let object = format_ident!("{name}Object");
    let idents: Vec<_> = fields.named.iter().map(|field| &field.ident).collect();
    let keys = fields.named.iter().map(key).collect::<syn::Result<Vec<_>>>()?;
    let types = fields.named.iter().map(|field| &field.ty);
    let summary = format!("A [`{name}`] in an expression.");
    Ok(quote! {
        #[doc = #summary]
        #[repr(transparent)]
        #visibility struct #object(::terrane::Expr<::terrane::Any>);
        // SAFETY: it is transparent over `Expr<Any>`.
        unsafe impl ::terrane::bindings::Object for #object {}
        #[allow(dead_code, clippy::all)]
        impl #object {
            #(
                #[doc = #keys]
                #visibility fn #idents(&self) -> ::terrane::Expr<<#types as ::terrane::Value>::Type> {
                    ::terrane::bindings::member(&self.0, #keys)
                }
            )*
        }
        impl ::terrane::Value for #name {
            type Type = #object;
            fn into_value(self) -> ::terrane::Expr<#object> {
                ::terrane::bindings::object(&[#(#keys),*], &[#(::terrane::Value::into_value(self.#idents).untyped()),*])
                    .cast()
            }
        }
    })
}

fn key(field: &Field) -> syn::Result<String> {
    match serde_options(&field.attrs, &["rename"]).last() {
        Some(option) => Ok(syn::parse2::<LitStr>(option.into_iter().skip(2).collect())?.value()),
        None => Ok(field.ident.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default()),
    }
}

/// The options in `#[serde(…)]` that have one of `names`.
fn serde_options<'a>(
    attributes: impl IntoIterator<Item = &'a Attribute>,
    names: &[&str],
) -> impl Iterator<Item = Vec<TokenTree>> {
    let options = attributes.into_iter().filter_map(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("serde") => Some(arguments::split(list.tokens.clone())),
        _ => None,
    });
    options.flatten().filter(|option| option.first().is_some_and(|first| names.contains(&&*first.to_string())))
}
