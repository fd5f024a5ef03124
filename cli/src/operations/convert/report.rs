//! What a conversion tells its user.

use std::collections::BTreeMap;

use terrane_convert::{Conversion, Note};

use crate::support::{files, text::counted};

/// The escape hatches and the notes.
pub fn findings(conversion: &Conversion) -> String {
    let Conversion { arguments, escaped_arguments, escapes, notes, .. } = conversion;
    let mut text =
        format!("Converted {}, {escaped_arguments} of them with an escape hatch.\n", counted(*arguments, "argument"));
    for (heading, notes) in
        [("Escape hatches", escapes), ("To check", notes)].into_iter().filter(|(_, notes)| !notes.is_empty())
    {
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for Note { place, message } in notes {
            lines.entry((files::display(&place.file), place.line)).or_default().push(message);
        }
        text += &format!("\n{heading}:\n");
        for ((file, line), mut messages) in lines {
            messages.dedup();
            text.extend(messages.iter().map(|message| format!("  {file}:{line}: {message}\n")));
        }
    }
    text
}

/// The files that the blueprint still reads where they are.
pub fn kept_files(conversion: &Conversion) -> String {
    let list = String::from_iter(conversion.assets.iter().map(|path| format!("  {path}\n")));
    if list.is_empty() { list } else { format!("\nThe blueprint reads these, so keep them:\n{list}") }
}
