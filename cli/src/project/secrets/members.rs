//! The strings and numbers in a sensitive list or object, and which of them are secret.

use serde_json::Value;
use terrane_common::credentials;

/// A shorter value is redacted only where it stands alone. Redacting it everywhere would garble other words, which would
/// reveal it.
pub const MIN_LENGTH: usize = 4;

/// The last words of names that say whom or what a secret is for.
const HARMLESS_NAMES: [&str; 12] =
    ["database", "db", "dbname", "engine", "host", "hostname", "name", "port", "region", "schema", "user", "username"];
/// Parts of the names of secrets.
const SECRET_NAMES: [&str; 8] = ["credential", "key", "pass", "pin", "private", "pw", "secret", "token"];

/// It holds a secret, so it has no `Debug`.
pub struct Member {
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its name says that it is a secret.
    Named,
    /// Such as the `user` beside a `password`.
    Harmless,
    /// Anything else. It counts as a secret.
    Other,
}

/// The members of `value` at any depth, or else `value` itself.
pub fn of(value: &Value) -> Vec<Member> {
    let mut found = Vec::new();
    collect(value, Kind::Other, true, &mut found);
    found
}

/// The texts of `members` that are secret. A value that is among the `harmless` stays so wherever it has been put.
pub fn secret<'a>(members: &'a [Member], harmless: &'a [String]) -> impl Iterator<Item = &'a str> {
    let is_secret = |it: &&Member| it.kind == Kind::Named || (it.kind == Kind::Other && !harmless.contains(&it.text));
    members.iter().filter(is_secret).map(|member| member.text.as_str())
}

pub fn harmless(members: &[Member]) -> impl Iterator<Item = String> {
    members.iter().filter(|member| member.kind == Kind::Harmless).map(|member| member.text.clone())
}

fn collect(value: &Value, kind: Kind, is_alone: bool, found: &mut Vec<Member>) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::String(text) => {
            found.push(Member { text: text.clone(), kind });
            // Such as the password of a URL.
            found.extend(
                credentials::secrets_in(text).map(|inner| Member { text: inner.to_owned(), kind: Kind::Named }),
            );
        }
        // A small number among other members is a count or a size.
        Value::Number(number) if !is_alone && kind != Kind::Named && number.to_string().len() < MIN_LENGTH => {}
        Value::Number(number) => found.push(Member { text: number.to_string(), kind }),
        Value::Array(members) => members.iter().for_each(|member| collect(member, kind, members.len() == 1, found)),
        Value::Object(members) => {
            // Without this, the object could be the passwords of several users.
            let names_its_secret = members.keys().any(|name| is_secret_name(name));
            for (name, member) in members {
                let kind = match member {
                    _ if is_secret_name(name) => Kind::Named,
                    _ if names_its_secret && is_harmless(name, member) => Kind::Harmless,
                    _ => kind,
                };
                collect(member, kind, members.len() == 1, found);
            }
        }
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.iter().any(|part| name.contains(part))
}

/// A `host` may be a whole URL with a password, so the value must be a plain name too.
fn is_harmless(name: &str, value: &Value) -> bool {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let last = name.rsplit(['_', '-']).next().unwrap_or_default().to_ascii_lowercase();
    HARMLESS_NAMES.contains(&last.as_str()) && (value.is_number() || value.as_str().is_some_and(is_plain))
}
