//! The steps from a folder to a stack.

use super::{
    contracts, files,
    folder::HclFolder,
    imports, path_values, providers,
    root::{OtherStacks, Root},
    state, variables, workspace,
};
use crate::{Error, Result, authoring::Stack, files::engine_may_write, passes::ExistingHcl, plan_check::Input};

/// Adds the folder's files, variables and contracts to `stack`, and returns what the folder declares itself.
pub(crate) fn add_to(folder: &HclFolder, stack: &Stack, others: &OtherStacks<'_>) -> Result<ExistingHcl> {
    let read = folder.read().map_err(|error| folder.error(error, stack.settings()))?;
    let mut edits = vec![Vec::new(); read.tree.modules.len()];
    edits[0].clone_from(&read.tree.root().without_settings);
    let mut root = Root { folder, read, stack, others, edits };
    state::abandoned_state(&root).into_iter().for_each(|error| stack.report(error));
    let requirements = providers::requirements(read, &stack.config);
    let copied = files::copy(&root, &[])?;
    stack.settings().workdir.get_or_init(|| copied.workdir.clone());
    if stack.config.retired {
        retire(&root, copied);
        return Ok(ExistingHcl { requirements, ..ExistingHcl::default() });
    }
    variables::write(&root);
    imports::import(&mut root);
    workspace::replace(&mut root);
    state::read_in_place(&mut root);
    imports::keep_validations(&root);
    copied.edited(&root).into_iter().for_each(|(name, content)| stack.add_file(name, content));
    let mut locals = contracts::export(&root);
    let configurations = providers::configurations(&root, &mut locals);
    providers::guard_modules(&root);

    let module = read.tree.root();
    locals.extend(module.local_names().map(|name| format!("local.{name}")));
    let sensitive = module.outputs.iter().filter(|(_, output)| output.sensitive);
    Ok(ExistingHcl {
        requirements,
        configurations,
        declared: module.blocks().map(|(address, place)| (address, folder.location(place))).collect(),
        locals,
        sensitive_outputs: sensitive.map(|(name, _)| format!("output.{name}")).collect(),
        variables: variables::given_at_plan(&root),
        protected: read.tree.protected_resources(),
        remote_modules: read.tree.unread_calls(),
        resources: module.resources.values().filter(|own| own.kind == "resource").count(),
    })
}

/// Fails if one of a plan's `inputs` is a path to something that synth has not copied. The plan would be wrong.
pub(crate) fn check_planned_paths(folder: &HclFolder, stack: &Stack, inputs: &[Input<'_>]) -> Result<()> {
    let read = folder.read().map_err(|error| folder.error(error, stack.settings()))?;
    if !files::may_miss_files(&read.tree) {
        return Ok(());
    }
    // What is copied does not depend on other stacks.
    let others = &OtherStacks { any: &|_| false, declare: &|_| false };
    files::copy(&Root { folder, read, stack, others, edits: Vec::new() }, &path_values::of_plan(inputs)).map(drop)
}

/// Copies no configuration, but still the files that a provider may read while it destroys what was made from them.
fn retire(root: &Root<'_>, copied: files::Copied) {
    let copies = copied.edited(root).into_iter().filter(|(name, _)| name.contains('/') || engine_may_write(name));
    copies.for_each(|(name, content)| root.stack.add_file(name, content));
    let mut configurations = root.read.tree.modules.iter().flat_map(|module| module.configurations.values());
    if let Some(own) = configurations.find(|own| !own.arguments.is_empty()) {
        let message = "the stack cannot be retired, since its resources need this provider block";
        let help = "take out `terrane.retired`, and run `terrane retire` on it";
        root.stack.report(Error::at(root.folder.location(&own.place), message).help(help));
    }
}
