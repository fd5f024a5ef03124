//! The engine's own diff of a plan.

use std::path::Path;

use anyhow::Result;
use terrane_common::StackPath;

use super::{
    json::PlanJson,
    saved::{self, Saved},
};
use crate::{
    engine::{Engine, Outcomes, Workdir, copies, init, metadata, runner, stored_secrets},
    project::{Fleet, Stacks},
    support::text::indent,
};

/// Whether `terrane plan` has saved a plan of the stack.
pub fn is_saved(fleet: &Fleet, stack: &StackPath) -> Result<bool> {
    Ok(matches!(Saved::read(fleet, stack)?, Some(Saved::Plan(_))))
}

/// Prints the diff of the plans of `stacks`. Returns the outcomes of those for which that failed.
pub fn show(engine: &Engine, stacks: &Stacks, print: fn(String)) -> Outcomes {
    let (texts, mut outcomes) = runner::collect(engine, "show", stacks, |workdir| {
        // The values are needed only in order to hide them.
        workdir.load_variables()?;
        init::with_backend(workdir)?;
        of(workdir, &saved::plan_file(engine.fleet, &workdir.stack), None)
    });
    texts.into_values().for_each(print);
    outcomes.retain(|_, outcome| !outcome.status.is_success());
    outcomes
}

/// The diff of the plan in `file`, under the stack's name. `json` is that plan, if the caller has read it already.
pub fn of(workdir: &Workdir, file: &Path, json: Option<&PlanJson>) -> Result<String> {
    let text = workdir.output(&["show", "-no-color", &file.to_string_lossy()])?;
    // The engine marks an old or encoded secret as sensitive only where it was set, and not where a provider copied it.
    // The diff has `->` wherever it shows an old value.
    stored_secrets::hide(workdir)?;
    if !workdir.secrets.sensitive().is_empty() || text.contains("->") || !copies::uses(workdir)?.is_empty() {
        let json = match json {
            Some(json) => json,
            None => &PlanJson::of(workdir, file)?,
        };
        let outputs = copies::secret_outputs(workdir, &json.marks(), json.output_changes.keys())?;
        let outputs = outputs
            .into_iter()
            .filter(|name| !metadata::ALL.contains(&name.as_str()))
            .map(|name| &json.output_changes[name]);
        let derived = outputs.flat_map(|change| [&change["before"], &change["after"]]);
        workdir.hide_marked(&Vec::from_iter(json.sensitive_values().into_iter().chain(derived).cloned()));
    }
    let text = workdir.redact(&text);
    Ok(format!("{}\n{}", workdir.stack, indent(text.trim(), "  ")))
}
