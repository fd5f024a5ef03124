//! The copy of a folder and of what it reaches, each at its own place among the others.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use terrane_common::{
    manifest::VERSION_FILES,
    paths::{clean, portable, relative},
};
use terrane_hcl::{Module, Place, Reach, Tree};

use super::{
    path_values::{self, PathValue},
    root::Root,
};
use crate::{
    Error, Result,
    files::{Content, Copies, Files, Purpose},
    manifest::{METADATA_FILE, UNTYPED_FILE},
};

/// The names that the generated configuration can have.
const GENERATED: [&str; 4] = ["main.tf.json", "terrane.tf", UNTYPED_FILE, METADATA_FILE];

/// The files, by their paths from the folder. Their configuration is not edited yet.
pub(super) struct Copied {
    files: HashMap<String, Content>,
    /// The folder's path from the highest folder that the copy needs.
    pub workdir: String,
}

/// Fails if one of the `planned` values, which synth did not have, names something that the copy lacks.
pub(super) fn copy(root: &Root<'_>, planned: &[PathValue]) -> Result<Copied> {
    let (tree, settings, project) = (&root.read.tree, &root.folder.settings, &root.folder.paths.root);
    let folder = &tree.root().folder;
    refuse_twins(root)?;

    // What is added first stays, so extra files go before the folder.
    let mut copies = root.stack.context().copies(Purpose::Terraform);
    for (index, file) in settings.files.iter().enumerate() {
        let name = file.file_name().unwrap_or_default();
        if terrane_hcl::is_variables_file(&name.to_string_lossy()) {
            continue;
        }
        let error = |problem| root.error(&format!("files.{index}"), problem);
        if settings.files[..index].iter().any(|earlier| earlier != file && earlier.file_name() == Some(name)) {
            let problem = format!("two of `terrane.hcl.files` are called `{}`", name.display());
            return Err(error(problem).help("only one could be used; rename the other, or take it out"));
        }
        copies.add(file, name.as_ref()).map_err(error)?;
    }
    copies.keep_places(folder);
    copies.add_in_place(folder).map_err(|problem| root.error("folder", problem))?;
    for path in &settings.include {
        copies.add_in_place(path).map_err(|problem| root.error("include", problem))?;
    }
    for path in settings.include_for.values().flatten() {
        copies.add_in_place(path).map_err(|problem| root.error("include_for", problem))?;
    }
    let between = folder.ancestors().skip(1).take_while(|outer| !project.starts_with(outer));
    for file in between.flat_map(|outer| VERSION_FILES.map(|name| outer.join(name))).filter(|file| file.is_file()) {
        copies.add_in_place(&file).map_err(|problem| root.error("folder", problem))?;
    }
    let values = path_values::of_variables(root);
    let reaches = copy_what_is_reached(root, &values, planned, &mut copies)?;
    if let Some(name) = copies.files.keys().filter(|name| is_replaced(name)).min() {
        let message = format!("`{name}` cannot be copied, since the engine would take its values over the live tree's");
        let error = match reaches.iter().find(|reach| reach.target == folder.join(name)) {
            Some(reach) => Error::at(root.folder.location(&reach.place), message),
            None => root.error("include", message),
        };
        return Err(error.help("move what is read from it to a file of another name"));
    }
    for reach in reaches.iter().chain(&possible_listings(tree, &values, planned)).filter(|reach| reach.is_listing()) {
        check_listing(root, reach, &copies)?;
    }

    // The folder keeps its name, even if it is the project's root.
    let mut top = folder.parent().unwrap_or(folder).to_owned();
    for path in reaches.iter().map(|reach| &*reach.top).chain([project, copies.top()]) {
        while !path.starts_with(&top) && top.pop() {}
    }
    Ok(Copied { files: copies.files, workdir: portable(folder.strip_prefix(&top).unwrap_or(folder)) })
}

impl Copied {
    /// The files, with the edits of `root` made. A configuration file is never a link, since each module edits its own.
    pub fn edited(mut self, root: &Root<'_>) -> Files {
        let tree = &root.read.tree;
        let mut configurations = tree.root().configurations.values();
        let has_late_provider = configurations.any(|own| is_late_override(&tree.root().files[own.last_file]));
        for (module, edits) in tree.modules.iter().zip(&root.edits) {
            for (index, file) in module.files.iter().enumerate() {
                let text = file.edited(0..file.text.len(), edits.iter().filter(|edit| edit.file == index));
                let path = module.folder.join(file.path.file_name().unwrap_or_default());
                let name = portable(&relative(&path, &tree.root().folder));
                self.files.remove(&name);
                let is_moved_up = module.folder == tree.root().folder && has_late_provider && is_late_override(file);
                self.files
                    .insert(if is_moved_up { format!("terrane.{name}") } else { free_name(name) }, Content::file(text));
            }
        }
        self.files.into_iter().collect()
    }
}

/// Whether a missing file could go unnoticed, since the folder has a lookup that allows it, or a remote module may have.
pub(super) fn may_miss_files(tree: &Tree) -> bool {
    tree.lenient_lookup().is_some() || !tree.is_whole()
}

fn possible_listings(tree: &Tree, values: &[PathValue], planned: &[PathValue]) -> Vec<Reach> {
    let values = values.iter().chain(planned);
    tree.possible_listings(&mut values.flat_map(|value| value.names.iter().map(|name| (&**name, &*value.text))))
}

/// Copies what the code names, then what `values` name, and then what the copied data files name.
fn copy_what_is_reached(
    root: &Root<'_>,
    values: &[PathValue],
    planned: &[PathValue],
    copies: &mut Copies<'_>,
) -> Result<Vec<Reach>> {
    let tree = &root.read.tree;
    let (in_code, computed, lenient) = (tree.reaches(), tree.computed_lookup(), tree.lenient_lookup());
    in_code.iter().try_for_each(|reach| copy_target(root, reach, computed.as_ref(), copies))?;

    // A value may follow `path.module`, or any other start of a path.
    let continued = in_code.iter().filter(|reach| reach.is_continued && lenient.is_some()).map(|reach| &*reach.target);
    let mut bases = Vec::from_iter(tree.modules.iter().map(|module| &*module.folder).chain(continued));
    bases.sort();
    bases.dedup();
    let by_patterns = |planned| possible_listings(tree, values, planned).into_iter().filter(|it| it.is_by_pattern);
    let mut in_values = path_values::reaches(values, &bases);
    in_values.extend(by_patterns(&[]));
    in_values.iter().try_for_each(|reach| copy_target(root, reach, lenient.as_ref(), copies))?;

    let mut in_files = Vec::new();
    for (name, content) in copies.files.iter().filter(|_| tree.reads_files() && may_miss_files(tree)) {
        let file = clean(tree.root().folder.join(name));
        // A bare `..` in a file that the code does not name is most likely for another tool.
        let is_read = || in_code.iter().any(|reach| reach.target == file);
        let reaches = path_values::reaches(&path_values::of_file(&file, content), &bases);
        in_files.extend(reaches.into_iter().filter(|reach| !reach.is_doubtful || is_read()));
    }
    // The same input then always gives the same error.
    in_files.sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    in_files.iter().try_for_each(|reach| copy_target(root, reach, lenient.as_ref(), copies))?;

    let in_plan = (!planned.is_empty()).then(|| by_patterns(planned)).into_iter().flatten();
    for reach in path_values::reaches(planned, &bases).into_iter().chain(in_plan) {
        let before = copies.files.len();
        copy_target(root, &reach, lenient.as_ref(), copies)?;
        if copies.files.len() > before {
            let target = root.folder.shown(&reach.target);
            let message = format!("in this plan, this names `{target}`, which the copy of the folder does not have");
            let error = Error::at(root.folder.location(&reach.place), message);
            return Err(error.help(format!("add `{target}` to `terrane.hcl.include`, and plan again")));
        }
    }
    in_values.extend(in_code.into_iter().chain(in_files));
    Ok(in_values)
}

/// `lookup` is where a file that the copy lacks could go unnoticed.
fn copy_target(root: &Root<'_>, reach: &Reach, lookup: Option<&Place>, copies: &mut Copies<'_>) -> Result<()> {
    let (tree, target) = (&root.read.tree, &reach.target);
    let error = |message: &str| Error::at(root.folder.location(&reach.place), message);
    let is_module = tree.modules.iter().any(|module| module.folder == *target);
    if !is_module && (reach.is_doubtful || root.folder.paths.root.starts_with(target)) {
        let error = match (reach.is_doubtful, lookup) {
            _ if !root.folder.settings.include.is_empty() => return Ok(()),
            (true, None) => return Ok(()),
            (true, Some(lookup)) => error("a path may be computed from this, so synth cannot tell what to copy")
                .see(root.folder.location(lookup), "this would not find a file that is left out"),
            (false, _) => error("this path is computed from the whole project, so synth cannot tell what to copy"),
        };
        return Err(error.help("list the files or folders in `terrane.hcl.include`"));
    }
    // Another state is read where it is.
    let reads_state = |module: &Module| module.files.iter().any(|file| !file.state_paths(module, module).is_empty());
    if target.extension().is_some_and(|end| end == "tfstate")
        && tree.lenient_lookup().is_none()
        && tree.modules.iter().any(reads_state)
    {
        return Ok(());
    }
    // Each copy has a data folder of its own.
    if target.exists() && !target.iter().any(|step| step == ".terraform") {
        copies.add_in_place(target).map_err(|problem| error(&problem))?;
    }
    Ok(())
}

/// Fails if a `fileset` or an archive would have other files in the copy than in the folder.
fn check_listing(root: &Root<'_>, reach: &Reach, copies: &Copies<'_>) -> Result<()> {
    let error = |message: String| Error::at(root.folder.location(&reach.place), message);
    let folder = &root.read.tree.root().folder;
    let mut generated = GENERATED.into_iter().chain(["terraform.tfvars.json"]);
    if let Some(name) = generated.find(|name| reach.lists(&folder.join(name))) {
        let message = format!("this would also list `{name}`, which synth can write in the copy of the folder");
        return Err(error(message)
            .help("narrow the pattern or exclude that name, or move the files that it is for to a subfolder"));
    }
    // The files that were left out go by their real paths.
    let real = terrane_common::paths::resolve(&reach.target);
    let is_listed = |file: &Path| file.strip_prefix(&real).is_ok_and(|name| reach.lists(&reach.target.join(name)));
    match copies.left_out_of(&real).into_iter().find(|file| is_listed(file)) {
        Some(file) => Err(error(format!("this lists `{}`, which is not copied", root.folder.shown(&file))).help(
            "move that file, narrow the pattern or exclude the file; if the file holds no secret, list it in `terrane.hcl.include`",
        )),
        None => Ok(()),
    }
}

/// Each engine reads only one of `x.tf` and `x.tofu`, but the generated JSON must serve both.
fn refuse_twins(root: &Root<'_>) -> Result<()> {
    let files = &root.read.tree.root().files;
    let names: Vec<_> = files.iter().map(|file| file.path.file_name().unwrap_or_default().to_string_lossy()).collect();
    let all: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
    for (file, name) in files.iter().zip(&names).filter(|(_, name)| name.contains(".tofu")) {
        if let Some(twin) = all.get(&*name.replace(".tofu", ".tf")) {
            let message = format!("OpenTofu reads this file, and Terraform `{twin}` in its place");
            return Err(Error::at(root.folder.location(&file.place(0)), message).help("keep the one for your engine"));
        }
    }
    Ok(())
}

/// Whether the engine reads a file of this name unasked, and synth gives it the values in force instead.
fn is_replaced(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || (name.ends_with(".auto.tfvars") && !name.contains('/'))
}

/// Whether the engine would apply this override file after the one that has the live tree's provider settings.
fn is_late_override(file: &terrane_hcl::File) -> bool {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    name.contains("_override.t") && &*name >= "terrane_override"
}

/// Another name for a file that has that of a generated one, or that OpenTofu would read in its place.
fn free_name(name: String) -> String {
    if GENERATED.contains(&name.replace(".tofu", ".tf").as_str()) { name.replacen('.', ".own.", 1) } else { name }
}
