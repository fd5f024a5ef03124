//! Finds the names that generated code uses, so that nothing is declared or imported in vain.

use std::collections::HashSet;

/// Each variable or type as `name`, each field of a variable as `name.field`, and each start of a path as `name::`.
pub fn names_in(code: &str) -> HashSet<String> {
    let (mut found, mut at) = (HashSet::new(), 0);
    while let Some(next) = code[at..].chars().next() {
        let (before, rest) = (&code[..at], &code[at..]);
        at += if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(length) = literal_length(rest) {
            if before.trim_end().ends_with("format_expr!(") {
                let holes = rest[..length].replace("{{", " ");
                found.extend(holes.split('{').skip(1).map(|hole| word(hole).to_owned()));
            }
            length
        } else if word(rest).is_empty() {
            next.len_utf8()
        } else {
            let (name, after) = rest.split_at(word(rest).len());
            if after.starts_with("::") && !before.ends_with("::") {
                found.insert(format!("{name}::"));
            } else if !before.ends_with('.') && !before.ends_with("::") {
                found.extend(after.strip_prefix('.').map(|field| format!("{name}.{}", word(field))));
                found.insert(name.to_owned());
            }
            name.len()
        };
    }
    found
}

fn word(text: &str) -> &str {
    let start = if text.starts_with("r#") { 2 } else { 0 };
    let length = text[start..].find(|next: char| !next.is_ascii_alphanumeric() && next != '_');
    &text[..length.map_or(text.len(), |length| start + length)]
}

/// The length of the string literal that `text` starts with.
fn literal_length(text: &str) -> Option<usize> {
    if let Some(raw) = text.strip_prefix('r') {
        let hashes = &raw[..raw.len() - raw.trim_start_matches('#').len()];
        let length = raw[hashes.len()..].strip_prefix('"')?.find(&format!("\"{hashes}"))?;
        return Some(length + 2 * hashes.len() + 3);
    }
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    Some(text.strip_prefix('"')?.bytes().position(is_end)? + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_comments_name_nothing() {
        let code = r##"aws::Vpc::builder() // a
            .name(format_expr!("{b}{{c}}{}", d.e)).f(r#"g"h"#, "i\"j\\", &r#type)"##;
        let mut found = Vec::from_iter(names_in(code));
        found.sort();
        assert_eq!(found, ["", "aws::", "b", "d", "d.e", "format_expr", "r#type"]);
    }
}
