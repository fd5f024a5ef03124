//! Lays an expression out over several lines, as a person would and as `terraform fmt` leaves it.

use super::{
    line::{Mode, Printer, item_collection, joining_function},
    precedence::Binds,
    redact, text,
};
use crate::expr::node::{For, Kind, Node, Style};

/// A list, call or loop that would end past this column gets a line for each part.
const WIDTH: usize = 110;
/// No expression with more terms can fit on a line.
const MAX_TERMS_ON_A_LINE: u32 = WIDTH as u32;

/// The text for `node` after `name =`, on a line with `indent` spaces.
pub(crate) fn attribute_value(printer: &mut Printer<'_>, name: &str, node: &Node, indent: usize) -> String {
    captured(printer, &mut |printer| {
        if !heredoc(printer, node, indent) {
            lay_out(printer, node, indent, indent + name.len() + " = ".len());
        }
    })
}

/// Writes a `name = value` line for each entry. Those that take one line and are next to each other are aligned.
pub(crate) fn write_aligned(out: &mut String, entries: &[(String, String)], indent: usize) {
    let is_aligned = |(_, value): &(String, String)| !value.contains('\n') || value.starts_with("<<");
    for run in entries.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
        let width = run.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, value) in run {
            out.push_str(&format!("{:indent$}{name:width$} = {value}\n", ""));
        }
    }
}

/// Prints `node`, which starts at `column` of a line with `indent` spaces.
fn lay_out(printer: &mut Printer<'_>, node: &Node, indent: usize, column: usize) {
    let is_hidden = printer.mode == Mode::Debug && redact::is_secret(node);
    let Some(kind) = node.kind().filter(|kind| can_break(kind) && !is_hidden) else {
        return printer.expression(node);
    };
    if !holds_object(node) && node.terms() <= MAX_TERMS_ON_A_LINE {
        let start = printer.out.len();
        printer.expression(node);
        if column + printer.out.len() - start <= WIDTH {
            return;
        }
        printer.out.truncate(start);
    }
    match kind {
        Kind::Object(fields) => {
            let entries = fields.iter().map(|field| {
                let name = captured(printer, &mut |printer| printer.key(&field.name));
                match printer.hides(field) {
                    true => (name, redact::HIDDEN.to_owned()),
                    false => entry(printer, name, &field.value, indent),
                }
            });
            let entries: Vec<_> = entries.collect();
            object(printer, &entries, indent);
        }
        Kind::Entries(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                let name = captured(printer, &mut |printer| printer.computed_key(key));
                match printer.hides_entry(key, value) {
                    true => (name, redact::HIDDEN.to_owned()),
                    false => entry(printer, name, value, indent),
                }
            });
            let entries: Vec<_> = entries.collect();
            // `terraform fmt` cannot tell the `=` in such a key from the entry's own, or counts its width in its own way.
            match entries.iter().any(|(name, _)| name.contains(" = ") || !name.is_ascii()) {
                true => printer.expression(node),
                false => object(printer, &entries, indent),
            }
        }
        Kind::List(members) => lines(printer, "[", members, ",\n", "]", indent),
        Kind::Call(function, arguments) => {
            printer.function_name(function.provider, function.name);
            arguments_of_call(printer, arguments, indent, column + function.name.len());
        }
        Kind::Dynamic(items) => {
            printer.push(joining_function(items));
            arguments_of_call(printer, &Vec::from_iter(items.iter().map(item_collection)), indent, column);
        }
        Kind::For(each) => for_expression(printer, each, indent),
        _ => printer.expression(node),
    }
}

fn can_break(kind: &Kind) -> bool {
    match kind {
        Kind::List(members) | Kind::Call(_, members) => !members.is_empty(),
        Kind::Object(fields) => !fields.is_empty(),
        Kind::For(each) => each.splat_names().is_none(),
        _ => matches!(kind, Kind::Entries(_) | Kind::Dynamic(_)),
    }
}

/// Whether laying `node` out reaches an object with entries. Each entry always gets its own line.
fn holds_object(node: &Node) -> bool {
    match node.kind() {
        Some(Kind::List(members) | Kind::Call(_, members)) => members.iter().any(holds_object),
        Some(Kind::For(each)) => holds_object(&each.value),
        kind => kind.is_some_and(can_break),
    }
}

fn entry(printer: &mut Printer<'_>, name: String, value: &Node, indent: usize) -> (String, String) {
    let value = attribute_value(printer, &name, value, indent + 2);
    (name, value)
}

fn object(printer: &mut Printer<'_>, entries: &[(String, String)], indent: usize) {
    printer.push("{\n");
    write_aligned(&mut printer.out, entries, indent + 2);
    printer.push(&format!("{:indent$}}}", ""));
}

fn arguments_of_call(printer: &mut Printer<'_>, arguments: &[Node], indent: usize, column: usize) {
    match arguments {
        [only] => {
            printer.push("(");
            lay_out(printer, only, indent, column + "()".len());
            printer.push(")");
        }
        // Raw text may end the last argument with `...`, which no comma can follow.
        _ => lines(printer, "(", arguments, "\n", ")", indent),
    }
}

/// Prints each member on its own line. `last` ends the last of them.
fn lines(printer: &mut Printer<'_>, open: &str, members: &[Node], last: &str, close: &str, indent: usize) {
    printer.out.extend([open, "\n"]);
    for (index, member) in members.iter().enumerate() {
        printer.push(&" ".repeat(indent + 2));
        lay_out(printer, member, indent + 2, indent + 2);
        printer.push(if index + 1 == members.len() { last } else { ",\n" });
    }
    printer.out.extend([&" ".repeat(indent), close]);
}

fn for_expression(printer: &mut Printer<'_>, each: &For, indent: usize) {
    let (open, close) = if each.key.is_some() { ("{\n", "}") } else { ("[\n", "]") };
    let inner = " ".repeat(indent + 2);
    printer.out.extend([open, &inner]);
    let start = printer.out.len();
    printer.for_head(each);
    // `terraform fmt` would align the first entry of the value with an `=` in the head.
    match each.value.kind().is_some_and(can_break) && !printer.out[start..].contains(" = ") {
        true => lay_out(printer, &each.value, indent + 2, indent + 2 + printer.out.len() - start),
        false => printer.for_value(each),
    }
    printer.push(if each.style == Style::Grouped { "...\n" } else { "\n" });
    if let Some(condition) = &each.condition {
        printer.push(&inner);
        printer.after_keyword("if", condition, Binds::Conditional);
        printer.push("\n");
    }
    printer.leave();
    printer.out.extend([&" ".repeat(indent), close]);
}

/// Prints text of several lines as an indented heredoc, if that is sure to give the same text. Says whether it did.
fn heredoc(printer: &mut Printer<'_>, node: &Node, indent: usize) -> bool {
    const MARKER: &str = "EOT";
    let parts = match node.kind() {
        Some(Kind::Template(parts)) => parts.as_slice(),
        _ => std::slice::from_ref(node),
    };
    if printer.mode != Mode::Readable || !parts.last().and_then(Node::as_text).is_some_and(|text| text.ends_with('\n'))
    {
        return false;
    }
    let whole = String::from_iter(parts.iter().map(|part| part.as_text().unwrap_or("@")));
    let is_plain = |line: &str| {
        line.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte))
            && !line.ends_with([' ', '\t', '$', '%'])
            && !line.contains("$@")
            && line.trim() != MARKER
    };
    // The engine takes off as much indentation as all lines have.
    if whole.lines().count() < 2 || whole.starts_with([' ', '\t', '\n']) || !whole.split('\n').all(is_plain) {
        return false;
    }
    let line_start = format!("\n{:1$}", "", indent + 2);
    printer.out.extend(["<<-", MARKER, &line_start]);
    printer.parts(parts, &mut |out, text, before_value| {
        let mut lines = text.split('\n').peekable();
        text::without_markers(out, lines.next().unwrap_or_default());
        while let Some(line) = lines.next() {
            let is_empty = line.is_empty() && (lines.peek().is_some() || !before_value);
            out.push_str(if is_empty { "\n" } else { &line_start });
            text::without_markers(out, line);
        }
    });
    printer.out.extend([&" ".repeat(indent), MARKER]);
    true
}

/// What `print` prints, apart from the rest.
fn captured(printer: &mut Printer<'_>, print: &mut dyn FnMut(&mut Printer<'_>)) -> String {
    let rest = std::mem::take(&mut printer.out);
    print(printer);
    std::mem::replace(&mut printer.out, rest)
}
