//! Builds one stack: runs its blueprint, its extensions and the passes.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use super::{
    fleet::{Fleet, StackSpec},
    program::Builder,
};
use crate::{
    Error, Errors, Result,
    authoring::{Context, Draft, Stack},
    files::Files,
    live::settings,
    passes::{self, ExistingHcl, FinishedStack, Inputs},
};

/// A stack that has passed every check that needs no other stack.
pub(super) struct BuiltStack {
    pub stack: FinishedStack,
    /// The files that go beside its configuration.
    pub files: Files,
    pub existing: ExistingHcl,
}

pub(super) fn build(fleet: &Fleet, context: &Arc<Context>, spec: &StackSpec) -> Result<BuiltStack, Vec<Error>> {
    let build = || {
        let (draft, existing) = draft(fleet, context, spec).map_err(|errors| match spec.site.config.retired {
            true => {
                let why = "keep its code and settings until the stack is destroyed, since they may configure providers";
                errors.into_iter().map(|error| error.see(spec.location_of("terrane.retired"), why)).collect()
            }
            false => errors,
        })?;
        let (conventions, earlier_providers) = (&fleet.program.conventions, &spec.earlier_providers);
        let inputs = Inputs { settings: spec, context, conventions, existing: &existing, earlier_providers };
        let (stack, files) = passes::run(draft, &inputs)?;
        Ok(BuiltStack { stack, files, existing })
    };
    // The panic hook has printed the message and its line.
    panic::catch_unwind(AssertUnwindSafe(build))
        .unwrap_or_else(|_| Err(vec![Error::at(spec.call, "building the stack panicked")]))
}

/// Builds only the stack that the user named. `trusts_imports` is as for [`Fleet::context`].
pub(super) fn alone<'a>(
    fleet: &'a Fleet,
    path: &str,
    trusts_imports: bool,
) -> Result<(&'a StackSpec, BuiltStack), Errors> {
    let spec = &fleet.stacks[fleet.index_of(path)?];
    let built = build(fleet, &fleet.context(trusts_imports), spec);
    Ok((spec, built.map_err(|errors| Errors::of(Some(&spec.site.path), errors))?))
}

fn draft(fleet: &Fleet, context: &Arc<Context>, spec: &StackSpec) -> Result<(Draft, ExistingHcl), Vec<Error>> {
    let stack = Stack::new(spec.settings.clone(), context.clone());
    let in_rust = |built: Result<()>| built.map(|()| ExistingHcl::default());
    let built = match spec.blueprint.as_ref().map(|blueprint| &blueprint.builder) {
        None => return Ok(Default::default()),
        Some(Builder::Settings(schema, load)) => {
            in_rust(settings::load(spec.merged(Some(schema)), schema, &[], load)?(&stack))
        }
        Some(Builder::Value(build)) => {
            for (key, given) in spec.merged(None).entries() {
                let error = Error::at(&given.location, format!("unknown setting `{key}`"));
                stack.report(error.see(spec.call, "the stack is a Rust value, so files can set only `[terrane]`"));
            }
            in_rust(build(&stack))
        }
        #[cfg(feature = "hcl")]
        Some(Builder::Hcl(folder)) => {
            let others = crate::hcl_stack::OtherStacks {
                any: &|test| fleet.stacks.iter().any(|other| test(other)),
                declare: &|name| fleet.folders.declare(name),
            };
            crate::hcl_stack::add_to(folder, &stack, &others)
        }
    };
    let mut extensions = fleet.program.extensions.iter().filter(|(selector, ..)| selector.matches(spec.site.path()));
    let built = built.and_then(|existing| extensions.try_for_each(|(_, extend, _)| extend(&stack)).map(|()| existing));
    let mut draft = stack.into_draft();
    match built {
        Ok(existing) => Ok((draft, existing)),
        Err(error) => {
            draft.errors.push(error);
            Err(draft.errors)
        }
    }
}
