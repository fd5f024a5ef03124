//! The parser's place in the text, and the words and punctuation there.

use std::ops::Range;

use super::Result;

const MAX_DEPTH: usize = 64;

/// Its message quotes nothing from the text, which may hold a secret.
pub struct SyntaxError {
    /// The byte where it is.
    pub at: usize,
    /// What is wrong there.
    pub message: String,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The byte after what has been read.
    pub at: usize,
    /// Whether a line end is a token here, as in a block or an object. Between other brackets it is only space.
    sees_line_ends: bool,
    depth: usize,
    /// The last gap that was skipped: where it starts, whether line ends were seen, and where it ends.
    gap: Option<(usize, bool, usize)>,
    /// The bytes of each comment so far, in order.
    pub comments: Vec<Range<usize>>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, sees_line_ends: true, depth: 0, gap: None, comments: Vec::new() }
    }

    /// All that has not been read.
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The first byte of the next token.
    pub fn next_start(&mut self) -> usize {
        self.gap_end(self.sees_line_ends)
    }

    /// The text from the next token on.
    pub fn peek(&mut self) -> &'a str {
        &self.text[self.next_start()..]
    }

    /// Reads `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek().starts_with(token);
        if is_next {
            self.take(token.len());
        }
        is_next
    }

    /// Reads the next token, which has `length` bytes.
    pub fn take(&mut self, length: usize) -> &'a str {
        let start = self.next_start();
        self.at = start + length;
        &self.text[start..self.at]
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        match name_at(self.peek()).len() {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// Reads `word` if it is the next name.
    pub fn keyword(&mut self, word: &str) -> bool {
        name_at(self.peek()) == word && self.eat(word)
    }

    pub fn is_at_line_end(&mut self) -> bool {
        let next = self.peek();
        next.is_empty() || next.starts_with('\n') || next.starts_with("\r\n")
    }

    pub fn skip_lines(&mut self) {
        self.at = self.gap_end(false);
    }

    pub fn finish(&mut self, what: &str) -> Result<()> {
        if self.peek().is_empty() { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, sees_line_ends: bool, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format!("there are more than {MAX_DEPTH} nested levels")));
        }
        let outer = std::mem::replace(&mut self.sees_line_ends, sees_line_ends);
        self.depth += 1;
        let result = read(self);
        (self.depth, self.sees_line_ends) = (self.depth - 1, outer);
        result
    }

    /// Like [`nested`](Self::nested), where no bracket changes what a line end is.
    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nested(self.sees_line_ends, read)
    }

    pub fn expected(&mut self, what: &str) -> SyntaxError {
        let message = match self.peek().starts_with("/*") {
            true => "this comment has no `*/`".to_owned(),
            false => format!("expected {what}"),
        };
        SyntaxError { at: self.next_start(), message }
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { at: self.at, message: message.into() }
    }

    /// The byte after the spaces and comments that come next.
    fn gap_end(&mut self, sees_line_ends: bool) -> usize {
        if let Some((.., end)) = self.gap.filter(|gap| (gap.0, gap.1) == (self.at, sees_line_ends)) {
            return end;
        }
        let mut end = self.at;
        loop {
            let rest = &self.text[end..];
            let length = match rest.as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\n', ..] | [b'\r', b'\n', ..] if !sees_line_ends => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(length) => length + 4,
                    None => break,
                },
                _ => break,
            };
            if rest.starts_with(['#', '/']) && self.comments.last().is_none_or(|last| last.end <= end) {
                self.comments.push(end..end + length);
            }
            end += length;
        }
        self.gap = Some((self.at, sees_line_ends, end));
        end
    }
}

/// The identifier that `text` starts with. It is empty if there is none.
pub(super) fn name_at(text: &str) -> &str {
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return "";
    }
    &text[..text.find(|next| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len())]
}
