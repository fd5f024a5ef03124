//! The forms in which a secret may be printed.

use std::ops::Range;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};

/// A shorter piece of base64 is too likely to be something else.
const MIN_PIECE: usize = 5;

/// The value itself, as it looks inside quotes, in a URL and in base64, and its lines, since engines print line by line.
pub(super) fn of(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let go_escaped = escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let hcl_escaped = escaped.replace("${", "$${").replace("%{", "%%{");
    let in_path = url_encoded(value);
    let in_query = in_path.replace("%20", "+");
    let forms = [value, escaped, &go_escaped, &hcl_escaped, &in_path, &in_query].into_iter();
    forms
        .chain(value.lines().map(str::trim))
        .map(str::to_owned)
        .chain([value, &go_escaped].into_iter().flat_map(in_base64))
        .collect()
}

/// Where `form` first is in `text`. YAML and the engine's messages may start a new line at any space in it.
pub(super) fn find(text: &str, form: &str) -> Option<Range<usize>> {
    let mut words = form.split(' ');
    let first = words.next().filter(|first| !first.is_empty()).unwrap_or(form);
    let mut open = 0;
    while let Some(start) = text[open..].find(first).map(|at| open + at) {
        let after_first = &text[start + first.len()..];
        let rest = text[start..].strip_prefix(form).or_else(|| words.clone().try_fold(after_first, after_gap));
        if let Some(rest) = rest {
            return Some(start..text.len() - rest.len());
        }
        open = text.ceil_char_boundary(start + 1);
    }
    None
}

/// `text` with `mask` wherever it has `form`.
pub(super) fn replace(mut text: &str, form: &str, mask: &str) -> String {
    let mut done = String::new();
    while let Some(found) = find(text, form) {
        done.extend([&text[..found.start], mask]);
        text = &text[found.end..];
    }
    done + text
}

/// What follows `word`, if `text` has only a space or a line break before it. A new line may have a margin.
fn after_gap<'a>(mut text: &'a str, word: &str) -> Option<&'a str> {
    let mut is_margin = false;
    loop {
        let gap = text.strip_prefix("\\n").or(text.strip_prefix('\n')).inspect(|_| is_margin = true);
        text = gap.or_else(|| text.strip_prefix(|c| " \r\\".contains(c) || (is_margin && "+-│".contains(c))))?;
        if let Some(rest) = text.strip_prefix(word) {
            return Some(rest);
        }
    }
}

/// The text that `value` is the base64 of, if it is.
pub(super) fn decoded(value: &str) -> Option<String> {
    let text = String::from_utf8(STANDARD.decode(value).ok()?).ok()?;
    (text.len() >= MIN_PIECE && text.chars().all(|c| c.is_whitespace() || !c.is_control())).then_some(text)
}

fn url_encoded(value: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    value
        .bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

/// The value alone, and as a part of longer text, such as `user:password`. There it has one of three alignments.
fn in_base64(value: &str) -> Vec<String> {
    let pieces = (0..3).filter_map(|before: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..before], value.as_bytes()].concat());
        // The characters at either end also depend on the bytes beside the value.
        let piece = encoded.get((before * 8).div_ceil(6)..(before + value.len()) * 8 / 6)?;
        (piece.len() >= MIN_PIECE).then(|| piece.to_owned())
    });
    let forms = pieces.chain([STANDARD.encode(value)]);
    forms.flat_map(|form| [form.replace('+', "-").replace('/', "_"), form]).collect()
}
