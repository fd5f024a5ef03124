//! What is refused.

use std::fs;

use crate::project::{Project, REFUSED, assert_has, on_each_engine};

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_plan_is_stale_once_the_code_the_state_or_an_export_has_changed() {
    on_each_engine(|project| {
        project.pair();
        project.run("apply --yes");
        let before = project.resources("app");
        let plan = || {
            project.stack("app", "items.db = {}\nitems.new = {}\nreads = 'network'");
            project.run("plan acme/dev/app");
        };
        let assert_stale = |cause: &str| {
            // Trying again does not get round it.
            (0..2).for_each(|_| assert_has(&project.exits(REFUSED, "apply acme/dev/app --yes"), &["stale", cause]));
            assert_eq!(project.resources("app"), before);
        };

        plan();
        project.stack("app", "items.db = {}\nitems.other = {}\nreads = 'network'");
        assert_stale("code");
        plan();
        project.stack("network", "items.vpc.input = 'vpc-2'\nexports = 'vpc'");
        project.run("apply acme/dev/network --yes");
        assert_stale("the export `network` of acme/dev/network changed");
        plan();
        project.run("exec acme/dev/app -- taint terraform_data.db");
        project.run("exec acme/dev/app -- untaint terraform_data.db");
        assert_stale("the state changed");

        // A producer's change that leaves its export alone spoils nothing.
        plan();
        project.stack("network", "items.vpc.input = 'vpc-2'\nitems.more = {}\nexports = 'vpc'");
        project.run("apply acme/dev/network --yes");
        assert_has(&project.run("show"), &["terraform_data.new will be created"]);
        assert_has(&project.exits(REFUSED, "apply acme/dev/app"), &["Pass --yes"]);
        assert_eq!(project.statuses(0, "apply acme/dev/app --yes --saved-only"), "app=applied");
        assert_has(&project.exits(REFUSED, "apply acme/dev/app --yes --saved-only"), &["no saved plan"]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn deleting_and_replacing_need_approval_by_address() {
    on_each_engine(|project| {
        project.stack("app", "items.db.replace = '1'\nitems.files = {}\nnull = '1'");
        project.run("apply --yes");
        let before = project.resources("app");
        project.stack("app", "items.db.replace = '2'\nnull = '2'");
        let text = project.run("plan --markdown plan.out");
        assert!(text.starts_with("Destructive changes\n"), "{text}");
        assert_has(&text, &["replace terraform_data.db (forced by triggers_replace)", "triggers; holds no data"]);
        let markdown = project.read("plan.out");
        assert_has(&markdown, &["`terraform_data.db` (forced by `triggers_replace`)", "| planned | - | - | 2 | 1 |"]);
        assert_has(&markdown, &["```mermaid\nflowchart LR", "app: planned"]);

        assert_has(&project.exits(REFUSED, "apply --yes"), &["--allow-destroy", "acme/dev/app:terraform_data.files"]);
        project.exits(REFUSED, "apply --yes --allow-destroy *.files --allow-destroy acme/live:*");
        project.exits(REFUSED, "apply --yes --allow-destroy-stack acme/dev/app");
        assert_eq!(project.resources("app"), before);
        project.run("apply --yes --allow-destroy *.files --allow-destroy acme/dev/app:terraform_data.db");
        assert_eq!(project.resources("app").len(), 2);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_line_that_is_offered_for_a_rename_keeps_the_resource() {
    on_each_engine(|project| {
        project.stack("app", "items.'db/main'.input = 'rows'\nitems.gone.input = 'x'");
        project.run("apply --yes");
        let id = project.resources("app")[0].replace("db__main", "store__main");
        project.stack("app", "items.'store/main'.input = 'rows'\nitems.fresh.input = 'y'");
        let text = project.run("plan");
        assert_has(&text, &["add .moved_from(\"/db\") to store", "tests/fixture/synth.rs:"]);
        assert_eq!(text.matches("moved_from").count(), 1, "{text}");

        project
            .stack("app", "items.'store/main' = { input = 'rows', moved_from = '/db/main' }\nitems.gone.input = 'x'");
        project.run("apply --yes --replan");
        assert!(project.resources("app").contains(&id));
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn stacks_are_destroyed_by_name_and_readers_first() {
    for is_retired in [false, true] {
        on_each_engine(|project| {
            project.pair();
            project.run("apply --yes");
            project.wrap_engine("[[ $* != 'apply -json'* ]] || basename $PWD >>$root/order.out");
            if is_retired {
                fs::remove_file(project.path("live/acme/dev/app.toml")).unwrap();
                assert_has(&project.exits(1, "plan"), &["acme/dev/app"]);
                ["app", "network"].into_iter().for_each(|name| project.stack(name, "terrane.retired = true"));
            }
            let command = if is_retired { "apply --yes" } else { "destroy" };
            let [app, network] = ["app", "network"].map(|name| format!("--allow-destroy-stack acme/dev/{name}"));

            project.exits(REFUSED, &format!("{command} --allow-destroy *"));
            assert_has(&project.exits(1, &format!("{command} --allow-destroy-stack acme/dev/*")), &["is no stack"]);
            let text = project.exits(REFUSED, &format!("{command} acme/dev/network {network}"));
            assert_has(&text, &["acme/dev/app reads it"]);
            assert_eq!(project.statuses(REFUSED, &format!("{command} {network}")), "app=refused network=skipped");
            assert_eq!(project.statuses(0, &format!("{command} {app} {network}")), "app=destroyed network=destroyed");
            assert_eq!(project.read("order.out"), "app\nnetwork\n");
            assert_eq!(project.statuses(0, command), "app=unchanged network=unchanged");
        });
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_retired_reader_protects_its_producer_from_any_environment_and_when_its_state_cannot_be_read() {
    on_each_engine(|project| {
        project.write("live/acme/qa/_env.toml", "terrane.tier = 'development'");
        project.stack("network", "items.vpc = {}\nexports = 'vpc'");
        project.stack("acme/qa/app", "items.db = {}\nreads = 'dev/network'");
        project.run("apply --yes");
        ["network", "acme/qa/app"].into_iter().for_each(|name| project.stack(name, "terrane.retired = true"));
        let command = "apply acme/dev --yes --allow-destroy-stack acme/dev/network";
        assert_has(&project.exits(REFUSED, command), &["acme/qa/app reads it"]);

        project.write("terrane.state/acme/qa/app.tfstate", "unreadable");
        assert_has(&project.exits(REFUSED, command), &["the state of acme/qa/app cannot be read"]);
        assert_eq!(project.resources("network").len(), 1);
        // As in a pipeline, whose jobs have the credentials of one environment and the approvals of all.
        assert_eq!(project.statuses(0, &format!("{command} --allow-destroy-stack acme/qa/app")), "network=destroyed");
        assert_eq!(project.statuses(0, "apply acme/dev --yes"), "network=unchanged");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn hcl_whose_plan_fails_its_policies_cannot_be_applied() {
    on_each_engine(|project| {
        project.stack("network", "items.vpc.input = 'vpc-1'\nexports = 'vpc'");
        let call = "module \"inner\" {\n  source = \"../inner\"\n  word = var.word\n}\n";
        project.write("hcl/app/main.tf", &format!("variable \"word\" {{}}\nvariable \"vpc\" {{}}\n{call}"));
        project
            .write("hcl/inner/main.tf", "variable \"word\" {}\nresource \"terraform_data\" \"a\" { input = var.word }");
        let say = |word: &str| {
            let hcl = "[terrane.hcl]\nfolder = 'hcl/app'\nimports.vpc = 'network#network.id'";
            project.write("live/acme/dev/app.toml", &format!("word = '{word}'\n{hcl}"));
        };
        say("forbidden");
        assert_eq!(project.statuses(1, "apply --yes"), "app=failed network=applied");
        assert_has(&project.exits(1, "plan"), &["fails its checks", "no-forbidden-input"]);
        project.exits(REFUSED, "apply --yes --saved-only");
        assert!(project.resources("app").is_empty());

        say("fine");
        assert_eq!(project.statuses(0, "apply --yes"), "app=applied network=unchanged");
        let before = project.resources("app");
        project.write("hcl/app/main.tf", &project.read("hcl/app/main.tf").replace("module \"inner", "module \"outer"));
        project.run("move acme/dev/app:inner acme/dev/app:outer --yes");
        assert_eq!(project.statuses(0, "drift"), "app=unchanged network=unchanged");
        assert_eq!(project.resources("app"), before);
    });
}

#[test]
fn removing_an_export_that_is_still_read_is_refused_with_the_readers_name() {
    let project = Project::new();
    project.pair();
    project.run("list");
    project.stack("network", "items.vpc = {}");
    assert_has(&project.exits(1, "apply acme/dev/network --yes"), &["acme/dev/app", "synth failed"]);
}
