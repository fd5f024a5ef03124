//! Running `init` only when it is needed, and downloading each provider once.

use std::{fs, process::Command, time::UNIX_EPOCH};

use anyhow::{Result, anyhow};
use serde_json::json;
use walkdir::WalkDir;

use super::{installed, local_state, metadata, workdir::Workdir};
use crate::{
    project::provider_locks::{FOLDER, LOCK_FILE, LockStore, ProviderLocks},
    support::{exit::refuse, files},
};

/// In the data folder: a digest of everything that the last `init` depended on.
const FINGERPRINT_FILE: &str = "terrane-init";

/// Makes the folder ready for any command.
pub fn with_backend(workdir: &Workdir) -> Result<()> {
    local_state::make_private(&workdir.backend()?)?;
    prepare(workdir, true)?;
    metadata::write_outputs(workdir, &Default::default())
}

/// Makes the folder ready for commands that need no state, and so no credentials.
pub fn without_backend(workdir: &Workdir) -> Result<()> {
    prepare(workdir, false)
}

/// Chooses the newest providers that the constraints allow, and records them.
pub fn upgrade_providers(workdir: &Workdir) -> Result<()> {
    files::remove(&workdir.data_dir.join(FINGERPRINT_FILE))?;
    install(workdir, &["-backend=false", "-upgrade"])
}

fn prepare(workdir: &Workdir, backend: bool) -> Result<()> {
    let store = workdir.lock_store();
    let (recorded, kept_lock) = (workdir.data_dir.join(FINGERPRINT_FILE), workdir.data_dir.join(LOCK_FILE));
    let last = files::read_optional_text(&recorded)?;
    let is_current = |backend| Ok::<_, anyhow::Error>(last == Some(fingerprint(workdir, &store, backend)?));
    if (is_current(true)? || (!backend && is_current(false)?)) && store.is_complete() && has_providers(workdir) {
        // The output folder may have been removed since.
        return write_lock_file(workdir, &files::read_text(&kept_lock)?);
    }

    files::create_private_dir(&workdir.data_dir)?;
    files::remove(&recorded)?;
    // Otherwise the engine would connect to the previous backend. `init` never migrates a state: synth refuses a
    // changed location.
    files::remove(&workdir.data_dir.join("terraform.tfstate"))?;
    let args = [if backend { "-backend=true" } else { "-backend=false" }];

    let installing = workdir.engine.installing.lock().unwrap();
    let locks = store.read()?;
    if cfg!(unix) && store.is_complete() && workdir.engine.provider_cache.has_verified(&locks) {
        drop(installing);
        if !link(workdir, &args, &locks)? {
            install(workdir, &args)?;
        }
    } else {
        install(workdir, &args)?;
        drop(installing);
    }
    files::write(&kept_lock, installed::locks(&workdir.dir)?.text())?;
    files::write(&recorded, fingerprint(workdir, &store, backend)?)
}

/// Runs an `init` that may download providers, and records what it chose.
fn install(workdir: &Workdir, args: &[&str]) -> Result<()> {
    let store = workdir.lock_store();
    check_locked(workdir, store.is_complete())?;
    let _cache = workdir.own_cache()?;
    let recorded = store.read()?;
    write_lock_file(workdir, &recorded.text())?;
    let finished = workdir.stream(init_command(workdir, args), |_| {}, |_| {})?;
    let is_outdated = finished.diagnostics.iter().any(|error| error.detail.contains("init -upgrade"));
    match finished.success() {
        Err(error) if is_outdated => Err(anyhow!("{error}Run `terrane lock --upgrade {}`", workdir.stack)),
        result => result.map(drop),
    }?;
    let chosen = installed::locks(&workdir.dir)?;
    let is_recorded = |(address, version)| match recorded.versions().find(|(other, _)| *other == address) {
        Some((_, other)) => other == version,
        // A provider that only the state needs is not recorded in the shared lock files.
        None => !store.is_own(),
    };
    check_locked(workdir, chosen.versions().all(is_recorded))?;
    store.write(&chosen)?;
    workdir.engine.provider_cache.mark_verified(&store.read()?)
}

/// Without a committed version, each runner and each stage would choose its own.
fn check_locked(workdir: &Workdir, is_locked: bool) -> Result<()> {
    if workdir.engine.fleet.project.locked && !is_locked {
        let (engine, stack) = (workdir.engine.name, &workdir.stack);
        refuse!(
            "{FOLDER}/{engine} would change, and --locked forbids that. \
             Run `terrane lock {stack}`, or plan it without --locked, and commit that folder"
        );
    }
    Ok(())
}

/// Runs an `init` that takes its providers from the cache. Returns false if it needs other providers than `locks` has.
///
/// `init` reads each provider several times to checksum it, which takes seconds for a large one. It never starts a
/// provider, so it gets an empty file in place of each, and Terrane then links the real ones. Whatever starts a provider
/// checks it against the lock file.
fn link(workdir: &Workdir, args: &[&str], locks: &ProviderLocks) -> Result<bool> {
    let (_cache, scratch) = (workdir.share_cache()?, workdir.scratch()?);
    let [stand_ins, cache] = ["providers", "cache"].map(|name| scratch.top().join(name));
    [&stand_ins, &cache].into_iter().try_for_each(|dir| files::create_private_dir(dir))?;
    for (address, version) in locks.versions() {
        let name = address.rsplit('/').next().unwrap_or_default();
        let package = installed::provider(scratch.top(), address, version);
        files::write(&package.join(format!("terraform-provider-{name}")), "")?;
    }
    let linked = workdir.data_dir.join("providers");
    files::remove_folder(&linked)?;
    write_lock_file(workdir, "")?;
    workdir.log("The providers are in the cache, so this `init` installs only stand-ins for them.");
    let mut command = init_command(workdir, args);
    command.arg("-plugin-dir").arg(&stand_ins).env("TF_PLUGIN_CACHE_DIR", &cache);
    let finished = workdir.stream(command, |_| {}, |_| {});

    let chosen = installed::locks(&workdir.dir);
    write_lock_file(workdir, &locks.text())?;
    files::remove_folder(&linked)?;
    // The engine would go on looking for plugins there.
    files::remove(&workdir.data_dir.join("plugin_path"))?;
    let finished = finished?;
    if !finished.status.success() && finished.reported("provider") {
        return Ok(false);
    }
    finished.success()?;
    locks.versions().try_for_each(|(address, version)| link_provider(workdir, address, version))?;
    Ok(chosen?.versions().eq(locks.versions()))
}

fn link_provider(workdir: &Workdir, address: &str, version: &str) -> Result<()> {
    let dir = workdir.data_dir.join("providers").join(address).join(version);
    files::create_private_dir(&dir)?;
    for platform in fs::read_dir(workdir.engine.provider_cache.dir.join(address).join(version))? {
        let platform = platform?;
        if platform.path().is_dir() {
            files::link_dir(&platform.path(), &dir.join(platform.file_name()))?;
        }
    }
    Ok(())
}

fn init_command(workdir: &Workdir, args: &[&str]) -> Command {
    workdir.command(&[&["init", "-json", "-input=false"], args].concat())
}

fn write_lock_file(workdir: &Workdir, text: &str) -> Result<()> {
    let path = workdir.dir.join(LOCK_FILE);
    if text.is_empty() { files::remove(&path) } else { files::write_if_changed(&path, text) }
}

/// Whether the links from the data folder into the cache still lead somewhere.
fn has_providers(workdir: &Workdir) -> bool {
    let entries = WalkDir::new(workdir.data_dir.join("providers")).max_depth(5).into_iter().flatten();
    entries.filter(walkdir::DirEntry::path_is_symlink).all(|link| link.path().exists())
}

fn fingerprint(workdir: &Workdir, store: &LockStore, backend: bool) -> Result<String> {
    let program = fs::metadata(&workdir.engine.program)?;
    let built = program.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let declared = (&workdir.entry.backend, &workdir.entry.providers, &workdir.entry.modules);
    // HCL and local modules can call modules and require providers in any of their files.
    let unseen = workdir.entry.check_plan.then_some(&workdir.entry.hash);
    let locks = store.read()?.text();
    Ok(files::digest(json!([program.len(), built, declared, unseen, locks, backend]).to_string()))
}
