//! The copies of local modules in a stack's folder.

use std::path::Path;

use super::{ModuleInfo, mirror::Mirror};
use crate::{
    content::{Content, Copies},
    plumbing::paths::{clean, portable},
};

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
/// since their bindings were written. A block starts a line, so this needs no parser.
pub(super) fn dynamic_blocks_now(files: &[(String, Content)]) -> Vec<String> {
    let mut found = Vec::new();
    for (_, content) in
        files.iter().filter(|(name, _)| name.starts_with(COPIES) && (name.ends_with(".tf") || name.ends_with(".tofu")))
    {
        let (Content::File { bytes, .. }, mut resource) = (content, String::new()) else { continue };
        for line in String::from_utf8_lossy(bytes).lines() {
            let words: Vec<_> =
                line.split([' ', '\t', '"', '{', '\u{feff}']).filter(|word| !word.is_empty()).take(3).collect();
            match words[..] {
                ["resource", type_name, name] => resource = format!("{type_name}.{name}"),
                ["data", type_name, name] if name != "=" && type_name != "=" => {
                    resource = format!("data.{type_name}.{name}")
                }
                ["dynamic", block, ..] => found.push(format!("{resource}.{block}")),
                _ => {}
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dynamic_blocks_are_found_in_a_module_that_has_been_edited() {
        let bytes = b"resource \"a_b\" \"c\" {\r\n  rule {\n    dynamic \"port\" {\n # dynamic \"no\"".to_vec();
        let files = [("_modules/m/main.tf".to_owned(), Content::file(bytes))];
        assert_eq!(dynamic_blocks_now(&files), ["a_b.c.port"]);
    }
}
