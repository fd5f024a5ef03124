//! Removes sensitive values from text. Engines hide them in plans, but providers may quote them in errors and ids.

use serde_json::Value;
use terrane_common::credentials;

use super::{
    forms,
    members::{self, MIN_LENGTH},
};

const REDACTED: &str = "(sensitive)";
/// What is before and after a short value that stands alone: quotes, an assignment, a line of output, or a URL's password.
const AROUND: [(&str, &str); 13] = [
    ("\"", "\""),
    ("\\\"", "\\\""),
    ("'", "'"),
    ("`", "`"),
    ("=", "\n"),
    ("=", "]"),
    ("=", "&"),
    ("=", ";"),
    ("=", " "),
    ("= ", "\n"),
    (": ", "\n"),
    ("\n", "\n"),
    (":", "@"),
];

/// It holds secrets, so it has no `Debug`.
#[derive(Default)]
pub struct Redactor {
    /// Each form in which a sensitive value might be printed, longest first, with its replacement.
    hidden: Vec<(String, String)>,
    /// The members of sensitive objects that are no secrets.
    harmless: Vec<String>,
}

impl Redactor {
    /// Makes [`redact`](Self::redact) remove `secrets` too, and the members of those that are a list or an object.
    pub fn hide(&mut self, secrets: impl IntoIterator<Item = impl AsRef<str>>) {
        self.add_all(secrets.into_iter().map(|secret| secret.as_ref().to_owned()).collect());
    }

    /// The same for values that the engine marks as sensitive. It also marks each use of a harmless member.
    pub fn hide_marked(&mut self, values: &[Value]) {
        let secrets = self.secret_members(values);
        self.add_all(secrets);
    }

    pub fn redact(&self, text: &str) -> String {
        let text =
            self.hidden.iter().fold(format!("\n{text}\n"), |text, (form, mask)| forms::replace(&text, form, mask));
        let text = text.strip_prefix('\n').unwrap_or(&text);
        text.strip_suffix('\n').unwrap_or(text).to_owned()
    }

    /// Whether `text` has something to redact.
    pub fn finds(&self, text: &str) -> bool {
        let text = format!("\n{text}\n");
        self.hidden.iter().any(|(form, _)| forms::find(&text, form).is_some())
    }

    fn secret_members(&mut self, values: &[Value]) -> Vec<String> {
        let all = Vec::from_iter(values.iter().flat_map(members::of));
        self.harmless.extend(members::harmless(&all));
        members::secret(&all, &self.harmless).map(str::to_owned).collect()
    }

    /// A secret may be a document or base64, and what is in it may be so again.
    fn add_all(&mut self, mut secrets: Vec<String>) {
        while !secrets.is_empty() {
            secrets.sort();
            secrets.dedup();
            secrets.iter().for_each(|secret| self.add(secret));
            let inner = |text: &String| terrane_hcl::collection_in(text).or_else(|| Some(forms::decoded(text)?.into()));
            let passwords =
                Vec::from_iter(secrets.iter().flat_map(|text| credentials::secrets_in(text)).map(str::to_owned));
            secrets = [passwords, self.secret_members(&Vec::from_iter(secrets.iter().filter_map(inner)))].concat();
        }
        self.hidden.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        self.hidden.dedup();
    }

    fn add(&mut self, value: &str) {
        for form in forms::of(value).into_iter().filter(|form| !form.is_empty()) {
            let around: &[_] = if form.len() < MIN_LENGTH { &AROUND } else { &[("", "")] };
            // A short line of a longer value, such as a lone brace, is not redacted.
            if form.len() >= MIN_LENGTH || !value.trim().contains('\n') {
                let forms = around
                    .iter()
                    .map(|(open, close)| (format!("{open}{form}{close}"), format!("{open}{REDACTED}{close}")));
                self.hidden.extend(forms);
            }
        }
    }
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
        for text in ["a1", "pin = a1", "(local-exec): a1", "db://me:a1@host", "[id=a1]", "pin=a1; x", "pin=a1 x"] {
            assert_eq!(redact("a1", text), text.replace("a1", "(sensitive)"));
        }
    }

    #[test]
    fn the_password_of_a_connection_string_is_hidden_by_itself() {
        for secret in ["pg://app:hunter22@db/x", "host=db password=hunter22"] {
            assert_eq!(redact(secret, "app at db: hunter22"), "app at db: (sensitive)");
        }
    }

    #[test]
    fn the_members_of_a_list_or_an_object_are_hidden() {
        let secret = r#"{ user = ["first", { "key": "second" }] }"#;
        assert_eq!(redact(secret, "user first, key second"), "user (sensitive), key (sensitive)");
    }

    #[test]
    fn only_a_plain_name_beside_a_named_secret_is_harmless() {
        for (secret, expected) in [
            (r#"{ user = "orders", port = 5432, size = 2, password = "other" }"#, "orders 5432 = 2"),
            (r#"{ user = "orders", password = "orders" }"#, "(sensitive) 5432 = 2"),
            (r#"{ user = "orders", admin = 5432 }"#, "(sensitive) (sensitive) = 2"),
            (r#"{ host = "orders 5432", pin = 2 }"#, "(sensitive) = (sensitive)"),
        ] {
            assert_eq!(redact(secret, "orders 5432 = 2"), expected, "{secret}");
        }
    }

    #[test]
    fn a_value_is_hidden_in_a_url_and_at_any_place_in_base64() {
        assert_eq!(redact("a b/c", "a+b%2Fc a%20b%2Fc YSBiL2M="), "(sensitive) (sensitive) (sensitive)");
        // These are `hunter22` after `abc`, `a` and `ab`.
        assert_eq!(
            redact("hunter22", "YWJjaHVudGVyMjI= YWh1bnRlcjIy YWJodW50ZXIyMg=="),
            "YWJj(sensitive) YW(sensitive) YWJ(sensitive)g=="
        );
        // This is `a<b>c` after `jsonencode`.
        assert!(!redact("a<b>c", "ImFcdTAwM2NiXHUwMDNlYyI=").contains("AwM2Ni"));
        assert_eq!(redact("aHVudGVyMjI=", "hunter22"), "(sensitive)");
    }

    #[test]
    fn a_value_is_hidden_when_it_is_folded_at_its_spaces() {
        for gap in ["\n  ", "\\n  ", "\n   + ", "\n│ ", "\\\n  \\ "] {
            assert_eq!(redact("one -two three", &format!("é one{gap}-two{gap}three one two")), "é (sensitive) one two");
        }
    }

    #[test]
    fn quoted_and_split_values_are_hidden_too() {
        for printed in [r#"first\"<line>\nsecond line"#, r#"first\"\u003cline\u003e\nsecond line"#, "second line"] {
            assert_eq!(redact("first\"<line>\nsecond line", &format!("got {printed}!")), "got (sensitive)!");
        }
    }
}
