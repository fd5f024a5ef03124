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

use super::interrupt;

/// Prints a result, ending it with one newline.
pub fn print(text: impl AsRef<str>) {
    write_line(io::stdout().lock(), text.as_ref());
}

/// Prints a result exactly.
pub fn print_raw(text: &str) {
    let mut stream = io::stdout().lock();
    let _ = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints progress, a warning or an error to standard error.
pub fn note(text: impl AsRef<str>) {
    write_line(io::stderr().lock(), text.as_ref());
}

/// Whether there is a terminal to prompt on.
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

fn write_line(mut stream: impl Write, text: &str) {
    let text = text.trim_end_matches('\n');
    if !text.is_empty() {
        let _ = writeln!(stream, "{text}");
    }
}
