//! Compares two versions of a block, line by line.

use std::time::{Duration, Instant};

use similar::{
    DiffTag,
    algorithms::{Capture, Replace, myers},
};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 2;
/// After this long, the rest of a huge block is shown as replaced.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// A line, without the spaces that align its `=` with its neighbours'.
struct Unaligned<'a> {
    text: String,
    is_expected: &'a dyn Fn(&str, &str) -> bool,
}

/// The lines that differ, after `-` or `+`, with the unchanged lines near them and those that open the blocks around
/// them. A pair of lines that `is_expected` accepts counts as unchanged.
pub fn compare(before: &str, after: &str, is_expected: &dyn Fn(&str, &str) -> bool) -> Vec<String> {
    let [old, new]: [Vec<_>; 2] = [before, after].map(|text| text.lines().collect());
    let [old_keys, new_keys]: [Vec<_>; 2] = [&old, &new].map(|lines| {
        let mut is_in_heredoc = false;
        let mut unaligned = |line: &str| {
            let is_text = is_in_heredoc;
            is_in_heredoc = if is_text { line.trim() != "EOT" } else { line.ends_with("<<-EOT") };
            match line.split_once(" = ").filter(|_| !is_text) {
                Some((name, value)) if !name.contains('"') || name.trim_end().ends_with('"') => {
                    format!("{} = {value}", name.trim_end())
                }
                _ => line.to_owned(),
            }
        };
        lines.iter().map(|line| Unaligned { text: unaligned(line), is_expected }).collect()
    });
    let (mut capture, deadline) = (Replace::new(Capture::new()), Some(Instant::now() + TIME_LIMIT));
    let Ok(()) = myers::diff_deadline_raw(&mut capture, &old_keys, 0..old.len(), &new_keys, 0..new.len(), deadline);
    let mut lines = Vec::new();
    for (tag, in_old, in_new) in capture.into_inner().ops().iter().map(|step| step.as_tag_tuple()) {
        let is_equal = tag == DiffTag::Equal;
        lines.extend(old[in_old].iter().filter(|_| !is_equal).map(|line| ('-', *line)));
        lines.extend(new[in_new].iter().map(|line| (if is_equal { ' ' } else { '+' }, *line)));
    }
    excerpt(&lines)
}

fn excerpt(lines: &[(char, &str)]) -> Vec<String> {
    let mut is_shown = vec![false; lines.len()];
    // The indentation and index of each line that opens something around the current one.
    let mut openers: Vec<(usize, usize)> = Vec::new();
    for (index, (sign, line)) in lines.iter().enumerate() {
        if !line.is_empty() {
            let indent = line.len() - line.trim_start().len();
            openers.truncate(openers.partition_point(|(outer, _)| *outer < indent));
            openers.push((indent, index));
        }
        if *sign != ' ' {
            openers.iter().for_each(|(_, opener)| is_shown[*opener] = true);
            is_shown[index.saturating_sub(CONTEXT)..lines.len().min(index + CONTEXT + 1)].fill(true);
        }
    }
    let marked: Vec<_> = lines.iter().zip(is_shown).collect();
    let runs = marked.chunk_by(|a, b| !a.1 && !b.1).map(|run| match run {
        [((sign, line), _)] => format!("{sign} {line}").trim_end().to_owned(),
        _ => "  ...".to_owned(),
    });
    runs.collect()
}

/// `self` is the new line, as the algorithm compares them.
impl PartialEq for Unaligned<'_> {
    fn eq(&self, old: &Self) -> bool {
        self.text == old.text || (self.is_expected)(&old.text, &self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_shown_inside_its_blocks_and_without_changes_of_alignment() {
        let block = |inner: &str| format!("a {{\n  b = 1\n  c = 2\n  d {{\n    e {{}}\n    f {{}}\n{inner}  }}\n}}\n");
        let (before, after) =
            (block("    g {}\n    h = \"dev\"\n"), block("    g {}\n    h    = \"qa\"\n    long = 3\n"));
        let lines = compare(&before, &after, &|old, new| old.replace("dev", "qa") == new);
        let expected = [
            "  a {",
            "  ...",
            "    d {",
            "  ...",
            "      g {}",
            "      h    = \"qa\"",
            "+     long = 3",
            "    }",
            "  }",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn spaces_count_in_a_heredoc_and_not_after_it() {
        let block = |gap: &str| format!("script = <<-EOT\n  a{gap}= 1\nEOT\nb{gap}= 2\n");
        let lines = compare(&block(" "), &block("   "), &|_, _| false);
        assert_eq!(lines, ["  script = <<-EOT", "-   a = 1", "+   a   = 1", "  EOT", "  b   = 2"]);
    }
}
