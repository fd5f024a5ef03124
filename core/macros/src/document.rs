//! `json_expr!`

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::arguments;

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let value = value(&input.into_iter().collect::<Vec<_>>(), Span::call_site())?;
    Ok(quote!(::terrane::Json::new(#value)))
}

fn value(tokens: &[TokenTree], around: Span) -> syn::Result<TokenStream> {
    match tokens {
        [] => Err(syn::Error::new(around, "expected a value")),
        [TokenTree::Ident(name)] if name == "null" => {
            Ok(quote!(::terrane::Expr::<::terrane::Any>::new(::terrane::Null)))
        }
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => {
            let members = arguments::split(group.stream());
            let members = members.iter().map(|member| value(member, group.span())).collect::<syn::Result<Vec<_>>>()?;
            Ok(quote!(::terrane::Json::array(&[#(#members),*])))
        }
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace => {
            let entries = arguments::split(group.stream());
            let entries = entries.iter().map(|tokens| entry(tokens, group.span())).collect::<syn::Result<Vec<_>>>()?;
            Ok(quote!(::terrane::Json::object(&[#(#entries),*])))
        }
        _ => Ok(convert(tokens, &quote!(::terrane::Any))),
    }
}

fn entry(tokens: &[TokenTree], around: Span) -> syn::Result<TokenStream> {
    let span = tokens.first().map_or(around, TokenTree::span);
    match arguments::split_once(tokens, ':') {
        Some((key @ [_, ..], rest)) => {
            let (key, value) = (convert(key, &quote!(::std::string::String)), value(rest, span)?);
            Ok(quote!((#key, #value)))
        }
        _ => Err(syn::Error::new(span, "expected `\"key\": value`")),
    }
}

/// Borrows the value, as `format!` does, so that it can be used again.
fn convert(tokens: &[TokenTree], to: &TokenStream) -> TokenStream {
    let span = Span::call_site().located_at(tokens[0].span());
    quote_spanned!(span=> ::terrane::IntoExpr::<#to>::into_expr(&(#(#tokens)*)))
}
