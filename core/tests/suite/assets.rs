//! Files and folders beside the JSON.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use terrane::prelude::*;

use crate::project::{Project, STACK, assert_says};

/// The start of a state, as both engines write it.
pub const STATE: &str = r#"{"version":4,"terraform_version":"1.11.5","serial":1,"lineage":"a","outputs":{}}"#;

fn asset(path: &'static str) -> App {
    App::new().stack(STACK, move |stack: &Stack| {
        stack.add("files", Asset::path(path));
        Ok(())
    })
}

fn site(stack: &Stack) -> Result<()> {
    let site = stack.add("site", Asset::path("site"));
    stack.output("asset", [Expr::new(site.hash()), site.path()]);
    Ok(())
}

fn project() -> Project {
    let project = Project::of(&[("site/index.html", "hello"), ("site/bin/run", "#!/bin/sh")]);
    fs::set_permissions(project.path("site/bin/run"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("..", project.path("site/bin/loop")).unwrap();
    project
}

fn hashes(project: &Project) -> [String; 2] {
    let own = project.with(site).json(STACK)["output"]["asset"]["value"][0].to_string();
    [own, project.manifest().stacks[STACK].hash.clone()]
}

#[test]
fn a_folder_is_copied_with_its_modes_and_links() {
    let project = project();
    assert_eq!(project.with(site).json(STACK)["output"]["asset"]["value"][1], "${path.module}/assets/site");
    let copy = project.path("terrane.out/acme/dev/app/assets/site");
    assert_eq!(fs::read_to_string(copy.join("bin/loop/index.html")).unwrap(), "hello");
    assert_ne!(fs::metadata(copy.join("bin/run")).unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn the_hash_changes_with_an_edit_a_rename_or_a_mode_and_nothing_else() {
    let original = hashes(&project());
    assert_eq!(hashes(&project()), original);
    let changes: [fn(&Project); 4] = [
        |project| project.write("site/index.html", "hullo"),
        |project| fs::rename(project.path("site/index.html"), project.path("site/home.html")).unwrap(),
        |project| fs::set_permissions(project.path("site/bin/run"), fs::Permissions::from_mode(0o644)).unwrap(),
        |project| {
            fs::remove_file(project.path("site/index.html")).unwrap();
            fs::remove_dir_all(project.path("site/bin")).unwrap();
            project.write("site/index.html/now-a-folder", "");
            project.write("site/bin", "now a file");
        },
    ];
    for change in changes {
        let project = project();
        project.with(site);
        change(&project);
        let [own, stack] = hashes(&project);
        assert!(own != original[0] && stack != original[1]);
    }
}

#[test]
fn a_missing_asset_or_a_link_out_of_one_is_an_error() {
    assert_says(&Project::new().errors(App::new().stack(STACK, site)), &["cannot read `site`", file!()]);
    let whole = |stack: &Stack| {
        stack.add("all", Asset::path("."));
        Ok(())
    };
    assert_says(&project().errors(App::new().stack(STACK, whole)), &["holds Terrane's own output"]);
    let project = project();
    symlink("../../private", project.path("site/bin/out")).unwrap();
    assert_says(&project.errors(App::new().stack(STACK, site)), &["the link `bin/out` leads out of it"]);
}

#[test]
fn a_link_that_leads_out_through_another_is_an_error() {
    let project = project();
    project.write("outside", "");
    symlink("bin/loop/../outside", project.path("site/out")).unwrap();
    assert_says(&project.errors(asset("site")), &["the link `out` leads out of it"]);
}

/// Hashes are in states, where a change replaces what they trigger.
#[test]
fn the_hash_of_an_ordinary_folder_is_that_of_the_first_release() {
    let project = project();
    for file in [".DS_Store", ".git/HEAD", "a.tfvars", "bin-a", "cache/CACHEDIR.TAG"] {
        project.write(&format!("site/{file}"), "");
    }
    assert_eq!(hashes(&project)[0], "\"590d0d25043348abecfe0d52752ff69f\"");
}

#[test]
fn what_is_private_is_refused_however_it_is_reached() {
    let settings = "terrane.backend.key = 'pinned/app.json'\nterrane.remotes.old.key = 'foreign/net'";
    let project = Project::of(&[("live/acme/dev/app.toml", settings), ("renamed/deep/a.json", STATE)]);
    for file in [
        "live/acme/notes.md",
        "keys/deep/pay.secrets.toml",
        "terrane.state/notes",
        "old/terraform.tfstate.backup",
        "plans/a.tfplan",
        ".terrane/logs/apply.log",
        "pinned/app.json",
        "pinned/app.json.backup",
        "foreign/net",
        "vault/values",
        "site/index.html",
    ] {
        project.write(file, "hunter2");
    }
    symlink("../vault/values", project.path("live/_secrets.toml")).unwrap();
    symlink("live/acme", project.path("to-live")).unwrap();
    symlink("keys/deep/pay.secrets.toml", project.path("to-keys")).unwrap();
    project.synth(asset("site"));
    for (path, expected) in [
        ("live/acme", "`live/acme` may hold secrets, as part of the live tree"),
        ("site/../live/acme/notes.md", "the live tree"),
        ("to-live", "the live tree"),
        ("vault", "`vault/values` may hold secrets"),
        ("keys", "`keys/deep/pay.secrets.toml` may hold secrets, as a secrets file"),
        ("to-keys", "a secrets file"),
        ("terrane.state", "as a state"),
        ("terrane.state/notes", "as a state"),
        ("old", "as a state"),
        ("renamed", "`renamed/deep/a.json` may hold secrets, as a state"),
        ("pinned", "`pinned/app.json` may hold secrets, as a state"),
        ("pinned/app.json.backup", "as a state"),
        ("foreign", "as a state"),
        ("plans", "as a saved plan"),
        (".terrane/logs", "Terrane's private folder"),
        ("terrane.out/acme", "Terrane's own output"),
    ] {
        assert_says(&project.errors(asset(path)), &[expected, file!()]);
    }
    let out = project.path("built").display().to_string();
    project.try_synth(asset("site"), &["--out", &out]).unwrap();
    assert_says(&project.try_synth(asset("built/acme"), &["--out", &out]).unwrap_err(), &["Terrane's own output"]);
}

#[test]
fn a_project_inside_a_private_folder_has_its_assets() {
    let project = Project::of(&[(".terrane/base/site/index.html", "hello")]);
    asset("site").root(project.path(".terrane/base")).synth(["acme/dev/app"]).unwrap();
    assert_eq!(project.read(".terrane/base/terrane.out/acme/dev/app/assets/files/index.html"), "hello");
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn what_an_engine_saves_is_refused_under_any_name() {
    for program in terrane_rig::ENGINES {
        let project = Project::new();
        let engine = project.with(crate::project::small).engine(program, STACK);
        engine.apply();
        engine.run(&["plan", "-out", "../../../../saved"]);
        project.write("shown", engine.run(&["show", "-json", "../../../../saved"]));
        project.write("pulled", engine.run(&["state", "pull"]));
        for (path, expected) in [("saved", "as a saved plan"), ("shown", "as JSON"), ("pulled", "as a state")] {
            assert_says(&project.errors(asset(path)), &[expected]);
        }
    }
}

#[test]
fn an_asset_may_be_beside_the_folder_that_the_stack_runs_in_but_not_outside_the_stack() {
    let project = project();
    let placed = |at: &'static str| {
        App::new().stack(STACK, move |stack: &Stack| {
            stack.run_in("envs/app");
            stack.add("page", Asset::path("site/index.html").at(at));
            stack.output("state", stack.project_path("envs/net/terraform.tfstate"));
            Ok(())
        })
    };
    project.synth(placed("../../site/index.html"));
    assert_eq!(project.read("terrane.out/acme/dev/app/site/index.html"), "hello");
    let config = project.read("terrane.out/acme/dev/app/envs/app/main.tf.json");
    assert_says(&config, &["\"../../../../../../envs/net/terraform.tfstate\""]);
    for at in ["../../../index.html", "../app/main.tf", "..", "../../envs"] {
        assert_says(&project.errors(placed(at)), &["give a path inside the stack's folder"]);
    }
    let late = App::new().stack(STACK, |stack: &Stack| {
        stack.output("first", 1);
        stack.run_in("envs/app");
        Ok(())
    });
    assert_says(&project.errors(late), &["must be a blueprint's first call"]);
}
