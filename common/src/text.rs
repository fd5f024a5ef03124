//! Pieces of messages and reports.

use serde_json::Value;

/// `1 stack`, `2 stacks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `value` as JSON in which the engines treat no text as a template.
pub fn literal_json(value: &serde_json::Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}

/// The candidate that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let close = candidates.iter().filter(|candidate| candidate.len().abs_diff(given.len()) <= given.len() / 3 + 1);
    let given = given.to_lowercase();
    let distances = close.map(|candidate| (strsim::osa_distance(&given, &candidate.to_lowercase()), *candidate));
    distances.min().filter(|(distance, _)| *distance <= (given.len() / 3).max(1)).map(|(_, candidate)| candidate)
}

/// The distinct `words`, in order.
pub fn sorted<'a>(words: &mut dyn Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut words: Vec<_> = words.collect();
    words.sort();
    words.dedup();
    words
}

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Into::into)
}

/// `text` as a Markdown code span, in which nothing is markup.
pub fn code_span(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", text.replace(char::is_control, " "))
}

/// Whether the dotted `key` is `table` or lies within it.
pub fn is_within(key: &str, table: &str) -> bool {
    key.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The strings in `value`, at any depth.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(members) => members.iter().flat_map(strings_in).collect(),
        Value::Object(members) => members.values().flat_map(strings_in).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code_span() {
        assert_eq!(code_span("a[\"<b>\"]"), "`a[\"<b>\"]`");
        assert_eq!(code_span("a``b`\n# c"), "``` a``b` # c ```");
    }
}
