//! A folder of Terraform code as a new blueprint, with its stacks.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use terrane_common::{StackPath, credentials};
use terrane_convert::{Conversion, Job, Source};
use walkdir::WalkDir;

use super::{
    ignored,
    libraries::Libraries,
    live::{self, LiveFile},
    package::Package,
    report, versions,
};
use crate::{
    operations::get::{edits::Edits, fetch::Fetcher, workspace::Workspace},
    project::Project,
    support::files,
};

pub struct Request<'a> {
    /// Whether local modules become components.
    pub components: bool,
    /// Whether values may be copied from files that git ignores.
    pub copy_ignored: bool,
    pub folder: &'a Path,
    pub name: &'a str,
    /// Environments, each perhaps with `=FILE` for its variables.
    pub environments: &'a [String],
}

/// The stack of one environment, and its `.tfvars` file.
type Target = (StackPath, Option<PathBuf>);

/// Returns what to tell the user.
pub fn convert(request: &Request<'_>, project: &Project, workspace: &Workspace, fetcher: &Fetcher) -> Result<String> {
    let (name, folder) = (request.name, request.folder.canonicalize()?);
    let source = Source::read(&folder, &[])?;
    let package = Package::find(workspace)?;
    let live = live::find(project, &package.folder, &workspace.root)?;
    let targets = targets(request, &source, &live)?;

    // The first values are those that every stack has.
    let mut values = vec![terrane_convert::variables_of(&folder, &[])?];
    for (_, file) in &targets {
        values.push(file.as_deref().map(terrane_convert::variables_in).transpose()?.unwrap_or_default());
    }
    let mut job = Job { name: name.to_owned(), values, root: workspace.root.canonicalize()?, ..Job::default() };
    let mut libraries = Libraries::new(workspace, fetcher);
    let conversion = libraries.convert_with(&source, &mut job, request.components)?;

    if !request.copy_ignored {
        let named = targets.iter().filter_map(|(_, file)| file.clone());
        ignored::check(
            &source,
            &Vec::from_iter(terrane_hcl::variables_files(&folder, &[])?.into_iter().chain(named)),
            &conversion.values,
        )?;
    }

    let tree = Tree { live: &live, source: &source, job: &job, conversion: &conversion };
    let (live_files, steps) = tree.files(&targets)?;
    let code = Edits::or_undo(&workspace.root, |edits| {
        live_files.iter().try_for_each(|file| file.save(edits))?;
        package.add(name, (&source, &conversion), &libraries, workspace, edits)
    })?;
    let written = [&code].into_iter().chain(live_files.iter().map(|file| &file.path));
    let written = String::from_iter(written.map(|path| format!("  {}\n", files::display(path))));
    let stacks = Vec::from_iter(targets.iter().map(|(stack, _)| stack.to_string())).join(" ");
    let steps = String::from_iter(steps.iter().map(|step| format!("  {step}\n")));
    let (findings, kept) = (report::findings(&conversion), report::kept_files(&conversion));
    Ok(format!("{findings}{kept}\nWrote:\n{written}\nNext:\n{steps}  Run `terrane plan {stacks}`.\n"))
}

fn targets(request: &Request<'_>, source: &Source, live: &Path) -> Result<Vec<Target>> {
    let stack = |environment: &str| {
        let path = format!("{environment}/{}", request.name);
        path.parse::<StackPath>()
            .ok()
            .with_context(|| format!("`{path}` is not a stack's path. Give --env as `ORG/ENV`"))
    };
    let given = request.environments.iter().map(|text| {
        let (environment, file) = text.split_once('=').map_or((&**text, None), |(own, file)| (own, Some(file.into())));
        if let Some(file) = file.as_ref().filter(|file: &&PathBuf| !file.exists()) {
            bail!("there is no file {}. Give its path from the working folder", files::display(file));
        }
        Ok((stack(environment)?, file))
    });
    let mut targets: Vec<Target> = given.collect::<Result<_>>()?;
    let known = live::environments(live);
    let first = || known.first().context("the live tree has no environment. Name one with --env ORG/ENV");
    for file in if targets.is_empty() { variables_files(source) } else { Vec::new() } {
        let stem = |path: &Path| {
            path.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
        };
        let name = if stem(&file) == "terraform" { stem(file.parent().unwrap_or(&file)) } else { stem(&file) };
        let environment = match Vec::from_iter(known.iter().filter(|own| own.rsplit('/').next() == Some(&name)))[..] {
            [] => format!("{}/{name}", first()?.split('/').next().unwrap_or_default()),
            [only] => only.clone(),
            _ => bail!(
                "several environments are called `{name}`. Choose with `--env ORG/{name}={}`",
                files::display(&file)
            ),
        };
        targets.push((stack(&environment)?, Some(file)));
    }
    if targets.is_empty() {
        targets.push((stack(first()?)?, None));
    }
    let is_repeated =
        |(index, (stack, _)): &(usize, &Target)| targets[..*index].iter().any(|(other, _)| other == stack);
    if let Some((_, (stack, _))) = targets.iter().enumerate().find(is_repeated) {
        bail!("two files of variables are for {stack}. Give each environment its file with `--env ORG/ENV=FILE`");
    }
    Ok(targets)
}

/// The `.tfvars` files that the engine reads only when it is told to. Those beside other code belong to that.
fn variables_files(source: &Source) -> Vec<PathBuf> {
    let folder = &source.root().folder;
    let has_code = |own: &Path| {
        own.read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.path().extension().is_some_and(|end| end == "tf"))
    };
    let entries = WalkDir::new(folder).max_depth(3).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| {
        entry.depth() == 0 || !(entry.file_name().to_string_lossy().starts_with('.') || has_code(entry.path()))
    });
    let is_named = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_sample =
            ["example", "sample", "template"].iter().any(|word| name.split(['.', '-', '_']).any(|own| own == *word));
        terrane_hcl::is_variables_file(&name)
            && !is_sample
            && (entry.depth() > 1 || !terrane_hcl::is_read_unasked(&name))
    };
    entries.flatten().filter(is_named).map(walkdir::DirEntry::into_path).collect()
}

struct Tree<'a> {
    live: &'a Path,
    source: &'a Source,
    job: &'a Job,
    conversion: &'a Conversion,
}

impl Tree<'_> {
    /// The new files of the live tree, and what is left for the user to do.
    fn files(&self, targets: &[Target]) -> Result<(Vec<LiveFile>, Vec<String>)> {
        let Self { live, job, conversion, .. } = self;
        let new = |path: String| {
            let path = live.join(path + ".toml");
            ensure!(
                !path.exists(),
                "{} exists. Choose another --name or, for an HCL stack, convert the stack",
                files::display(&path)
            );
            LiveFile::read(path)
        };
        let (mut service, mut stacks, mut steps) = (new(format!("_services/{}", job.name))?, Vec::new(), Vec::new());
        conversion.values[0].iter().for_each(|(key, value)| service.set(&[key], value));
        service.keep_comments(&terrane_hcl::variables_files(&self.source.root().folder, &[])?)?;
        steps.extend(keep_behaviour(&mut service, self.source, job, &|_| false)?);
        let mut shared = Vec::new();
        for (((stack, variables), values), withheld) in
            targets.iter().zip(&conversion.values[1..]).zip(&conversion.withheld[1..])
        {
            let (mut file, environment) = (new(stack.to_string())?, live.join(stack.environment()));
            shared.extend(LiveFile::shared_with(live, stack)?);
            for (key, value) in values {
                file.set(&[key], value);
                if value.is_object() && conversion.values[0].contains_key(key) {
                    file.unset(key);
                }
            }
            file.keep_comments(variables.as_slice())?;
            let is_missing = |key: &&String| !values.contains_key(*key) && !conversion.values[0].contains_key(*key);
            let missing = Vec::from_iter(conversion.required.iter().filter(is_missing).map(String::as_str));
            if !missing.is_empty() {
                file.header = format!(
                    "# These have no default:\n{}",
                    String::from_iter(missing.iter().map(|key| format!("# {key} =\n")))
                );
                steps.push(format!("Set these in {}: {}.", files::display(&file.path), missing.join(", ")));
            }
            // Synth refuses these lines. Without them, the stack would take the defaults unnoticed.
            for key in BTreeSet::from_iter(withheld.iter().chain(&conversion.withheld[0])) {
                file.set(&[key], &format!("Put this in {}.secrets.toml, and delete this line.", job.name).into());
                steps.push(format!(
                    "Put `{key}` in a secrets file, and delete its line in {}.",
                    files::display(&file.path)
                ));
            }
            steps.extend(self.keep_state(&mut file, targets.len() == 1)?);
            if !environment.exists() {
                // A new environment would otherwise run all that its organisation lists.
                let mut own = LiveFile::read(environment.join("_env.toml"))?;
                own.set(&["terrane", "stacks"], &Value::Array(Vec::new()));
                stacks.push(own);
            }
            stacks.push(file);
        }
        // A key of a shared layer goes to every blueprint that has a setting of its name.
        conversion
            .settings
            .iter()
            .filter(|key| shared.iter().any(|layer| layer.has(&[key])))
            .for_each(|key| service.unset(key));
        for name in job.providers.keys() {
            let own = self.source.root().configurations.get(&(name.clone(), String::new()));
            let is_new = |key: &String| {
                !["source", "version"].contains(&key.as_str()) && own.is_none_or(|own| !own.arguments.contains_key(key))
            };
            let given = shared.iter().flat_map(|layer| layer.keys(&["terrane", "providers", name])).filter(is_new);
            let given = Vec::from_iter(BTreeSet::from_iter(given)).join(", ");
            steps.extend((!given.is_empty()).then(|| {
                format!("The live tree gives `{name}` these, which the folder did not set: {given}. Check that they mean the same account and region, or list them in `terrane.unset`.")
            }));
        }
        if !conversion.secrets.is_empty() {
            steps
                .push(format!("Put these in a secrets file, or set `TF_VAR_NAME`: {}.", conversion.secrets.join(", ")));
        }
        Ok(([service].into_iter().chain(stacks).collect(), steps))
    }

    /// Gives a stack the folder's state, if it has one. Unless the stack `is_only`, the user must say which is its own.
    fn keep_state(&self, file: &mut LiveFile, is_only: bool) -> Result<Option<String>> {
        let folder = &self.source.root().folder;
        let entries = WalkDir::new(folder).min_depth(1).max_depth(1).into_iter().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let states = Vec::from_iter(names.filter(|name| name.ends_with(".tfstate") || name == "terraform.tfstate.d"));
        let local = || Map::from_iter([("type".to_owned(), "local".into())]);
        let Some(mut backend) = self.source.backend()?.or_else(|| (!states.is_empty()).then(local)) else {
            let path = files::display(&file.path);
            return Ok(Some(format!(
                "The folder has no state. If it has been applied, set `[terrane.backend]` in {path}."
            )));
        };
        // Each workspace has a state of its own.
        let selected = files::read_optional_text(&folder.join(".terraform/environment"))?;
        let has_workspaces = selected.is_some_and(|name| name.trim() != "default") || self.conversion.uses_workspace;
        let text = |value: Option<Value>| value.and_then(|value| value.as_str().map(str::to_owned));
        let key = match backend["type"].as_str() {
            Some("local") => {
                let state = folder.join(text(backend.remove("path")).unwrap_or("terraform.tfstate".to_owned()));
                let home =
                    if self.live.ends_with("live") { self.live.parent().unwrap_or(self.live) } else { self.live };
                let path = files::portable_relative(&terrane_common::paths::clean(state), &home.canonicalize()?);
                states.iter().all(|name| path.ends_with(name)).then_some(path)
            }
            Some("s3" | "azurerm") => text(backend.remove("key")),
            Some("gcs") => text(backend.remove("prefix")),
            Some("cloud") => text(backend.remove("workspaces").map(|workspaces| workspaces["name"].clone())),
            _ => None,
        };
        let is_keyed = ["azurerm", "cloud", "gcs", "local", "s3"].iter().any(|kind| backend["type"] == *kind);
        let key = key.filter(|_| is_only && !has_workspaces);
        let is_secret = |(name, value): (&String, &Value)| {
            credentials::is_in_argument(name, value.as_str().unwrap_or_default()).then(|| name.clone())
        };
        let secrets = Vec::from_iter(backend.iter().filter_map(is_secret));
        backend.retain(|name, _| !secrets.contains(name));
        file.unset("terrane.backend");
        let mut ordered =
            BTreeMap::from_iter(backend.iter().map(|(name, value)| ((name != "type", name.as_str()), value.clone())));
        // Synth refuses an empty key. With none, the stack would get a new state, and create everything again.
        ordered.extend(is_keyed.then(|| ((true, "key"), key.clone().unwrap_or_default().into())));
        ordered.iter().for_each(|((_, name), value)| file.set(&["terrane", "backend", name], value));
        let mut steps = Vec::new();
        if is_keyed && key.is_none() {
            steps.push(format!(
                "Say where the state is: complete `[terrane.backend]` in {}.",
                files::display(&file.path)
            ));
        }
        steps.extend(
            (!secrets.is_empty())
                .then(|| format!("Give the backend these through its environment variables: {}.", secrets.join(", "))),
        );
        Ok(Some(steps.join(" ")).filter(|steps| !steps.is_empty()))
    }
}

/// Sets what makes a blueprint plan as its HCL did, and returns what the user should know. `is_pinned` says whether the
/// live tree already has a version for the provider of a name.
pub(super) fn keep_behaviour(
    file: &mut LiveFile,
    source: &Source,
    job: &Job,
    is_pinned: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    file.set(&["terrane", "tagging"], &false.into());
    let mut steps = Vec::new();
    for (address, constraint) in versions::to_keep(source, job)? {
        let name = address.rsplit('/').next().unwrap_or_default();
        if is_pinned(name) {
            continue;
        }
        file.set(&["terrane", "providers", name, "version"], &constraint.as_str().into());
        if address != format!("hashicorp/{name}") {
            file.set(&["terrane", "providers", name, "source"], &address.as_str().into());
        }
        if let Some(library) = job.providers.values().find(|library| library.schema.source == address) {
            let (own, path) = (&library.schema.version, files::display(&file.path));
            steps.push(format!("{address} stays at `{constraint}`, and its bindings are of {own}. To upgrade, remove its `version` from {path}."));
        }
    }
    let comment = |constraint: &String| {
        format!("# The HCL had `required_version = {constraint:?}`. `terrane.engines` sets that now.\n")
    };
    file.header.extend(source.required_versions().iter().map(comment));
    Ok(steps)
}
