//! What identifies a state: the one rule behind `stacks.lock`, a folder's own backend and the states that a stack reads.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Map, Value};

use crate::paths::{clean, portable};

const DEFAULT_WORKSPACE: &str = "default";
/// How the id of a local state starts.
const LOCAL: &str = "local\0path\0";
const DEFAULT_FILE: &str = "terraform.tfstate";
/// Arguments that synth gives a stack's backend and not a reader of its state.
pub const ONLY_FOR_WRITING: [&str; 2] = ["encrypt", "use_lockfile"];

/// Tells whether two backends or `terraform_remote_state` blocks mean the same state.
///
/// A local state's path may be relative. To compare those of different folders, use [`in_folder`](Self::in_folder).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(String);

/// The arguments of one kind of backend that say which state is meant. The others say only how to reach it.
pub(super) struct NamingArguments {
    /// These say which server has the state. The environment often gives them instead.
    pub server: &'static [&'static str],
    /// These say which state on that server, from the outermost to the key.
    pub state: &'static [&'static str],
    /// What the backend takes for those that are not given.
    defaults: &'static [(&'static str, &'static str)],
}

/// Identifying arguments by their dotted names.
type Parts<'a> = BTreeMap<&'a str, String>;

pub(super) fn naming_arguments(kind: &str) -> Option<NamingArguments> {
    let of = |server, state, defaults| Some(NamingArguments { server, state, defaults });
    match kind {
        "local" => of(&[], &["path"], &[("path", DEFAULT_FILE)]),
        "s3" => of(&[], &["bucket", "key"], &[]),
        "gcs" => of(&[], &["bucket", "prefix"], &[]),
        "azurerm" => of(&[], &["storage_account_name", "container_name", "key"], &[]),
        "cloud" | "remote" => {
            of(&["hostname"], &["organization", "workspaces.name"], &[("hostname", "app.terraform.io")])
        }
        "http" => of(&["headers"], &["address"], &[]),
        "pg" => of(
            &["conn_str"],
            &["schema_name", "table_name"],
            &[("schema_name", "terraform_remote_state"), ("table_name", "states")],
        ),
        "consul" => of(&["address", "datacenter"], &["path"], &[]),
        "kubernetes" => of(
            &["host", "config_path", "config_paths", "config_context", "config_context_cluster"],
            &["namespace", "secret_suffix"],
            &[("namespace", "default")],
        ),
        "oss" => of(&[], &["bucket", "prefix", "key"], &[("prefix", "env:"), ("key", DEFAULT_FILE)]),
        "cos" => of(&[], &["bucket", "prefix", "key"], &[("key", DEFAULT_FILE)]),
        "oci" => of(&["region"], &["namespace", "bucket", "key"], &[("key", DEFAULT_FILE)]),
        _ => None,
    }
}

impl StateId {
    /// The state that the `arguments` of a backend of this `kind` give.
    ///
    /// They may be the `config` of a `terraform_remote_state`, as a configuration, a plan or a state holds it.
    pub fn of(kind: &str, arguments: &Value) -> Self {
        Self::in_workspace(kind, arguments, DEFAULT_WORKSPACE)
    }

    /// The state that a `terraform_remote_state` reads, from its block or from its attributes in a plan or a state.
    pub fn read_by(block: &Value) -> Self {
        let workspace = block["workspace"].as_str().unwrap_or(DEFAULT_WORKSPACE);
        Self::in_workspace(block["backend"].as_str().unwrap_or_default(), &block["config"], workspace)
    }

    /// The path of a local state.
    pub fn local_path(&self) -> Option<&Path> {
        self.0.strip_prefix(LOCAL).map(Path::new)
    }

    /// The state that this one is to an engine that runs in `folder`.
    pub fn in_folder(&self, folder: &Path) -> Self {
        self.local_path().map_or_else(|| self.clone(), |path| Self::local(&folder.join(path)))
    }

    /// The local state in `file`.
    pub fn local(file: &Path) -> Self {
        Self([LOCAL, &portable(&clean(file))].concat())
    }

    fn in_workspace(kind: &str, arguments: &Value, workspace: &str) -> Self {
        // A state keeps an argument of no fixed type together with the type that it had.
        let is_wrapped = arguments.as_object().is_some_and(|keys| keys.len() == 2 && keys.contains_key("type"));
        let arguments = arguments.get("value").filter(|_| is_wrapped).unwrap_or(arguments);
        let mut text = family(kind).to_owned();
        for (name, value) in parts(kind, arguments, workspace) {
            text.extend(["\0", name, "\0", &value]);
        }
        Self(text)
    }
}

/// The arguments that say which state a backend of this `kind` means, from the outermost to the key.
pub fn state_arguments(kind: &str) -> &'static [&'static str] {
    naming_arguments(kind).map_or(&[], |names| names.state)
}

/// Whether a backend of which only some arguments are known can stand for `state`, in any workspace. Each is a kind
/// with its arguments.
pub fn may_mean((kind, known): (&str, &Value), state: (&str, &Value)) -> bool {
    let own = parts(state.0, state.1, DEFAULT_WORKSPACE);
    let agrees = |workspace: &str| {
        let meant = parts(kind, known, workspace);
        let mut given = state_arguments(kind).iter().filter(|name| text(argument(known, name)).is_some());
        given.all(|name| meant.get(name) == own.get(name))
    };
    // A workspace's name becomes a part of the key.
    let mut workspaces = own.values().flat_map(|value| value.split(['/', ':']));
    let prefix = argument(known, "workspaces.prefix").as_str().unwrap_or_default();
    let has_prefix = own.get("workspaces.name").is_none_or(|name| name.starts_with(prefix));
    family(kind) == family(state.0) && has_prefix && (agrees(DEFAULT_WORKSPACE) || workspaces.any(agrees))
}

/// The file of a workspace of the local backend, from the folder that the engine runs in.
pub fn local_file(arguments: &Value, workspace: Option<&str>) -> String {
    parts("local", arguments, workspace.unwrap_or(DEFAULT_WORKSPACE)).remove("path").unwrap_or_default()
}

/// A `cloud` block's states are read through the backend `remote`.
pub fn family(kind: &str) -> &str {
    if kind == "cloud" { "remote" } else { kind }
}

fn parts<'a>(kind: &str, arguments: &'a Value, workspace: &str) -> Parts<'a> {
    let mut parts = Parts::new();
    let mut add = |name: &'a str| parts.extend(text(argument(arguments, name)).map(|value| (name, value)));
    match naming_arguments(kind) {
        Some(NamingArguments { server, state, defaults }) => {
            server.iter().chain(state).for_each(|name| add(name));
            defaults.iter().for_each(|(name, default)| _ = parts.entry(name).or_insert_with(|| (*default).to_owned()));
        }
        // Any argument of a backend that is not known may tell.
        None => {
            let names = arguments.as_object().into_iter().flat_map(Map::keys);
            names.filter(|name| !ONLY_FOR_WRITING.contains(&name.as_str())).for_each(|name| add(name));
        }
    }
    if workspace != DEFAULT_WORKSPACE {
        let (name, value) = workspace_part(kind, arguments, &parts, workspace);
        parts.insert(name, value);
    }
    match (kind, parts.get("path"), parts.get("prefix")) {
        ("local", Some(path), _) => _ = parts.insert("path", portable(&clean(path))),
        ("gcs" | "oss" | "cos", _, Some(prefix)) => _ = parts.insert("prefix", prefix.trim_matches('/').to_owned()),
        _ => {}
    }
    parts
}

/// The part that another workspace changes, and its value there. A stack can pin such a key.
fn workspace_part(kind: &str, arguments: &Value, parts: &Parts<'_>, workspace: &str) -> (&'static str, String) {
    let part = |name| parts.get(name).map_or("", String::as_str);
    let setting = |name, default| argument(arguments, name).as_str().unwrap_or(default);
    let key_under = |prefix: &str| {
        let key = clean(format!("./{prefix}/{workspace}/{}", part("key")));
        ("key", portable(&key))
    };
    match kind {
        "local" => ("path", format!("{}/{workspace}/{DEFAULT_FILE}", setting("workspace_dir", "terraform.tfstate.d"))),
        "s3" => key_under(setting("workspace_key_prefix", "env:")),
        "oci" => key_under(setting("workspace_key_prefix", "tf-state-env")),
        "oss" | "cos" => key_under(""),
        "azurerm" => ("key", format!("{}env:{workspace}", part("key"))),
        "consul" => ("path", format!("{}-env:{workspace}", part("path"))),
        "cloud" | "remote" if part("workspaces.name").is_empty() => {
            let prefix = setting("workspaces.prefix", "");
            ("workspaces.name", format!("{prefix}{}", workspace.strip_prefix(prefix).unwrap_or(workspace)))
        }
        "cloud" | "remote" => ("workspaces.name", part("workspaces.name").to_owned()),
        _ => ("workspace", workspace.to_owned()),
    }
}

/// The argument with a dotted `name`. A nested block may be written with or without a list around it.
pub fn argument<'a>(arguments: &'a Value, name: &str) -> &'a Value {
    name.split('.').fold(arguments, |outer, step| match &outer[step] {
        Value::Array(blocks) if blocks.len() == 1 => &blocks[0],
        other => other,
    })
}

/// An argument as text. To the engines, null and empty text mean that it is not given.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => (!text.is_empty()).then(|| text.clone()),
        other => Some(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn states_are_told_apart_by_where_they_are() {
        let is_same = |kind, a, b| StateId::of(kind, &a) == StateId::of(kind, &b);
        assert!(is_same("s3", json!({"bucket": "b", "key": "k", "encrypt": true}), json!({"bucket": "b", "key": "k"})));
        assert!(is_same("local", json!({"path": "./a/../b"}), json!({"path": "b", "workspace_dir": null})));
        assert!(is_same("local", json!({"path": "terraform.tfstate"}), Value::Null));
        assert!(is_same("gcs", json!({"bucket": "b", "prefix": "/a/"}), json!({"bucket": "b", "prefix": "a"})));
        assert!(is_same("consul", json!({"path": "a", "gzip": true}), json!({"path": "a"})));
        assert!(is_same("pg", json!({"schema_name": "terraform_remote_state"}), json!({})));
        assert!(is_same("other", json!({"object": "a", "size": null}), json!({"object": "a", "encrypt": true})));
        assert!(!is_same("local", json!({"path": "../b"}), json!({"path": "b"})));
        assert!(!is_same("remote", json!({"hostname": "a"}), json!({"hostname": "b"})));
        assert!(!is_same("consul", json!({"path": "a", "address": "x"}), json!({"path": "a", "address": "y"})));
        assert!(!is_same("other", json!({"object": "a"}), json!({"object": "b"})));
    }

    #[test]
    fn a_reader_means_the_same_in_a_configuration_a_plan_and_a_state() {
        let own = StateId::of("cloud", &json!({"organization": "o", "workspaces": {"name": "a"}}));
        let planned =
            json!({"hostname": "app.terraform.io", "organization": "o", "workspaces": [{"name": "a", "prefix": null}]});
        assert_eq!(StateId::of("remote", &planned), own);
        assert_eq!(StateId::of("remote", &json!({"value": planned, "type": ["object", {}]})), own);
    }

    #[test]
    fn a_reader_of_a_workspace_means_the_key_that_the_backend_gives_it() {
        for (kind, config, pinned) in [
            ("s3", json!({"key": "k"}), json!({"key": "env:/qa/k"})),
            ("s3", json!({"key": "k", "workspace_key_prefix": ""}), json!({"key": "qa/k"})),
            ("azurerm", json!({"key": "k"}), json!({"key": "kenv:qa"})),
            ("consul", json!({"path": "k"}), json!({"path": "k-env:qa"})),
            ("local", json!({"workspace_dir": "../d"}), json!({"path": "../d/qa/terraform.tfstate"})),
            ("remote", json!({"workspaces": {"prefix": "a-"}}), json!({"workspaces": {"name": "a-qa"}})),
        ] {
            let read = StateId::read_by(&json!({"backend": kind, "config": config, "workspace": "qa"}));
            assert_eq!(read, StateId::of(kind, &pinned));
            assert_ne!(read, StateId::of(kind, &config));
        }
        let block = |workspace: Value| json!({"backend": "gcs", "config": {"prefix": "a"}, "workspace": workspace});
        assert_eq!(StateId::read_by(&block(Value::Null)), StateId::read_by(&block("default".into())));
        assert_ne!(StateId::read_by(&block(Value::Null)), StateId::read_by(&block("qa".into())));
    }
}
