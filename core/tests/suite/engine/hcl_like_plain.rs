//! An HCL stack gives the values that the engine gives in the folder itself.

use serde_json::Value;
use terrane::prelude::*;
use terrane_rig::{ENGINES, Engine};

use crate::project::{Project, STACK};

/// Applies the stack, and then its `folder` as it is. Their outputs must be the same on each engine, and are returned.
///
/// A file whose text starts with `-> ` is a link.
#[track_caller]
pub fn same_outputs(folder: &str, files: &[(&str, &str)]) -> Value {
    let [first, _] = ENGINES.map(|program| {
        let project = Project::of(&[("project/live/_services/app.toml", &format!("terrane.hcl.folder = '{folder}'"))]);
        project.write("project/live/acme/dev/app.toml", "");
        for (name, text) in files {
            let name = format!("project/{name}");
            project.write(&name, text);
            #[cfg(unix)]
            if let Some(target) = text.strip_prefix("-> ") {
                std::fs::remove_file(project.path(&name)).unwrap();
                let target = target.replace("/ROOT/", &project.path("project/").to_string_lossy());
                std::os::unix::fs::symlink(target, project.path(&name)).unwrap();
            }
        }
        // The output is far from the folder, so that no path finds an original by chance.
        let out = project.path("far/away/out");
        let app = App::new().root(project.path("project"));
        app.synth(["--out", out.to_str().unwrap()]).unwrap_or_else(|errors| panic!("{errors}"));
        let workdir = &terrane::manifest::Manifest::read(&out).unwrap().stacks[STACK].workdir;
        let [stack, plain] = [out.join(STACK).join(workdir), project.path("project").join(folder)].map(|folder| {
            let engine = Engine::init(program, folder);
            engine.apply();
            engine.outputs()
        });
        assert_eq!(stack, plain, "with {program}");
        plain
    });
    first
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_folder_keeps_its_name_and_those_around_it() {
    let main = r#"
        output "own" { value = [basename(abspath(path.root)), basename(path.cwd), path.module] }
        output "around" { value = [basename(dirname(path.cwd)), basename(abspath("${path.module}/.."))] }"#;
    for (folder, around) in [("envs/eu/network", "eu"), ("network", "project")] {
        let outputs = same_outputs(folder, &[(&format!("{folder}/main.tf"), main)]);
        assert_eq!((outputs["own"][0].as_str(), outputs["around"][0].as_str()), (Some("network"), Some(around)));
    }
    let main = r#"output "own" { value = basename(abspath(path.root)) }"#;
    assert_eq!(same_outputs(".", &[("main.tf", main)])["own"], "project");
    assert_eq!(same_outputs("../beside", &[("../beside/main.tf", main)])["own"], "beside");
}

#[cfg(unix)]
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn paths_lead_where_they_did_and_no_text_changes() {
    let main = r#"
        variable "given" {}
        variable "from_file" {}
        module "linked" { source = "./app" }
        module "chained" { source = "../links/second" }
        locals { here = path.module }
        output "modules" { value = [module.linked, module.chained] }
        output "text" { value = { context = "../assets", both = "${path.module}/../assets/a.txt" } }
        output "site" { value = fileset("${path.module}/site", "**") }
        output "pattern" { value = fileset(path.module, "../patterned/*.{txt,md}") }
        output "computed" {
          value = [
            fileset(var.given, "*"), fileexists("${var.from_file}/a"), fileset("${local.here}/../by-local", "*"),
            fileexists(format("%s/../by-format/a", path.module)), fileexists("${dirname(abspath(path.module))}/by-dirname/a"),
          ]
        }
        output "outside" { value = [file("../../outside.txt"), file("../../project/again.txt"), fileexists("../../../missing")] }
        output "links" { value = [file("absolute.txt"), file("self/self/site/index.html")] }"#;
    let module = r#"
        module "sibling" { source = "../sibling" }
        output "all" { value = [path.module, fileset("${path.module}/../policies", "*.json"), module.sibling.path] }"#;
    let json = r#"{ "output": { "json": { "value": { "deep": ["${fileset(\"../by-json\", \"*\")}"] } } } }"#;
    let mut files = vec![
        ("tf/main.tf", main),
        ("tf/more.tf.json", json),
        ("tf/terraform.tfvars", "given = \"../by-live\"\nfrom_file = \"../by-file\""),
        // `dirname` could lead anywhere, so something must be included.
        ("live/acme/dev/app.toml", "given = '../by-live'\nterrane.hcl.include = ['assets']"),
        ("tf/app", "-> ../library/app"),
        ("tf/self", "-> ."),
        ("tf/absolute.txt", "-> /ROOT/target.txt"),
        ("links/second", "-> ../tf/app"),
        ("library/app/main.tf", module),
        ("library/sibling/main.tf", r#"output "path" { value = path.module }"#),
    ];
    let others = "library/policies/a.json assets/a.txt tf/site/index.html tf/site/free.plan tf/site/crash-course.log \
                  tf/site/plan.out tf/site/.DS_Store patterned/a.md by-live/a by-file/a by-local/a by-format/a by-dirname/a \
                  by-json/a ../outside.txt again.txt target.txt";
    files.extend(others.split_whitespace().map(|name| (name, name)));
    let outputs = same_outputs("tf", &files);
    assert_eq!(outputs["computed"], serde_json::json!([["a"], true, ["a"], true, true]));
    assert_eq!(outputs["modules"][0]["all"][1][0], "a.json");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_module_around_the_folder_is_called_as_it_is() {
    let files = [
        (
            "main.tf.json",
            r#"{ "output": { "path": { "value": "${path.module} ${file(\"${path.module}/a.txt\")}" } } }"#,
        ),
        ("a.txt", "a"),
        ("examples/full/main.tf", "module \"it\" { source = \"../..\" }\noutput \"it\" { value = module.it.path }"),
    ];
    assert_eq!(same_outputs("examples/full", &files)["it"], "../.. a");
}
