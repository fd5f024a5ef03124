//! `synth --check-plan`.

use std::path::{Path, PathBuf};

use super::{build, load::load, options::Options, program::Program};
use crate::{
    Errors,
    plan_check::{PlanCheck, SourceFacts},
};

/// Checks the plan in `file`, of the stack at `path`, against the policies.
pub(crate) fn check_plan(program: Program, options: &Options, path: &str, file: &Path) -> Result<(), Errors> {
    let fleet = load(program, options)?;
    let (spec, built) = build::alone(&fleet, path, false)?;
    let folder =
        &fleet.paths.out.join(path).components().chain(Path::new(spec.workdir()).components()).collect::<PathBuf>();
    let data = &options.data_dir.clone().unwrap_or_else(|| folder.join(".terraform"));
    let check = PlanCheck {
        settings: spec,
        stack: &built.stack,
        files: &built.files,
        folder,
        data,
        locate: &|_, _| None,
        check_inputs: &|_| Ok(()),
    };
    let policies = &fleet.program.conventions.policies;
    let findings = match spec.blueprint.as_ref().map(|blueprint| &blueprint.builder) {
        #[cfg(feature = "hcl")]
        Some(super::program::Builder::Hcl(hcl)) => {
            let stack = crate::authoring::Stack::new(spec.settings.clone(), fleet.context(false));
            let check = PlanCheck {
                locate: &|calls, address| hcl.location_of(calls, address),
                check_inputs: &|inputs| crate::hcl_stack::check_planned_paths(hcl, &stack, inputs),
                ..check
            };
            check.run(file, crate::hcl_stack::source_facts(hcl, folder, data), policies)
        }
        _ => check.run(file, SourceFacts::default(), policies),
    };
    Errors::of(Some(&spec.site.path), findings?).into_result()
}
