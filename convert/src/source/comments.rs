//! A file's comments, by where they are.

use std::ops::Range;

use crate::rust::text;

pub struct Comments {
    /// The first byte of each, and its lines without their markers.
    all: Vec<(usize, Vec<String>)>,
    line_ends: Vec<usize>,
}

impl Comments {
    pub fn new(text: &str, places: Vec<Range<usize>>) -> Self {
        let all = places.into_iter().map(|bytes| (bytes.start, lines(&text[bytes]))).collect();
        Self { all, line_ends: text.match_indices('\n').map(|(at, _)| at).chain([text.len()]).collect() }
    }

    /// The lines of those that start in `bytes`.
    pub fn within(&self, bytes: Range<usize>) -> Vec<String> {
        let rest = &self.all[self.all.partition_point(|(start, _)| *start < bytes.start)..];
        rest.iter().take_while(|(start, _)| *start < bytes.end).flat_map(|(_, lines)| lines).cloned().collect()
    }

    /// Those from the byte `done` up to `bytes`, and on the rest of the line after them.
    pub fn around(&self, done: usize, bytes: &Range<usize>) -> Vec<String> {
        [self.within(done..bytes.start), self.within(done.max(bytes.end)..self.line_end(bytes.end))].concat()
    }

    pub fn line_end(&self, at: usize) -> usize {
        self.line_ends.get(self.line_ends.partition_point(|end| *end < at)).copied().unwrap_or(at)
    }

    /// Those in `bytes` that `code` does not have yet.
    pub fn missing_from(&self, code: &str, bytes: Range<usize>) -> Vec<String> {
        let mut lines = self.within(bytes);
        if !lines.is_empty() {
            let kept = std::collections::HashSet::<_>::from_iter(
                code.lines().filter_map(|line| line.trim().strip_prefix("// ")),
            );
            lines.retain(|line| !line.is_empty() && !kept.contains(&**line));
        }
        lines
    }
}

fn lines(comment: &str) -> Vec<String> {
    let Some(block) = comment.strip_prefix("/*") else {
        let line = comment.strip_prefix("//").unwrap_or(&comment[1..]);
        return vec![text::visible(line.strip_prefix(' ').unwrap_or(line))];
    };
    let lines = block.trim_end_matches("*/").trim_matches('*').trim().lines();
    lines.map(|line| text::visible(line.trim().trim_start_matches('*').trim_start())).collect()
}
