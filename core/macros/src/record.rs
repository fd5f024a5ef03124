//! `#[derive(Record)]` and `#[derive(Contract)]`

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Data, DeriveInput, Field, Fields, LitStr, ext::IdentExt, spanned::Spanned};

pub fn record(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let fields = fields(input)?;
    refuse_misplaced_attributes(input, fields)?;
    let (record_type, read, write) = match fields {
        Fields::Unnamed(tuple) if tuple.unnamed.len() == 1 => {
            let record = as_record(&tuple.unnamed[0]);
            (quote!(#record::record_type()), quote!(Self(#record::read(object))), quote!(#record::write(&self.0)))
        }
        Fields::Named(_) => {
            let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
            let keys: Vec<_> = fields.iter().map(key).collect();
            let records: Vec<_> = fields.iter().map(as_record).collect();
            let optional = fields.iter().map(is_optional).collect::<syn::Result<Vec<_>>>()?;
            (
                quote!(::terrane::bindings::object_type(&[#((#keys, #records::record_type(), #optional)),*])),
                quote!(Self { #(#idents: #records::read(object.attribute(#keys))),* }),
                quote!(::terrane::bindings::object(&[#(#keys),*], &[#(#records::write(&self.#idents)),*])),
            )
        }
        _ => return Err(syn::Error::new(name.span(), "a record has named fields, or exactly one unnamed field")),
    };
    Ok(quote! {
        impl ::terrane::Record for #name {
            fn record_type() -> ::std::string::String { #record_type }
            fn read(object: ::terrane::Expr<::terrane::Any>) -> Self { #read }
            fn write(&self) -> ::terrane::Expr<::terrane::Any> { #write }
        }
        impl ::terrane::Type for #name {
            fn constraint() -> ::std::string::String { <Self as ::terrane::Record>::record_type() }
        }
        impl ::terrane::Value for #name {
            type Type = Self;
            fn into_value(self) -> ::terrane::Expr<Self> { ::terrane::Record::write(&self).cast() }
        }
        impl ::terrane::bindings::Nominal for #name {}
    })
}

pub fn contract(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let fields @ Fields::Named(_) = fields(input)? else {
        return Err(syn::Error::new(name.span(), "a contract has named fields"));
    };
    let mut output = name.unraw().to_string().to_snake_case();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("contract")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected `name = \"…\"`"));
            }
            output = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    let record = record(input)?;
    let (keys, records) = (fields.iter().map(key), fields.iter().map(as_record));
    Ok(quote! {
        #record
        impl ::terrane::Contract for #name {
            const NAME: &'static str = #output;
            fn fields() -> ::terrane::manifest::Fields {
                ::terrane::bindings::contract_fields(&[#((#keys, #records::record_type())),*])
            }
        }
    })
}

fn fields(input: &DeriveInput) -> syn::Result<&Fields> {
    match &input.data {
        Data::Struct(data) if input.generics.params.is_empty() => Ok(&data.fields),
        _ => Err(syn::Error::new(input.ident.span(), "only a struct without generics can be a record or contract")),
    }
}

fn refuse_misplaced_attributes(input: &DeriveInput, fields: &Fields) -> syn::Result<()> {
    let refuse = |attributes: &[Attribute], name: &str, place: &str| {
        let found = attributes.iter().find(|attribute| attribute.path().is_ident(name));
        let message = format!("`#[{name}(…)]` has no effect here; put it on {place}");
        found.map_or(Ok(()), |attribute| Err(syn::Error::new_spanned(attribute, message)))
    };
    refuse(&input.attrs, "record", "a named field")?;
    for field in fields {
        refuse(&field.attrs, "contract", "the struct")?;
        if field.ident.is_none() {
            refuse(&field.attrs, "record", "a named field")?;
        }
    }
    Ok(())
}

fn key(field: &Field) -> String {
    field.ident.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default()
}

fn as_record(field: &Field) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as ::terrane::Record>)
}

fn is_optional(field: &Field) -> syn::Result<bool> {
    let mut optional = false;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("record")) {
        attribute.parse_nested_meta(|meta| {
            optional = meta.path.is_ident("optional");
            if optional { Ok(()) } else { Err(meta.error("expected `optional`")) }
        })?;
    }
    Ok(optional)
}
