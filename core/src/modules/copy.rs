//! The copies of local modules in a stack's folder.

use std::path::Path;

use terrane_common::paths::{clean, portable};

use crate::{
    files::{Copies, Mirror},
    live::StackSettings,
    schema::ModuleInfo,
};

/// The folder, in a stack's, that they go to.
pub(crate) const COPIES: &str = "_modules";

/// Copies a local module, and returns the source that leads to the copy.
pub(super) fn copy(
    info: &ModuleInfo,
    name: &str,
    copies: &mut Copies<'_>,
    root: &Path,
    settings: &StackSettings,
) -> Result<String, String> {
    // The program may have been built in another checkout. Only another project's bindings are not in this one.
    let package = Path::new(info.package);
    let here = root.join("bindings").join(package.file_name().unwrap_or_default());
    let [built, here] = [package, &here].map(|folder| std::fs::read(folder.join("schema.tsv")).ok());
    let is_own = here.is_some() && (built.is_none() || built == here);
    let project = if is_own { root } else { package.ancestors().nth(2).unwrap_or(root) };
    let paths: Vec<_> = info.paths.iter().map(|path| clean(project.join(path))).collect();
    let Some(own) = paths.first() else { return Ok(String::new()) };
    let mirror = Mirror::new(own, paths.iter().map(AsRef::as_ref), Path::new(COPIES).join(name));
    let top = settings.mirrored.get().filter(|top| paths.iter().all(|path| path.starts_with(top)));
    let mirror = top.map_or(mirror, |top| Mirror::new(&top.join(settings.workdir()), [], ""));
    // What the module only writes need not exist.
    for path in paths.iter().filter(|path| *path == own || path.exists()) {
        copies.add(path, &mirror.place(path))?;
    }
    let place = portable(&mirror.place(own));
    Ok(if place.starts_with("../") { place } else { format!("./{place}") })
}
