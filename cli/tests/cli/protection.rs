//! `prevent_destroy` holds after its block is gone.

use crate::project::{REFUSED, assert_has, on_each_engine};

const ALLOW: &str = "--yes --allow-destroy * --allow-destroy-stack acme/dev/app";
const PROTECTS: &str = "which `prevent_destroy` protects";

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn protection_holds_on_every_route_until_lifting_it_is_applied() {
    on_each_engine(|project| {
        project.stack("app", "items.db.protected = true\nitems.other = {}");
        assert!(!project.run("apply --yes").contains("protected"));
        assert_eq!(project.statuses(0, "apply --yes"), "app=unchanged");
        assert!(!project.run("output").contains("terrane_"));
        let before = project.resources("app");

        for (settings, command) in [
            ("items.other = {}", "apply"),
            ("items.renamed.protected = true", "apply"),
            ("items.db = { protected = false, replace = '2' }", "apply"),
            ("items.new = { moved_from = 'db', replace = '2' }", "apply"),
            ("terrane.retired = true", "apply"),
            ("items.db.protected = false", "destroy"),
            ("", "retire acme/dev/app"),
        ] {
            project.stack("app", settings);
            assert_has(&project.exits(REFUSED, &format!("{command} {ALLOW}")), &[PROTECTS]);
            assert_eq!(project.resources("app"), before, "{settings}");
        }

        project.stack("app", "items.db.protected = false\nitems.other = {}");
        assert_has(&project.run("apply --yes"), &["remove the protection of terraform_data.db"]);
        project.stack("app", "items.other = {}");
        project.run(&format!("apply {ALLOW}"));
        assert_eq!(project.names("app"), "other");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn protection_goes_with_a_resource_that_is_renamed_or_moved() {
    on_each_engine(|project| {
        project.stack("big", "items.db.protected = true");
        project.run("apply --yes");
        project.stack("big", "items.store = { protected = true, moved_from = 'db' }");
        assert!(!project.run("apply --yes").contains("protect"));
        project.stack("big", "");
        project.stack("app", "items.store.protected = true");
        project.run("move acme/dev/big:store acme/dev/app --yes");
        assert_eq!(project.statuses(0, "plan"), "app=unchanged big=unchanged");
        project.stack("app", "");
        assert_has(&project.exits(REFUSED, &format!("apply --replan {ALLOW}")), &[PROTECTS]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn protection_in_hcl_and_in_modules_holds_too() {
    on_each_engine(|project| {
        let resource = "resource \"terraform_data\" \"db\" {\n count = 1\n lifecycle { prevent_destroy = true }\n}\n";
        let call = "module \"m\" {\n source = \"./inner\"\n for_each = toset([\"a.b\"])\n}\n";
        let json = r#"{"resource": {"terraform_data": {"json": {"lifecycle": {"prevent_destroy": true}}}}}"#;
        project.write("hcl/inner/main.tf", resource);
        project.write("hcl/main.tf", &format!("{resource}{call}"));
        project.write("hcl/more.tf.json", json);
        project.write("live/acme/dev/app.toml", "terrane.hcl.folder = 'hcl'");
        project.run("apply --yes");
        // The engine goes on listing a module whose call is gone.
        project.write("hcl/main.tf", resource);
        assert_has(&project.exits(REFUSED, &format!("apply {ALLOW}")), &[PROTECTS]);
        project.remove("hcl/more.tf.json");
        project.write("hcl/main.tf", "locals {}");
        let all = "destroy module.m[\"a.b\"].terraform_data.db[0], terraform_data.db[0], terraform_data.json, which";
        assert_has(&project.exits(REFUSED, &format!("apply {ALLOW}")), &[all]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_apply_with_the_engine_alone_keeps_the_protection() {
    on_each_engine(|project| {
        project.stack("app", "items.db.protected = true");
        project.write(
            "hcl/inner/main.tf",
            "resource \"terraform_data\" \"db\" {\n lifecycle { prevent_destroy = true }\n}",
        );
        project.write("hcl/main.tf", "module \"m\" { source = \"./inner\" }");
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.run("apply --yes");
        std::fs::remove_dir_all(project.path("terrane.out")).unwrap();
        project.synth(0, "");
        for folder in ["app", "old/hcl"] {
            assert_has(&project.apply_alone(folder), &["No changes"]);
        }
        project.stack("app", "");
        project.write("hcl/main.tf", "");
        assert_eq!(project.statuses(REFUSED, &format!("apply {ALLOW}")), "app=refused old=refused");
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_remote_module_stays_protected_after_an_apply_with_the_engine_alone() {
    on_each_engine(|project| {
        project.write("bin/module/main.tf", "");
        project.git("-C bin/module init -q");
        for (version, is_on, replace) in [("v1", true, 1), ("v2", false, 2)] {
            let body = format!("triggers_replace = {replace}\n lifecycle {{ prevent_destroy = {is_on} }}");
            let other = "resource \"terraform_data\" \"cache\" {}";
            let text = format!("resource \"terraform_data\" \"db\" {{\n {body}\n}}\n{other}");
            project.write("bin/module/main.tf", &text);
            for line in ["add -A", "commit -qm Change", &format!("tag {version}")] {
                project.git(&format!("-C bin/module {line}"));
            }
        }
        let call = |version: &str| {
            let source = format!("git::file://{}?ref={version}", project.path("bin/module").display());
            project.write("hcl/main.tf", &format!("module \"m\" {{ source = {source:?} }}"));
        };
        call("v1");
        project.write("live/acme/dev/app.toml", "terrane.hcl.folder = 'hcl'");
        project.run("apply --yes");
        std::fs::remove_dir_all(project.path("terrane.out")).unwrap();
        project.synth(0, "");
        project.apply_alone("app/hcl");

        let apply = format!("apply {ALLOW}");
        project.write("hcl/main.tf", "");
        assert_has(&project.exits(REFUSED, &apply), &["module.m.terraform_data.db", "`prevent_destroy` may protect"]);
        call("v2");
        assert_has(&project.exits(REFUSED, &apply), &["`prevent_destroy` may protect"]);

        // The module that was applied tells what is protected, and any apply records that again.
        call("v1");
        project.run("exec acme/dev/app -- taint module.m.terraform_data.cache");
        assert_eq!(project.statuses(0, &apply), "app=applied");
        project.write("hcl/main.tf", "");
        assert_has(&project.exits(REFUSED, &apply), &[&format!("destroy module.m.terraform_data.db, {PROTECTS}")]);
    });
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn an_import_through_exec_changes_no_protection_or_output() {
    on_each_engine(|project| {
        project.write("live/acme/dev/old.toml", "terrane.hcl.folder = 'hcl'");
        project.write("hcl/main.tf", "resource \"terraform_data\" \"db\" {\n lifecycle { prevent_destroy = true }\n}");
        project.run("apply --yes");
        project
            .write("hcl/main.tf", "resource \"terraform_data\" \"other\" {\n lifecycle { prevent_destroy = true }\n}");
        project.write("hcl/output.tf", "output \"early\" { value = 1 }");
        assert_has(&project.exits(REFUSED, "exec acme/dev/old -- refresh"), &["an apply with no approval"]);
        project.run("exec acme/dev/old -- import terraform_data.other a");
        assert_eq!((project.names("old"), project.run("output").trim()), ("db other".into(), "acme/dev/old"));
        assert_has(&project.exits(REFUSED, "apply --yes --allow-destroy *"), &["`prevent_destroy` protects"]);
    });
}
