//! The well-known forms of text. Providers parse these in different ways, so each test is only what all of them need.

pub(super) fn may_have(format: &str, text: &str) -> bool {
    match format {
        "arn" => text.starts_with("arn:") && text.matches(':').count() >= 5,
        "azure-id" => text.contains('/'),
        "cidr" => text.split_once('/').is_some_and(|(address, length)| {
            is_address(address)
                && length.parse::<u8>().is_ok_and(|bits| bits <= if address.contains(':') { 128 } else { 32 })
        }),
        "duration" => text.trim_start_matches(['-', '+', 'R']).contains(['P', 'p']),
        "email" => text.contains('@'),
        "ip" => is_address(text.split('%').next().unwrap_or(text)),
        "json" => text.trim().is_empty() || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
        "time" => text.split_once('-').is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok()),
        "url" => text.contains([':', '/']),
        "uuid" => text.trim_start_matches("urn:uuid:").bytes().filter(u8::is_ascii_hexdigit).count() == 32,
        _ => true,
    }
}

pub(super) fn name(format: &str) -> &str {
    match format {
        "arn" => "an ARN",
        "azure-id" => "the id of an Azure resource",
        "cidr" => "a CIDR block",
        "duration" => "an ISO 8601 duration",
        "email" => "an email address",
        "ip" => "an IP address",
        "json" => "JSON",
        "time" => "an RFC 3339 time",
        "url" => "a URL",
        "uuid" => "a UUID",
        other => other,
    }
}

/// Some providers allow leading zeros, which Rust's parser does not.
fn is_address(text: &str) -> bool {
    let is_short = text.split('.').count() == 4 && text.split('.').all(|part| part.parse::<u8>().is_ok());
    is_short || (text.contains(':') && text.chars().all(|c| c.is_ascii_hexdigit() || ":.".contains(c)))
}
