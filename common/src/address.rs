//! Terraform names and addresses, and the patterns that waivers and `--allow-destroy` take.

/// Joins the ids of nested scopes in a Terraform name. No id holds it, so different paths give different names.
pub const ID_SEPARATOR: &str = "__";

/// Matches whole addresses. `*` is any text and `?` any character, except between quotes, so that an address always
/// matches itself and no other. Brackets are never special.
#[derive(Clone)]
pub struct AddressPattern(glob::Pattern);

impl AddressPattern {
    /// The pattern that `text` spells. Any text is one.
    pub fn new(text: &str) -> Self {
        let mut pattern = String::new();
        for (character, is_quoted) in with_quoting(text) {
            match character {
                '*' if !is_quoted && pattern.ends_with('*') => {}
                '*' | '?' if !is_quoted => pattern.push(character),
                _ => pattern += &glob::Pattern::escape(character.encode_utf8(&mut [0; 4])),
            }
        }
        Self(glob::Pattern::new(&pattern).expect("all but single wildcards is escaped"))
    }

    /// Whether it matches all of `address`.
    pub fn matches(&self, address: &str) -> bool {
        self.0.matches(address)
    }
}

/// Whether Terraform takes `name` as the name of a block or attribute.
#[inline]
pub fn is_name(name: &str) -> bool {
    // Every attribute of every reference passes through here, and nearly all are lower case.
    let mut rest = name.as_bytes();
    while let [b'a'..=b'z' | b'_', after @ ..] = rest {
        rest = after;
    }
    let is_inner = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    match rest.is_empty() {
        true => !name.is_empty(),
        false => name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(is_inner),
    }
}

/// Whether `text` is a Terraform address, such as `module.a["x"].aws_vpc.main[0]`.
pub fn is_address(text: &str) -> bool {
    let (mut rest, mut steps) = (text, 0);
    loop {
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let Some(after) = after.strip_prefix('[').map_or(Some(after), after_key).filter(|_| is_name(name)) else {
            return false;
        };
        steps += 1;
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None => return after.is_empty() && steps >= 2,
        }
    }
}

/// What follows the `]` that ends an instance key.
pub fn after_key(text: &str) -> Option<&str> {
    let Some(quoted) = text.strip_prefix('"') else {
        let after = text.trim_start_matches(|c: char| c.is_ascii_digit());
        return after.strip_prefix(']').filter(|_| after.len() < text.len());
    };
    let mut escaped = false;
    let end = quoted.find(|c| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })?;
    quoted[end + 1..].strip_prefix(']')
}

/// The address of the block that the instance at `address` comes from: `module.a.t.b` for `module.a["x"].t.b[0]`.
pub fn without_keys(address: &str) -> String {
    let mut is_key = false;
    let kept = with_quoting(address).filter(|&(character, is_quoted)| {
        let was_key = is_key;
        is_key = (is_key || character == '[') && (is_quoted || character != ']');
        !is_key && !was_key
    });
    kept.map(|(character, _)| character).collect()
}

/// Whether `address` is `outer`, an instance of it, or in the module that it is.
pub fn is_at_or_below(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Each character of `text`, and whether it is inside a quoted key.
fn with_quoting(text: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.chars().map(move |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        (character, is_quoted)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_told_from_other_text() {
        for address in ["a.b", "a.b[0]", r#"module.m["x.\"]/"].a.b"#, "data.a.b"] {
            assert!(is_address(address), "{address}");
        }
        for text in ["a", "a/b", "a.", "a.b[]", "a.b[x]", r#"a.b["x]"#, "a.b c", "../a", "a.b[0][1]", ""] {
            assert!(!is_address(text), "{text}");
        }
    }

    #[test]
    fn patterns_match_whole_addresses_and_take_brackets_literally() {
        let matches = |pattern: &str, address| AddressPattern::new(pattern).matches(address);
        assert!(matches("t.a[0]", "t.a[0]") && !matches("t.a[0]", "t.a0") && !matches("t.a", "t.ab"));
        assert!(matches("t.**", "t.a[\"x/y\"]") && matches("t.a?", "t.ab") && !matches("", "t.a"));
        for key in [r#"t.a["*.example.com"]"#, r#"t.a["?.example.com"]"#, r#"t.a["\"*"]"#] {
            assert!(matches(key, key) && matches("t.a[*]", key), "{key}");
            assert!(!matches(key, r#"t.a["w.example.com"]"#) && !matches(key, r#"t.a["\"w"]"#), "{key}");
        }
    }

    #[test]
    fn keys_are_taken_out_whatever_they_hold() {
        assert_eq!(without_keys(r#"module.a["x].\"["].t.b[0]"#), "module.a.t.b");
        assert_eq!(without_keys("t.b"), "t.b");
    }
}
