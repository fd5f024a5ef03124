//! `.terraform.lock.hcl`

use std::{collections::BTreeMap, path::Path};

use crate::{File, Result, syntax::Block};

/// The version of each provider in the lock file of `folder`, by its full address. Without that file, there are none.
pub fn locked_versions(folder: &Path) -> Result<BTreeMap<String, String>> {
    let path = folder.join(".terraform.lock.hcl");
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let version = |block: &Block| Some((block.labels.first()?.clone(), block.text("version")?));
    crate::with_room(&path, || Ok(File::read(&path)?.1.blocks.iter().filter_map(version).collect()))
}

/// A provider's address without the host of either engine's default registry, so that it serves both.
pub fn without_default_host(source: &str) -> &str {
    let hosts = ["registry.terraform.io/", "registry.opentofu.org/"];
    hosts.iter().find_map(|host| source.strip_prefix(host)).unwrap_or(source)
}
