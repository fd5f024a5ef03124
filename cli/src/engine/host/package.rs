//! The packages of providers, checked against the lock file once and again whenever they change.

use std::{
    collections::HashMap,
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use digest_io::IoWrapper;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{
    plugin::{Plugin, Surroundings, socket_folder},
    schema::SchemaCache,
};
use crate::engine::installed;
use crate::support::files;

pub struct Packages {
    dir: PathBuf,
    /// By address and version.
    known: Mutex<HashMap<String, Arc<Known>>>,
}

/// A package that matches the lock file.
pub struct Package {
    pub address: String,
    pub program: PathBuf,
    pub checksum: String,
    pub protocol: u8,
    pub schemas: Arc<SchemaCache>,
}

struct Known {
    /// The file of its [`Facts`], locked while they are found.
    file: Mutex<PathBuf>,
    schemas: Arc<SchemaCache>,
}

#[derive(Serialize, Deserialize)]
struct Facts {
    /// Changes whenever a file of the package does.
    stamp: String,
    /// As a lock file has it.
    checksum: String,
    /// It is known once the package has matched a lock file, and so may run.
    protocol: Option<u8>,
}

impl Packages {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, known: Mutex::default() }
    }

    /// The package in `folder`, if it has one of the checksums in the lock file's `block`.
    pub fn verified(&self, address: &str, version: &str, folder: &Path, block: &str) -> Result<Package> {
        let name = files::digest(format!("{address} {version}"))[..16].to_owned();
        let dir = self.dir.join(&name);
        let new = || Known { file: dir.join("facts.json").into(), schemas: SchemaCache::new(dir.clone()).into() };
        let known = self.known.lock().unwrap().entry(name).or_insert_with(|| new().into()).clone();
        let file = known.file.lock().unwrap();

        let real = folder.canonicalize().context("it is not installed")?;
        let contents = contents(&real)?;
        let stamp = stamp(&real, &contents)?;
        // What cannot be read is found again.
        let mut facts = match files::read_json::<Facts>(&file) {
            Ok(facts) if facts.stamp == stamp => facts,
            _ => Facts { stamp, checksum: checksum(&real, &contents)?, protocol: None },
        };
        ensure!(block.contains(&format!("\"{}\"", facts.checksum)), "the lock file does not have its checksum");

        let program =
            real.join(contents.iter().find(|name| installed::is_program(name, address)).context("it has no program")?);
        let protocol = match facts.protocol {
            Some(protocol) => protocol,
            None => {
                let protocol = *facts.protocol.insert(protocol_of(&program)?);
                files::write_private(&file, serde_json::to_vec(&facts)?)?;
                protocol
            }
        };
        let schemas = known.schemas.clone();
        Ok(Package { address: address.to_owned(), program, checksum: facts.checksum, protocol, schemas })
    }
}

/// The relative paths of the files in `folder`, in order.
fn contents(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            names.push(entry.path().strip_prefix(folder)?.to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// A program can set back the time at which a file was modified, but not the one at which its inode changed.
fn stamp(folder: &Path, contents: &[String]) -> Result<String> {
    let stamp = |name: &String| {
        let file = fs::metadata(folder.join(name))?;
        Ok(format!("{name} {:?}\n", (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec())))
    };
    contents.iter().map(stamp).collect::<Result<String>>().map(files::digest)
}

/// The `h1:` checksum, which is the SHA-256 of what `sha256sum` prints for the files.
fn checksum(folder: &Path, contents: &[String]) -> Result<String> {
    let mut listing = Sha256::new();
    for name in contents {
        let mut own = IoWrapper(Sha256::new());
        io::copy(&mut io::BufReader::with_capacity(1 << 18, fs::File::open(folder.join(name))?), &mut own)?;
        listing.update(format!("{}  {name}\n", hex::encode(own.0.finalize())));
    }
    Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finalize())))
}

/// The engine must be told the protocol before it starts, and only the running program knows it.
fn protocol_of(program: &Path) -> Result<u8> {
    let (sockets, surroundings) = (socket_folder()?, Surroundings::of(process::id())?);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let plugin = Plugin::start(program, &surroundings, sockets.path()).await?;
        let protocol = plugin.protocol;
        plugin.stop().await;
        Ok(protocol)
    })
}
