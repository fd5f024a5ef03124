//! The copy of a folder, and of what it reaches outside itself.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use terrane_common::paths::{clean, portable, relative};
use terrane_hcl::{Edit, Reach};

use super::root::Root;
use crate::{
    Error, Result,
    files::{Content, Files, Mirror, Purpose},
    manifest::UNTYPED_FILE,
};

/// Holds what is outside the folder, as it is laid out in the project.
const OUTSIDE: &str = "_outside";

pub(super) fn copy(root: &mut Root<'_>) -> Result<Files> {
    let (tree, settings, paths) = (&root.read.tree, &root.folder.settings, &root.folder.paths);
    refuse_twins(root)?;
    let reaches = tree.reaches().map_err(|error| root.folder.error(&error, root.stack.settings()))?;
    let targets = reaches.iter().map(|reach| &reach.target).chain(&settings.include);
    let outside = targets.filter(|target| !target.starts_with(&settings.folder));
    let mirror = Mirror::new(&paths.root, outside.map(PathBuf::as_path), OUTSIDE);
    let place = |path: &Path| path.strip_prefix(&settings.folder).map_or_else(|_| mirror.place(path), Path::to_owned);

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
    copies.add(&settings.folder, Path::new("")).map_err(|problem| root.error("folder", problem))?;
    for path in &settings.include {
        copies.add(path, &place(path)).map_err(|problem| root.error("include", problem))?;
    }
    let mut copied = HashSet::new();
    for Reach { module, file, bytes, place: line, is_from_module, target } in &reaches {
        let error = |message| Error::at(root.folder.location(line), message);
        if paths.root.starts_with(target) && tree.modules.iter().all(|module| module.folder != *target) {
            if settings.include.is_empty() {
                let message = "this path is computed from the whole project, so synth cannot tell what to copy";
                return Err(error(message.to_owned()).help("list the files or folders in `terrane.hcl.include`"));
            }
        } else if target.exists() && copied.insert(target) {
            copies.add(target, &place(target)).map_err(error)?;
        }
        let base = &tree.modules[if *is_from_module { *module } else { 0 }].folder;
        let way = relative(&Path::new("/").join(place(target)), &Path::new("/").join(place(base)));
        if way != clean(&tree.modules[*module].files[*file].text[bytes.clone()]) {
            root.edits[*module].push(Edit { file: *file, bytes: bytes.clone(), text: format!("./{}", portable(&way)) });
        }
    }

    for (module, edits) in tree.modules.iter().zip(&root.edits) {
        for (index, file) in module.files.iter().enumerate() {
            let text = file.edited(0..file.text.len(), edits.iter().filter(|edit| edit.file == index));
            let name = portable(&place(&module.folder).join(file.path.file_name().unwrap_or_default()));
            copies.files.remove(&name);
            copies.files.insert(free_name(name), Content::file(text));
        }
    }
    Ok(copies.files.into_iter().collect())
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

/// Another name for a file that has that of a generated one, or that OpenTofu would read in its place.
fn free_name(name: String) -> String {
    const GENERATED: [&str; 3] = ["main.tf.json", "terrane.tf", UNTYPED_FILE];
    if GENERATED.contains(&name.replace(".tofu", ".tf").as_str()) { name.replacen('.', ".own.", 1) } else { name }
}
