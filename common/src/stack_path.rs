//! A stack's path: `org/env/stack`.

use std::{borrow::Borrow, fmt, ops::Deref, path::Path, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A valid `org/env/stack`. It names the stack's folder and its state, so each part is plain ASCII.
///
/// It is cheap to clone, and can be used as a `&str`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackPath(Arc<str>);

impl StackPath {
    /// The whole path.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The organisation.
    #[inline]
    pub fn org(&self) -> &str {
        &self.0[..self.slashes().0]
    }

    /// The environment's own name.
    #[inline]
    pub fn env(&self) -> &str {
        let (first, second) = self.slashes();
        &self.0[first + 1..second]
    }

    /// The stack's own name, which it has in every environment.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0[self.slashes().1 + 1..]
    }

    /// The environment's path: `org/env`.
    #[inline]
    pub fn environment(&self) -> &str {
        &self.0[..self.slashes().1]
    }

    /// The path and the folders that hold it: `org/env/stack`, `org/env` and `org`.
    #[inline]
    pub fn folders(&self) -> [&str; 3] {
        [self.as_str(), self.environment(), self.org()]
    }

    /// The stack that this one means by `stack`, `env/stack` or `org/env/stack`.
    pub fn resolve(&self, relative: &str) -> Result<Self, String> {
        match relative.matches('/').count() {
            0 => [self.environment(), relative].join("/").parse(),
            1 => [self.org(), relative].join("/").parse(),
            _ => relative.parse(),
        }
    }

    #[inline]
    fn slashes(&self) -> (usize, usize) {
        let (bytes, is_slash) = (self.0.as_bytes(), |byte: &u8| *byte == b'/');
        (bytes.iter().position(is_slash).unwrap_or(0), bytes.iter().rposition(is_slash).unwrap_or(0))
    }
}

/// Checks the name of an organisation, an environment or a stack.
pub fn check_name(name: &str) -> Result<(), String> {
    const MAX_LENGTH: usize = 100;
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    if is_plain && name.len() <= MAX_LENGTH {
        return Ok(());
    }
    Err(format!(
        "`{name}` cannot name an organisation, environment or stack; use up to {MAX_LENGTH} ASCII letters, digits, `-` \
         and `_`, starting with a letter or digit"
    ))
}

impl FromStr for StackPath {
    type Err = String;

    fn from_str(path: &str) -> Result<Self, String> {
        if path.split('/').count() != 3 {
            return Err(format!("`{path}` is not a stack's path, which is `org/env/stack`"));
        }
        path.split('/').try_for_each(check_name).map(|()| Self(path.into()))
    }
}

impl Deref for StackPath {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for StackPath {
    #[inline]
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for StackPath {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for StackPath {
    fn as_ref(&self) -> &Path {
        Path::new(&*self.0)
    }
}

impl PartialEq<str> for StackPath {
    fn eq(&self, other: &str) -> bool {
        *self.0 == *other
    }
}

impl PartialEq<&str> for StackPath {
    fn eq(&self, other: &&str) -> bool {
        *self.0 == **other
    }
}

impl fmt::Display for StackPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for StackPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for StackPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for StackPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_three_plain_parts() {
        let path: StackPath = "acme/dev/orders".parse().unwrap();
        assert_eq!([path.org(), path.env(), path.name(), path.environment()], ["acme", "dev", "orders", "acme/dev"]);
        for text in ["acme/dev", "a/b/c/d", "a//c", "a/../c", "a/b/é", "a/b/_c"] {
            assert!(text.parse::<StackPath>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_short_path_is_completed_from_the_stack_that_uses_it() {
        let path: StackPath = "acme/dev/orders".parse().unwrap();
        let resolved = ["net", "qa/net", "other/qa/net"].map(|relative| path.resolve(relative).unwrap());
        assert_eq!(resolved, ["acme/dev/net", "acme/qa/net", "other/qa/net"]);
    }
}
