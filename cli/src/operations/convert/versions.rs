//! The provider versions that converted code keeps.

use std::collections::BTreeMap;

use anyhow::Result;
use terrane_convert::{Job, Source};
use terrane_hcl::without_default_host;

/// The constraint of each provider, by source address, unless the version of its bindings does as well.
pub fn to_keep(source: &Source, job: &Job) -> Result<BTreeMap<String, String>> {
    let locked = terrane_hcl::locked_versions(&source.root().folder)?;
    let mut versions = BTreeMap::new();
    for (name, required) in &source.root().providers {
        let address = without_default_host(&required.source);
        let locked = locked.iter().find(|(own, _)| without_default_host(own) == address).map(|(_, version)| version);
        let constraint = locked.unwrap_or(&required.version);
        let bindings = job.providers.get(name).map(|library| &library.schema.version);
        if !constraint.is_empty() && !bindings.is_some_and(|version| allows(constraint, version)) {
            versions.insert(address.to_owned(), constraint.clone());
        }
    }
    Ok(versions)
}

/// Whether `constraint` surely allows `version`.
fn allows(constraint: &str, version: &str) -> bool {
    let numbers = |text: &str| {
        text.trim().trim_start_matches('v').split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>()
    };
    constraint.split(',').all(|part| {
        let limit = part.trim_start_matches([' ', '<', '>', '=', '!', '~']);
        let (Some(version), Some(given)) = (numbers(version), numbers(limit)) else { return false };
        let padded = Vec::from_iter(given.iter().copied().chain([0; 3]).take(3));
        match part[..part.len() - limit.len()].trim() {
            "" | "=" => version == padded,
            "!=" => version != padded,
            ">" => version > padded,
            ">=" => version >= padded,
            "<" => version < padded,
            "<=" => version <= padded,
            "~>" => version >= padded && version.starts_with(&given[..given.len().max(2) - 1]),
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_allows_what_the_engine_would_choose() {
        for constraint in ["6.46.0", "= 6.46", ">= 4.0, < 7", "~> 6.0", "~>6.46.0", "~> 6", "!= 6.1.0"] {
            assert!(allows(constraint, "6.46.0"), "{constraint}");
        }
        for constraint in ["6.45.0", "~> 5.0", "~> 6.45.0", "~> 5", "> 6.46.0", "<= 6.9", "6.46.0-beta", "new"] {
            assert!(!allows(constraint, "6.46.0"), "{constraint}");
        }
    }
}
