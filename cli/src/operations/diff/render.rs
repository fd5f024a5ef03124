//! The result of `terrane diff` as plain text.

use serde_json::Value;

use super::{
    blocks::{BlockDifference, Change},
    stacks::{Differences, StackDifference},
};

pub fn render(differences: &Differences) -> String {
    let (mut text, mut vanished) = (String::new(), String::new());
    let show = |value: &Option<Value>| value.as_ref().map_or("(not set)".to_owned(), Value::to_string);
    for (stack, StackDifference { notes, blocks }) in differences {
        text += &format!("{stack}\n");
        text.extend(notes.iter().map(|note| format!("  {note}\n")));
        for BlockDifference { address, change, attributes } in blocks {
            let sign = match change {
                Change::Added => '+',
                Change::Changed => '~',
                Change::Removed | Change::Vanished => '-',
            };
            text += &format!("  {sign} {address}\n");
            vanished.extend((*change == Change::Vanished).then(|| format!("  {stack}: {address}\n")));
            for attribute in attributes {
                let (path, before, after) = (&attribute.path, show(&attribute.before), show(&attribute.after));
                text += &match change {
                    Change::Changed if path.is_empty() => format!("      {before} -> {after}\n"),
                    Change::Changed => format!("      {path}: {before} -> {after}\n"),
                    Change::Added if !path.is_empty() => format!("      {path}: {after}\n"),
                    _ => continue,
                };
            }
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
