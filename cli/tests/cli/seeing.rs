//! The commands that need no engine.

use std::{
    fs,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use crate::project::{Project, REFUSED, SYNTH, assert_has, files_in, wait_until};

fn two_environments() -> Project {
    let project = Project::new();
    project.pair();
    project.write("live/acme/pre-prod/_env.toml", "");
    project.stack("app", "items.db.input = 'dev-db'\nitems.size.input = 'small'\nreads = 'network'");
    project.stack("acme/pre-prod/app", "items.db.input = 'pre-prod-db'\nitems.size.input = 'large'\nreads = 'network'");
    project.stack("acme/pre-prod/network", "items.vpc.input = 'vpc-1'\nexports = 'vpc'");
    project.stack("tools", "items.a = {}");
    project
}

#[test]
fn list_shows_chosen_settings_as_columns() {
    let table = two_environments().run("list **/app --setting items.size");
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["STACK", "BLUEPRINT", "VERSION", "TIER", "items.size.input"]);
    assert_eq!([rows[1][0], rows[1][1], rows[1][3], rows[1][4]], ["acme/dev/app", "parts", "development", "small"]);
    assert_eq!((rows.len(), rows[2][4]), (3, "large"));
}

#[test]
fn selection_follows_the_graph_and_explains_mistakes() {
    let project = two_environments();
    assert_eq!(project.run("list --paths acme/dev/app --with-dependencies"), "acme/dev/app\nacme/dev/network\n");
    assert_eq!(project.run("list --paths */dev/network --with-dependents"), "acme/dev/app\nacme/dev/network\n");
    assert_has(&project.exits(1, "plan app"), &["no stack matches `app`. Did you mean `**/app`?"]);
    assert_has(&project.exits(1, "list app"), &["no stack matches `app`", "you mean `**/app`?"]);
    project.write("chosen.out", "\u{feff}acme/dev/app\r\nacme/dev/tool\r\n");
    assert_has(&project.exits(1, "list --stacks-from chosen.out"), &["chosen.out:2", "mean `acme/dev/tools`"]);
    assert_has(&project.exits(1, "plan"), &["cannot find the engine"]);
    assert_has(&project.run("completions bash"), &["--allow-destroy"]);
}

#[test]
fn explain_gives_the_line_and_what_it_overrode() {
    let project = Project::new();
    project.stack("app", "terrane.tier = 'staging'");
    let text = project.run("explain acme/dev/app terrane.tier");
    assert_has(&text, &["terrane.tier = \"staging\"  # live/acme/dev/app.toml:2\n"]);
    assert_has(&text, &["  overrides \"development\"  # live/acme/dev/_env.toml:2"]);
    assert_has(&project.exits(1, "explain acme/dev/app terrane.teir"), &["Did you mean `terrane.tier`?"]);
}

#[test]
fn environments_differ_only_where_they_really_do() {
    let text = two_environments().exits(3, "diff dev acme/pre-prod --detailed-exitcode");
    let expected = r#"app
  ~ terraform_data.size
      resource "terraform_data" "size" {
    -   input = "small"
    +   input = "large"
      }

tools
  only in acme/dev

2 stacks differ.
"#;
    assert_eq!(text, expected);
    assert_has(&Project::new().exits(2, "diff dev"), &["name two environments"]);
}

#[test]
fn a_diff_with_a_commit_calls_out_only_addresses_that_nothing_accounts_for() {
    let project = Project::new();
    project.stack("app", "items.a.input = '1'\nitems.lost = {}\nitems.old = {}");
    project.commit();
    assert_eq!(project.run("diff --base HEAD"), "No differences.\n");
    project.stack("app", "items.a.input = '2'\nitems.new.moved_from = 'old'");
    project.stack("added", "items.a = {}");
    let text = project.run("diff --base HEAD");
    assert_has(&text, &["    -   input = \"1\"\n    +   input = \"2\"\n", "acme/dev/added\n  the stack is new"]);
    assert!(text.ends_with("rename.\n  acme/dev/app: terraform_data.lost\n\n2 stacks differ.\n"), "{text}");
    assert_has(&project.exits(1, "diff --base nowhere"), &["git knows no commit `nowhere`"]);
}

#[test]
fn a_diff_is_the_same_in_either_format() {
    let project = two_environments();
    let lines = ["diff dev acme/pre-prod", "diff dev acme/pre-prod --json"];
    let from_json = lines.map(|line| project.run(line));
    assert_has(&from_json[1], &["\"path\": \"input\"", "\"after\": \"large\""]);
    project.commit();
    project.write("live/acme/_org.toml", "terrane.format = 'hcl'");
    assert_eq!(lines.map(|line| project.run(line)), from_json);
    assert_has(&project.read("terrane.out/acme/dev/app/main.tf"), &["input = \"small\""]);
    let against_base = project.run("diff --base HEAD acme/dev/app");
    assert_eq!(against_base, "acme/dev/app\n  its `terrane.format` changed\n\n1 stack differs.\n");

    project.stack("app", "items.size.input = 'medium'");
    assert_has(&project.exits(1, "diff dev acme/pre-prod --no-synth"), &["acme/dev/app has changed since"]);
}

#[test]
fn changed_selects_real_differences_and_their_readers() {
    let project = Project::new();
    project.pair();
    (1..100).for_each(|n| project.stack(&format!("svc{n}"), "items.a = {}\nreads = 'network'"));
    project.stack("vault", "token = true");
    project.write("live/acme/dev/vault.secrets.toml", "token = 'first'");
    project.commit();
    let changed = || project.run("list --paths --changed HEAD");

    project.stack("svc3", "# Only a comment.\nreads = 'network'\nitems.a = {}");
    assert_eq!(changed(), "");
    project.stack("svc7", "items.a.input = 'new'\nreads = 'network'");
    assert_eq!(changed(), "acme/dev/svc7\n");
    project.commit();
    project.write("live/acme/dev/vault.secrets.toml", "token = 'second'");
    assert_eq!(changed(), "acme/dev/vault\n");
    // Git checks such a file out decrypted, and `git-crypt lock` would not reach the copy.
    assert!(files_in(&project.path(".terrane")).all(|file| !file.ends_with("vault.secrets.toml")));
    project.commit();
    project.stack("network", "items.vpc.input = 'vpc-2'\nexports = 'vpc'");
    assert_eq!(changed().lines().count(), 101);
}

#[test]
fn a_new_stage_or_acceptance_command_is_a_change() {
    let project = Project::new();
    project.stack("app", "items.a = {}");
    for promote in ["stage = 2", "stage = 2, accept = ['true']"] {
        project.commit();
        project
            .write("live/acme/dev/_env.toml", &format!("[terrane]\ntier = 'development'\npromote = {{ {promote} }}"));
        assert_eq!(project.run("list --paths --changed HEAD"), "acme/dev/app\n");
        assert_has(&project.run("diff --base HEAD"), &["`[terrane.promote]` changed"]);
    }
}

#[test]
fn commands_that_only_look_take_turns_and_are_refused_during_a_run() {
    let project = Project::new();
    project.pair();
    project.run("list");
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| project.run("list")))));
    let _run = terrane_common::manifest::lock_output(&project.path("terrane.out")).unwrap();
    for command in ["list", "graph", "diff dev dev", "output"] {
        assert_has(&project.exits(REFUSED, command), &["another run"]);
    }
    project.run("list --no-synth");
}

#[test]
fn a_selector_is_never_taken_for_an_option_of_synth() {
    let project = Project::new();
    project.pair();
    project.run("list");
    fs::remove_file(project.path("live/acme/dev/app.toml")).unwrap();
    project.exits(1, "list -- --forget=acme");
    assert_has(&project.read("stacks.lock"), &["acme/dev/app"]);
}

#[test]
fn exec_does_not_switch_to_another_state() {
    for arguments in ["workspace new x", "workspace select -or-create x", "env new x"] {
        assert_has(&Project::new().exits(REFUSED, &format!("exec -- {arguments}")), &["stacks.lock"]);
    }
}

/// The project's `synth` binary hands over to the fixture, with a live tree that it writes from its own source.
#[test]
fn a_change_to_rust_is_compared_with_the_other_commits_own_build() {
    let project = Project::new();
    // It has a dependency outside the repository, which inherits one more from its own workspace.
    let outside = [Project::new(), Project::new()];
    let [first, second] = outside.each_ref().map(|it| format!("../{}", it.path("").file_name().unwrap().display()));
    let package = |name: &str, dependency: &str| {
        format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependency}\n")
    };
    project.write("Cargo.toml", &(package("synth", &format!("first.path = '{first}/first'")) + "[workspace]"));
    let workspace = format!("[workspace]\nmembers = ['first']\ndependencies.second.path = '{second}'");
    outside[0].write("Cargo.toml", &workspace);
    outside[0].write("first/Cargo.toml", &package("first", "second.workspace = true"));
    outside[0].write("first/src/lib.rs", "");
    outside[1].write("Cargo.toml", &(package("second", "") + "[workspace]"));
    outside[1].write("src/lib.rs", "");
    project.write(".gitignore", "terrane.out/\ntarget/\napp.toml\n");
    let program = |input: &str| {
        let settings = format!("terrane.blueprint = 'parts'\nitems.a.input = '{input}'");
        let run = format!("std::process::Command::new({:?}).args(std::env::args().skip(1)).status()", *SYNTH);
        let write = format!("std::fs::write(\"live/acme/dev/app.toml\", {settings:?}).unwrap()");
        project.write("src/main.rs", &format!("fn main() {{ {write}; assert!({run}.unwrap().success()); }}"));
    };
    let terrane =
        |line| terrane_rig::succeed(project.command(line).env_remove("TERRANE_SYNTH").env_remove("CARGO_TARGET_DIR"));
    program("one");
    terrane("list");
    project.commit();
    program("two");
    assert_has(&terrane("diff --base HEAD"), &["-   input = \"one\"", "+   input = \"two\""]);
    assert!(fs::exists(project.path(".terrane/base/target")).unwrap());

    // Git has no earlier code of the dependencies, so any change to them since the commit selects every stack.
    let written = SystemTime::now();
    let second = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap().as_secs();
    wait_until(|| second(SystemTime::now() - Duration::from_millis(50)) > second(written));
    project.commit();
    assert_eq!(terrane("list --paths --changed HEAD"), "");
    outside[1].write("src/lib.rs", "// Changed.");
    assert_eq!(terrane("list --paths --changed HEAD"), "acme/dev/app\n");
}

#[test]
fn the_graph_comes_as_mermaid_and_dot() {
    let project = Project::new();
    project.pair();
    let mermaid =
        "flowchart LR\n  subgraph g0[\"acme/dev\"]\n    n0[\"app\"]\n    n1[\"network\"]\n  end\n  n1 --> n0\n";
    assert_eq!(project.run("graph"), mermaid);
    assert_has(&project.run("graph --format dot"), &["n1 [label=\"network\"]", "n1 -> n0"]);
}
