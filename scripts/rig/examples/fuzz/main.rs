//! Feeds text to one of the readers that Terrane wrote itself. `scripts/fuzz` builds this with libFuzzer.
//!
//! Built as usual, it runs the inputs that were found: `READER=hcl cargo run --example fuzz FILE…`.

#![cfg_attr(fuzzing, no_main)]

use std::{env, fs, path::PathBuf};

use terrane::{BlockKind, prelude::*};
use terrane_gen::Schema;

/// Parts one input into several files or arguments.
const SEPARATOR: &str = "\n~~~\n";
const STACK: &str = "acme/dev/app";

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|text: &str| read(text));

#[cfg(not(fuzzing))]
fn main() {
    env::args().skip(1).for_each(|file| read(&String::from_utf8_lossy(&fs::read(file).unwrap())));
}

fn read(text: &str) {
    match env::var("READER").unwrap().as_str() {
        "live" => live(text),
        "hcl" => hcl(text, ["infra/main.tf", "infra/terraform.tfvars", "infra/.terraform.lock.hcl"]),
        "json" => hcl(text, ["infra/main.tf.json", "infra/terraform.tfvars.json", "infra/a_override.tf.json"]),
        "plan" => plan(text),
        "names" => names(text),
        "schema" => Schema::from_schema(text, true).into_iter().flatten().for_each(|schema| generate(&schema)),
        "snapshot" => Schema::from_snapshot(text).iter().for_each(|schema| drop(schema.to_rust(&|_| true))),
        other => panic!("there is no reader `{other}`"),
    }
}

/// A project that holds the parts of a text as files.
struct Project {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Project {
    /// It lies deep in a folder of its own, and there is none if the text has enough `..` to lead out of that.
    fn of(text: &str, files: &[&str]) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let project = Self { root: folder.path().join("1/2/3/4/5"), _folder: folder };
        files.iter().zip(text.split(SEPARATOR)).for_each(|(file, text)| project.write(file, text));
        (text.matches("..").count() <= 5).then_some(project)
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Settings {
    value: Option<serde_json::Value>,
    secret: Option<Secret>,
    #[serde(default)]
    sizes: std::collections::BTreeMap<String, Vec<Size>>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Size {
    Small,
    Exact { cores: u8 },
}

impl Blueprint for Settings {
    fn build(&self, stack: &Stack) -> Result<()> {
        let cores = self.sizes.values().flatten().map(|size| if let Size::Exact { cores } = size { *cores } else { 1 });
        let all = json_expr!([self.value, self.secret, cores.collect::<Vec<_>>(), stack.name("all")]);
        stack.add("all", Untyped::resource("aws_sqs_queue", |queue| queue.set("name", all)));
        Ok(())
    }
}

/// What synth accepts, it must write as JSON, and accept again with the lock file that it wrote.
fn live(text: &str) {
    let Some(project) = Project::of(text, &["live/acme/dev/app.toml", "live/_global.toml", "stacks.lock"]) else {
        return;
    };
    let synth = |arguments: &[&str]| App::new().blueprint::<Settings>("app").root(&project.root).synth(arguments);
    for stack in synth(&[]).map_or(Vec::new(), |summary| summary.stacks) {
        let json = fs::read_to_string(project.root.join(format!("terrane.out/{stack}/main.tf.json"))).unwrap();
        json.parse::<serde_json::Value>().unwrap();
        assert!(synth(&["--locked"]).unwrap().changed.is_empty());
    }
}

/// The copy of a folder that could be read must be readable too.
fn hcl(text: &str, files: [&str; 3]) {
    let Some(project) = Project::of(text, &files) else { return };
    let read = |folder: &str| terrane_hcl::Tree::read(&project.root.join(folder), &[], &Default::default());
    let Ok(tree) = read("infra") else { return };
    generate(&Schema::from_module(&tree, "module", &|_| None));

    project.write("live/acme/dev/base.toml", "terrane.hcl = { folder = 'base', exports.c.a = 'string' }");
    project.write("base/main.tf", "output \"a\" { value = 1 }");
    let imports = if tree.root().variables.contains_key("a") { ", imports.a = 'base#c.a'" } else { "" };
    let exports = if tree.root().outputs.contains_key("b") { ", exports.c.b = 'any'" } else { "" };
    project.write(
        "live/acme/dev/app.toml",
        &format!("terrane.hcl = {{ folder = 'infra', workspace = 'w'{imports}{exports} }}"),
    );
    if App::new().root(&project.root).synth([STACK]).is_ok() {
        let manifest = terrane::manifest::Manifest::read(&project.root.join("terrane.out")).unwrap();
        read(&format!("terrane.out/{}", manifest.stacks[STACK].path_of(STACK, ""))).unwrap();
    }
}

fn plan(text: &str) {
    let Some(project) = Project::of(text, &["plan.json"]) else { return };
    let policy = Policy::new("all", |review| {
        for block in review.blocks().filter(|block| block.kind() != BlockKind::Provider) {
            let is_linked = review.referent(&block.get("bucket")).is_some();
            review.require(block, block.get("rule.port").is_null().or(is_linked), "no");
        }
    });
    let app = App::new().stack(STACK, |_: &Stack| Ok(())).policy(policy);
    _ = app.root(&project.root).check_plan(STACK, project.root.join("plan.json"));
}

/// Ids, addresses, imports and selectors.
fn names(text: &str) {
    #[derive(Contract)]
    struct Nothing {
        value: Expr<String>,
    }
    let parts: Vec<_> = text.split(SEPARATOR).chain([""; 6]).map(str::to_owned).collect();
    _ = parts[5].parse::<terrane::Selector>().map(|selector| selector.matches(STACK));
    let built = terrane::testing::preview(move |stack: &Stack| {
        let value = stack.import::<Nothing>(&parts[0])?.value;
        let data = || TerraformData::builder().input(format_expr!("{}{value}", parts[5])).build();
        let first = stack.scope(&parts[1]).add("first", data().moved_from(&parts[2]));
        stack.add("second", data().pin_address(&parts[3]));
        stack.moved(&parts[4], first);
        Ok(())
    });
    assert!(built.is_err() || built.is_ok_and(|stack| stack.json().is_object()));
}

/// Whatever was lowered must survive its snapshot, and give Rust that parses.
fn generate(schema: &Schema) {
    assert_eq!(Schema::from_snapshot(&schema.to_snapshot()).unwrap(), *schema);
    syn::parse_file(&schema.to_rust(&|_| true)).unwrap();
}
