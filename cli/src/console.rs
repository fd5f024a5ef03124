//! Results go to standard output; progress, prompts and errors go to standard error.
//!
//! Failed writes are ignored. `println!` would panic on a closed terminal or pipe, and abandon running engines.

use std::{
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::Result;
use serde::Serialize;

use crate::interrupt;

/// Prints a result, ending it with one newline.
pub fn print(text: impl AsRef<str>) {
    write_line(io::stdout().lock(), text.as_ref());
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints something for the person watching.
pub fn note(text: impl AsRef<str>) {
    write_line(io::stderr().lock(), text.as_ref());
}

/// Whether there is a person to ask.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks `question`, and tells whether the answer was exactly `expected`.
pub fn ask(question: &str, expected: &str) -> Result<bool> {
    let _ = write!(io::stderr(), "{question} Type `{expected}` to agree: ");
    // A signal does not end a blocked read, so another thread waits for the line.
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::stdin().lines().next()));
    loop {
        interrupt::check()?;
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(Some(Ok(answer))) => return Ok(answer.trim() == expected),
            Err(RecvTimeoutError::Timeout) => {}
            _ => return Ok(false),
        }
    }
}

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

/// `1 stack`, `2 stacks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Into::into)
}

/// A sentence that offers the candidate closest to `wrong`, with a space before it. Empty if none is close.
pub fn suggestion<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let scored = candidates.into_iter().map(|name| (strsim::normalized_damerau_levenshtein(wrong, name), name));
    let best = scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

fn write_line(mut stream: impl Write, text: &str) {
    let text = text.trim_end_matches('\n');
    if !text.is_empty() {
        let _ = writeln!(stream, "{text}");
    }
}
