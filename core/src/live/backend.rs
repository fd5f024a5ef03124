//! Where each stack's state is kept. Keys and locations made here are stored data, and must not change.

use std::{borrow::Cow, path::Path};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use terrane_common::{
    credentials, paths,
    state::{
        self, StateLocation,
        arguments::{self, Problem},
        id,
    },
    text::nearest,
};

use crate::{
    expr::node::{Field, Node},
    files::Paths,
    manifest::STATE_FOLDER,
    schema::flag::{BLOCK, LITERAL, MAP, UNTYPED},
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
    /// Where it is, as `stacks.lock` records it.
    pub location: StateLocation,
    pub backend: state::Backend,
}

impl Backend {
    /// The state of the stack at `path` or, with no path, the one that `key` pins.
    pub fn state(&self, path: Option<&str>, paths: &Paths) -> Result<State, Problem> {
        let kind = self.kind.as_deref().unwrap_or("local");
        self.check(kind)?;
        let prefix = self.key_prefix.as_deref();
        let key = match (&self.key, path, kind) {
            // On GCS, that is the top of the bucket.
            (Some(key), ..) if key.is_empty() && kind != "gcs" => {
                return Err(Problem::new("key", "the key is empty; give the one that the state is stored under"));
            }
            (Some(key), ..) => key.clone(),
            (None, None, _) => {
                return Err(Problem::new("key", "a foreign state needs the `key` that it is stored under"));
            }
            (None, Some(path), "local") => format!("{}{path}.tfstate", prefix.unwrap_or(&format!("{STATE_FOLDER}/"))),
            (None, Some(path), "s3" | "azurerm") => format!("{}{path}.tfstate", prefix.unwrap_or_default()),
            (None, Some(path), "cloud") => format!("{}{}", prefix.unwrap_or_default(), path.replace('/', "-")),
            (None, Some(path), _) => format!("{}{path}", prefix.unwrap_or_default()),
        };
        let local = if kind == "local" { Some(self.local_path(&key, paths)?) } else { None };
        let mut arguments = self.arguments.clone();
        if let Some(name) = self.key_argument(kind)? {
            let value = match &local {
                Some((_, relative)) => relative.as_str().into(),
                None if kind == "cloud" => json!({ "name": key }),
                None => key.into(),
            };
            // The line to show is that of the key or its prefix.
            let given = if self.key.is_some() { "key" } else { "key_prefix" };
            arguments::check(kind, name, &value).map_err(|problem| Problem::new(given, problem.message))?;
            if arguments.insert(name.to_owned(), value).is_some() {
                let message = format!("Terrane sets `{name}` for each stack; use `key_prefix`, or `key` to pin one");
                return Err(Problem::new(name, message));
            }
        }
        if kind == "s3" {
            id::ONLY_FOR_WRITING.iter().for_each(|name| _ = arguments.entry(*name).or_insert(true.into()));
        }
        let arguments = Value::Object(arguments);
        let location = match local {
            Some((location, _)) => StateLocation::local(&location),
            None => StateLocation::remote(kind, &arguments)
                .map_err(|name| Problem::new(name, format!("the `{kind}` backend needs `{name}`, as a string")))?,
        };
        Ok(State { location, backend: state::Backend { kind: kind.to_owned(), arguments } })
    }

    /// Checks a remote that may never be read, and so may lack what another layer would give it.
    pub fn check_remote(&self) -> Result<(), Problem> {
        self.check(self.kind.as_deref().unwrap_or_default())
    }

    fn check(&self, kind: &str) -> Result<(), Problem> {
        if let Some(name) = self.arguments.keys().next().filter(|_| kind == "local") {
            let meant = nearest(name, &["type", "key", "key_prefix"]).map(|meant| format!("did you mean `{meant}`?"));
            let remedy = meant.as_deref().unwrap_or("set `type` for another backend, or `key` to pin a file");
            return Err(Problem::new(name, format!("the local backend has no `{name}`; {remedy}")));
        }
        arguments::check_kind(kind)?;
        self.arguments.iter().try_for_each(|(name, value)| arguments::check(kind, name, value))?;
        let mut keys = [("key", &self.key), ("key_prefix", &self.key_prefix)].into_iter();
        match keys.find(|(_, key)| key.as_deref().is_some_and(credentials::is_in_text)) {
            Some((name, _)) => Err(arguments::secret(name)),
            None => Ok(()),
        }
    }

    /// The argument that takes the key. There is none where the backend's own arguments name the one state.
    fn key_argument(&self, kind: &str) -> Result<Option<&str>, Problem> {
        let fixed = match kind {
            "local" => Some("path"),
            "s3" | "azurerm" => Some("key"),
            "gcs" => Some("prefix"),
            "cloud" => Some("workspaces"),
            _ => None,
        };
        let needed = |setting: &str| {
            let message =
                format!("`{setting}` needs `key_argument`, the argument of the `{kind}` backend that takes it");
            Err(Problem::new(setting, message))
        };
        match (fixed, self.key_argument.as_deref()) {
            (Some(fixed), Some(given)) if given != fixed => {
                let message = format!("the key of the `{kind}` backend is always its `{fixed}`; remove `key_argument`");
                Err(Problem::new("key_argument", message))
            }
            (Some(fixed), _) => Ok(Some(fixed)),
            (None, Some(given)) => match arguments::check(kind, given, &Value::Null) {
                Ok(()) => Ok(Some(given)),
                Err(problem) => Err(Problem::new("key_argument", problem.message)),
            },
            (None, None) if self.key.is_some() && arguments::lacks(kind, "key") => needed("key"),
            (None, None) if self.key.is_some() => Ok(Some("key")),
            (None, None) if self.key_prefix.is_some() => needed("key_prefix"),
            (None, None) => Ok(None),
        }
    }

    /// A local state's path from the lock file's folder, and from a stack's.
    fn local_path(&self, key: &str, paths: &Paths) -> Result<(String, String), Problem> {
        let location = paths::clean(Path::new(key));
        if paths::clean(paths.home.join(&location)).starts_with(&paths.out) {
            let message = "local state would be inside the output folder, which may be deleted at any time; choose another `--out`";
            return Err(Problem::new("key", message));
        }
        Ok((paths::portable(&location), paths::portable(&paths::clean(paths.home_from_stack.join(&location)))))
    }
}

impl State {
    /// The same state, for an engine that runs in `workdir` of a stack's folder.
    pub fn seen_from(&self, workdir: &str) -> Cow<'_, Self> {
        let Some(path) = self.backend.local_path().filter(|_| !workdir.is_empty()) else { return Cow::Borrowed(self) };
        let path = Path::new(&"../".repeat(workdir.split('/').count())).join(path);
        let backend = state::Backend::local(paths::portable(&path).as_ref());
        Cow::Owned(Self { location: self.location.clone(), backend })
    }

    /// Its `backend` or `cloud` block in `terraform`.
    pub fn declaration(&self) -> Field {
        let kind = self.backend.kind.as_str();
        let fields = self.arguments().map(|(name, value)| {
            let flags = arguments::is_block(kind, name).map_or(UNTYPED, |is_block| if is_block { BLOCK } else { 0 });
            Field::new(name.clone(), flags, Node::from_json(value))
        });
        let body = Node::object(fields.collect());
        match kind {
            "cloud" => Field::new("cloud", LITERAL | BLOCK, body),
            _ => Field::new("backend", LITERAL | BLOCK | MAP, Node::object(vec![Field::new(kind.to_owned(), 0, body)])),
        }
    }

    /// The `backend` and `config` of a `terraform_remote_state` that reads it.
    pub fn reader(&self) -> (&str, Node) {
        let wanted = self.arguments().filter(|(name, _)| !id::ONLY_FOR_WRITING.contains(&name.as_str()));
        let fields = wanted.map(|(name, value)| Field::new(name.clone(), 0, Node::from_json(value)));
        (id::family(&self.backend.kind), Node::object(fields.collect()))
    }

    pub fn uses_lock_file(&self) -> bool {
        self.backend.arguments.get("use_lockfile") == Some(&Value::Bool(true))
    }

    fn arguments(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.backend.arguments.as_object().into_iter().flatten()
    }
}
