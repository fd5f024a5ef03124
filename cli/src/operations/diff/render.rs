//! The result of `terrane diff` as plain text.

use super::{
    blocks::{BlockDifference, Change},
    stacks::{Differences, StackDifference},
};

pub fn render(differences: &Differences) -> String {
    let (mut text, mut vanished) = (String::new(), String::new());
    for (stack, StackDifference { notes, blocks }) in differences {
        text += &format!("{stack}\n");
        text.extend(notes.iter().map(|note| format!("  {note}\n")));
        for BlockDifference { address, change, lines, .. } in blocks {
            let sign = match change {
                Change::Added => '+',
                Change::Changed => '~',
                Change::Removed | Change::Vanished => '-',
            };
            text += &format!("  {sign} {address}\n");
            vanished.extend((*change == Change::Vanished).then(|| format!("  {stack}: {address}\n")));
            text.extend(lines.iter().map(|line| format!("{}\n", format!("    {line}").trim_end())));
        }
        text.push('\n');
    }
    if !vanished.is_empty() {
        text += &format!("Vanished addresses, which apply would destroy. Use `moved_from` on a rename.\n{vanished}\n");
    }
    match differences.len() {
        0 => "No differences.".to_owned(),
        1 => text + "1 stack differs.",
        stacks => text + &format!("{stacks} stacks differ."),
    }
}
