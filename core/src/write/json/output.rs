//! Indented JSON, written front to back.

use crate::expr::print::text;

#[derive(Default)]
pub(super) struct JsonWriter {
    pub out: String,
    depth: usize,
    /// Whether the innermost object or array has a member yet.
    filled: bool,
}

impl JsonWriter {
    pub fn open(&mut self, bracket: char) {
        self.out.push(bracket);
        self.depth += 1;
        self.filled = false;
    }

    pub fn close(&mut self, bracket: char) {
        self.depth -= 1;
        if self.filled {
            self.new_line();
        }
        self.out.push(bracket);
        self.filled = true;
    }

    /// Starts a member of an array.
    pub fn member(&mut self) {
        if self.filled {
            self.out.push(',');
        }
        self.new_line();
        self.filled = true;
    }

    /// Starts a member of an object.
    pub fn key(&mut self, key: &str) {
        self.member();
        self.string(key);
        self.out.push_str(": ");
    }

    pub fn string(&mut self, value: &str) {
        text::json_string(&mut self.out, value);
    }

    /// Writes a string that needs no escaping.
    pub fn plain_string(&mut self, value: &str) {
        self.out.push('"');
        self.out.push_str(value);
        self.out.push('"');
    }

    fn new_line(&mut self) {
        const LINE: &str = "\n                                                                ";
        self.out.push_str(&LINE[..LINE.len().min(1 + 2 * self.depth)]);
    }
}
