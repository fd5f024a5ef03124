//! `terrane retire`, retired stacks, and the readers of what is destroyed.

use std::process::Command;

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn retire_destroys_checks_forgets_and_says_what_to_delete() {
    on_each_engine(|project| {
        project.pair();
        project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\nstacks = ['app']");
        project.write("live/acme/dev/app.secrets.toml", "");
        project.commit();
        project.run("apply --yes");
        let lock = project.read("stacks.lock");
        let network = "retire acme/dev/network --allow-destroy-stack acme/dev/network";
        assert_has(&project.exits(REFUSED, network), &["acme/dev/app imports from acme/dev/network"]);
        assert_has(&project.exits(REFUSED, "retire acme/dev/app --yes"), &["--allow-destroy-stack", "No stack was"]);

        let (app, engine) = ("retire acme/dev/app --allow-destroy-stack acme/dev/app", project.engine.clone());
        project.wrap_engine("[[ $* != 'apply -json'* ]] || exit 0");
        assert_has(&project.exits(1, app), &["its state still holds terraform_data.db"]);
        assert_eq!(project.read("stacks.lock"), lock);

        project.engine = engine;
        let steps = ["delete live/acme/dev/app.toml", "delete live/acme/dev/app.secrets.toml", "_env.toml:3"];
        assert_has(&project.run(app), &steps);
        assert_has(&project.exits(1, "apply --yes"), &[&["has been retired"][..], &steps].concat());
        assert_eq!(project.names("app"), "");
        ["app.toml", "app.secrets.toml"].into_iter().for_each(|file| project.remove(&format!("live/acme/dev/{file}")));
        project.write("live/acme/dev/_env.toml", "terrane.tier = 'development'");
        project.run(network);
        project.remove("live/acme/dev/network.toml");
        project.commit();

        // This is now the code of a checkout that has not heard of it.
        project.pair();
        assert_has(&project.run("plan"), &["bring back this retired stack"]);
        assert_has(&project.exits(REFUSED, "apply --yes --allow-behind"), &["--allow-retired acme/dev/network"]);
        let back = "apply --yes --allow-retired acme/dev/network";
        assert_eq!(project.statuses(REFUSED, back), "app=refused network=applied");
        assert_eq!(project.statuses(0, "apply --yes --allow-retired acme/dev/app"), "app=applied network=unchanged");
        assert_eq!(project.statuses(0, "apply --yes"), "app=unchanged network=unchanged");
        assert_eq!(project.read("stacks.lock"), lock);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn every_way_to_retire_a_stack_stops_an_old_clone() {
    on_each_engine(|project| {
        project.use_s3();
        ["unused", "emptied", "flagged"].into_iter().for_each(|name| project.stack(name, "items.a = {}"));
        project.stack("kept", "items.db = {}");
        project.run("apply --yes acme/dev/[efk]*");
        project.push();
        let other = project.cloned();

        project.run("retire acme/dev/unused --yes");
        project.remove("live/acme/dev/unused.toml");
        project.run("destroy acme/dev/emptied --allow-destroy-stack acme/dev/emptied");
        project.remove("live/acme/dev/emptied.toml");
        project.run("forget acme/dev/emptied");
        project.stack("flagged", "terrane.retired = true");
        project.run("apply --yes acme/dev/flagged --allow-destroy-stack acme/dev/flagged");
        assert_has(&project.apply_alone("flagged"), &["No changes"]);

        let refused = "emptied=refused flagged=refused unused=refused";
        assert_eq!(other.statuses(REFUSED, "apply --yes acme/dev/[efu]*"), refused);
        other.stack("kept", "");
        other.stack("emptied", "items.db = {}");
        let text = other.exits(REFUSED, "move acme/dev/kept:db acme/dev/emptied --yes");
        assert_has(&text, &["acme/dev/emptied has been retired"]);
    });
}

/// Applies a stack with a parameter in another account. Returns its settings, and a test of whether that is there.
fn elsewhere(project: &Project, name: &str, more: &str) -> (String, impl Fn() -> bool + use<>) {
    let account = format!("{:012}", fastrand::u32(..));
    let settings = format!("terrane.blueprint = 'elsewhere'\nrole = 'arn:aws:iam::{account}:role/deploy'\n{more}\n");
    project.write("live/_global.toml", "terrane.providers.aws.region = 'us-east-1'");
    project.write(&format!("live/acme/dev/{name}.toml"), &settings);
    project.run("apply --yes");
    let exists = move || {
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--aws-sigv4", "aws:amz:us-east-1:ssm", "--user", "test:test", "-d", "{}"]);
        curl.args(["-H", "X-Amz-Target: AmazonSSM.DescribeParameters", "-H", &format!("x-moto-account-id: {account}")]);
        curl.args(["-H", "Content-Type: application/x-amz-json-1.1"]).arg(std::env::var("AWS_ENDPOINT_URL").unwrap());
        terrane_rig::succeed(&mut curl).contains("-it\"")
    };
    assert!(exists());
    (settings, exists)
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_retired_stack_is_not_looked_for_in_another_account() {
    on_each_engine(|project| {
        let (settings, exists) = elsewhere(project, "far", "");
        let apply = "apply --yes --allow-destroy-stack acme/dev/far";
        project.write("live/acme/dev/far.toml", "terrane.blueprint = 'elsewhere'\nterrane.retired = true");
        assert_has(&project.exits(1, apply), &["`role` has no default", "until the stack is destroyed"]);
        // With no blueprint, nothing says that there was a role.
        project.write("live/acme/dev/far.toml", "terrane.retired = true");
        assert_has(&project.exits(REFUSED, apply), &["drop aws_ssm_parameter.parameter (not found", "wrong account"]);
        assert!(exists() && project.names("far") == "parameter");

        project.write("live/acme/dev/far.toml", &settings);
        project.run("retire acme/dev/far --allow-destroy-stack acme/dev/far");
        assert!(!exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_stack_that_changes_account_is_not_made_again_without_approval() {
    on_each_engine(|project| {
        let (settings, exists) = elsewhere(project, "far", "");
        project.write("live/acme/dev/far.toml", &settings.replace("iam::00", "iam::99"));
        let text = project.exits(REFUSED, "apply --yes --allow-destroy *");
        assert_has(&text, &["cannot be found (aws_ssm_parameter.parameter)", "wrong account"]);
        assert_eq!(project.statuses(0, "apply --yes --allow-missing acme/dev/far"), "far=applied");
        assert!(exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_local_state_that_another_clone_has_is_not_taken_for_empty() {
    on_each_engine(|project| {
        project.stack("app", "items.db = {}");
        project.run("apply --yes");
        project.push();
        let other = project.cloned();
        assert_has(&other.exits(REFUSED, "retire acme/dev/app --yes"), &["another clone may have it", "--abandon"]);
        assert_has(&other.exits(0, "plan"), &["this clone has no local state for acme/dev/app"]);
        other.run("output");
        other.run("exec acme/dev/app -- providers");
        let state = "terrane.state/acme/dev/app.tfstate";
        assert!(!other.path(state).exists());
        other.write(state, "");
        for line in ["apply --yes", "destroy --yes --allow-destroy-stack acme/dev/app"] {
            assert_has(&other.exits(REFUSED, line), &["added in another clone", "--allow-missing acme/dev/app"]);
        }
        other.remove("live/acme/dev/app.toml");
        assert_has(&other.exits(REFUSED, "forget acme/dev/app"), &["another clone may have it"]);
        other.run("forget acme/dev/app --abandon");

        // The output folder still has the stack.
        other.git("checkout .");
        other.run("list");
        project.run("retire acme/dev/app --allow-destroy-stack acme/dev/app");
        other.write("stacks.lock", &project.read("stacks.lock"));
        assert_has(&other.exits(REFUSED, "apply --yes --no-synth"), &["has been forgotten"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_first_local_state_needs_approval_only_in_a_clone_that_did_not_add_the_stack() {
    on_each_engine(|project| {
        project.stack("theirs", "items.db = {}");
        project.push();
        let other = project.cloned();
        other.stack("own", "items.cache = {}");
        other.push();
        assert_eq!(other.statuses(REFUSED, "apply --yes"), "own=applied theirs=refused");
        other.run("apply --yes acme/dev/theirs --allow-missing acme/dev/theirs");
        assert_eq!(other.statuses(0, "apply --yes acme/dev/theirs"), "theirs=unchanged");

        // This one is pushed without its line in stacks.lock, and the other clone then commits that line.
        other.stack("unlisted", "items.queue = {}");
        other.git("add live");
        other.git("commit -qm Add");
        other.git("push -q");
        assert_eq!(other.statuses(0, "apply --yes acme/dev/unlisted"), "unlisted=applied");
        project.git("pull -q");
        for _ in 0..2 {
            assert_has(&project.exits(REFUSED, "apply --yes acme/dev/unlisted"), &["added in another clone"]);
            project.commit();
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_retired_stack_that_has_lost_its_alias_is_refused_with_the_remedy() {
    on_each_engine(|project| {
        let (settings, exists) = elsewhere(project, "far", "by_alias = true");
        let apply = "apply --yes --allow-destroy-stack acme/dev/far";
        project.write("live/acme/dev/far.toml", "terrane.retired = true");
        assert_has(&project.exits(REFUSED, apply), &["Put that alias or module back", "terrane retire acme/dev/far"]);
        project.write("live/acme/dev/far.toml", &(settings + "terrane.retired = true"));
        assert_eq!(project.statuses(0, apply), "far=destroyed");
        assert!(!exists());
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn what_is_to_be_destroyed_and_is_not_found_needs_an_approval_of_its_own() {
    on_each_engine(|project| {
        for (settings, command) in [("items.a = {}", "apply"), ("terrane.retired = true", "apply"), ("", "destroy")] {
            project.stack("app", "items.a = {}\nfile = 'managed.out'");
            project.run("apply --yes --allow-retired acme/dev/app");
            project.remove("managed.out");
            if command == "apply" {
                project.stack("app", settings);
            }
            let command = format!("{command} --yes --allow-destroy * --allow-destroy-stack acme/dev/app");
            assert_has(&project.exits(REFUSED, &command), &["cannot be found (local_file.file)", "--allow-missing"]);
            assert_eq!(project.names("app"), "file a");
            project.run(&format!("{command} --allow-missing acme/dev/app"));
            assert!(!project.names("app").contains("file"));
        }
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_states_say_who_reads_whom() {
    for is_remote in [false, true] {
        on_each_engine(|project| {
            is_remote.then(|| project.use_s3());
            project.stack("network", "items.vpc = {}\nexports = 'vpc'");
            project.stack("app", "items.db = {}\nunused_import = 'network'");
            project.run("apply --yes");
            project.stack("app", "items.db = {}");
            for command in ["destroy", "retire"] {
                let command = format!("{command} acme/dev/network --allow-destroy-stack acme/dev/network");
                assert_has(&project.exits(REFUSED, &command), &["acme/dev/app reads it"]);
            }
            // Nothing changes but that the state stops reading.
            assert_eq!(project.statuses(0, "apply --yes acme/dev/app"), "app=unchanged");
            project.run("retire acme/dev/network --allow-destroy-stack acme/dev/network");
        });
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_in_another_environment_that_cannot_be_read_counts_if_it_ever_imported() {
    on_each_engine(|project| {
        project.write("live/acme/qa/_env.toml", "terrane.tier = 'development'");
        ["network", "unread"].into_iter().for_each(|name| project.stack(name, "items.vpc = {}\nexports = 'vpc'"));
        project.stack("acme/qa/app", "items.db = {}\nreads = 'dev/network'");
        project.run("apply --yes");
        project.stack("acme/qa/app", "items.db = {}");
        project.write("terrane.state/acme/qa/app.tfstate", "unreadable");
        let destroy = |name: &str| format!("destroy acme/dev/{name} --allow-destroy-stack acme/dev/{name}");
        assert_has(&project.exits(REFUSED, &destroy("network")), &["the state of acme/qa/app cannot be read"]);
        project.run(&destroy("unread"));
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_import_that_changes_no_value_still_changes_who_is_read() {
    on_each_engine(|project| {
        ["a", "b"].into_iter().for_each(|name| project.stack(name, "items.vpc = {}\nexports = 'vpc'"));
        project.stack("app", "items.db = {}\nreads = 'a'");
        project.run("apply --yes");
        let destroy = |name: &str| format!("destroy acme/dev/{name} --allow-destroy-stack acme/dev/{name}");
        project.stack("app", "items.db = {}\nreads = 'b'");
        assert_has(&project.exits(REFUSED, &destroy("b")), &["acme/dev/app reads it"]);
        assert_eq!(project.statuses(0, "apply --yes acme/dev/app"), "app=unchanged");
        project.run(&destroy("a"));
        project.stack("app", "items.db = {}");
        assert_has(&project.exits(REFUSED, &destroy("b")), &["acme/dev/app reads it"]);
    });
}
