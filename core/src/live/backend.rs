//! Where each stack's state is kept. Keys and locations made here are stored data, and must not change.

use std::{borrow::Cow, path::Path};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    expr::node::{Field, Node},
    manifest::{LOCAL_STATE, STATE_FOLDER},
    plumbing::{credentials, paths},
    synth::paths::Paths,
};

/// A state backend. Keys other than these are the backend's own arguments.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Backend {
    /// `local` (the default), `s3`, `gcs`, `azurerm`, `cloud` for HCP Terraform, or any other backend.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Pins the exact key of one state: a file's path, an object's key, a GCS prefix or a workspace's name.
    key: Option<String>,
    /// Goes before the key that is made from the stack's path.
    key_prefix: Option<String>,
    /// For any other backend, the argument that takes the key, such as `schema_name`.
    key_argument: Option<String>,
    #[serde(flatten)]
    arguments: Map<String, Value>,
}

/// One state in one backend.
#[derive(Clone)]
pub(crate) struct State {
    /// What tells it from every other state.
    pub location: String,
    pub kind: String,
    arguments: Map<String, Value>,
}

/// What is wrong with one key of a backend's table.
pub(crate) struct Problem {
    pub key: String,
    pub message: String,
}

impl Backend {
    /// The state of the stack at `path` or, with no path, the one that `key` pins.
    pub fn state(&self, path: Option<&str>, paths: &Paths) -> Result<State, Problem> {
        let kind = self.kind.as_deref().unwrap_or("local");
        let prefix = self.key_prefix.as_deref();
        let key = match (&self.key, path, kind) {
            (Some(key), ..) => key.clone(),
            (None, None, _) => return Err(problem("key", "a foreign state needs the `key` that it is stored under")),
            (None, Some(path), "local") => format!("{}{path}.tfstate", prefix.unwrap_or(&format!("{STATE_FOLDER}/"))),
            (None, Some(path), "s3" | "azurerm") => format!("{}{path}.tfstate", prefix.unwrap_or_default()),
            (None, Some(path), "cloud") => format!("{}{}", prefix.unwrap_or_default(), path.replace('/', "-")),
            (None, Some(path), _) => format!("{}{path}", prefix.unwrap_or_default()),
        };
        let mut arguments = self.arguments.clone();
        let mut set = |name: &str, value: Value| match arguments.insert(name.to_owned(), value) {
            Some(_) => Err(problem(
                name,
                &format!("Terrane sets `{name}` for each stack; use `key_prefix`, or `key` to pin one"),
            )),
            None => Ok(()),
        };
        let needed = |name: &str| {
            let missing = || problem(name, &format!("the `{kind}` backend needs `{name}`, as a string"));
            self.arguments.get(name).and_then(Value::as_str).ok_or_else(missing)
        };
        let location = match kind {
            "local" => {
                let (location, relative) = self.local_path(&key, paths)?;
                set("path", relative.into())?;
                format!("{LOCAL_STATE}{location}")
            }
            "s3" => {
                set("key", key.as_str().into())?;
                arguments.entry("encrypt").or_insert(true.into());
                arguments.entry("use_lockfile").or_insert(true.into());
                format!("s3://{}/{key}", needed("bucket")?)
            }
            "gcs" => {
                set("prefix", key.as_str().into())?;
                format!("gcs://{}/{}", needed("bucket")?, key.trim_matches('/'))
            }
            "azurerm" => {
                set("key", key.as_str().into())?;
                format!("azurerm://{}/{}/{key}", needed("storage_account_name")?, needed("container_name")?)
            }
            "cloud" => {
                set("workspaces", json!({ "name": key }))?;
                format!("cloud://{}/{}/{key}", needed("hostname").unwrap_or_default(), needed("organization")?)
            }
            _ => {
                if let Some(name) = self.key_argument.as_deref().or(self.key.as_ref().map(|_| "key")) {
                    set(name, key.into())?;
                }
                format!("{kind}:{}", Value::Object(arguments.clone()))
            }
        };
        arguments.iter().try_for_each(|(name, value)| check_argument(name, value))?;
        Ok(State { location, kind: kind.to_owned(), arguments })
    }

    /// A local state's path from the lock file's folder, and from a stack's.
    fn local_path(&self, key: &str, paths: &Paths) -> Result<(String, String), Problem> {
        if let Some(name) = self.arguments.keys().next() {
            let message =
                format!("the local backend has no `{name}`; set `type` for another backend, or `key` to pin a file");
            return Err(problem(name, &message));
        }
        let location = paths::clean(Path::new(key));
        if paths::clean(paths.home.join(&location)).starts_with(&paths.out) {
            let message = "local state would be inside the output folder, which may be deleted at any time; choose another `--out`";
            return Err(problem("key", message));
        }
        Ok((paths::portable(&location), paths::portable(&paths::clean(paths.home_from_stack.join(&location)))))
    }
}

impl State {
    /// The name and body of its block in `terraform`.
    pub fn declaration(&self) -> (&'static str, Node) {
        let arguments = self.node(&|_| true);
        match self.kind.as_str() {
            "cloud" => ("cloud", arguments),
            kind => ("backend", Node::object(vec![Field::new(kind.to_owned(), 0, arguments)])),
        }
    }

    /// The `backend` and `config` of a `terraform_remote_state` that reads it.
    pub fn reader(&self) -> (&str, Node) {
        let config = self.node(&|name| !matches!(name, "encrypt" | "use_lockfile"));
        (if self.kind == "cloud" { "remote" } else { &self.kind }, config)
    }

    #[cfg(feature = "hcl")]
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }

    /// Its file, if it is local.
    #[cfg(feature = "hcl")]
    pub fn local_file(&self, paths: &Paths) -> Option<std::path::PathBuf> {
        Some(paths::clean(paths.home.join(self.location.strip_prefix(LOCAL_STATE)?)))
    }

    pub fn uses_lock_file(&self) -> bool {
        self.arguments.get("use_lockfile") == Some(&Value::Bool(true))
    }

    fn node(&self, is_wanted: &dyn Fn(&str) -> bool) -> Node {
        let wanted = self.arguments.iter().filter(|(name, _)| is_wanted(name));
        Node::object(wanted.map(|(name, value)| Field::new(name.clone(), 0, Node::from_json(value))).collect())
    }
}

fn check_argument(name: &str, value: &Value) -> Result<(), Problem> {
    let text = value.as_str().map_or_else(|| Cow::Owned(value.to_string()), Cow::Borrowed);
    if matches!(name, "access_key" | "client_certificate") || credentials::is_in_argument(name, &text) {
        let message = format!(
            "`{name}` holds a secret, and would be written into the JSON; give it to the backend through its environment variable"
        );
        return Err(problem(name, &message));
    }
    if text.contains("${") || text.contains("%{") {
        return Err(problem(
            name,
            &format!("`{name}` holds `${{` or `%{{`, which Terraform and OpenTofu read differently here"),
        ));
    }
    Ok(())
}

fn problem(key: &str, message: &str) -> Problem {
    Problem { key: key.to_owned(), message: message.to_owned() }
}
