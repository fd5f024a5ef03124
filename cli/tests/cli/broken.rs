//! A stack that cannot be synthesised stops only itself and its readers.

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_selector_that_leaves_out_a_broken_stack_works() {
    on_each_engine(|project| {
        project.pair();
        project.stack("other", "items.a = {}\nexports = 'a'");
        project.run("apply --yes");
        let lock = project.read("stacks.lock");
        for settings in ["itmes = 1", "not TOML", "terrane.tier = 'large'", "items.a.input = 'forbidden'"] {
            project.stack("network", settings);
            assert_eq!(project.statuses(0, "plan acme/dev/other"), "other=unchanged", "{settings}");
            assert_eq!(project.run("output acme/dev/other --raw network.id"), "value");
            assert_has(&project.exits(0, "exec acme/dev/other -- state list"), &["synth fails for acme/dev/network"]);
            assert_eq!(project.run("list --paths acme/dev/other"), "acme/dev/other\n");
            assert_eq!(project.statuses(1, "apply --yes acme/dev/app acme/dev/other"), "app=failed other=unchanged");
            for command in ["plan", "plan acme/dev/network", "list acme/dev/app"] {
                assert_has(&project.exits(1, command), &["error: ", "acme/dev/network", "synth failed"]);
            }
            assert_eq!(project.read("stacks.lock"), lock);
        }
        // Its state may read any stack of its environment.
        project.exits(REFUSED, "destroy acme/dev/other --allow-destroy-stack acme/dev/other");
        project.pair();
        assert_eq!(project.statuses(0, "plan"), "app=unchanged network=unchanged other=unchanged");
    });
}

#[test]
fn a_broken_environment_leaves_the_others_alone_and_a_lost_state_does_not() {
    let project = Project::new();
    project.stack("app", "items.a = {}");
    project.stack("acme/qa/app", "items.a = {}");
    project.run("list");
    project.write("live/acme/qa/_env.toml", "[terrane");
    assert_eq!(project.run("list --paths acme/dev"), "acme/dev/app\n");
    assert_has(&project.exits(1, "list acme/qa"), &["qa/_env.toml:1"]);
    project.write("live/acme/qa/_env.toml", "");
    project.remove("live/acme/qa/app.toml");
    assert_has(&project.exits(1, "list acme/dev"), &["`acme/qa/app` is gone"]);
}

#[test]
fn a_reader_that_asks_for_what_was_never_exported_does_not_stop_its_producer() {
    let project = Project::new();
    project.stack("network", "items.vpc = {}");
    project.run("list");
    project.stack("app", "reads = 'network'");
    assert_has(&project.synth(0, "--keep-going"), &["left out acme/dev/app\n"]);
    assert_eq!(project.run("list --paths --no-synth acme/dev/network"), "acme/dev/network\n");
}

#[test]
fn what_cannot_be_synthesised_at_the_base_counts_as_changed() {
    let project = Project::new();
    project.write("bin/built/site.txt", "git ignores this");
    project.stack("site", "asset = 'bin/built'");
    project.stack("app", "items.a = {}");
    project.commit();
    let changed = "list --paths --changed HEAD";
    assert_eq!(project.run(changed), "acme/dev/site\n");
    assert_has(&project.exits(0, changed), &["acme/dev/site counts as changed", "bin/built"]);
    assert_has(&project.run("diff --base HEAD"), &["acme/dev/site\n  it cannot be compared"]);

    project.write("live/_global.toml", "not TOML");
    project.git("add -A");
    project.git("commit -qm Break");
    project.remove("live/_global.toml");
    assert_eq!(project.run(changed), "acme/dev/app\nacme/dev/site\n");
    assert_has(&project.exits(0, changed), &["_global.toml:1", "every stack counts as changed"]);
}
