//! `terrane ci`.

use std::process::Command;

use serde_json::Value;

use crate::{
    project::{Project, REFUSED, SYNTH, TERRANE, assert_has},
    promotion::three_stages,
};

const FLAGS: &str = "--stacks-per-runner 2 --install 'echo \"a: #b << jobs >>\"'";

fn staged_project() -> Project {
    let project = Project::new();
    project.name_bucket("states");
    three_stages(&project);
    (0..4).for_each(|n| project.stack(&format!("acme/live/svc{n}"), "reads = 'app'"));
    project.commit();
    project
}

fn matrix(project: &Project, flags: &str, job: &str) -> Vec<Value> {
    let lines = project.run(&format!("ci matrix {flags}"));
    serde_json::from_str(lines.lines().find_map(|line| line.strip_prefix(&format!("{job}="))).unwrap()).unwrap()
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_workflows_pass_actionlint_and_the_pipelines_are_yaml() {
    let tools = terrane_rig::tools();
    let project = staged_project();
    project.run(&format!("ci github {FLAGS}"));
    project.run(&format!("ci gitlab {FLAGS}"));
    terrane_rig::succeed(Command::new("actionlint").current_dir(project.path("")));

    // The emulator's Python has a YAML parser. Every line of a script must come out of it as a string.
    let check = "import sys, yaml\nfor f in sys.argv[1:]:\n for job in yaml.load(open(f), yaml.BaseLoader).values():\n  \
                 assert not any(isinstance(l, dict) for l in (job.get('script', []) if isinstance(job, dict) else []))";
    let files = ["", "-promote", "-setup"].map(|name| project.path(&format!(".gitlab/terrane{name}.yml")));
    terrane_rig::succeed(Command::new(tools.join("python/bin/python")).args(["-c", check]).args(files));
}

/// Runs the script of each job that starts Terrane, in the file's order and for each cell of its matrix.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_promotion_workflows_commands_apply_every_stack() {
    let mut project = staged_project();
    project.engine = "terraform".into();
    project.use_s3();
    project.synth(0, "--abandon acme");
    project.run(&format!("ci github {FLAGS}"));
    project.script("bin/accept", "touch accepted.out");
    project.write("bin/terrane/stacks", &project.run("list --paths"));
    project.script("bin/terrane/terrane", &format!("exec {TERRANE} \"$@\""));
    let synth = project.script("bin/terrane/synth", &format!("exec {:?} \"$@\"", *SYNTH));

    let extract = "import json, sys, yaml\njobs = yaml.safe_load(open(sys.argv[1]))['jobs']\n\
                   print(json.dumps([[id, step['run']] for id, job in jobs.items() for step in job['steps'] \
                   if step.get('name') == 'Run Terrane']))";
    let mut python = Command::new(terrane_rig::tools().join("python/bin/python"));
    python.args(["-c", extract]).arg(project.path(".github/workflows/terrane-promote.yml"));
    let jobs: Vec<(String, String)> = serde_json::from_str(&terrane_rig::succeed(&mut python)).unwrap();
    for (job, script) in jobs {
        for cell in matrix(&project, "--stacks-per-runner 2", &job) {
            let mut bash = Command::new("bash");
            bash.args(["-eo", "pipefail", "-c", &script]).current_dir(project.path(""));
            bash.env("TERRANE_ENVIRONMENT", cell["environment"].as_str().unwrap())
                .env("TERRANE_SHARD", cell["shard"].as_str().unwrap());
            bash.env("TERRANE_REVIEWED", project.path("bin/reviewed"));
            bash.env("RUNNER_TEMP", project.path("bin")).env("GITHUB_STEP_SUMMARY", project.path("summary.out"));
            terrane_rig::succeed(bash.env("TERRANE_SYNTH", &synth).env("TERRANE_ALLOW_DESTROY", "a.* b.*"));
        }
    }
    assert_has(&project.run("drift"), &["7 stacks: 7 unchanged."]);
    assert!(project.path("accepted.out").exists());
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_rerun_of_an_old_github_run_is_refused() {
    let project = staged_project();
    project.run(&format!("ci github {FLAGS}"));
    project.push();
    let extract = "import sys, yaml\nsteps = yaml.safe_load(open(sys.argv[1]))['jobs']['choose']['steps']\n\
                   print(next(step['run'] for step in steps if step.get('id') == 'choose'))";
    let mut python = Command::new(terrane_rig::tools().join("python/bin/python"));
    let script =
        terrane_rig::succeed(python.args(["-c", extract]).arg(project.path(".github/workflows/terrane-promote.yml")));
    project.script("bin/gh", "");
    project.script("bin/terrane", &format!("exec {TERRANE} \"$@\""));
    project.write("bin/temp/terrane/stacks", "");
    let commit = project.git("rev-parse HEAD");
    let choose = || {
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", &script]).current_dir(project.path(""));
        bash.env("PATH", format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()));
        bash.envs([("BRANCH", "main"), ("GITHUB_REF", "refs/heads/main"), ("GITHUB_SHA", commit.trim())]);
        bash.env("RUNNER_TEMP", project.path("bin/temp")).env("GITHUB_OUTPUT", project.path("chosen.out"));
        bash.env("TERRANE_SYNTH", &*SYNTH).output().unwrap()
    };
    assert!(choose().status.success() && project.read("chosen.out").contains("apply-1=[{"));
    project.push();
    let rerun = choose();
    assert!(!rerun.status.success() && terrane_rig::printed(&rerun).contains("has a newer commit"));
}

/// Runs the first job's scripts up to the build, with a `cargo` that only counts its calls.
#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_change_to_the_live_tree_builds_nothing() {
    let github = "steps = jobs['jobs']['choose']['steps'][1:5]\n\
                  print('CACHE=$PWD/.terrane-cache', 'INSTALL=' + shlex.quote(steps[2]['env']['INSTALL']))\n\
                  print(*[step.get('run', '') for step in steps], '$RUNNER_TEMP/terrane/synth', sep='\\n')";
    let gitlab = "print(*jobs['.terrane-build']['script'][:-2], '$TERRANE_SYNTH', sep='\\n')";
    for (system, file, print) in
        [("github", ".github/workflows/terrane-plan.yml", github), ("gitlab", ".gitlab/terrane.yml", gitlab)]
    {
        let project = staged_project();
        project.run(&format!("ci {system} --install 'cargo install \"a: #b\"'"));
        let extract = format!("import shlex, sys, yaml\njobs = yaml.load(open(sys.argv[1]), yaml.BaseLoader)\n{print}");
        let mut python = Command::new(terrane_rig::tools().join("python/bin/python"));
        let script = terrane_rig::succeed(python.args(["-c", &extract]).arg(project.path(file)));
        let cargo = "[[ $1 = install ]] && made=$CARGO_INSTALL_ROOT/bin/terrane || made=${!#}/debug/synth\n\
                     mkdir -p ${made%/*} && echo \"echo $(cat code.rs)\" > $made && chmod +x $made && echo $1";
        project.script("bin/cargo", cargo);
        let run = || {
            project.commit();
            let (mut bash, temporary) = (Command::new("bash"), tempfile::tempdir().unwrap());
            bash.args(["-eo", "pipefail", "-c", &script]).current_dir(project.path(""));
            bash.env("PATH", format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()));
            bash.envs(["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH"].map(|name| (name, temporary.path().join(name))));
            terrane_rig::succeed(bash.env("RUNNER_TEMP", temporary.path()).env("CI_PROJECT_DIR", project.path("")))
        };
        project.write("code.rs", "first");
        assert_eq!(run(), "install\nbuild\nfirst\n");
        project.stack("acme/live/new", "reads = 'app'");
        project.write("provider-locks/terraform/new.hcl", "");
        assert_eq!(run(), "first\n");
        project.write("code.rs", "second");
        assert_eq!(run(), "install\nbuild\nsecond\n");
    }
}

#[test]
fn pipelines_follow_the_stages_and_the_graph() {
    let project = staged_project();
    project.run(&format!("ci github {FLAGS}"));
    let first = "apply-1, apply-2, accept-2, plan-3-wave-0, confirm-3-wave-0, apply-3-wave-0";
    let order = format!("{first}, plan-3-wave-1, confirm-3-wave-1");
    let workflow = project.read(".github/workflows/terrane-promote.yml");
    assert_has(&workflow, &[&format!("  apply-3-wave-1:\n    needs: [choose, {order}]"), "group: terrane-promote"]);
    assert_has(&workflow, &[r#"INSTALL: "echo \"a: #b << jobs >>\"""#]);
    assert_has(&workflow, &["environment: terrane-confirm-3", "name: reviewed-plan-3-wave-1-"]);
    assert_eq!(["pattern: reviewed-*", "--reviewed "].map(|text| workflow.matches(text).count()), [2, 2]);
    assert_has(
        &workflow,
        &["TERRANE_KEY: ${{ secrets.TERRANE_KEY }}", "TERRANE_PUSH_UNSAVED_STATE", "contents: write"],
    );
    assert!(!project.read(".github/workflows/terrane-plan.yml").contains("TERRANE_KEY"));
    project.run(&format!("ci gitlab {FLAGS}"));
    let pipeline = project.read(".gitlab/terrane-promote.yml");
    assert_has(&pipeline, &[&format!("stages: [build, {order}, apply-3-wave-1]"), "parallel: 2", "when: manual"]);
    assert_has(&pipeline, &["name: terrane-confirm-3", "--record ", "--reviewed ", ".terrane-reviewed]"]);

    assert_eq!(matrix(&project, "--stacks-per-runner 2", "apply-3-wave-1").len(), 2);
    project.stack("acme/live/svc1", "reads = 'app'\nitems.a = {}");
    assert_eq!(
        matrix(&project, "--changed HEAD", "plan"),
        [serde_json::json!({"environment": "acme/live", "shard": "1/1"})]
    );

    project.write(".github/actions/terrane-setup/action.yml", "mine");
    project.run(&format!("ci github --check {FLAGS}"));
    project.write("live/acme/dev/_env.toml", "terrane.promote.stage = 0");
    assert_has(&project.exits(1, &format!("ci github --check {FLAGS}")), &["out of date"]);
    project.run(&format!("ci github {FLAGS}"));
    assert_eq!(project.read(".github/actions/terrane-setup/action.yml"), "mine");
    assert_has(&project.exits(1, "ci github --install x --branch '${{a}}'"), &["cannot be named in a pipeline"]);
}

#[test]
fn a_large_fleet_stays_within_the_matrix_limit() {
    let project = Project::new();
    project.name_bucket("states");
    for n in 0..300 {
        project.write(&format!("live/acme/e{n:03}/_env.toml"), "");
        ["a", "b"].into_iter().for_each(|name| project.stack(&format!("acme/e{n:03}/{name}"), ""));
    }
    let sizes = ["plan", "plan-part-2"].map(|job| matrix(&project, "--stacks-per-runner 1", job).len());
    assert_eq!(sizes, [256, 2 * 44]);
}

#[test]
fn no_pipeline_is_written_for_a_state_that_a_runner_would_throw_away() {
    let project = Project::new();
    three_stages(&project);
    project.commit();
    for command in ["github --install x", "gitlab --install x", "matrix"] {
        assert_has(&project.exits(REFUSED, &format!("ci {command}")), &["acme/dev/app", "[terrane.backend]"]);
    }
    assert!(!project.path(".github").exists() && !project.path(".gitlab").exists());
}

#[test]
fn local_state_with_no_stage_is_left_out_of_the_pipelines() {
    let project = staged_project();
    project.write("live/mine/sandbox/_env.toml", "");
    project.stack("mine/sandbox/app", "");
    assert_has(&project.exits(0, "ci gitlab --install x"), &["Skipped because they have local state: mine/sandbox"]);
    assert!(!project.read(".gitlab/terrane.yml").contains("sandbox"));
}

#[test]
fn pipelines_run_the_engine_that_has_provider_locks() {
    let project = staged_project();
    project.write("provider-locks/tofu/null-0.hcl", "");
    project.run("ci github --install x");
    assert_has(&project.read(".github/workflows/terrane-promote.yml"), &["TERRANE_ENGINE: tofu", "--engine tofu"]);
    project.write("provider-locks/terraform/null-0.hcl", "");
    assert_has(&project.exits(1, "ci github --install x"), &["Pass --engine"]);
}

#[test]
fn pipelines_are_not_written_for_a_tree_that_they_would_not_read() {
    assert_has(&staged_project().exits(2, "ci github --install x --live live"), &["--live"]);
}
