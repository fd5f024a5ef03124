//! Literals, comments and layout. rustfmt leaves a macro or a line with a long string as it is, so this lays them out.

use serde_json::Value as Json;

/// Stands for a line end inside a string literal, which must not be indented, until [`finish`].
const LITERAL_LINE_END: char = '\0';
const WIDTH: usize = 80;

/// A file's text, with its string literals as they are meant.
pub fn finish(text: &str) -> String {
    text.replace(LITERAL_LINE_END, "\n")
}

pub fn string(text: &str) -> String {
    let is_visible = text.chars().all(|next| matches!(next, '\n' | '\t' | '"' | '\\' | '\'') || is_printable(next));
    let has_lines = text.matches('\n').count() > 1;
    if !is_visible || !(has_lines || (text.contains(['"', '\\']) && !text.contains(['\n', '\t']))) {
        return format!("{text:?}");
    }
    let longest = text.split('"').skip(1).map(|after| after.bytes().take_while(|byte| *byte == b'#').count() + 1).max();
    let hashes = "#".repeat(longest.unwrap_or(0));
    if hashes.len() > 8 {
        return format!("{text:?}");
    }
    let raw = if text.contains(['"', '\\']) { "r" } else { "" };
    format!("{raw}{hashes}\"{}\"{hashes}", text.replace('\n', LITERAL_LINE_END.encode_utf8(&mut [0])))
}

/// A string, number or boolean.
pub fn scalar(value: &Json) -> String {
    match value {
        Json::String(text) => string(text),
        Json::Number(number) if number.is_f64() || is_small(value) => number.to_string(),
        Json::Number(number) => format!("{number}_{}", if number.is_i64() { "i64" } else { "u64" }),
        _ => value.to_string(),
    }
}

/// Whether it is a whole number that needs no suffix.
pub fn is_small(value: &Json) -> bool {
    value.as_i64().is_some_and(|number| i32::try_from(number).is_ok())
}

/// `lines` as comments, each with its line end.
pub fn comments(lines: &[String]) -> String {
    lines.iter().map(|line| comment("//", line)).collect()
}

/// A description as a doc comment that has no test in it, and no list item that runs on.
pub fn documentation(description: &str) -> String {
    let (mut text, mut is_in_item, mut is_in_code) = (String::new(), false, false);
    for line in description.trim().lines().map(str::trim) {
        if is_in_item && !line.is_empty() {
            text += "///\n";
        }
        let fence = ["```", "~~~"].into_iter().find(|fence| line.starts_with(fence));
        is_in_code ^= fence.is_some();
        text += &comment("///", fence.map_or(line, |_| if is_in_code { "```text" } else { "```" }));
        let after_number = line.trim_start_matches(|next: char| next.is_ascii_digit());
        let is_numbered = after_number.len() < line.len() && after_number.starts_with(['.', ')']);
        is_in_item = !is_in_code && (is_numbered || line.starts_with(['-', '*', '+', '>']));
    }
    text
}

fn comment(marker: &str, line: &str) -> String {
    format!("{marker} {}", visible(line)).trim_end().to_owned() + "\n"
}

/// The line with spaces in place of what rustc refuses in a comment.
pub fn visible(line: &str) -> String {
    let is_hidden = |next: char| next.is_control() || matches!(next, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.replace(is_hidden, " ").trim_end().to_owned()
}

fn is_printable(character: char) -> bool {
    character.escape_debug().len() == 1
}

pub fn indented(text: &str) -> String {
    let line = |line: &str| if line.is_empty() { String::new() } else { format!("    {line}") };
    Vec::from_iter(text.split('\n').map(line)).join("\n")
}

fn is_short(parts: &[String], around: usize) -> bool {
    parts.iter().all(|part| !part.contains('\n'))
        && parts.iter().map(|part| part.len() + 2).sum::<usize>() + around <= WIDTH
}

/// `members` between brackets, on one line or on one each.
pub fn sequence(open: &str, members: &[String], close: &str) -> String {
    if is_short(members, open.len()) {
        let space = if open.ends_with(['{', ';']) && !members.is_empty() { " " } else { "" };
        return format!("{open}{space}{}{}{close}", members.join(", "), if close == "}" { space } else { "" });
    }
    let lines: String = members.iter().map(|member| indented(member) + ",\n").collect();
    format!("{open}\n{lines}{close}")
}

pub fn call(function: &str, arguments: &[String]) -> String {
    match arguments.split_last() {
        // The last argument can open on the line of the call.
        Some((last, others)) if is_short(others, function.len()) && (others.is_empty() || last.contains('\n')) => {
            format!("{function}({})", arguments.join(", "))
        }
        _ => sequence(&format!("{function}("), arguments, ")"),
    }
}

/// `start` with method calls after it. Each of `calls` has its dot, and perhaps comments before that.
pub fn chain(start: &str, calls: &[String]) -> String {
    if is_short(calls, start.len()) || matches!(calls, [only] if only.starts_with('.')) {
        return start.to_owned() + &calls.concat();
    }
    format!("{start}\n{}", indented(&calls.join("\n")))
}

/// A public struct after its `attributes`.
pub fn structure(attributes: &str, name: &str, fields: &[String]) -> String {
    let fields: String = fields.iter().map(|field| format!("\n{},", indented(field))).collect();
    format!("{attributes}\npub struct {name} {{{fields}{}}}\n", if fields.is_empty() { "" } else { "\n" })
}

pub fn closure(parameters: &str, body: &str) -> String {
    match body.contains("\n    .") || body.contains("\n    //") {
        true => format!("|{parameters}| {{\n{}\n}}", indented(body)),
        false => format!("|{parameters}| {body}"),
    }
}
