//! Bindings of providers.

use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};
use terrane_gen::Schema;
use terrane_hcl::without_default_host;

use super::{
    bindings::{Bindings, existing, plain_name, split_version},
    fetch::Fetcher,
    workspace::Workspace,
};
use crate::support::{console, files};

/// The providers of the `hashicorp` namespace whose bindings come with Terrane.
pub const BUNDLED: [&str; 8] = ["aws", "azurerm", "google", "helm", "kubernetes", "local", "random", "tls"];
/// Terrane's other crates that are called `terrane-NAME`.
const OWN_CRATES: [&str; 5] = ["blueprints", "cli", "gen", "hcl", "macros"];

pub fn get(
    source: Option<&str>,
    schema_file: Option<&Path>,
    name: Option<&str>,
    with_rules: bool,
    workspace: &Workspace,
    fetcher: &Fetcher,
) -> Result<Vec<Bindings>> {
    let wanted = source.map(parse).transpose()?;
    let (providers, download) = match (schema_file, wanted) {
        (Some(file), wanted) => (fetcher.step("read the schema", || read(file, wanted))?, None),
        (None, Some((source, version))) => {
            fetcher.provider(&source, version).map(|(one, own)| (vec![one], Some(own)))?
        }
        (None, None) => bail!("name a provider, such as `hashicorp/vault`"),
    };
    ensure!(name.is_none() || providers.len() == 1, "the schema has several providers. Name one, or leave out --name");

    let mut all: Vec<Bindings> = Vec::new();
    for mut schema in providers {
        if schema.version.is_empty() {
            console::note(format!(
                "warning: the version of {0} is not known, so stacks will not pin it. Give it as `{0}@VERSION`",
                schema.source
            ));
        }
        let is_free = |name: &str| {
            !OWN_CRATES.contains(&name) && (!BUNDLED.contains(&name) || schema.source == format!("hashicorp/{name}"))
        };
        let folder = |name: &str| workspace.bindings().join(name);
        let short = plain_name(schema.name());
        let name = match name {
            Some(name) if is_free(name) => name.to_owned(),
            Some(name) => bail!("`terrane-{name}` is one of Terrane's own crates. Choose another --name"),
            // Another provider of the same name keeps its crate.
            None if is_free(&short)
                && all.iter().all(|other| other.folder != folder(&short))
                && existing(&folder(&short))?.is_none_or(|other| other.source == schema.source) =>
            {
                short
            }
            None => plain_name(&schema.source),
        };
        let (package, folder) = (format!("terrane-{name}"), folder(&name));
        let find = || fetcher.step(&format!("find the bundled {package}"), || workspace.bundled(&package));
        let bundled = BUNDLED.contains(&name.as_str()).then(find).transpose()?;
        let present = match (existing(&folder)?, &bundled) {
            (None, Some(bundled)) => existing(&bundled.folder)?,
            (own, _) => own,
        };
        // One version has the same rules each time. Damaged ones are learnt again.
        let folders = [&folder].into_iter().chain(bundled.iter().map(|bundled| &bundled.folder));
        let is_same =
            |own: &Schema| (&own.source, &own.version) == (&schema.source, &schema.version) && !own.rules.0.is_empty();
        schema.rules = match (folders.filter_map(|folder| Schema::read(folder).ok()).find(is_same), &download) {
            (Some(known), _) => known.rules,
            (None, Some(download)) if with_rules => fetcher.rules(&schema, download)?,
            _ => Default::default(),
        };
        all.push(Bindings { package, folder, schema, previous: present.and_then(|present| present.schema), bundled });
    }
    Ok(all)
}

/// The full source, as the engine would spell it, and the version.
fn parse(text: &str) -> Result<(String, Option<&str>)> {
    let (source, version) = split_version(text.strip_suffix("@latest").unwrap_or(text));
    let is_part =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
    ensure!(
        source.split('/').count() <= 3 && source.split('/').all(is_part) && !source.starts_with('.'),
        "`{text}` is not a provider's address, such as `hashicorp/vault` or `hashicorp/vault@5.9.0`. For a module, use --module"
    );
    Ok((
        if source.contains('/') { source.to_lowercase() } else { format!("hashicorp/{}", source.to_lowercase()) },
        version,
    ))
}

/// The providers in `file`, or the one that is `wanted`. A schema has no versions, but a lock file beside it does.
fn read(file: &Path, wanted: Option<(String, Option<&str>)>) -> Result<Vec<Schema>> {
    let providers = Schema::from_schema(&files::read_text(file)?, true);
    let mut providers = providers.with_context(|| format!("cannot use {}", files::display(file)))?;
    providers.retain(|provider| provider.source != "terraform.io/builtin/terraform");
    ensure!(!providers.is_empty(), "{} has only the built-in provider, which needs no bindings", files::display(file));
    for (source, version) in terrane_hcl::locked_versions(path::absolute(file)?.parent().unwrap_or(file))? {
        let own = providers.iter_mut().filter(|provider| provider.source == without_default_host(&source));
        own.for_each(|provider| provider.version.clone_from(&version));
    }
    let Some((source, version)) = wanted else { return Ok(providers) };
    let Some(index) = providers.iter().position(|provider| provider.source == without_default_host(&source)) else {
        let sources: Vec<_> = providers.iter().map(|provider| provider.source.as_str()).collect();
        bail!("{} has no provider `{source}`. It has {}", files::display(file), sources.join(", "));
    };
    let mut provider = providers.swap_remove(index);
    provider.version = version.map_or(provider.version, str::to_owned);
    Ok(vec![provider])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_bundled_providers_is_in_step() {
        let folders = std::fs::read_dir(terrane_rig::checkout().join("providers-gen/bindings")).unwrap();
        let mut names: Vec<_> = folders.map(|folder| folder.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, BUNDLED);
    }

    #[test]
    fn addresses_are_spelled_as_the_engine_does() {
        assert_eq!(parse("AWS@v6.1.0").unwrap(), ("hashicorp/aws".to_owned(), Some("6.1.0")));
        assert_eq!(parse("DataDog/datadog@~> 3.0").unwrap(), ("datadog/datadog".to_owned(), Some("~> 3.0")));
        for text in ["", "a//b", "../a", "a/b@", "a/b@next", "a/b/c/d"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
