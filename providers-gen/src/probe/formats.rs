//! The well-known forms of text: which samples an argument takes, and whether its errors name that form.

use super::{
    Ask,
    messages::regex,
    text::{fails_once, passes},
};
use crate::rules::Rule;

pub(super) const ARN: &str = "arn:aws:iam::123456789012:role/sample";
const AZURE_GROUP: &str = "/subscriptions/12345678-1234-9876-4563-123456789012/resourceGroups/sample";

/// Each sample with its format, if a rule can name that. The first is a plain word.
pub(super) const SAMPLES: [(&str, &str); 32] = [
    ("", "sample"),
    ("", "Sample1"),
    ("", "SAMPLE"),
    ("", "sample-name_1"),
    ("", "Sample-Passw0rd!"),
    ("", "1"),
    ("", "123456789012"),
    ("", "*"),
    ("", "example.com"),
    ("", "us-east-1"),
    ("", "/sample/"),
    ("", "1.0.0"),
    ("", "30s"),
    ("", "10:00"),
    ("", "c2FtcGxlIQ=="),
    ("", "projects/sample/locations/us-east1"),
    ("", "alias/sample"),
    ("arn", ARN),
    ("arn", "arn:aws:kms:us-east-1:123456789012:key/12345678-1234-1234-1234-123456789012"),
    ("arn", "arn:aws:s3:::sample"),
    ("cidr", "10.0.0.0/16"),
    ("cidr", "2001:db8::/56"),
    ("ip", "10.0.0.1"),
    ("ip", "2001:db8::1"),
    ("json", r#"{"Statement":[]}"#),
    ("uuid", "12345678-1234-1234-1234-123456789012"),
    ("url", "https://example.com/sample"),
    ("url", "s3://sample/sample"),
    ("time", "2030-01-01T00:00:00Z"),
    ("duration", "PT5M"),
    ("email", "sample@example.com"),
    ("", AZURE_GROUP),
];

/// The formats, if the argument takes no other sample and each of its errors names one of them.
pub(super) fn named(junk: &[String], accepted: &[String]) -> Option<Rule> {
    let is_accepted = |sample: &str| accepted.iter().any(|own| own == sample);
    let mut formats =
        Vec::from_iter(SAMPLES.iter().filter(|(_, sample)| is_accepted(sample)).map(|(format, _)| *format));
    formats.dedup();
    // A number is JSON too.
    if formats.contains(&"json") && accepted.iter().all(|own| serde_json::from_str::<serde_json::Value>(own).is_ok()) {
        formats = vec!["json"];
    }
    let is_named = |error: &str, format: &str| match format {
        "arn" => error.contains("ARN"),
        "cidr" => error.contains("CIDR"),
        "ip" => regex!(r"\bIP(v4|v6)?\b").is_match(error),
        "json" => error.to_uppercase().contains("JSON") || error.contains("looking for beginning of value"),
        "uuid" => error.contains("UUID") || error.contains("GUID"),
        "url" => regex!(r"(?i)\bur[il]\b|to have a host").is_match(error),
        "time" => error.contains("RFC3339") || error.contains("RFC 3339"),
        "duration" => error.contains("8601") || error.contains("period mark"),
        "email" => error.to_lowercase().contains("email"),
        _ => false,
    };
    let names_others = |error: &String| formats.len() == 1 && regex!(r"(?i)\b(or|either)\b").is_match(error);
    let is_covered = |error: &String| formats.iter().any(|format| is_named(error, format)) && !names_others(error);
    (!formats.contains(&"") && junk.iter().all(is_covered)).then(|| Rule::new("", "format", formats))
}

/// The kinds of Azure resource whose ids the argument takes, each as the last key of such an id. Adds the examples that
/// pass to `accepted`.
pub(super) fn azure_id(junk: &[String], accepted: &mut Vec<String>, ask: Ask<'_, str>) -> Option<Rule> {
    if accepted.iter().any(|own| own != AZURE_GROUP) {
        return None;
    }
    // A short id gets a fuller answer than one that is no path at all.
    let errors = ask("/sample/sample")?;
    let (mut keys, mut examples) = (Vec::new(), Vec::new());
    for error in errors.iter().filter(|_| errors.len() == junk.len()) {
        let shown = regex!(r"(?m)^> (/\S+)$").captures(error).map(|found| found[1].to_owned());
        let example = shown.or_else(|| completed(ask).filter(|_| errors.len() == 1)).filter(|own| passes(ask, own))?;
        let [name, key, outer] = Vec::from_iter(example.rsplitn(3, '/'))[..] else { return None };
        let others = [format!("{outer}/others/{name}"), format!("{example}/others/{name}")];
        keys.push((!others.iter().any(|own| passes(ask, own))).then(|| key.to_owned()));
        examples.push(example);
    }
    accepted.splice(..0, examples);
    accepted.first()?;
    match keys.into_iter().collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty()) {
        Some(keys) => Some(Rule::new("", "azure-id", keys)),
        None => fails_once(ask, "sample").then(|| Rule::new("", "format", ["azure-id"])),
    }
}

/// An id with each element that the provider says is missing.
fn completed(ask: Ask<'_, str>) -> Option<String> {
    let mut id = format!("{AZURE_GROUP}/providers/Microsoft.Sample");
    for _ in 0..6 {
        let Some(error) = ask(&id)?.pop() else { return Some(id) };
        id += &format!("/{}/sample", &regex!(r"missing the ['`](\w+)['`] element").captures(&error)?[1]);
    }
    None
}
