//! `list_expr!` and `map_expr!`

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::arguments;

pub fn list(input: TokenStream) -> syn::Result<TokenStream> {
    let (stated, parts) = split(input);
    let mut members = Vec::new();
    for part in &parts {
        members.push(member(part, stated.as_ref(), members.is_empty(), Span::call_site())?);
    }
    Ok(collection(&quote!(list), stated.as_ref(), &members))
}

pub fn map(input: TokenStream) -> syn::Result<TokenStream> {
    let (stated, parts) = split(input);
    let mut pairs = Vec::new();
    for part in &parts {
        let span = part.first().map_or_else(Span::call_site, TokenTree::span);
        let Some((key @ [_, ..], value)) = arguments::split_once(part, ':') else {
            return Err(syn::Error::new(span, "expected `\"key\": value`"));
        };
        let key = member(key, Some(&quote!(::std::string::String)), false, span)?;
        let value = member(value, stated.as_ref(), pairs.is_empty(), span)?;
        pairs.push(quote!((#key, #value)));
    }
    Ok(collection(&quote!(map), stated.as_ref(), &pairs))
}

/// The type before a `;`, if there is one, and the comma-separated parts after it.
fn split(input: TokenStream) -> (Option<TokenStream>, Vec<Vec<TokenTree>>) {
    let tokens: Vec<_> = input.into_iter().collect();
    let (stated, rest) = match tokens.iter().position(|token| arguments::is(token, ';')) {
        Some(at) => (Some(&tokens[..at]), &tokens[at + 1..]),
        None => (None, &tokens[..]),
    };
    (stated.map(|stated| quote!(#(#stated)*)), arguments::split(quote!(#(#rest)*)))
}

/// Converts one value to the `stated` type, or else to the type of the first value.
fn member(
    tokens: &[TokenTree],
    stated: Option<&TokenStream>,
    is_first: bool,
    around: Span,
) -> syn::Result<TokenStream> {
    let start = tokens.first().ok_or_else(|| syn::Error::new(around, "expected a value"))?;
    let span = Span::call_site().located_at(start.span());
    Ok(match stated {
        Some(stated) => quote_spanned!(span=> ::terrane::IntoExpr::<#stated>::into_expr(#(#tokens)*)),
        None if is_first => quote_spanned!(span=> ::terrane::func::__expansion::first(#(#tokens)*)),
        None => quote_spanned!(span=> ::terrane::func::__expansion::LikeFirst::convert(#(#tokens)*)),
    })
}

fn collection(function: &TokenStream, stated: Option<&TokenStream>, members: &[TokenStream]) -> TokenStream {
    match stated {
        Some(stated) => quote!(::terrane::func::__expansion::#function::<#stated>(&[#(#members),*])),
        None if members.is_empty() => quote!(::terrane::Empty),
        None => quote!(::terrane::func::__expansion::#function(&[#(#members),*])),
    }
}
