//! Reads the names in the HCL text of `raw_expr!`, with no parser.

use super::node::Node;

/// The names in one raw expression.
#[derive(Default)]
pub(crate) struct Traversals {
    /// Each name that is used as a value, with the attribute names that follow it.
    pub steps: Vec<Vec<String>>,
    /// The variables that its `for` expressions declare.
    pub loop_variables: Vec<String>,
}

/// What the text at some point is inside of.
enum Open<'a> {
    Brace,
    Quote,
    Heredoc(&'a str),
}

/// Reads the `parts` of a raw expression: its pieces of text, with values between them.
pub(crate) fn traversals(parts: &[Node]) -> Traversals {
    let pieces: Vec<_> = parts.iter().step_by(2).filter_map(Node::as_text).collect();
    let source = pieces.join("()");
    let (mut found, mut open, mut rest) = (Traversals::default(), Vec::new(), source.as_str());
    let mut is_declaring = false;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        let up_to = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| at + 1 + end.len());
        match (open.last(), next) {
            (Some(Open::Quote | Open::Heredoc(_)), '$' | '%') if rest[1..].starts_with([next]) => {
                length = if rest[2..].starts_with('{') { 3 } else { 1 };
            }
            (Some(Open::Quote | Open::Heredoc(_)), '$' | '%') if rest[1..].starts_with('{') => {
                open.push(Open::Brace);
                length = 2;
            }
            (Some(Open::Quote), '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            (Some(Open::Quote), '"') => drop(open.pop()),
            (Some(Open::Heredoc(marker)), '\n') if rest[1..].lines().next().map(str::trim) == Some(marker) => {
                length = up_to(marker);
                open.pop();
            }
            (Some(Open::Quote | Open::Heredoc(_)), _) => {}
            (_, '"') => open.push(Open::Quote),
            (_, '{') => open.push(Open::Brace),
            (_, '}') => drop(open.pop()),
            (_, '#') => length = up_to("\n"),
            (_, '/') if rest.starts_with("//") => length = up_to("\n"),
            (_, '/') if rest.starts_with("/*") => length = up_to("*/"),
            (_, '<') if rest.starts_with("<<") => open.push(Open::Heredoc(word(rest[2..].trim_start_matches('-')))),
            // This is an attribute of something that is computed, or the rest of a number.
            (_, '.') => length = rest.len() - rest[1..].trim_start().len() + word(rest[1..].trim_start()).len(),
            _ if next.is_alphabetic() || next == '_' => {
                length = rest.find(|c| !is_in_name(c) && c != '.').unwrap_or(rest.len());
                let steps: Vec<_> = rest[..length].split('.').take_while(|step| !step.is_empty()).collect();
                match steps[..] {
                    ["for"] => is_declaring = true,
                    ["in"] => is_declaring = false,
                    [name] if is_declaring => found.loop_variables.push(name.to_owned()),
                    _ => found.steps.push(steps.into_iter().map(str::to_owned).collect()),
                }
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    found
}

/// The name at the start of `text`.
fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())]
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn dotted(source: &str) -> Vec<String> {
        let found = traversals(&[Node::text(source)]).steps;
        found.into_iter().filter(|steps| steps.len() > 1).map(|steps| steps.join(".")).collect()
    }

    #[test]
    fn only_code_has_references() {
        assert_eq!(
            dotted(r#"f(a.b[0].c.d, "x.y \" ${c.d} $${e.f} %{ if g.h }i.j%{ endif }", 1.5e3)"#),
            ["a.b", "c.d", "g.h"]
        );
        assert_eq!(dotted("a.b # c.d\n+ /* e.f */ g.h[*].i.j // k.l"), ["a.b", "g.h"]);
        assert_eq!(dotted("f(<<-END\n  a.b \" ${c.d}\n  END\n, e.f...)"), ["c.d", "e.f"]);
        assert_eq!(traversals(&[Node::text("{ for k, v in a.b : k => v.c }")]).loop_variables, ["k", "v"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_can_be_read(text in r#"[a.é"\\$%{}<\-#/* \n]{0,14}"#) {
            prop_assert!(traversals(&[Node::text(&text)]).steps.iter().all(|steps| !steps.is_empty()));
        }
    }
}
