//! Patterns of Terraform addresses, as waivers and `--allow-destroy` take them.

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
