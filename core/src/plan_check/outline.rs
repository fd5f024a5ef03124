//! The little of HCL that can be told line by line. A program that only calls modules has no parser.

/// The nested blocks that `text` declares with `dynamic`, as `TYPE.NAME.BLOCK`.
pub(super) fn dynamic_blocks(text: &str) -> Vec<String> {
    let dynamic = arguments(text).into_iter().filter(|argument| argument.is_dynamic);
    dynamic.map(|Argument { block, name, .. }| format!("{block}.{name}")).collect()
}

/// Whether `text` calls a module by anything but a relative path.
pub(crate) fn calls_remote_module(text: &str) -> bool {
    let is_source = |argument: &Argument| argument.block.starts_with("module.") && argument.name == "source";
    arguments(text).iter().any(|argument| is_source(argument) && !argument.start.starts_with("\"."))
}

/// An argument of a top-level block, or the `for_each` of a `dynamic` block at any depth.
pub(super) struct Argument {
    /// The address of the top-level block.
    pub block: String,
    /// Its name, or that of the `dynamic` block.
    pub name: String,
    /// The first line of its expression. It is empty if a `dynamic` block does not start with its `for_each`.
    pub start: String,
    pub is_dynamic: bool,
}

pub(super) fn arguments(text: &str) -> Vec<Argument> {
    let (mut found, mut follows_dynamic) = (Vec::<Argument>::new(), false);
    for_each_line(text, |block, depth, line| {
        let argument = match depth {
            0 => line.split_once('{').unwrap_or_default().1.trim_end().trim_end_matches('}'),
            _ => line,
        };
        let (name, start) = argument.split_once('=').map_or(("", ""), |(name, start)| (name.trim(), start.trim()));
        let mut add = |name: &str, start: &str, is_dynamic| {
            found.push(Argument {
                block: block.to_owned(),
                name: name.to_owned(),
                start: start.to_owned(),
                is_dynamic,
            });
        };
        let is_for_each = std::mem::take(&mut follows_dynamic) && name == "for_each";
        if let ["dynamic", name, ..] = words(line)[..] {
            add(name, "", true);
            follows_dynamic = true;
        } else if is_for_each {
            found.last_mut().into_iter().for_each(|dynamic| start.clone_into(&mut dynamic.start));
        } else if depth < 2 && !name.is_empty() {
            add(name, start, false);
        }
    });
    found
}

/// The reference that an expression is, if it is nothing more. Its keys are literals, or the block's own key.
pub(super) fn lone_reference(expression: &str) -> Option<&str> {
    let code = expression.split(" #").next()?.split(" //").next()?.trim_end();
    let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let is_key = |key: &str| {
        let text = key.strip_prefix('"').and_then(|key| key.strip_suffix('"'));
        matches!(key, "count.index" | "each.key") || key.parse::<u32>().is_ok() || text.is_some_and(is_name)
    };
    let mut parts = code.split('[');
    let is_lone = is_name(parts.next()?)
        && parts.all(|part| part.split_once(']').is_some_and(|(key, rest)| is_key(key) && is_name(rest)));
    (is_lone && code.contains('.')).then_some(code)
}

/// Whether an expression starts as a call of `format` or as a template that is more than one interpolation.
pub(super) fn is_joined(expression: &str) -> bool {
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
    fn a_remote_module_is_told_from_a_local_one_and_from_a_provider() {
        let local = "module \"a\" { source = \"../a\" }\nresource \"a_b\" \"c\" {\n source = \"d\"\n}\n";
        assert!(!calls_remote_module(local));
        assert!(calls_remote_module(&format!("{local}module \"b\" {{\n source = \"acme/b/aws\"\n}}")));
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
        let joined = arguments(text).into_iter().filter(|argument| is_joined(&argument.start));
        let found: Vec<_> = joined.map(|Argument { block, name, .. }| format!("{block} {name}")).collect();
        assert_eq!(found, ["a_b.c suffix", "a_b.c prefix", "locals called"]);
    }

    #[test]
    fn a_lone_reference_is_told_from_an_expression_that_has_one() {
        for lone in ["var.a", "a_b.c[0].d", r#"a_b.c["e"].d"#, "a_b.c[each.key].d"] {
            assert_eq!(lone_reference(&format!("{lone} # why")), Some(lone));
        }
        for other in ["", "null", "f(var.a)", "var.a ? b.c : d.e", "[var.a]", "a_b.c[var.k].d", "a_b.c[", "\"a.b\""] {
            assert_eq!(lone_reference(other), None, "{other}");
        }
    }
}
