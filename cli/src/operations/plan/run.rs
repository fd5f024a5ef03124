//! Runs one plan, and checks it against the policies.

use std::{
    io::{Seek, Write},
    path::Path,
};

use anyhow::Result;

use super::{collector::MessageCollector, metadata_changes::MetadataChanges};
use crate::{
    engine::{
        Workdir,
        changes::Changes,
        diagnostic::{Diagnostic, EngineFailure},
        stored_secrets,
    },
    support::{exit::refuse, files, interrupt},
};

/// Runs `plan`, saving it as `file`. Returns what it would do to resources and to Terrane's own outputs, and its warnings.
pub fn run_plan(workdir: &Workdir, file: &Path, args: &[&str]) -> Result<(Changes, MetadataChanges, Vec<Diagnostic>)> {
    // Saying `-refresh=true` overrules a TF_CLI_ARGS that turns it off.
    let mut command = workdir.command(&["plan", "-json", "-input=false", "-detailed-exitcode", "-refresh=true"]);
    command.arg(workdir.engine.lock_timeout()).args(args).arg("-out").arg(file);
    files::create_private_dir(file.parent().expect("a plan is in a folder"))?;
    let mut collector = MessageCollector::default();
    let finished = workdir.stream(command, |message| collector.take(message), stored_secrets::try_hide)?;
    if let Some(error) = finished.diagnostics.iter().find(|error| error.summary == "Provider configuration not present")
    {
        refuse!(
            "its state has resources that were made through a provider configuration that the code no longer has. \
             Put that alias or module back, with its blueprint and settings, until those resources are destroyed. \
             `terrane retire {}` destroys a whole stack with its code as it is.\n{}",
            workdir.stack,
            error.detail.lines().next().unwrap_or_default()
        );
    }
    let has_changes = finished.status.code() == Some(2) && !finished.diagnostics.iter().any(Diagnostic::is_error);
    let finished = if has_changes { finished } else { finished.success()? };
    files::restrict(file)?;
    let mut changes = collector.finish(has_changes, workdir.entry.retired || args.contains(&"-destroy"))?;
    let metadata_changes = MetadataChanges::take(&mut changes);
    Ok((changes, metadata_changes, finished.diagnostics))
}

pub fn check_policies(workdir: &Workdir, plan_json: &str) -> Result<()> {
    let fleet = workdir.engine.fleet;
    let mut input = tempfile::tempfile_in(fleet.private_path(""))?;
    input.write_all(plan_json.as_bytes())?;
    input.rewind()?;
    let data_dir = workdir.data_dir.to_string_lossy();
    let output = fleet.project.query(&["--check-plan", &workdir.stack, "-", "--data-dir", &data_dir], input.into())?;
    if output.status.success() {
        return Ok(());
    }
    interrupt::check()?;
    stored_secrets::try_hide(workdir);
    let findings = workdir.redact(String::from_utf8_lossy(&output.stderr).trim());
    workdir.log(&findings);
    Err(EngineFailure { diagnostics: vec![Diagnostic::error("the plan fails its checks".into(), &findings)] }.into())
}
