//! Tells credentials by their names and forms, where no schema marks them.

use std::ops::Range;

/// How the names of arguments that hold one end.
const ENDINGS: [&str; 9] = [
    "api_key",
    "client_key",
    "customer_key",
    "encryption_key",
    "password",
    "private_key",
    "secret",
    "secret_key",
    "token",
];

/// Whether the argument `name` of a backend or a provider's configuration would hold a credential if given `text`.
///
/// Providers often do not flag their own, since those never reach a plan.
pub fn is_in_argument(name: &str, text: &str) -> bool {
    // This is the name of a key that never leaves its service.
    (ends_in(name, &ENDINGS) && !name.ends_with("kms_encryption_key")) || is_in_value(name, text)
}

/// Whether the `text` of the argument `name` has the form of a credential.
pub fn is_in_value(name: &str, text: &str) -> bool {
    // Google's `credentials` takes a key's path, or the key itself.
    (name == "credentials" && text.trim_start().starts_with('{')) || is_in_text(text)
}

/// Whether `text` holds a URL with a credential, a connection string with a password, or a private key.
pub fn is_in_text(text: &str) -> bool {
    is_in_url(text) || text.contains("PRIVATE KEY-----") || passwords(text).next().is_some()
}

/// Like [`is_in_argument`], with only the names and forms that mean nothing else in any resource.
pub fn is_certainly_in(name: &str, text: &str) -> bool {
    let is_named = ends_in(&name.to_ascii_lowercase(), &["client_secret", "password", "secret_access_key"]);
    // `$NAME` and `{{ name }}` are filled in by whatever runs the text.
    (is_named && !matches!(text, "true" | "false")) || secrets_in(text).any(|secret| !secret.contains(['$', '{', '%']))
}

/// The passwords in the URLs and connection strings of `text`, and the start of any private key.
pub fn secrets_in(text: &str) -> impl Iterator<Item = &str> {
    let in_urls = text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(['/', '"', '?', ' ', '\n']).next()?;
        Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
    });
    let keys = text.split("-----BEGIN ").skip(1).filter_map(|rest| rest.split_once("PRIVATE KEY-----"));
    let keys = keys.filter_map(|(_, key)| key.split_whitespace().next());
    // A program's own text has `password = name`, with spaces.
    let pairs = passwords(text).filter(|(pair, value)| !text[pair.start..pair.end - value.len()].contains(' '));
    in_urls.chain(keys).chain(pairs.map(|(_, value)| value)).filter(|secret| !secret.is_empty())
}

/// Whether the environment variable or HTTP header `name` would hold a credential if given `text`.
pub fn is_in_variable(name: &str, text: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    ends_in(&name, &["access_key", "apikey", "auth", "authorization", "cookie", "pgpassword", "subscription_key"])
        || is_in_argument(&name, text)
        || ["Basic ", "Bearer "].iter().any(|scheme| text.starts_with(scheme))
}

/// Whether the `words` of a command give a credential to an option, as in `--client-secret TEXT`.
pub fn is_in_command(words: &[&str]) -> bool {
    words.iter().enumerate().any(|(index, word)| {
        let next = || Some((*word, *words.get(index + 1).filter(|next| !next.starts_with('-'))?));
        let option = word.split_once('=').or_else(next).filter(|_| word.starts_with('-'));
        is_in_text(word) || option.is_some_and(|(name, text)| is_in_argument(&name.replace('-', "_"), text))
    })
}

/// A connection string of `name=value` pairs, without its passwords.
pub fn without_password(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some((pair, _)) = { passwords(&text).next() } {
        text = [text[..pair.start].trim_end(), text[pair.end..].trim_start()].join(" ").trim().to_owned();
    }
    text
}

/// Each `password=VALUE` of a connection string: its bytes, and the value. The name may have a prefix, such as `ssl`.
fn passwords(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    const NAME: &[u8] = b"password";
    text.match_indices('=').filter_map(|(sign, _)| {
        let before = text[..sign].trim_end();
        before.as_bytes().last_chunk::<{ NAME.len() }>().filter(|ending| ending.eq_ignore_ascii_case(NAME))?;
        let start = before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        let rest = text[sign + 1..].trim_start();
        let (is_quoted, mut is_escaped) = (rest.starts_with('\''), false);
        let last = rest.char_indices().skip(usize::from(is_quoted)).find(|&(_, c)| {
            let ends = !is_escaped && if is_quoted { c == '\'' } else { c.is_whitespace() };
            is_escaped = !is_escaped && c == '\\';
            ends
        });
        let value = &rest[..last.map_or(rest.len(), |(at, _)| at + usize::from(is_quoted))];
        (!value.is_empty()).then(|| (start..text.len() - rest.len() + value.len(), value))
    })
}

/// Whether one of `endings` is `name`, or its last words.
fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('_')))
}

/// Whether `text` holds a URL with a password, a token in place of a user, or a query that signs it.
pub fn is_in_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let authority = rest.split(['/', '"', '?']).next().unwrap_or_default();
    let is_web = scheme.ends_with("http") || scheme.ends_with("https");
    let is_signed = |pair: &str| {
        let key = pair.split_once('=').unwrap_or_default().0.to_ascii_lowercase();
        matches!(&*key, "sig" | "sshkey")
            || ["token", "secret", "signature", "password"].iter().any(|end| key.ends_with(end))
    };
    // A password with a `/` or `?` that is not escaped ends the authority early, where a port would be.
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()) || text.contains(['$', ']', '\0']);
    let is_cut = !authority.contains('@')
        && authority.split_once(':').is_some_and(|(_, port)| !is_port(port))
        && rest.split([' ', '"']).next().is_some_and(|url| url.contains('@'));
    is_cut
        || authority.rsplit_once('@').is_some_and(|(user, _)| is_web || user.contains(':'))
        || rest.split_once('?').is_some_and(|(_, query)| query.split('&').any(is_signed))
}

/// Whether a file of this name holds the values of secret settings.
pub fn is_secrets_file(name: &str) -> bool {
    name == "_secrets.toml" || name.ends_with(".secrets.toml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_holds_a_credential_in_its_user_or_its_query() {
        for url in [
            "git::https://ghp_abc@example.com/a/b.git",
            "postgres://terraform:hunter2@db.example.com/state",
            "postgres://terraform:hun/ter2@db.example.com/state",
            "https://example.com/a.zip?ref=v1&private_token=abc",
            "s3::https://example.com/a.zip?aws_access_key_secret=abc",
            "https://example.com/a.zip?X-Amz-Signature=abc",
            "git::ssh://git@example.com/a.git?sshkey=abc",
        ] {
            assert!(is_in_url(url), "{url}");
        }
        for url in [
            "git::ssh://git@example.com/a/b.git?ref=token",
            "postgres://terraform@db.example.com/state",
            "https://example.com/@scope/secret?ref=v1",
            "https://[::1]:8443/@scope",
            "git@example.com:a/b.git",
        ] {
            assert!(!is_in_url(url), "{url}");
        }
    }

    #[test]
    fn a_connection_string_loses_only_its_passwords() {
        for (given, kept) in [
            ("host=db password=x", "host=db"),
            ("password = 'a \\' é' host=db", "host=db"),
            ("host=db sslpassword=a\\ b PASSWORD=c user=me", "host=db user=me"),
            ("host=db passfile=/run/password", "host=db passfile=/run/password"),
        ] {
            assert_eq!((without_password(given).as_str(), is_in_text(given)), (kept, given != kept));
        }
    }
}
