//! An HCL stack as a blueprint. The live tree is switched over only if both give the same plan.

use std::{collections::BTreeMap, path::PathBuf, process::Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use terrane_common::{StackPath, manifest::Explained};
use terrane_convert::{Job, Source, WORKSPACE};

use super::{
    folder::keep_behaviour, ignored, libraries::Libraries, live::LiveFile, package::Package, plans::Changes, report,
};
use crate::{
    engine::{Engine, EngineArgs},
    operations::get::{edits::Edits, fetch::Fetcher, workspace::Workspace},
    project::{Fleet, Project, Stacks},
    support::{
        console,
        exit::refuse,
        files,
        text::{counted, indent},
    },
};

pub struct Request<'a> {
    /// Whether local modules become components.
    pub components: bool,
    /// Whether values may be copied from files that git ignores.
    pub copy_ignored: bool,
    pub stack: &'a str,
    pub name: Option<&'a str>,
    /// Whether to keep the Rust although its plan differs.
    pub keep: bool,
    pub engine: &'a EngineArgs,
}

/// What the live tree gives one stack.
#[derive(Default)]
struct Settings {
    /// The value of each dotted key of the `[terrane]` table.
    terrane: BTreeMap<String, Value>,
    variables: Vec<String>,
}

/// Returns what to tell the user.
pub fn convert(request: &Request<'_>, project: &Project, workspace: &Workspace, fetcher: &Fetcher) -> Result<String> {
    project.check_lock_may_change()?;
    let fleet = Fleet::lock(project)?;
    let stack = fleet.find(request.stack).context("it is neither a folder nor a stack")?;
    fleet.check_synth_errors(&Stacks::from([stack.clone()]))?;
    let settings = Settings::of(project, &stack)?;
    let Some(folder) = settings.terrane.get("hcl.folder").and_then(Value::as_str) else {
        bail!("{stack} is not an HCL stack")
    };
    let (root, name) = (project.root.canonicalize()?, request.name.unwrap_or(stack.name()));
    let (folder, extra) =
        (root.join(folder).canonicalize()?, Vec::from_iter(settings.texts("hcl.files").map(|file| root.join(file))));
    let source = Source::read(&folder, &extra)?;

    // Only what the live tree lacks is added to it. The values of like stacks help to choose the settings' types.
    let mut added = terrane_convert::variables_of(&folder, &extra)?;
    added.retain(|key, _| !settings.variables.contains(key));
    if !source.root().variables.contains_key(WORKSPACE) {
        let workspace = settings.terrane.get("hcl.workspace").cloned();
        added.insert(WORKSPACE.to_owned(), workspace.unwrap_or_else(|| "default".into()));
    }
    let alike = fleet.paths().filter(|other| other.name() == stack.name() && fleet.entry(other).is_hcl_stack());
    let values = [added].into_iter().chain(alike.map(|other| fleet.entry(other).settings.clone())).collect();
    let mut job = Job { name: name.to_owned(), values, root, ..settings.job(extra) };
    let mut libraries = Libraries::new(workspace, fetcher);
    let conversion = libraries.convert_with(&source, &mut job, request.components)?;

    if !request.copy_ignored {
        ignored::check(&source, &terrane_hcl::variables_files(&folder, &job.extra_files)?, &conversion.values[..1])?;
    }

    let mut file = LiveFile::read(fleet.live.join(format!("{stack}.toml")))?;
    conversion.values[0].iter().for_each(|(key, value)| file.set(&[key], value));
    file.remove(&["terrane"], "hcl");
    if LiveFile::shared_with(&fleet.live, &stack)?.iter().any(|layer| layer.has(&["terrane", "hcl"])) {
        file.unset("terrane.hcl");
    }
    if name != stack.name() {
        file.set(&["terrane", "blueprint"], &name.into());
    }
    let steps = keep_behaviour(&mut file, &source, &job, &|name| {
        settings.terrane.contains_key(&format!("providers.{name}.version"))
    })?;

    let plan = |fleet: Fleet, what: &str| {
        fleet.check_synth_errors(&Stacks::from([stack.clone()]))?;
        let engine = Engine::new(&fleet, request.engine, "convert")?;
        fetcher
            .step(&format!("plan the {what}"), || Changes::of(&engine, &stack))
            .with_context(|| format!("cannot plan the {what}"))
    };
    let (package, lock) = (Package::find(workspace)?, fleet.home.join("stacks.lock"));
    let mut before = plan(fleet, "HCL")?;
    let is_new = !package.registers(name)?;
    let (code, proof) = Edits::or_undo(&workspace.root, |edits| {
        edits.remember(&lock)?;
        file.save(edits)?;
        let code =
            is_new.then(|| package.add(name, (&source, &conversion), &libraries, workspace, edits)).transpose()?;
        let differences = Fleet::lock(project).and_then(|fleet| plan(fleet, "Rust")).map(|after| {
            // A blueprint that exists may have components, whatever this run was asked for.
            let components = source.calls().into_iter().filter(|call| !after.has_module(&call.name));
            components.for_each(|call| before.move_out_of(&call.name));
            before.differences(&after)
        });
        let problem = match differences {
            Ok(differences) if differences.is_empty() && !package.is_made_from(name, &source)? => format!(
                "the blueprint `{name}` was not made from this stack's HCL. The plans are the same, but they do not show \
                 `lifecycle`, provisioners or blocks that are turned off. For a blueprint of its own, give another --name"
            ),
            Ok(differences) if differences.is_empty() => return Ok((code, Ok(()))),
            Ok(differences) => format!("the plans differ:\n{}", indent(&differences.join("\n"), "  ")),
            Err(error) => format!("{error:#}"),
        };
        if !request.keep {
            refuse!("{}\nTo keep the Rust and correct it by hand, add --keep", problem.trim_end());
        }
        Ok((code, Err(problem)))
    })?;

    let mut text = match &code {
        Some(code) => format!(
            "{}{}\nWrote {}.\n",
            report::findings(&conversion),
            report::kept_files(&conversion),
            files::display(code)
        ),
        None => format!("The project already has the blueprint `{name}`.\n"),
    };
    text += &format!("{} now uses the blueprint.\n", files::display(&file.path));
    text.extend(steps.iter().map(|step| format!("{step}\n")));
    match proof {
        Ok(()) => {
            Ok(text + &format!("The Rust plans the same as the HCL. That is {}.\n", counted(before.len(), "block")))
        }
        Err(problem) => {
            console::print(text);
            refuse!("do not apply it yet, because {problem}")
        }
    }
}

impl Settings {
    fn of(project: &Project, stack: &StackPath) -> Result<Self> {
        let output = project.query(&["--explain", stack], Stdio::null())?;
        ensure!(output.status.success(), "synth failed:\n{}", String::from_utf8_lossy(&output.stderr).trim());
        let all: Vec<Explained> =
            serde_json::from_slice(&output.stdout).context("cannot parse what `synth --explain` printed")?;
        let mut settings = Self::default();
        for Explained { key, values } in all {
            let Some(given) = values.into_iter().next().filter(|given| !given.value.is_null()) else { continue };
            match key.strip_prefix("terrane.") {
                Some(key) => _ = settings.terrane.insert(key.to_owned(), given.value),
                None if given.origin.contains(".toml:") => {
                    settings.variables.extend(key.split('.').next().map(str::to_owned))
                }
                None => {}
            }
        }
        Ok(settings)
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.terrane.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The keys below `table`, with their text.
    fn below(&self, table: &'static str) -> impl Iterator<Item = (&str, String)> {
        self.terrane.iter().filter_map(move |(key, value)| {
            Some((key.strip_prefix(table)?, value.as_str().unwrap_or_default().to_owned()))
        })
    }

    fn job(&self, extra_files: Vec<PathBuf>) -> Job {
        let mut job = Job { extra_files, is_stack: true, ..Job::default() };
        job.public.extend(self.variables.iter().cloned());
        job.imports.extend(self.below("hcl.imports.").map(|(name, from)| (name.to_owned(), from)));
        for (key, constraint) in self.below("hcl.exports.") {
            let (contract, field) = key.split_once('.').unwrap_or_default();
            job.exports.entry(contract.to_owned()).or_default().insert(field.to_owned(), constraint);
        }
        job.inheriting_aliases.extend(self.texts("hcl.inheriting_aliases").map(str::to_owned));
        job
    }
}
