//! The three ways that text is escaped: in a template, in an HCL string and in JSON.

use std::fmt::Write;

/// The bytes that stand for themselves between quotes, in HCL and in JSON.
static PLAIN: [bool; 256] = {
    let (mut plain, mut byte) = ([false; 256], b' ');
    while byte <= b'~' {
        plain[byte as usize] = byte != b'"' && byte != b'\\';
        byte += 1;
    }
    plain
};

/// Whether `text` stands for itself everywhere: between any quotes, and in a template. Nearly all text does.
#[inline]
pub(crate) fn is_plain(text: &str) -> bool {
    const ONES: u64 = u64::MAX / 255;
    // Each of these sets the high bit of some byte if the word has a byte of its kind.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let is_plain_word = |word: &[u8; 8]| {
        let word = u64::from_ne_bytes(*word);
        let found =
            word | below(word, b' ') | equal(word, 0x7f) | equal(word, b'"') | equal(word, b'\\') | equal(word, b'{');
        found & (ONES << 7) == 0
    };
    match text.as_bytes().last_chunk() {
        Some(last) => text.as_bytes().as_chunks().0.iter().all(is_plain_word) && is_plain_word(last),
        None => text.bytes().all(|byte| PLAIN[usize::from(byte)] && byte != b'{'),
    }
}

/// Writes literal text as part of a template. `before_value` says that an interpolation follows.
pub(crate) fn template_literal(out: &mut String, text: &str, before_value: bool) {
    // A lone CR ends interpolation for the rest of the string, a leading BOM is dropped, and `$${` is an escape.
    if text.contains('\r') || text.starts_with('\u{feff}') || (before_value && text.ends_with('$')) {
        out.push_str("${");
        quoted(out, text, true);
        out.push('}');
    } else {
        without_markers(out, text);
    }
}

/// Writes `text` as a string in an expression. Unless it `is_ascii`, other scripts' letters and signs are not escaped.
pub(crate) fn quoted(out: &mut String, text: &str, is_ascii: bool) {
    out.push('"');
    quoted_literal(out, text, false, is_ascii);
    out.push('"');
}

/// Writes literal text between the quotes of a string in an expression.
pub(super) fn quoted_literal(out: &mut String, text: &str, before_value: bool, is_ascii: bool) {
    if before_value && text.ends_with('$') {
        return template_literal(out, text, true);
    }
    if is_plain(text) {
        return out.push_str(text);
    }
    let mut rest = text;
    while let Some((plain, special, after)) = split_at_special(rest) {
        without_markers(out, plain);
        match special {
            '"' | '\\' => out.extend(['\\', special]),
            '\n' => out.push_str("\\n"),
            '\t' if !is_ascii => out.push_str("\\t"),
            '\r' if !is_ascii => out.push_str("\\r"),
            _ if !is_ascii && is_visible(special) => out.push(special),
            '\0'..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(special)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(special)),
        }
        rest = after;
    }
    without_markers(out, rest);
}

/// Writes `text` as a JSON string in pure ASCII: the engines fail to parse some other characters before a quote.
pub(crate) fn json_string(out: &mut String, text: &str) {
    out.push('"');
    if is_plain(text) {
        out.push_str(text)
    } else {
        json_text(out, text)
    }
    out.push('"');
}

/// Writes `text` between the quotes of a JSON string.
fn json_text(out: &mut String, text: &str) {
    let mut rest = text;
    while let Some((plain, special, after)) = split_at_special(rest) {
        out.push_str(plain);
        match special {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            _ => special.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
        rest = after;
    }
    out.push_str(rest);
}

/// Whether it is a letter, a digit, or a common sign that shows as itself.
fn is_visible(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(u32::from(character), 0xa1..=0xac | 0xae..0x100 | 0x2010..0x2028 | 0x20a0..0x20c0 | 0x2190..0x2800 | 0x3001..0x3020 | 0x1f300..0x1fb00)
}

/// Splits `text` around its first quote, backslash or character outside printable ASCII.
fn split_at_special(text: &str) -> Option<(&str, char, &str)> {
    let at = text.bytes().position(|byte| !PLAIN[usize::from(byte)])?;
    let mut rest = text[at..].chars();
    Some((&text[..at], rest.next()?, rest.as_str()))
}

/// Writes `text` with `${` and `%{` escaped.
pub(super) fn without_markers(out: &mut String, text: &str) {
    let (bytes, mut written, mut at) = (text.as_bytes(), 0, 1);
    while at < bytes.len() {
        if bytes[at] == b'{' && matches!(bytes[at - 1], b'$' | b'%') {
            out.push_str(&text[written..at]);
            written = at - 1;
        }
        at += 1;
    }
    out.push_str(&text[written..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_special_character_is_found_at_any_place() {
        for character in ('\0'..='\u{100}').chain(['€']) {
            let expected = character.is_ascii() && PLAIN[character as usize] && character != '{';
            for (before, after) in (0..18).flat_map(|before| [(before, 0), (before, 9)]) {
                let text = format!("{}{character}{}", "z".repeat(before), "!".repeat(after));
                assert_eq!(is_plain(&text), expected, "{text:?}");
            }
        }
    }
}
