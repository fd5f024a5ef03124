//! Files and folders beside the JSON.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use terrane::prelude::*;

use crate::project::{Project, STACK, assert_says};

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
