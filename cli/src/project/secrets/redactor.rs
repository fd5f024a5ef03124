//! Removes sensitive values from text. Engines hide them in plans, but providers may quote them in errors and ids.

/// A shorter value is redacted only between quotes or after `=`. Redacting it everywhere would garble other words,
/// which would reveal it.
pub const MIN_REDACTED_LENGTH: usize = 4;
const REDACTED: &str = "(sensitive)";

/// It holds secrets, so it has no `Debug`.
#[derive(Default)]
pub struct Redactor {
    /// Each form in which a sensitive value might be printed, longest first, with its replacement.
    hidden: Vec<(String, String)>,
}

impl Redactor {
    /// Makes [`redact`](Self::redact) remove `values` too, and each string of those that are a list or an object.
    pub fn hide(&mut self, values: impl IntoIterator<Item = impl AsRef<str>>) {
        for value in values {
            self.add(value.as_ref());
            terrane_hcl::strings_in(value.as_ref()).iter().for_each(|member| self.add(member));
        }
        self.hidden.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        self.hidden.dedup();
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = self.hidden.iter().fold(format!("{text}\n"), |text, (form, mask)| text.replace(form, mask));
        text.truncate(text.strip_suffix('\n').map_or(text.len(), str::len));
        text
    }

    fn add(&mut self, value: &str) {
        for form in printed_forms(value).into_iter().filter(|form| !form.is_empty()) {
            let around: &[_] =
                if form.len() < MIN_REDACTED_LENGTH { &[("\"", "\""), ("'", "'"), ("=", "\n")] } else { &[("", "")] };
            // A short line of a longer value, such as a lone brace, is not redacted.
            if form.len() >= MIN_REDACTED_LENGTH || !value.contains('\n') {
                let forms = around
                    .iter()
                    .map(|(open, close)| (format!("{open}{form}{close}"), format!("{open}{REDACTED}{close}")));
                self.hidden.extend(forms);
            }
        }
    }
}

/// The value itself, as it looks inside quotes, and its lines, since engines print output line by line.
fn printed_forms(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let go_escaped = escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let hcl_escaped = escaped.replace("${", "$${").replace("%{", "%%{");
    let forms = [value, escaped, &go_escaped, &hcl_escaped].into_iter().chain(value.lines().map(str::trim));
    forms.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redact(secret: &str, text: &str) -> String {
        let mut redactor = Redactor::default();
        redactor.hide([secret]);
        redactor.redact(text)
    }

    #[test]
    fn a_short_value_is_hidden_where_it_stands_alone() {
        assert_eq!(redact("a1", "\"a1\" is not a1b; PIN=a1"), "\"(sensitive)\" is not a1b; PIN=(sensitive)");
    }

    #[test]
    fn the_members_of_a_list_or_an_object_are_hidden() {
        let secret = r#"{ user = ["first", { "key": "second" }] }"#;
        assert_eq!(redact(secret, "user first, key second"), "user (sensitive), key (sensitive)");
    }

    #[test]
    fn quoted_and_split_values_are_hidden_too() {
        for printed in [r#"first\"<line>\nsecond line"#, r#"first\"\u003cline\u003e\nsecond line"#, "second line"] {
            assert_eq!(redact("first\"<line>\nsecond line", &format!("got {printed}!")), "got (sensitive)!");
        }
    }
}
