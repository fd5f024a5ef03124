//! Splits a macro's input without parsing Rust expressions, which would need all of `syn` and slow every first build.

use proc_macro2::{Spacing, TokenStream, TokenTree};

/// The comma-separated parts of `input`. A trailing comma adds none.
pub fn split(input: TokenStream) -> Vec<Vec<TokenTree>> {
    let mut parts = vec![Vec::new()];
    // Commas inside `::<A, B>` separate nothing.
    let mut generics = 0_usize;
    for token in input {
        let part = parts.last_mut().expect("there is always a current part");
        if is(&token, '<') && (generics > 0 || part.last().is_some_and(|last| is(last, ':'))) {
            generics += 1;
        } else if is(&token, '>') {
            generics = generics.saturating_sub(1);
        } else if is(&token, ',') && generics == 0 {
            parts.push(Vec::new());
            continue;
        }
        part.push(token);
    }
    parts.pop_if(|last| last.is_empty());
    parts
}

/// The tokens before and after the first `separator` that is not part of a longer operator, such as `::` or `==`.
pub fn split_once(tokens: &[TokenTree], separator: char) -> Option<(&[TokenTree], &[TokenTree])> {
    let is_joint = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
    let at = (0..tokens.len()).find(|&at| {
        let doubled = is_joint(&tokens[at]) && tokens.get(at + 1).is_some_and(|next| is(next, separator));
        is(&tokens[at], separator) && !doubled && (at == 0 || !is_joint(&tokens[at - 1]))
    })?;
    Some((&tokens[..at], &tokens[at + 1..]))
}

pub fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}
