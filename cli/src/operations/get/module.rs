//! Bindings of modules.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use terrane_common::credentials;
use terrane_gen::Schema;
use terrane_hcl::Tree;

use super::{
    bindings::{Bindings, existing, plain_name, split_version},
    fetch::Fetcher,
    workspace::Workspace,
};
use crate::support::{console, files, interrupt};

/// Gives the schema of the provider at a source, in a version that a constraint allows.
pub type Schemas<'a> = dyn Fn(&str, Option<&str>) -> Result<Schema> + 'a;

pub fn get(
    text: &str,
    name: Option<&str>,
    workspace: &Workspace,
    fetcher: &Fetcher,
    schemas: &Schemas<'_>,
) -> Result<Bindings> {
    let is_local = Path::new(text).is_dir() || Path::new(text).is_absolute() || text.starts_with('.');
    let (tree, source, version, paths) = if is_local {
        let folder = Path::new(text).canonicalize().with_context(|| format!("there is no folder {text}"))?;
        let mut tree = Tree::read(&folder, &[], &BTreeMap::new())?;
        let paths = local_paths(&tree, &workspace.root.canonicalize()?)?;
        if !tree.is_whole() {
            tree = fetcher.module(text, None, Some(&folder))?.0;
        }
        (tree, paths[0].clone(), String::new(), paths)
    } else {
        let (source, constraint) = split_version(text);
        refuse_credentials(source)?;
        let (tree, version) = fetcher.module(source, constraint, None)?;
        if version.is_empty() && !source.contains("ref=") {
            console::note(
                "warning: nothing pins this module, so it can change and no longer match its bindings. Add `?ref=TAG` to a git address",
            );
        }
        (tree, source.to_owned(), version, Vec::new())
    };

    let own = name.map_or_else(|| default_name(&source, !version.is_empty()), str::to_owned);
    ensure!(!own.is_empty(), "cannot derive a crate name from `{text}`. Give one with --name");
    let package = format!("module-{own}");
    let folder = workspace.bindings().join(&package);
    let present = existing(&folder)?;
    let unversioned = |source: &str| source.split('?').next().map(str::to_owned);
    if let Some(other) =
        present.as_ref().filter(|other| name.is_none() && unversioned(&other.source) != unversioned(&source))
    {
        bail!(
            "{} is for `{}`. Give this one another --name, or `--name {own}` to replace it",
            files::display(&folder),
            other.source
        );
    }

    let mut schema = Schema { source, version, ..typed(&tree, &own, schemas)? };
    schema.module.iter_mut().for_each(|module| module.paths.clone_from(&paths));
    Ok(Bindings { package, folder, schema, previous: present.and_then(|present| present.schema), bundled: None })
}

/// The bindings, with the schema of each provider that the type of an output depends on.
fn typed(tree: &Tree, name: &str, fetch: &Schemas<'_>) -> Result<Schema> {
    let mut schemas: BTreeMap<String, Option<Schema>> = BTreeMap::new();
    loop {
        let lacking = RefCell::new(BTreeSet::new());
        let schema = Schema::from_module(tree, name, &|source| {
            lacking.borrow_mut().extend((!schemas.contains_key(source)).then(|| source.to_owned()));
            schemas.get(source)?.as_ref()
        });
        let Some(source) = lacking.into_inner().pop_first() else { return Ok(schema) };
        let requirements = tree.modules.iter().flat_map(|module| module.providers.values());
        let constraints = requirements.filter(|own| own.source == source && !own.version.is_empty());
        let constraint = Vec::from_iter(constraints.map(|own| own.version.as_str())).join(", ");
        let schema = fetch(&source, Some(&*constraint).filter(|constraint| !constraint.is_empty()));
        interrupt::check()?;
        let warn = |error: &anyhow::Error| {
            console::note(format!("warning: outputs that come from {source} are left untyped: {error:#}"))
        };
        schemas.insert(source.clone(), schema.inspect_err(warn).ok());
    }
}

/// The module's folder, then the paths outside it that it refers to. All are relative to the project's `root`.
fn local_paths(tree: &Tree, root: &Path) -> Result<Vec<String>> {
    let own = &tree.root().folder;
    let mut outside = BTreeSet::new();
    let reaches = Vec::from_iter(tree.reaches().into_iter().filter(|reach| reach.is_from_module && !reach.is_doubtful));
    // A link is copied as the folder that it leads to, so `../` in that folder would start from another place.
    let real = reaches.iter().filter_map(|reach| reach.target.canonicalize().ok().filter(|real| *real != reach.target));
    let linked = Vec::from_iter(real.filter(|real| tree.modules.iter().any(|module| module.folder == *real)));
    for reach in reaches {
        let place = format!("{}:{}", files::display(&reach.place.file), reach.place.line);
        let is_left = |folder: &&PathBuf| reach.place.file.starts_with(folder) && !reach.target.starts_with(folder);
        if let Some(folder) = linked.iter().find(is_left) {
            let folder = files::display(folder);
            bail!("{place}: this path leaves {folder}, which is called through a link. Call it by its real path");
        }
        if !reach.target.starts_with(own) {
            let is_module = tree.modules.iter().any(|module| module.folder == reach.target);
            ensure!(
                is_module || !root.starts_with(&reach.target),
                "{place}: this path is computed from the whole project. Start it with a fixed folder"
            );
            outside.insert(reach.target);
        }
    }
    Ok([own].into_iter().chain(&outside).map(|path| files::portable_relative(path, root)).collect())
}

/// The source goes into the bindings, which are committed, and into every stack's JSON.
fn refuse_credentials(source: &str) -> Result<()> {
    ensure!(
        !credentials::is_in_url(source) && !source.contains("sshkey="),
        "the module's address holds a credential, which would be committed. Use a git credential helper or an SSH agent"
    );
    Ok(())
}

pub fn default_name(source: &str, is_from_registry: bool) -> String {
    let address = source.split('?').next().unwrap_or_default().trim_end_matches('/');
    // A registry address ends with the provider, unless a folder within the module follows.
    let last =
        address.rsplit(['/', ':']).nth(usize::from(is_from_registry && !address.contains("//"))).unwrap_or_default();
    let last = [".git", ".zip", ".tar.gz", ".tgz"].iter().find_map(|suffix| last.strip_suffix(suffix)).unwrap_or(last);
    // Repositories of modules are called `terraform-PROVIDER-NAME`.
    plain_name(last.strip_prefix("terraform-").and_then(|rest| rest.split_once('-')).map_or(last, |(_, name)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_named_after_the_end_of_its_address() {
        let cases = [
            ("acme/vpc/aws", true, "vpc"),
            ("acme/eks/aws//modules/node_group", true, "node-group"),
            ("git::https://example.com/terraform-aws-s3-bucket.git?ref=v1", false, "s3-bucket"),
            ("git@example.com:infra.git//modules/dns?ref=a/b", false, "dns"),
            ("../modules/network/", false, "network"),
        ];
        for (source, is_from_registry, name) in cases {
            assert_eq!((split_version(source).0, &*default_name(source, is_from_registry)), (source, name));
            assert!(refuse_credentials(source).is_ok());
        }
        for source in ["git::https://token@example.com/a.git", "git@example.com:a.git?sshkey=abc"] {
            assert!(refuse_credentials(source).is_err(), "{source}");
        }
    }
}
