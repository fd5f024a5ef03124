//! Where `init` puts the providers and modules of a working folder.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use terrane_hcl::Installed;

use crate::{
    project::provider_locks::{LOCK_FILE, ProviderLocks},
    support::files,
};

/// The lock file in the working folder `dir`.
pub fn locks(dir: &Path) -> Result<ProviderLocks> {
    let path = dir.join(LOCK_FILE);
    let text = files::read_optional_text(&path)?.unwrap_or_default();
    ProviderLocks::parse(&text).map_err(|offset| anyhow!("{}: unexpected line", files::location(&path, &text, offset)))
}

/// The folder of a provider's package for this machine.
pub fn provider(data_dir: &Path, address: &str, version: &str) -> PathBuf {
    let processor = match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let system = if cfg!(target_os = "macos") { "darwin" } else { env::consts::OS };
    data_dir.join("providers").join(address).join(version).join(format!("{system}_{processor}"))
}

/// Whether the file `name` in its package is the program of the provider at `address`.
pub fn is_program(name: &str, address: &str) -> bool {
    let rest = name.strip_prefix(&format!("terraform-provider-{}", address.rsplit('/').next().unwrap_or_default()));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.'])) && !name.contains('/')
}

/// The folder of each module, by the names of the calls that lead to it, joined with dots.
pub fn modules(dir: &Path, data_dir: &Path) -> BTreeMap<String, PathBuf> {
    let installed = Installed::list(data_dir).into_iter().map(|module| (module.key, dir.join(module.dir)));
    installed.chain([(String::new(), dir.to_owned())]).collect()
}

/// The files of the module in `dir`, which may be gone.
pub fn code_files(dir: &Path) -> Result<Vec<PathBuf>> {
    let is_code = |path: &PathBuf| {
        [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|end| path.to_string_lossy().ends_with(end))
            && path.is_file()
    };
    let entries = if dir.is_dir() { fs::read_dir(dir)?.collect::<Result<_, _>>()? } else { Vec::new() };
    Ok(entries.iter().map(fs::DirEntry::path).filter(is_code).collect())
}
