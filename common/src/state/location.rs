//! The text by which `stacks.lock` and the manifest name a state. It is stored data, and must not change.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    arguments::remove_credentials,
    id::{NamingArguments, argument, naming_arguments},
};
use crate::paths::clean;

const LOCAL: &str = "local:";

/// Where a state is stored: `local:terrane.state/…`, `s3://bucket/key`, or a backend's type and arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateLocation(String);

impl StateLocation {
    /// The local state at `path`, which is relative to the folder of `stacks.lock`.
    pub fn local(path: &str) -> Self {
        Self([LOCAL, path].concat())
    }

    /// The state in any other backend. The error is the name of an argument that is missing.
    pub fn remote(kind: &str, arguments: &Value) -> Result<Self, &'static str> {
        let has_url = matches!(kind, "s3" | "gcs" | "azurerm" | "cloud");
        let Some(NamingArguments { server, state, .. }) = naming_arguments(kind).filter(|_| has_url) else {
            return Ok(Self(format!("{kind}:{arguments}")));
        };
        let mut text = format!("{kind}:/");
        for name in server {
            text.extend(["/", argument(arguments, name).as_str().unwrap_or_default()]);
        }
        for name in state {
            let value = argument(arguments, name).as_str().ok_or(*name)?;
            text.extend(["/", if *name == "prefix" { value.trim_matches('/') } else { value }]);
        }
        Ok(Self(text))
    }

    /// Its text, which is empty if the location is not known.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path of a local state, relative to the folder of `stacks.lock`.
    pub fn local_path(&self) -> Option<&str> {
        self.0.strip_prefix(LOCAL)
    }

    /// The file of a local state. `home` is the folder of `stacks.lock`.
    pub fn local_file(&self, home: &Path) -> Option<PathBuf> {
        Some(clean(home.join(self.local_path()?)))
    }

    /// The backend's type and the arguments that the text holds, for a state that is not local.
    pub fn remote_arguments(&self) -> Option<(&str, Map<String, Value>)> {
        let (kind, rest) = self.0.split_once(':')?;
        let Some(url) = rest.strip_prefix("//") else { return Some((kind, serde_json::from_str(rest).ok()?)) };
        let NamingArguments { server, state, .. } = naming_arguments(kind)?;
        let parts = server.iter().chain(state).zip(url.splitn(server.len() + state.len(), '/'));
        let argument = |(name, part): (&&str, &str)| match name.split_once('.') {
            Some((block, inner)) => (block.to_owned(), serde_json::json!({ inner: part })),
            None => ((*name).to_owned(), part.into()),
        };
        Some((kind, parts.filter(|(_, part)| !part.is_empty()).map(argument).collect()))
    }

    /// Removes the credentials that release 0.1.0 could write into it. Returns whether there were any.
    pub fn remove_credentials(&mut self) -> bool {
        let Some((kind, arguments)) = self.remote_arguments() else { return false };
        let mut kept = arguments.clone();
        remove_credentials(kind, &mut kept);
        let had_credentials = kept != arguments;
        if had_credentials {
            *self = Self::remote(kind, &kept.into()).unwrap_or_default();
        }
        had_credentials
    }
}

impl From<String> for StateLocation {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Display for StateLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_gives_its_arguments_back() {
        for text in ["s3://b/a/k.tfstate", "gcs://b/a/p", "azurerm://s/c/a/k", "cloud:///o/w", r#"consul:{"path":"a"}"#]
        {
            let location = StateLocation(text.to_owned());
            let (kind, arguments) = location.remote_arguments().unwrap();
            assert_eq!(StateLocation::remote(kind, &arguments.into()).as_ref(), Ok(&location));
        }
    }
}
