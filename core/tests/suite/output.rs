//! The output folder: what is written, what is left alone, and what happens when things go wrong.

use std::{fs, os::unix::fs::MetadataExt};

use terrane::{manifest, prelude::*};

use crate::project::{Project, assert_says, data, line_above, small};

fn app() -> App {
    App::new().stack("acme/dev/a", small).stack("acme/dev/b", small).stack("acme/prod/a", small)
}

fn changed(stack: &Stack) -> Result<()> {
    stack.add("file", Asset::bytes("notes.txt", "x"));
    Ok(())
}

const A: &str = "terrane.out/acme/dev/a/main.tf.json";

#[test]
fn two_checkouts_get_equal_bytes_with_no_absolute_path() {
    let (first, second) = (Project::new(), Project::new());
    first.synth(app());
    second.synth(app());
    assert_eq!(first.files(), second.files());
    assert!(
        first
            .files()
            .values()
            .all(|text| !text.contains(first.path("").to_str().unwrap()) && !text.contains(env!("CARGO_MANIFEST_DIR")))
    );
}

#[test]
fn unchanged_files_are_left_alone_and_so_are_the_engines() {
    let project = Project::new();
    project.synth(app());
    project.write("terrane.out/acme/dev/a/.terraform.lock.hcl", "mine");
    let inodes = || {
        project
            .files()
            .keys()
            .map(|file| fs::metadata(project.path(file.to_str().unwrap())).unwrap().ino())
            .collect::<Vec<_>>()
    };
    let before = inodes();
    assert_eq!(project.synth(app()).changed, [""; 0]);
    assert_eq!(inodes(), before);

    project.try_synth(App::new().stack("acme/dev/b", small), &["--forget", "*/*/a"]).unwrap();
    assert_eq!(project.read("terrane.out/acme/dev/a/.terraform.lock.hcl"), "mine");
    assert!(!project.path(A).exists() && !project.path("terrane.out/acme/prod").exists());
}

#[test]
fn a_selector_writes_only_its_stacks() {
    let project = Project::new();
    project.synth(app());
    let summary = project.try_synth(app().extend("acme", changed), &["*/*/a", "acme/prod"]).unwrap();
    assert_eq!(summary.changed, ["acme/dev/a", "acme/prod/a"]);
    assert!(!project.path("terrane.out/acme/dev/b/assets").exists());
    assert_eq!((project.manifest().stacks.len(), project.read("terrane.out/_sources.jsonl").lines().count()), (3, 3));
    assert_says(&project.try_synth(app(), &["acme/dev/c"]).unwrap_err(), &["no stack matches `acme/dev/c`"]);
    assert_says(&summary.to_string(), &["2 stacks (2 resources)", "Next: terrane plan acme/dev/a"]);

    project.synth(app());
    assert!(!project.path("terrane.out/acme/dev/a/assets").exists());
}

#[test]
fn one_failing_or_panicking_stack_changes_nothing() {
    let failing = || app().extend("acme", changed).extend("acme/prod", |_| Err(Error::new("no")));
    let project = Project::new();
    assert_says(&project.errors(failing()), &["error: no", "stack: acme/prod/a"]);
    project.synth(app());
    project.errors(failing());
    assert_says(
        &project.errors(app().extend("acme/dev/b", |_| panic!("on purpose"))),
        &["panicked", "stack: acme/dev/b"],
    );
}

#[test]
fn files_that_synth_did_not_write_are_never_replaced() {
    for (file, text) in [(A, "{}"), ("terrane.out/manifest.json", "{\"name\": \"my site\"}"), ("terrane.out/acme", "")]
    {
        assert_says(&Project::of(&[(file, text)]).errors(app()), &["choose another `--out`"]);
    }
    let project = Project::of(&[("terrane.out/notes.txt", "mine")]);
    project.synth(app());
    project.write(A, "my own now");
    project.errors(app());
    project.try_synth(App::new(), &["--forget", "acme"]).unwrap();
    assert_eq!((project.read(A), project.read("terrane.out/notes.txt")), ("my own now".to_owned(), "mine".to_owned()));
}

#[test]
fn neither_a_link_nor_an_edited_manifest_leads_synth_to_other_files() {
    let project = Project::of(&[("mine/file/notes.txt", "mine")]);
    project.synth(app().extend("acme/dev/a", changed));
    fs::remove_dir_all(project.path("terrane.out/acme/dev/a/assets")).unwrap();
    std::os::unix::fs::symlink(project.path("mine"), project.path("terrane.out/acme/dev/a/assets")).unwrap();
    project.errors(app().extend("acme/dev/a", changed));
    let edited = project.read("terrane.out/manifest.json").replace("_schemas/_shared.json", "../mine/file/notes.txt");
    project.write("terrane.out/manifest.json", edited);
    project.synth(app());
    assert_eq!(project.read("mine/file/notes.txt"), "mine");
}

#[test]
fn state_is_never_put_in_the_output_folder() {
    let project = Project::new();
    let errors = project.try_synth(app(), &["--out", project.path("").to_str().unwrap()]).unwrap_err();
    assert_says(&errors, &["local state would be inside the output folder"]);
}

#[test]
fn a_second_synth_is_refused_while_the_folder_is_in_use() {
    let project = Project::new();
    project.synth(app());
    let lock = manifest::lock_output(&project.path("terrane.out")).unwrap();
    assert_says(&project.errors(app().extend("acme", changed)), &["is in use by another synth"]);
    lock.unlock().unwrap();
    project.synth(app());
}

#[test]
fn a_run_after_an_interrupted_one_gives_what_a_clean_one_does() {
    let (project, clean) = (Project::new(), Project::new());
    project.synth(app());
    clean.synth(app());
    // What a synth that added an asset leaves if it is killed while it moves files into place.
    project.write("terrane.out/.journal", "[\"acme/dev/a/assets/file/notes.txt\"]");
    project.write("terrane.out/acme/dev/a/assets/file/notes.txt", "x");
    project.write("terrane.out/.terrane-staging/acme/dev/b/main.tf.json", "{ \"half");
    assert!(manifest::Manifest::read(&project.path("terrane.out")).is_err());
    project.synth(app());
    assert_eq!(project.files(), clean.files());
}

#[test]
fn the_source_map_leads_from_bytes_to_lines() {
    let line = std::sync::Arc::new(std::sync::OnceLock::new());
    let (project, seen) = (Project::new(), line.clone());
    project.with(move |stack| {
        stack.add("first", data("\n\n\né"));
        stack.add("second", data("needle"));
        seen.set(line_above()).map_err(Error::new)
    });
    let map: manifest::SourceMap = serde_json::from_str(&project.read("terrane.out/_sources.jsonl")).unwrap();
    let offset = project.read("terrane.out/acme/dev/app/main.tf.json").find("needle").unwrap();
    let (.., address, place) = map.blocks.iter().find(|(start, end, ..)| (*start..*end).contains(&offset)).unwrap();
    assert_eq!((address.as_str(), place), ("terraform_data.second", line.get().unwrap()));
}

#[test]
fn an_option_that_only_prints_writes_nothing() {
    let project = Project::new();
    assert_says(&project.try_synth(app(), &["--explain", "acme/dev/a"]).unwrap_err(), &["not for `App::synth`"]);
    assert!(project.files().is_empty());
}

#[test]
fn a_manifest_with_only_the_first_keys_of_its_format_opens() {
    let entry = r#"{ "hash": "0", "variables": [{ "name": "token", "sensitive": true }] }"#;
    let manifest = format!(
        r#"{{ "version": 1, "home": "..", "live": "../live", "files": [], "stacks": {{ "acme/dev/a": {entry} }} }}"#
    );
    let project = Project::of(&[("terrane.out/manifest.json", &manifest)]);
    assert!(!project.manifest().stacks["acme/dev/a"].variables[0].ephemeral);
    project.synth(app());
}

#[test]
fn a_preview_has_the_plain_shape_whatever_is_written_for_scanners() {
    let json = crate::project::json_of(|stack| {
        stack.add("new", data(1).moved_from("old"));
        Ok(())
    });
    assert_eq!(json["terraform"]["required_version"], ">= 1.11");
    assert!(json["terraform"]["backend"]["local"]["path"].is_string());
    assert_eq!(json["moved"], serde_json::json!([{ "from": "terraform_data.old", "to": "terraform_data.new" }]));
}

#[test]
fn a_damaged_journal_is_an_error() {
    let project = Project::new();
    project.with(small).write("terrane.out/.journal", "[");
    assert_says(&project.errors(App::new().stack("acme/dev/app", small)), &[".journal", "delete the output folder"]);
}
