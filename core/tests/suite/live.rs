//! The live tree: layers, settings and their errors.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use terrane::prelude::*;
use terrane_aws as aws;

use crate::project::{Project, assert_says, data, small};

/// Takes orders.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Orders {
    /// The image | to run.
    image: String,
    #[serde(default = "two")]
    replicas: u64,
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default = "small_db")]
    db: Db,
    #[serde(flatten)]
    extra: Extra,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Db {
    size: Size,
    gigabytes: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Extra {
    note: Option<String>,
}

fn two() -> u64 {
    2
}

fn small_db() -> Db {
    Db { size: Size::Small, gigabytes: 20 }
}

impl Blueprint for Orders {
    fn build(&self, stack: &Stack) -> Result<()> {
        if self.replicas == 0 {
            return Err(stack.setting_error("replicas", "at least one replica is needed"));
        }
        stack.add("settings", data(serde_json::to_value(self)?));
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Network;

impl Blueprint for Network {
    fn build(&self, stack: &Stack) -> Result<()> {
        stack.add("vpc", aws::Vpc::builder().build());
        Ok(())
    }
}

fn app() -> App {
    App::new().blueprint::<Orders>("orders").blueprint::<Network>("network")
}

fn settings(project: &Project, stack: &str) -> Value {
    project.json(stack)["resource"]["terraform_data"]["settings"]["input"].take()
}

const ORDERS: &str = "live/acme/dev/orders.toml";

fn layered() -> Project {
    let labels = |layer: &str, later: &str| format!("labels = {{ last = \"{layer}\", {layer} = \"yes\" }}\n{later}");
    Project::of(&[
        (
            "live/_global.toml",
            &labels("global", "image = \"a\"\nallow = [\"1\", \"2\"]\nreplicas = 9\nterrane.stacks = [\"network\"]"),
        ),
        ("live/acme/_org.toml", &labels("org", "allow = [\"3\"]")),
        ("live/acme/dev/_env.toml", &labels("env", "")),
        ("live/_services/orders.toml", &labels("service", "db.size = \"large\"")),
        (ORDERS, &labels("stack", "[terrane]\nunset = [\"replicas\", \"labels.org\"]")),
    ])
}

#[test]
fn layers_apply_in_order() {
    let project = layered();
    project.synth(app());
    let labels = json!({ "last": "stack", "global": "yes", "env": "yes", "service": "yes", "stack": "yes" });
    let db = json!({ "size": "large", "gigabytes": 20 });
    let expected = json!({ "image": "a", "replicas": 2, "allow": ["3"], "labels": labels, "db": db, "note": null });
    assert_eq!(settings(&project, "acme/dev/orders"), expected);
    let entry = &project.manifest().stacks["acme/dev/orders"];
    assert_eq!((&*entry.blueprint, &entry.settings["replicas"]), ("orders", &json!(2)));
}

#[test]
fn an_environment_or_an_instance_is_one_small_file() {
    let project = layered();
    project.write("live/acme/qa/_env.toml", "");
    project.write("live/acme/dev/returns.toml", "terrane.blueprint = \"orders\"");
    assert_eq!(
        project.synth(app()).stacks,
        ["acme/dev/network", "acme/dev/orders", "acme/dev/returns", "acme/qa/network"]
    );
}

#[test]
fn rust_declares_the_same_as_files() {
    let files = Project::of(&[
        ("live/_global.toml", "image = \"a\"\nterrane.team = \"x\""),
        (ORDERS, "replicas = 9007199254740993"),
    ]);
    files.synth(app());
    let rust = Project::new();
    let global = json!({ "image": "a", "terrane": { "team": "x" } });
    rust.synth(
        app().settings("", global).settings("acme/dev/orders", json_expr!({ "replicas": 9007199254740993_u64 })),
    );
    assert_eq!(files.json("acme/dev/orders"), rust.json("acme/dev/orders"));
    assert_eq!(settings(&rust, "acme/dev/orders")["replicas"], 9_007_199_254_740_993_u64);
}

#[test]
fn every_mistake_in_a_file_is_reported_at_its_line() {
    let text =
        "imag = \"a\"\nreplicas = \"many\"\nallow = [\n  \"1\",\n  2,\n]\n[db]\nsize = \"lrage\"\ngigabyte = 1\n";
    let errors = Project::of(&[(ORDERS, text)]).errors(app());
    for (line, message) in
        [(1, "unknown setting `imag`"), (5, "`allow.1` is not valid"), (9, "unknown setting `db.gigabyte`")]
    {
        let error = errors
            .split("error: ")
            .find(|error| error.starts_with(message))
            .unwrap_or_else(|| panic!("{message}\n{errors}"));
        assert_says(error, &[&format!("{ORDERS}:{line}\n")]);
    }
    assert_says(
        &errors,
        &["did you mean `image`?", "did you mean `gigabytes`?", "did you mean `large`?", "`replicas` is not valid"],
    );
    assert!(!errors.contains("no layer gives it"), "{errors}");
}

#[test]
fn mistakes_in_the_tree_name_their_file_and_remedy() {
    for (file, text, expected) in [
        (ORDERS, "terrane.unset = [\"image\"]", "the setting `image` has no default"),
        (ORDERS, "terrane.unset = [\"replica\"]", "did you mean `replicas`?"),
        (ORDERS, "replicas\u{a0}= 1", "invisible character U+00A0"),
        (ORDERS, "replicas = 0", "at least one replica"),
        (ORDERS, "replicas = nan", "write a finite number"),
        (ORDERS, "replicas = 99999999999999999999999", "does not fit"),
        (ORDERS, "replicas = ", "not valid TOML"),
        (ORDERS, "terrane.teir = \"staging\"", "did you mean `tier`?"),
        (ORDERS, "terrane.tier = \"prod\"", "`terrane.tier` is not valid"),
        (ORDERS, "terrane.stacks = []", "belongs in an environment's file"),
        (ORDERS, "terrane.backend.bucket = \"b\"", "set `type` for another backend"),
        (ORDERS, "terrane.backend.type = \"s3\"", "needs `bucket`"),
        (ORDERS, "terrane.waivers.none.reason = \"x\"", "there is no policy `none`"),
        ("live/acme/dev/network.toml", "size = 1", "unknown setting `size`"),
        ("live/acme/dev/order.toml", "", "did you mean `orders`?"),
        ("live/acme/dev/network.toml", "terrane.providers.aws.regoin = \"x\"", "did you mean `region`?"),
        ("live/acme/dev/network.toml", "terrane.providers.asw.region = \"x\"", "did you mean `aws`?"),
        ("live/acme/dev/_env.toml", "replica = 1", "did you mean `replicas`?"),
        ("live/acme/dev/_env.toml", "tier = \"staging\"", "goes under `[terrane]`"),
        ("live/acme/dev/_env.toml", "terrane.stacks = [\"../x\"]", "is not a stack's path"),
        ("live/acme/dev/_environment.toml", "", "go in `_env.toml`"),
        ("live/acme/orders.toml", "", "has no place in the live tree"),
        ("live/acme/dev/eu/west/orders.toml", "", "too deep to be read"),
        ("live/_services/shop/orders.toml", "", "too deep to be read"),
        ("live/acme/dev/_env.toml.txt", "", "does not end in `.toml`"),
        ("live/acme/dev/network.tml", "", "does not end in `.toml`"),
        ("live/acme/_org.yaml", "", "does not end in `.toml`"),
        ("live/acme/orders.secrets.toml", "", "no stack reads a secrets file here"),
        ("live/_services/orders.secrets.toml", "", "no stack reads a secrets file here"),
        ("live/acme/dev/my orders.toml", "", "cannot name"),
        ("live/_services/order.toml", "", "no environment has a stack `order`"),
        ("live/acme/Dev/orders.toml", "", "differ only in case"),
    ] {
        let project = Project::of(&[("live/_global.toml", "image = \"a\""), (ORDERS, "")]);
        project.write(file, text);
        let errors = project.errors(app());
        assert_says(&errors, &[expected, &format!("{file}:1")]);
        assert_eq!(errors.matches("error:").count(), 1, "{errors}");
    }
}

#[test]
fn notes_and_backups_may_lie_in_the_tree_but_a_broken_link_may_not() {
    let project = Project::of(&[("live/_global.toml", "image = \"a\""), (ORDERS, "")]);
    for file in ["README.md", "a.html", "values.yml", "orders.toml~", "orders.toml.orig", "notes/a.md", ".old/a.toml"] {
        project.write(&format!("live/acme/dev/{file}"), "not TOML");
    }
    project.synth(app());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../gone", project.path("live/_services")).unwrap();
        assert_says(&project.errors(app()), &["this link leads nowhere", "live/_services:1"]);
    }
}

#[test]
fn an_error_that_many_stacks_share_is_told_once() {
    let project = Project::of(&[("live/_global.toml", "image = 1\nterrane.stacks = [\"orders\"]")]);
    (0..5).for_each(|env| project.write(&format!("live/acme/e{env}/_env.toml"), ""));
    let errors = project.errors(app());
    assert_says(&errors, &["stacks: acme/e0/orders and 4 more"]);
    assert_eq!(errors.matches("error:").count(), 1);
}

#[test]
fn files_read_the_same_however_they_are_saved() {
    let clean = "# 注文\nimage = \"Grüße\"\nnote = \"\"\"\na\nb\"\"\"\n";
    let read = |bytes: &[u8]| {
        let project = Project::new();
        project.write(ORDERS, bytes);
        project.try_synth(app(), &[]).map(|_| settings(&project, "acme/dev/orders"))
    };
    assert_eq!(read(clean.as_bytes()).unwrap()["note"], "a\nb");
    assert_eq!(read(format!("\u{feff}{}", clean.replace('\n', "\r\n")).as_bytes()), read(clean.as_bytes()));
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_says(&read(&wide).unwrap_err(), &["not UTF-8", "orders.toml:1"]);
    assert_says(&read(b"\nimage = \"Gr\xfc\xdfe\"").unwrap_err(), &["save it as UTF-8", "orders.toml:2"]);
}

#[test]
fn providers_are_pinned_once_and_overridden_for_one_stack() {
    let global =
        "[terrane]\nstacks = [\"network\"]\n[terrane.providers.aws]\nversion = \"~> 6.40\"\nregion = \"eu-west-1\"";
    let project = Project::of(&[
        ("live/_global.toml", global),
        ("live/acme/dev/_env.toml", "terrane.providers.aws.allowed_account_ids = [\"111122223333\"]"),
        ("live/acme/qa/network.toml", "terrane.providers.aws.version = \"6.45.0\""),
    ]);
    project.synth(app().extend("acme/dev", |stack| {
        let us = stack.add("us", aws::Provider::builder().region("us-east-1").build());
        stack.add("copy", aws::Vpc::builder().build().provider(&us));
        stack.edit::<aws::Vpc>("vpc", |vpc| vpc.cidr_block("10.1.0.0/16").build());
        Ok(())
    }));
    let (dev, qa) = (project.json("acme/dev/network"), project.json("acme/qa/network"));
    assert_eq!(
        [&dev, &qa].map(|json| &json["terraform"]["required_providers"]["aws"]["version"]),
        ["~> 6.40", "6.45.0"]
    );
    let accounts = ["111122223333"];
    let default = json!({ "region": "eu-west-1", "allowed_account_ids": accounts });
    assert_eq!(
        dev["provider"]["aws"],
        json!([default, { "alias": "us", "region": "us-east-1", "allowed_account_ids": accounts }])
    );
    assert_eq!([&dev, &qa].map(|json| json["resource"]["aws_vpc"]["vpc"].get("cidr_block").is_some()), [true, false]);
}

#[test]
fn another_tree_has_its_own_lock_file() {
    let project = Project::of(&[("live/acme/dev/network.toml", ""), ("other/acme/lab/network.toml", "")]);
    project.synth(app());
    let (live, out) = (project.path("other"), project.path("other.out"));
    let summary = project.try_synth(app(), &["--live", live.to_str().unwrap(), "--out", out.to_str().unwrap()]);
    assert_eq!(summary.unwrap().stacks, ["acme/lab/network"]);
    assert!(!project.read("stacks.lock").contains("lab") && project.read("other/stacks.lock").contains("lab"));
}

#[test]
fn a_stack_declared_in_rust_takes_no_settings() {
    let project = Project::of(&[(ORDERS, "replicas = 1")]);
    assert_says(&project.errors(App::new().stack("acme/dev/orders", small)), &["the stack is a Rust value"]);
    assert_says(&Project::new().errors(App::new().stack("../../etc", small)), &["`..` cannot name"]);
}

#[test]
fn editors_get_a_schema_and_readers_a_page() {
    let project = layered();
    project.synth(app());
    let schema: Value = project.read("terrane.out/_schemas/orders.json").parse().unwrap();
    assert_eq!(schema["properties"]["image"]["description"], "The image | to run.");
    assert_eq!((&schema["additionalProperties"], schema.get("required")), (&json!(false), None));
    assert!(schema["properties"]["terrane"]["properties"]["backend"].is_object());
    let page = project.read("terrane.out/_schemas/orders.md");
    assert_says(
        &page,
        &[
            "Takes orders.",
            "| `image` | string | required | The image \\| to run. |",
            "| `db.size` | `\"small\"` or `\"large\"`",
        ],
    );
}
