//! Each template generates, builds without warnings and passes its own test.

use terrane_rig::{Engine, printed};

use crate::workshop::Workshop;

#[track_caller]
fn check(workshop: &Workshop, project: &str) {
    let output = workshop.command(project, env!("CARGO")).arg("test").output().unwrap();
    let text = printed(&output);
    assert!(output.status.success() && !text.contains("warning"), "{text}");
    assert!(text.contains("1 passed") || text.contains("2 passed"), "{text}");
    workshop.cargo(project, &["fmt", "--all", "--check"]);
    for file in ["README.md", ".gitignore", ".taplo.toml"] {
        assert!(!workshop.read(&format!("{project}/{file}")).contains("{{"), "{file}");
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_local_live_project_applies_as_its_readme_says() {
    let workshop = Workshop::open();
    workshop.generate("live", "local-live", &[]);
    check(&workshop, "local-live");
    assert!(!workshop.path("local-live/src/orders.rs").exists());
    assert!(workshop.cargo("local-live", &["run", "--bin", "synth"]).contains("Synthesised 2 stacks"));
    workshop.terrane("local-live", &["plan", "acme/dev"]);
    workshop.terrane("local-live", &["apply", "acme/dev", "--yes"]);
    assert!(workshop.terrane("local-live", &["output", "acme/dev"]).contains("Hello, "));

    let production = Engine::init("tofu", workshop.path("local-live/terrane.out/acme/prod/hello"));
    production.apply();
    assert!(workshop.read("local-live/terrane.out/acme/prod/hello/hello.txt").starts_with("Good day, "));

    let status = terrane_rig::succeed(workshop.command("local-live", "git").args([
        "status",
        "--short",
        "--untracked-files=all",
    ]));
    assert!(
        status.contains("stacks.lock") && !status.contains("terrane.") && !status.contains(".terrane/"),
        "{status}"
    );
}

#[test]
#[ignore = "needs cargo-generate: run scripts/e2e"]
fn the_cloud_live_projects_and_the_service_synthesise() {
    let workshop = Workshop::open();
    for (template, project, cloud, stacks) in [
        ("live", "aws-live", &["cloud=aws"][..], "5 stacks"),
        ("service", "payments", &[], "2 stacks"),
        ("live", "google-live", &["cloud=google"], "5 stacks"),
    ] {
        workshop.generate(template, project, cloud);
        check(&workshop, project);
        assert!(!workshop.path(&format!("{project}/src/hello.rs")).exists());
        assert!(workshop.cargo(project, &["run", "--bin", "synth"]).contains(stacks));
    }
}

#[test]
#[ignore = "needs cargo-generate: run scripts/e2e"]
fn the_blueprint_project_passes_its_tests() {
    let workshop = Workshop::open();
    workshop.generate("blueprint", "acme-archive", &[]);
    check(&workshop, "acme-archive");
}
