//! The files of a stack's folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::xxh3_128;

/// Files with their paths in a stack's folder.
pub(crate) type Files = Vec<(String, Content)>;

/// What one file of a stack's folder holds.
#[derive(Clone, PartialEq)]
pub(crate) enum Content {
    /// `private` says that only its owner may read it. Version control does not keep that, so no hash holds it.
    File {
        bytes: Vec<u8>,
        executable: bool,
        private: bool,
    },
    Link(PathBuf),
}

/// A hash of files in order. It tells of change, and is no defence against forgery.
pub(crate) fn content_hash(files: &[(String, Content)]) -> String {
    let mut summary = Vec::new();
    for (name, content) in files {
        let (kind, bytes) = match content {
            Content::File { bytes, executable, .. } => (u8::from(*executable), bytes.as_slice()),
            Content::Link(target) => (2, target.as_os_str().as_encoded_bytes()),
        };
        summary.extend_from_slice(name.as_bytes());
        summary.extend_from_slice(&[0, kind]);
        summary.extend_from_slice(&xxh3_128(bytes).to_le_bytes());
    }
    format!("{:032x}", xxh3_128(&summary))
}

impl Content {
    /// An ordinary file.
    pub fn file(bytes: impl Into<Vec<u8>>) -> Self {
        Self::File { bytes: bytes.into(), executable: false, private: false }
    }

    /// What is at `path`, without following a link there.
    pub fn read(path: &Path) -> io::Result<Self> {
        let metadata = fs::symlink_metadata(path)?;
        if metadata.is_symlink() {
            return fs::read_link(path).map(Self::Link);
        }
        if !metadata.is_file() {
            return Err(io::Error::other(format!("{} is not a regular file", path.display())));
        }
        #[cfg(unix)]
        let mode = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions());
        #[cfg(not(unix))]
        let mode = 0o644;
        Ok(Self::File { bytes: fs::read(path)?, executable: mode & 0o100 != 0, private: mode & 0o077 == 0 })
    }

    /// Whether a file that holds this will do for `wanted`. A umask may have made it more private.
    pub fn serves_as(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (
                Self::File { bytes, executable, private },
                Self::File { bytes: same, executable: runs, private: hidden },
            ) => bytes == same && executable == runs && private >= hidden,
            _ => self == wanted,
        }
    }

    /// Creates `path`, which must not exist.
    pub fn create(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::File { bytes, executable, private } => {
                let mode = if *executable { 0o777 } else { 0o666 } & if *private { 0o700 } else { 0o777 };
                let mut options = fs::File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
                io::Write::write_all(&mut options.write(true).create_new(true).open(path)?, bytes)
            }
            #[cfg(unix)]
            Self::Link(target) => std::os::unix::fs::symlink(target, path),
            #[cfg(windows)]
            Self::Link(target) => std::os::windows::fs::symlink_file(target, path),
        }
    }
}
