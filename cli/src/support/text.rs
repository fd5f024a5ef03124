//! Pieces of messages and reports.

pub use terrane_common::text::{code_span, counted, is_within, literal_json, shell_word};

/// Lines up `rows` in columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut text = String::new();
    for row in rows {
        for (cell, width) in row.iter().zip(&widths) {
            text += cell;
            text.extend(std::iter::repeat_n(' ', width - cell.chars().count() + 2));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// Puts `margin` before each line of `text`.
pub fn indent(text: &str, margin: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{margin}{line}\n") }).collect()
}

/// The first few of `names`, and how many more there are.
pub fn short_list(names: &[impl AsRef<str>]) -> String {
    const LISTED: usize = 3;
    let listed = Vec::from_iter(names.iter().take(LISTED).map(AsRef::as_ref)).join(", ");
    if names.len() > LISTED { format!("{listed} and {} more", names.len() - LISTED) } else { listed }
}

/// `seconds` in the largest unit that fits.
pub fn duration(seconds: u64) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, "second"));
    counted((seconds / size) as usize, unit)
}

/// `words` as part of a shell command.
pub fn shell_words(words: &[impl AsRef<str>]) -> String {
    Vec::from_iter(words.iter().map(|word| shell_word(word.as_ref()))).join(" ")
}

/// A sentence that offers the candidate closest to `wrong`, with a space before it. Empty if none is close.
pub fn suggestion<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let nearest = terrane_common::text::nearest(wrong, &Vec::from_iter(candidates));
    nearest.map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}
