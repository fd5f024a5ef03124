//! Reading and writing files, with the path in every error.

use std::{
    env, fs,
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use terrane_common::{SourceLocation, paths};

use super::interrupt;

/// The bytes of a file, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}", display(path))),
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", display(path)))
}

pub fn read_text(path: &Path) -> Result<String> {
    text(path, read(path)?)
}

pub fn read_optional_text(path: &Path) -> Result<Option<String>> {
    read_optional(path)?.map(|bytes| text(path, bytes)).transpose()
}

/// The contents of the file at `path` as text, without a byte order mark and with plain newlines.
pub fn text(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let text =
        String::from_utf8(bytes).map_err(|_| anyhow!("{} is not UTF-8 text. Save it as UTF-8", display(path)))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).with_context(|| format!("cannot parse {}", display(path)))
}

pub fn read_optional_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read_json(path)).transpose()
}

/// The line of the byte `offset` in the `text` of the file at `path`.
pub fn location(path: &Path, text: &str, offset: usize) -> SourceLocation {
    let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    SourceLocation { file: display(path).into(), line: line as u32 }
}

/// Atomically writes a file that is meant to be committed or shared.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path, contents.as_ref(), false).with_context(|| format!("cannot write {}", display(path)))
}

/// Like [`write`], but leaves the file alone if it has this text already, even with other line endings.
pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if read_optional_text(path)?.is_some_and(|present| present == text) { Ok(()) } else { write(path, text) }
}

/// Atomically writes a file that only its owner can read, and syncs it to disk.
pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path, contents.as_ref(), true).with_context(|| format!("cannot write {}", display(path)))
}

/// Creates a folder, and any above it, that only the owner can enter.
pub fn create_private_dir(path: &Path) -> Result<()> {
    create_dirs(path, true).with_context(|| format!("cannot create {}", display(path)))
}

/// Makes a file or folder accessible only to its owner.
pub fn restrict(path: &Path) -> Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = if path.is_dir() { 0o700 } else { 0o600 };
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
            .with_context(|| format!("cannot make {} private", display(path)))?;
    }
    Ok(())
}

/// Makes `link` a symbolic link to the folder `target`.
pub fn link_dir(target: &Path, link: &Path) -> Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_dir as symlink;
    symlink(target, link).with_context(|| format!("cannot create {}", display(link)))
}

/// Removes a file if it exists.
pub fn remove(path: &Path) -> Result<()> {
    unless_missing(fs::remove_file(path), path)
}

/// Removes a folder if it exists. It follows no link.
pub fn remove_folder(path: &Path) -> Result<()> {
    unless_missing(fs::remove_dir_all(path), path)
}

fn unless_missing(removal: io::Result<()>, path: &Path) -> Result<()> {
    match removal {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", display(path))),
    }
}

/// Locks the file at `path` with `try_lock`, unless a signal comes first. Calls `waiting` once if that takes a while.
pub fn wait_for_lock(
    path: &Path,
    try_lock: fn(&fs::File) -> Result<(), fs::TryLockError>,
    waiting: impl Fn(),
) -> Result<fs::File> {
    let context = || format!("cannot lock {}", display(path));
    let file = fs::File::options().create(true).read(true).append(true).open(path).with_context(context)?;
    let mut tries = 0;
    loop {
        match try_lock(&file) {
            Err(fs::TryLockError::WouldBlock) => interrupt::check()?,
            result => return result.map(|()| file).with_context(context),
        }
        tries += 1;
        if tries == 100 {
            waiting();
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The path from the folder `base` to `path`, with `/` separators, for files that are committed.
pub fn portable_relative(path: &Path, base: &Path) -> String {
    paths::portable(&paths::relative(path, base))
}

/// `path` for a message: relative to the working folder if it is inside it.
pub fn display(path: &Path) -> String {
    paths::shown(path, &env::current_dir().unwrap_or_default()).display().to_string()
}

fn replace(path: &Path, contents: &[u8], private: bool) -> io::Result<()> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_dirs(dir, private)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if private { 0o600 } else { 0o666 }));
    let mut file = builder.tempfile_in(dir)?;
    file.write_all(contents)?;
    if private {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}

fn create_dirs(path: &Path, private: bool) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, if private { 0o700 } else { 0o777 });
    builder.recursive(true).create(path)
}
