//! Keeps a secret that has lost its mark from the stacks that read another's outputs.
//!
//! The `output` of a `terraform_data` is never sensitive, and not known before the apply. So only the state tells for
//! certain whether an output holds its secret.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use anyhow::Result;
use terrane_common::{StackPath, manifest::UNTYPED_FILE};

use crate::{
    engine::{
        State, Workdir, backend, metadata,
        stored_secrets::{COPYING_TYPE, CopiedSecrets},
    },
    project::Fleet,
    support::{exit::refuse, files, interrupt},
};

/// What is wrong with a state. The first thread to need it fills it in while the others wait.
type Finding = Arc<OnceLock<Option<String>>>;

/// Reads each producer's state once, however many stacks import from it.
#[derive(Default)]
pub struct ExportedSecrets(Mutex<BTreeMap<StackPath, Finding>>);

impl ExportedSecrets {
    /// Refuses to plan `reader` if it would copy a secret.
    pub fn check(&self, reader: &Workdir) -> Result<()> {
        let fleet = reader.engine.fleet;
        for producer in fleet.dependencies(&reader.stack) {
            let (backend, finding) = (fleet.backend(&producer)?, self.finding_of(&producer));
            let read = || {
                backend::read_state(reader, &backend).inspect_err(|error| {
                    // A reader may be allowed to see only the outputs. The producer's own apply has made this check.
                    reader.log(&format!("cannot look for secrets in the state of {producer}: {error:#}"));
                })
            };
            let finding = finding.get_or_init(|| may_leak(fleet, &producer).then(|| leak(&read().ok()?))?);
            interrupt::check()?;
            if let Some(leak) = finding {
                refuse!("it reads {producer}, where {leak}");
            }
        }
        Ok(())
    }

    fn finding_of(&self, producer: &StackPath) -> Finding {
        self.0.lock().unwrap().entry(producer.clone()).or_default().clone()
    }
}

/// Why no stack may read this one, which has just been applied.
pub fn after_apply(workdir: &Workdir) -> Result<Option<String>> {
    if workdir.entry.exports.is_empty() || !may_leak(workdir.engine.fleet, &workdir.stack) {
        return Ok(None);
    }
    let state = interrupt::ignoring(|| backend::read_own_state(workdir))?;
    Ok(leak(&state).map(|leak| format!("it was applied, but {leak}")))
}

fn may_leak(fleet: &Fleet, stack: &StackPath) -> bool {
    let entry = fleet.entry(stack);
    let generated = entry.files.iter().map(String::as_str).filter(|name| *name == UNTYPED_FILE);
    let has_type = |name| files::read_text(&fleet.dir(stack).join(name)).map_or(true, |it| it.contains(COPYING_TYPE));
    entry.check_plan || generated.chain([entry.config_file()]).any(has_type)
}

fn leak(state: &State) -> Option<String> {
    let copied = CopiedSecrets::of(state);
    state.outputs.iter().filter(|(name, _)| !metadata::ALL.contains(&name.as_str())).find_map(|(name, output)| {
        // What another type seems to have copied is often no secret, such as a parameter's value that is also in its name.
        let source = copied.sources_in(&output["value"]).find(|source| source.r#type == COPYING_TYPE)?;
        Some(format!(
            "the output `{name}` holds a secret from {}, and every reader would get a plain copy. Take it out of the \
             outputs, and apply that. If it is no secret, wrap it in `nonsensitive(…)` in that resource's `input`",
            source.address()
        ))
    })
}
