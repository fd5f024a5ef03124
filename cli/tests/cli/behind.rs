//! Checkouts that lack commits of the remote's main branch.

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

/// Applies and pushes the stacks `a` and `b`, and returns another checkout of them.
fn team(project: &Project) -> Project {
    project.share_state();
    project.write("live/acme/dev/_env.toml", "[terrane]\ntier = 'development'\npromote.stage = 1");
    project.stack("a", "items.a = {}\nitems.db = {}");
    project.stack("b", "items.b.input = 'first'");
    project.push();
    project.run("apply --yes");
    project.cloned()
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_older_branch_does_not_revert_a_hotfix() {
    on_each_engine(|project| {
        let other = team(project);
        other.git("checkout -qb older");
        other.stack("a", "items.a.input = 'edited'\nitems.db = {}");
        other.commit();
        project.stack("b", "items.b.input = 'hotfix'");
        project.push();
        project.run("apply --yes");

        other.git("fetch -q origin main:main");
        assert_eq!(other.statuses(0, "apply --changed main --yes"), "a=applied");
        assert!(!other.run("diff --base main").contains("acme/dev/b"));
        assert_eq!(other.statuses(REFUSED, "apply --yes"), "a=unchanged b=refused");
        assert_has(
            &other.exits(REFUSED, "destroy acme/dev/b --allow-destroy-stack acme/dev/b"),
            &["behind origin/main"],
        );
        assert_has(&project.read("terrane.state/acme/dev/b.tfstate"), &["hotfix"]);
        assert_eq!(other.statuses(0, "apply --yes --allow-behind"), "a=unchanged b=applied");

        // It has the hotfix's change, though not its commit.
        other.stack("b", "items.b.input = 'hotfix'");
        assert_eq!(other.statuses(0, "apply --yes"), "a=unchanged b=applied");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_clone_that_is_behind_makes_nothing_again() {
    on_each_engine(|project| {
        let other = team(project);
        project.stack("a", "items.a = {}");
        project.stack("c", "items.db = {}");
        project.run("move acme/dev/a:db acme/dev/c --yes");
        project.run("retire acme/dev/b --allow-destroy-stack acme/dev/b");
        project.remove("live/acme/dev/b.toml");
        project.push();

        for command in ["apply --yes", "promote"] {
            let text = other.exits(REFUSED, command);
            assert_has(
                &text,
                &["commits change this stack", "commits remove this stack", "--allow-behind", "2 refused"],
            );
            assert!(!text.contains("--allow-destroy"), "{text}");
        }
        assert_has(&other.exits(REFUSED, "move acme/dev/a:a acme/dev/a:z --yes"), &["behind origin/main"]);
        assert_eq!(["a", "b", "c"].map(|stack| project.names(stack)), ["a", "", "db"]);
        other.git("pull -q");
        assert_eq!(other.statuses(0, "promote"), "a=unchanged c=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_branch_that_was_squashed_does_not_bring_back_its_retired_stack() {
    on_each_engine(|project| {
        let branch = team(project);
        for checkout in [&branch, &*project] {
            checkout.stack("new", "items.n = {}");
        }
        branch.write("README.md", "Its commit is not the one that main gets.");
        branch.commit();
        project.push();
        project.run("apply --yes");
        project.run("retire acme/dev/new --allow-destroy-stack acme/dev/new");
        project.remove("live/acme/dev/new.toml");
        project.push();
        assert_eq!(branch.statuses(REFUSED, "apply --yes"), "a=unchanged b=unchanged new=refused");
    });
}

/// As when one job of an old run is started again.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_shallow_checkout_of_an_old_commit_is_refused() {
    on_each_engine(|project| {
        let mut runner = Project::new();
        runner.engine = team(project).engine;
        runner.git("init -q");
        runner.git(&format!("remote add origin file://{}", project.path("bin/origin").display()));
        runner.git("fetch -q --depth 1 origin main");
        runner.git("checkout -qf FETCH_HEAD");
        project.git("checkout -qb release");
        project.stack("b", "items.b.input = 'newer'");
        project.push();
        let promote = "promote --stage 1 --step apply";
        assert_eq!(runner.statuses(0, promote), "a=unchanged b=unchanged");
        assert_eq!(runner.statuses(REFUSED, &format!("{promote} --main-branch release")), "a=unchanged b=refused");
        assert_has(&runner.exits(1, &format!("{promote} --main-branch relase")), &["has no branch `relase`"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn offline_what_was_last_fetched_counts_and_no_flag_is_needed() {
    on_each_engine(|project| {
        let other = team(project);
        project.stack("b", "items.b.input = 'newer'");
        project.push();
        let (url, nowhere) = (project.path("bin/origin"), project.path("bin/nowhere"));
        other.git(&format!("remote set-url origin {nowhere:?}"));
        other.stack("a", "items.a.input = 'offline'\nitems.db = {}");
        assert_has(&other.exits(0, "apply --yes"), &["origin is unreachable", "1 applied"]);
        other.git(&format!("fetch -q {url:?} main:refs/remotes/origin/main"));
        assert_eq!(other.statuses(REFUSED, "apply --yes"), "a=unchanged b=refused");
    });
}
