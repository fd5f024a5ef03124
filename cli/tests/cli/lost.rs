//! States that would be lost track of: `forget`, `migrate`, `restore`, and checkouts that lack something.

use std::{fs, process::Command};

use terrane_rig::succeed;

use crate::project::{KEY, Project, REFUSED, assert_has, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn forgetting_looks_at_the_state() {
    for is_remote in [false, true] {
        on_each_engine(|project| {
            is_remote.then(|| project.use_s3());
            project.stack("kept", "");
            project.stack("full", "items.db = {}");
            project.stack("empty", "");
            project.run("apply --yes");
            assert_has(&project.exits(1, "forget acme/dev/full"), &["still in use", "terrane retire"]);
            ["full", "empty"].into_iter().for_each(|name| project.remove(&format!("live/acme/dev/{name}.toml")));
            let lock = project.read("stacks.lock");

            assert_has(&project.exits(1, "forget acme acme/dev/ful"), &["did you mean `acme/dev/full`?"]);
            assert_has(&project.synth(1, "--forget acme"), &["`acme/dev/full` is gone", "terrane forget"]);
            assert_has(&project.exits(REFUSED, "forget acme"), &["holds 1 resource: terraform_data.db", "--abandon"]);
            assert_eq!(project.read("stacks.lock"), lock);

            // One at a time, though the other is gone too.
            assert_has(&project.run("forget acme/dev/empty"), &["which is empty"]);
            assert_has(&project.exits(1, "plan"), &["`acme/dev/full` is gone"]);
            project.run("forget acme/dev/full --abandon");
            assert_eq!(project.statuses(0, "plan"), "kept=unchanged");
            assert_has(&project.read("stacks.lock"), &["[forgotten]", "stack = \"acme/dev/full\""]);
        });
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_reaches_a_new_backend_only_by_being_copied() {
    on_each_engine(|project| {
        project.stack("state", "items.bucket = {}\npassword = true");
        project.run("apply --yes");
        let password = || project.run("output --raw password_value --show-sensitive");
        let before = password();
        project.use_s3();
        assert_has(&project.synth(1, "--forget acme/dev/state"), &["it holds resources", "terrane migrate"]);
        assert_has(&project.exits(REFUSED, "forget acme/dev/state"), &["terrane migrate acme/dev/state"]);
        assert_has(&project.run("migrate acme/dev/state"), &["copied local:"]);
        assert_eq!((project.statuses(0, "plan"), password()), ("state=unchanged".to_owned(), before.clone()));

        // From one key to another, and not over a state that is there.
        project.stack("state", "items.bucket = {}\npassword = true\nterrane.backend.key = 'second'");
        project.run("migrate acme");
        project.stack("state", "items.bucket = {}\nitems.more = {}\npassword = true\nterrane.backend.key = 'second'");
        project.run("apply --yes --replan");
        assert_eq!(password(), before);
        project.stack("other", "items.own = {}\nterrane.backend.key = 'taken'");
        project.run("apply --yes");
        project.remove("live/acme/dev/other.toml");
        project.run("forget acme/dev/other --abandon");
        project.stack("state", "terrane.backend.key = 'taken'");
        assert_has(&project.exits(REFUSED, "migrate acme"), &["holds another state"]);

        // Back, over what the earlier migration left.
        project.stack("state", "items.bucket = {}\nitems.more = {}\npassword = true");
        project.run("migrate acme");
        assert_eq!((project.statuses(0, "plan"), password()), ("state=unchanged".to_owned(), before));
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_old_copy_of_a_migrated_state_cannot_be_changed() {
    on_each_engine(|project| {
        project.use_s3();
        project.stack("app", "items.a = {}");
        project.push();
        project.run("apply --yes");
        let other = project.cloned();
        project.stack("app", "items.a = {}\nterrane.backend.key = 'second'");
        project.run("migrate acme");
        for command in [
            "apply --yes --allow-behind",
            "destroy acme/dev/app --allow-destroy-stack acme/dev/app",
            "move acme/dev/app:terraform_data.a acme/dev/app:terraform_data.b --yes",
        ] {
            let output = other.command(command).output().unwrap();
            assert!(!output.status.success());
            assert_has(&terrane_rig::printed(&output), &["has been migrated to s3://"]);
        }

        // The way back that the message gives.
        for settings in ["items.a = {}\nterrane.backend.key = 'second'", "items.a = {}"] {
            other.stack("app", settings);
            other.run("migrate acme");
        }
        assert_eq!(other.statuses(0, "apply --yes"), "app=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_lock_file_that_is_deleted_or_reverted_orphans_no_state() {
    for is_remote in [false, true] {
        on_each_engine(|project| {
            is_remote.then(|| project.use_s3());
            project.stack("kept", "");
            project.commit();
            project.stack("old", "items.db = {}");
            project.commit();
            project.run("apply --yes");

            project.remove("stacks.lock");
            project.git("mv live/acme/dev/old.toml live/acme/dev/new.toml");
            assert_has(&project.exits(1, "apply --yes"), &["the lock file is missing", "`acme/dev/old`"]);
            fs::remove_dir_all(project.path("terrane.out")).unwrap();
            assert_has(&project.exits(1, "apply --yes"), &["stacks.lock", "`acme/dev/old`"]);

            project.git("reset -q --hard");
            project.git("revert --no-edit HEAD");
            let text = project.exits(1, "apply --yes");
            assert_has(&text, &["stacks.lock lost the stack `acme/dev/old` in commit "]);
            project.write("stacks.lock", &(project.read("stacks.lock") + text.lines().last().unwrap()));
            project.run("forget acme/dev/old --abandon");
            project.commit();
            assert_eq!(project.statuses(0, "apply --yes"), "kept=unchanged");
        });
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_second_worktree_does_not_start_from_no_state() {
    on_each_engine(|project| {
        project.stack("app", "items.db = {}");
        project.commit();
        project.run("apply --yes");
        project.git("worktree add -q bin/second");
        let output = project.command("apply --yes").current_dir(project.path("bin/second")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_has(&terrane_rig::printed(&output), &["acme/dev/app has local state", "another git worktree"]);
        project.remove("bin/second/live/acme/dev/app.toml");
        let output = project.command("forget acme").current_dir(project.path("bin/second")).output().unwrap();
        assert_eq!(output.status.code(), Some(REFUSED), "{}", terrane_rig::printed(&output));
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_state_that_the_backend_refuses_outlives_its_runner() {
    on_each_engine(|project| {
        let bucket = project.use_s3();
        project.stack("app", "items.a = {}");
        project.push();
        project.run("apply --yes");
        // While it applies, the bucket starts to refuse the state.
        let name = bucket.rsplit('/').next().unwrap();
        let resource = format!("arn:aws:s3:::{name}/acme/dev/app.tfstate");
        let deny =
            serde_json::json!({"Effect": "Deny", "Principal": "*", "Action": "s3:PutObject", "Resource": resource});
        project.write("deny.json", &serde_json::json!({"Version": "2012-10-17", "Statement": [deny]}).to_string());
        let put = format!("curl -sSf -X PUT -H Content-Type:application/json -T ../../../../deny.json {bucket}?policy");
        project.stack("app", &format!("items.a = {{}}\nitems.b = {{ input = 'planted-value', run = '{put}' }}"));
        project.push();

        let (runner, apply) = (project.cloned(), "apply --yes --push-unsaved-state");
        assert_has(&runner.exits(1, apply), &["would be lost with this machine", "TERRANE_KEY"]);
        assert_has(&runner.exits_with(KEY, 1, apply), &["in the git branch terrane-unsaved/acme/dev/app-"]);
        drop(runner);
        succeed(Command::new("curl").args(["-sSf", "-X", "DELETE", &format!("{bucket}?policy")]));
        let pushed = project.git("-C bin/origin log --branches=terrane-unsaved --patch --text");
        assert!(pushed.contains("Keep the state") && !pushed.contains("planted-value") && !pushed.contains("lineage"));

        let next = project.cloned();
        assert_has(&next.exits(REFUSED, "apply --yes --allow-behind"), &["terrane restore acme/dev/app"]);
        next.stack("app", "terrane.backend.key = 'elsewhere'");
        assert_has(&next.exits(REFUSED, "migrate acme"), &["terrane restore acme/dev/app"]);
        next.git("checkout .");
        let wrong = [("TERRANE_KEY", &*"x".repeat(32))];
        assert_has(&next.exits_with(&wrong, 1, "restore acme/dev/app"), &["not the key"]);
        next.exits_with(KEY, 0, "restore acme/dev/app");
        assert_eq!(project.statuses(0, "apply --yes"), "app=unchanged");
        assert_has(&project.exits(1, "restore acme/dev/app"), &["no state of acme/dev/app is waiting"]);
    });
}

#[test]
fn forgetting_changes_the_lock_file_and_says_so_first() {
    let project = Project::new();
    for command in ["forget acme", "migrate acme", "retire acme/dev/app"] {
        assert_has(&project.exits(2, &format!("{command} --locked")), &["this changes stacks.lock"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_missing_local_state_is_not_started_again() {
    on_each_engine(|project| {
        project.stack("app", "items.db = {}");
        project.run("apply --yes");
        project.push();
        let other = project.cloned();
        assert_has(
            &other.exits(REFUSED, "exec acme/dev/app -- import terraform_data.db a"),
            &["added in another clone"],
        );
        assert_has(&other.exits(0, "output"), &["no local state for acme/dev/app"]);

        // A stack that was pushed before any synth is still this clone's own.
        other.stack("new", "items.db = {}");
        for line in ["add live", "commit -qm New", "push -q"] {
            other.git(line);
        }
        project.git("pull -q");
        project.git("commit -qm Other --allow-empty");
        project.git("push -q");
        other.git("pull -q");
        assert_eq!(other.statuses(0, "apply --yes acme/dev/new"), "new=applied");

        other.git("clean -qxdf");
        assert_has(&other.exits(REFUSED, "apply --yes acme/dev/new"), &["had resources, and the file is gone"]);
        other.run("apply --yes acme/dev/new --allow-missing acme/dev/new");
    });
}
