//! The copy of a folder, and of what it reaches outside itself.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use terrane_common::paths::{clean, portable, relative};
use terrane_hcl::{Edit, Reach};

use super::Making;
use crate::{
    Error, Result,
    adopt::mirror::Mirror,
    content::{Content, Copies, Purpose},
};

/// Holds what is outside the folder, as it is laid out in the project.
const OUTSIDE: &str = "_outside";

impl Making<'_> {
    pub(super) fn files(&mut self) -> Result<()> {
        let (tree, settings, paths) = (&self.read.tree, &self.folder.settings, &self.folder.paths);
        self.refuse_twins()?;
        let reaches = tree.reaches().map_err(|error| self.folder.error(&error, self.stack.slot()))?;
        let targets = reaches.iter().map(|reach| &reach.target).chain(&settings.include);
        let outside = targets.filter(|target| !target.starts_with(&settings.folder));
        let mirror = Mirror::new(&paths.root, outside.map(PathBuf::as_path), OUTSIDE);
        let place =
            |path: &Path| path.strip_prefix(&settings.folder).map_or_else(|_| mirror.place(path), Path::to_owned);

        // What is added first stays, so extra files go before the folder.
        let mut copies = Copies::new(Purpose::Terraform, self.stack.fleet());
        for (index, file) in settings.files.iter().enumerate() {
            let name = file.file_name().unwrap_or_default();
            if terrane_hcl::is_variables_file(&name.to_string_lossy()) {
                continue;
            }
            let error = |problem| self.error(&format!("files.{index}"), problem);
            if settings.files[..index].iter().any(|earlier| earlier != file && earlier.file_name() == Some(name)) {
                let problem = format!("two of `terrane.hcl.files` are called `{}`", name.display());
                return Err(error(problem).help("only one could be used; rename the other, or take it out"));
            }
            copies.add(file, name.as_ref()).map_err(error)?;
        }
        copies.add(&settings.folder, Path::new("")).map_err(|problem| self.error("folder", problem))?;
        for path in &settings.include {
            copies.add(path, &place(path)).map_err(|problem| self.error("include", problem))?;
        }
        let mut copied = HashSet::new();
        for Reach { module, file, bytes, place: line, is_from_module, target } in &reaches {
            let error = |message| Error::at(self.folder.place(line), message);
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
                self.edits[*module].push(Edit {
                    file: *file,
                    bytes: bytes.clone(),
                    text: format!("./{}", portable(&way)),
                });
            }
        }

        for (module, edits) in tree.modules.iter().zip(&self.edits) {
            for (index, file) in module.files.iter().enumerate() {
                let text = file.edited(0..file.text.len(), edits.iter().filter(|edit| edit.file == index));
                let name = portable(&place(&module.folder).join(file.path.file_name().unwrap_or_default()));
                copies.files.remove(&name);
                copies.files.insert(free_name(name), Content::file(text));
            }
        }
        self.stack.contents().files.extend(copies.files);
        Ok(())
    }

    /// Each engine reads only one of `x.tf` and `x.tofu`, but the generated JSON must serve both.
    fn refuse_twins(&self) -> Result<()> {
        let files = &self.read.tree.root().files;
        let names: Vec<_> =
            files.iter().map(|file| file.path.file_name().unwrap_or_default().to_string_lossy()).collect();
        let all: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
        for (file, name) in files.iter().zip(&names).filter(|(_, name)| name.contains(".tofu")) {
            if let Some(twin) = all.get(&*name.replace(".tofu", ".tf")) {
                let message = format!("OpenTofu reads this file, and Terraform `{twin}` in its place");
                return Err(Error::at(self.folder.place(&file.place(0)), message).help("keep the one for your engine"));
            }
        }
        Ok(())
    }
}

/// The generated JSON has one of these names, and OpenTofu would read the other in its place.
fn free_name(name: String) -> String {
    if ["main.tf.json", "main.tofu.json"].contains(&name.as_str()) { name.replace("main.", "main.own.") } else { name }
}
