//! The copies of local modules in a stack's folder.

use std::path::Path;

use terrane_common::paths::{clean, portable};

use super::{ModuleInfo, mirror::Mirror, outline};
use crate::content::{Content, Copies};

/// The folder, in a stack's, that they go to.
const COPIES: &str = "_modules";

/// Copies a local module, and returns the source that leads to the copy.
pub(super) fn copy(info: &ModuleInfo, name: &str, copies: &mut Copies<'_>, root: &Path) -> Result<String, String> {
    // The program may have been built in another checkout. Only another project's bindings are not in this one.
    let package = Path::new(info.package);
    let here = root.join("bindings").join(package.file_name().unwrap_or_default());
    let [built, here] = [package, &here].map(|folder| std::fs::read(folder.join("schema.tsv")).ok());
    let is_own = here.is_some() && (built.is_none() || built == here);
    let project = if is_own { root } else { package.ancestors().nth(2).unwrap_or(root) };
    let paths: Vec<_> = info.paths.iter().map(|path| clean(project.join(path))).collect();
    let Some(own) = paths.first() else { return Ok(String::new()) };
    let mirror = Mirror::new(own, paths.iter().map(AsRef::as_ref), Path::new(COPIES).join(name));
    // What the module only writes need not exist.
    for path in paths.iter().filter(|path| *path == own || path.exists()) {
        copies.add(path, &mirror.place(path))?;
    }
    Ok(format!("./{}", portable(&mirror.place(own))))
}

/// What [`ModuleInfo::dynamic_blocks`] would be for the copies of local modules among `files`, which may have been edited
/// since their bindings were written.
pub(super) fn dynamic_blocks_now(files: &[(String, Content)]) -> Vec<String> {
    let is_copied_hcl = |name: &str| name.starts_with(COPIES) && (name.ends_with(".tf") || name.ends_with(".tofu"));
    let blocks = |(name, content): &(String, Content)| match content {
        Content::File { bytes, .. } if is_copied_hcl(name) => outline::dynamic_blocks(&String::from_utf8_lossy(bytes)),
        _ => Vec::new(),
    };
    files.iter().flat_map(blocks).collect()
}
