//! The little of HCL that can be told line by line. A program that only calls modules has no parser.

/// The nested blocks that `text` declares with `dynamic`, as `TYPE.NAME.BLOCK`.
pub(super) fn dynamic_blocks(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for_each_line(text, |block, _, line| {
        if let ["dynamic", name, ..] = words(line)[..] {
            found.push(format!("{block}.{name}"));
        }
    });
    found
}

/// The arguments of top-level blocks that put text together, each as the block's address and its own name.
pub(super) fn joined_texts(text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for_each_line(text, |block, depth, line| {
        let argument = match depth {
            0 => line.split_once('{').unwrap_or_default().1,
            1 => line,
            _ => "",
        };
        let (name, value) = argument.split_once('=').unwrap_or_default();
        if is_joined(value.trim_start()) {
            found.push((block.to_owned(), name.trim().to_owned()));
        }
    });
    found
}

/// Whether an expression starts as a call of `format` or as a template that is more than one interpolation.
fn is_joined(expression: &str) -> bool {
    let Some(inside) = expression.strip_prefix("\"${") else {
        return expression.starts_with("format(") || (expression.starts_with('"') && expression.contains("${"));
    };
    let mut depth = 1;
    let end = inside.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    end.is_some_and(|end| !inside[end + 1..].starts_with('"'))
}

/// Visits each line with the address of the top-level block that it is in, and how many braces are open before it.
fn for_each_line(text: &str, mut visit: impl FnMut(&str, usize, &str)) {
    let (mut block, mut depth) = (String::new(), 0_usize);
    for line in text.lines().filter(|line| !["#", "//"].iter().any(|comment| line.trim_start().starts_with(comment))) {
        // A block starts a line, so a stray brace in a string misleads only until the next.
        let started = match words(line)[..] {
            [_, "=", ..] | ["data", _, "="] => None,
            ["resource", type_name, name] => Some(format!("{type_name}.{name}")),
            ["data", type_name, name] => Some(format!("data.{type_name}.{name}")),
            [kind @ ("module" | "output"), name, ..] if line.contains('{') => Some(format!("{kind}.{name}")),
            ["locals", ..] => Some("locals".to_owned()),
            [kind @ ("check" | "ephemeral" | "import" | "provider" | "variable"), ..] if depth == 0 => {
                Some(kind.to_owned())
            }
            _ => None,
        };
        if let Some(started) = started {
            (block, depth) = (started, 0);
        }
        visit(&block, depth, line);
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split([' ', '\t', '"', '{', '\u{feff}']).filter(|word| !word.is_empty()).take(3).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dynamic_blocks_are_found_at_any_depth() {
        let text = "resource \"a_b\" \"c\" {\r\n  rule {\n    dynamic \"port\" {\n # dynamic \"no\"";
        assert_eq!(dynamic_blocks(text), ["a_b.c.port"]);
    }

    #[test]
    fn text_that_is_put_together_is_told_from_a_reference() {
        let text = r#"
resource "a_b" "c" {
  suffix = "${x.y.id}-logs"
  prefix = "logs-${x.y.id}"
  alone  = "${x.y["${var.a}-b"].id}" # "${a}-b"
  keyed  = x.y["${var.a}-b"].id
  tags = {
    keyed = "${x.y.id}-logs"
  }
}
locals { called = format("%s-logs", x.y.id) }"#;
        let found: Vec<_> = joined_texts(text).into_iter().map(|(block, name)| format!("{block} {name}")).collect();
        assert_eq!(found, ["a_b.c suffix", "a_b.c prefix", "locals called"]);
    }
}
