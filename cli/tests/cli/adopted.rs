//! The commands on a stack that is a folder of HCL.

use std::fs;

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

const ARCHIVE: &str = r#"
resource "archive_file" "kept" {
  type        = "zip"
  source_file = "${path.module}/src/index.js"
  output_path = "${path.module}/kept.zip"
}
data "archive_file" "code" {
  type        = "zip"
  source_file = "${path.module}/src/index.js"
  output_path = "${path.module}/code.zip"
}
resource "local_file" "deployed" {
  source   = data.archive_file.code.output_path
  filename = "deployed.zip"
}
"#;

#[test]
fn explain_and_diff_show_a_folders_variables() {
    let project = Project::new();
    project.write("hcl/main.tf", "variable \"labels\" {}\nvariable \"size\" {}\nvariable \"name\" {}");
    project.write("hcl/terraform.tfvars", "\nlabels = { team = \"a\" }");
    for (environment, size) in [("dev", 1), ("qa", 2)] {
        let settings = format!("size = {size}\nname = '{environment}-old'\nterrane.hcl.folder = 'hcl'");
        project.write(&format!("live/acme/{environment}/old.toml"), &settings);
    }
    assert_has(&project.run("explain acme/dev/old labels"), &["team", "hcl/terraform.tfvars:2"]);
    let difference = project.run("diff dev qa");
    assert_has(&difference, &["variable.size", "1 -> 2"]);
    assert!(!difference.contains("variable.name") && !difference.contains("tfvars"), "{difference}");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_archive_that_a_plan_built_is_the_one_applied() {
    on_each_engine(|project| {
        project.write("hcl/main.tf", ARCHIVE);
        project.write("hcl/src/index.js", "new");
        project.write("hcl/code.zip", "left by an earlier run");
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.run("plan");
        fs::remove_dir_all(project.path("terrane.out")).unwrap();
        assert_has(&project.exits(REFUSED, "apply --yes"), &["code.zip has changed since the plan"]);

        project.run("plan");
        project.run("apply --yes");
        assert!(fs::read(project.path("terrane.out/acme/dev/old/deployed.zip")).unwrap().starts_with(b"PK"));
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'\nterrane.retired = true");
        project.run("apply --yes --allow-destroy-stack acme/dev/old");
        assert_eq!(project.resources("old"), [""; 0]);
    });
}
