//! The commands on stacks that synth writes as HCL.

use crate::project::{Project, assert_has, on_each_engine};

fn use_hcl(project: &Project) {
    project.write("live/acme/_org.toml", "terrane.format = 'hcl'");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_project_can_change_to_hcl_and_go_on_as_before() {
    on_each_engine(|project| {
        project.pair();
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=applied");
        use_hcl(project);
        assert_eq!(project.statuses(0, "drift"), "app=unchanged network=unchanged");
        assert!(!project.path("terrane.out/acme/dev/app/main.tf.json").exists());

        project.stack("network", "items.vpc.input = 'vpc-2'\nexports = 'vpc'");
        project.run("plan acme/dev/network");
        assert_has(&project.run("show acme/dev/network"), &["\"vpc-1\" -> \"vpc-2\""]);
        project.run("apply --yes --replan");
        assert_eq!(project.run("output acme/dev/app --raw seen"), "vpc-2");
        project.exits(4, "destroy acme/dev/network --allow-destroy-stack acme/dev/network");

        project.stack("app", "reads = 'network'");
        project.stack("data", "items.db = {}");
        project.run("move acme/dev/app:db acme/dev/data --yes");
        assert_eq!(project.statuses(0, "plan"), "app=unchanged data=unchanged network=unchanged");
        project.run("retire acme/dev/data --allow-destroy-stack acme/dev/data");
        assert_eq!(project.names("data"), "");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_engine_error_in_hcl_is_shown_at_the_rust_line() {
    let source = |id: &str| {
        let line = include_str!("../fixture/synth.rs").lines().position(|line| line.contains(&format!("add(\"{id}\"")));
        format!("tests/fixture/synth.rs:{} (terraform_data.{id})", line.unwrap() + 1)
    };
    on_each_engine(|project| {
        use_hcl(project);
        project.stack("app", "items.a.input = 'ééé'\nbroken = true");
        assert_has(&project.exits(1, "validate"), &[&source("broken"), &source("unclear")]);
        assert_has(&project.read("terrane.out/acme/dev/app/untyped.tf.json"), &["unclear"]);
    });
}
