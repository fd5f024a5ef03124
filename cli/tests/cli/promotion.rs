//! `terrane promote`.

use crate::project::{Project, REFUSED, TERRANE, assert_has, files_in, on_each_engine};

/// Dev, pre-prod with an acceptance command, and production.
pub fn three_stages(project: &Project) {
    project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\npromote.stage = 1");
    project.write(
        "live/acme/pre/_env.toml",
        "[terrane]\ntier = 'staging'\npromote = { stage = 2, accept = ['bin/accept', 'a b'] }",
    );
    project.write("live/acme/live/_env.toml", "[terrane]\npromote.stage = 3");
    release(project, "v1");
}

fn release(project: &Project, version: &str) {
    for environment in ["dev", "pre", "live"] {
        project.stack(&format!("acme/{environment}/app"), &format!("items.a.input = '{version}'\nexports = 'a'"));
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_commit_goes_through_the_stages_until_one_fails() {
    on_each_engine(|project| {
        three_stages(project);
        let version = format!("$({TERRANE} output $TERRANE_ENVIRONMENT/app --raw network.id)");
        project.script("bin/accept", &format!("[[ $1 == 'a b' && {version} == v1 ]]"));
        project.commit();
        assert_eq!(project.statuses(REFUSED, "promote"), "app=applied acme/live/app=refused acme/pre/app=applied");
        let confirmed = "promote --confirm acme/live";
        assert_eq!(project.statuses(0, confirmed), "app=unchanged acme/live/app=applied acme/pre/app=unchanged");

        release(project, "v2");
        assert_has(&project.exits(REFUSED, confirmed), &["promotion applies a commit"]);
        project.commit();
        let text = project.exits(1, confirmed);
        assert_has(&text, &["stopped at stage 2", "acceptance command `bin/accept 'a b'` failed", "git revert"]);
        assert_has(&text, &["  acme/dev: app\n  acme/pre: app; last accepted here: "]);
        assert_eq!(project.statuses(1, confirmed), "app=unchanged acme/live/app=skipped acme/pre/app=failed");
        assert_eq!(project.run("output acme/live --raw network.id"), "v1");

        assert_has(&project.exits(REFUSED, "promote acme/live"), &["Stage 1 is skipped", "Stage 2 is skipped"]);

        // As a pipeline runs it.
        assert_eq!(
            project.statuses(0, "promote --stage 2 --step apply --wave 0 --shard 1/1"),
            "acme/pre/app=unchanged"
        );
        assert_eq!(project.statuses(1, "promote --stage 2 --step accept"), "acme/pre/app=failed");
        project.script("bin/accept", "");
        assert_eq!(project.statuses(0, "promote --stage 2 --step accept"), "acme/pre/app=ok");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn provider_versions_belong_to_the_commit() {
    on_each_engine(|project| {
        project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\npromote.stage = 1");
        project.stack("app", "null = '1'");
        project.commit();
        assert_has(&project.exits(REFUSED, "promote --locked"), &["terrane lock acme/dev/app"]);
        assert!(!project.path("provider-locks").exists());

        // The lock file that the first try writes does not stand in the way of the second.
        project.run("validate");
        assert_eq!(project.statuses(0, "promote --locked"), "app=applied");
        project.commit();
        let lock = files_in(&project.path("provider-locks")).next().unwrap();
        std::fs::write(&lock, std::fs::read_to_string(&lock).unwrap().replacen("\"3.", "\"4.", 1)).unwrap();
        assert_has(&project.exits(REFUSED, "promote"), &["promotion applies a commit", "provider-locks"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_confirmed_stage_does_no_more_than_was_reviewed() {
    on_each_engine(|project| {
        project.write("live/acme/dev/_env.toml", "terrane.promote.stage = 1");
        project.pair();
        project.commit();
        let promote = "promote --confirm dev --reviewed reviewed.out";
        assert_has(&project.exits(REFUSED, promote), &["reviewed.out has no record"]);
        project.run("plan --record reviewed.out");
        assert_has(&project.exits(REFUSED, promote), &["it was waiting during the review", "1 applied, 1 refused"]);
        project.run("plan --record reviewed.out");
        assert_eq!(project.statuses(0, promote), "app=applied network=unchanged");

        project.stack("app", "items.db = {}\nitems.a = {}\nitems.b = {}\nreads = 'network'");
        project.commit();
        project.run("plan --record reviewed.out");
        project.run("exec acme/dev/app -- state rm terraform_data.db");
        assert_has(&project.exits(REFUSED, promote), &["create terraform_data.db, which the reviewed plan did not"]);

        // What is left of a reviewed plan needs no second review.
        project.run("plan --record reviewed.out");
        terrane_rig::succeed(project.command(promote).env("TF_CLI_ARGS_plan", "-target=terraform_data.a"));
        assert_eq!(project.statuses(0, promote), "app=applied network=unchanged");

        // Git does not ignore this folder.
        project.run("plan --record reviewed");
        assert_has(&project.exits(REFUSED, "promote --no-synth"), &["applies a commit", "--no-synth"]);
        project.run("promote --confirm dev --reviewed reviewed");
    });
}
