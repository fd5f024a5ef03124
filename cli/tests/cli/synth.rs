//! `terrane synth`.

use crate::project::{Project, REFUSED, assert_has};

#[test]
fn it_writes_the_selected_stacks_and_prints_what_synth_does() {
    let project = Project::new();
    project.pair();
    project.run("synth acme/dev/network");
    assert!(
        project.path("terrane.out/acme/dev/network").exists() && !project.path("terrane.out/acme/dev/app").exists()
    );
    assert_has(&project.exits(0, "synth"), &["2 stacks"]);
    assert_eq!(project.exits(0, "synth --quiet --locked"), "");

    project.stack("new", "items.a = {}");
    assert_eq!(project.exits(1, "synth --locked"), project.synth(1, "--locked"));
    project.stack("app", "itmes = 1");
    assert_has(&project.exits(1, "synth"), &["app.toml:2"]);
    assert_has(&project.exits(0, "synth --keep-going"), &["left out acme/dev/app"]);
}

#[test]
fn it_passes_on_options_and_the_exit_code() {
    let project = Project::new();
    project.script("bin/synth", "shift 2; echo \"$@\"; exit 7");
    let printed =
        project.exits(7, "synth --synth bin/synth --locked -q --keep-going --format hcl -- '**/app' --abandon");
    assert_eq!(printed.trim(), "--locked --format hcl --keep-going --quiet -- **/app --abandon");
    assert_has(&project.exits(2, "synth --no-synth"), &["Leave out --no-synth"]);
}

#[test]
fn it_is_refused_while_another_run_uses_the_output_folder() {
    let project = Project::new();
    project.pair();
    project.run("synth");
    let _run = terrane_common::manifest::lock_output(&project.path("terrane.out")).unwrap();
    assert_has(&project.exits(REFUSED, "synth"), &["another run"]);
}
