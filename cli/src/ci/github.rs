//! GitHub Actions workflows.
//!
//! The files list the jobs. A first job builds the programs and works out each later job's matrix, so that only
//! environments with something to do get a runner.

use serde_json::{Value, json};
use terrane_common::StackPath;

use super::{
    File, Jobs, Settings,
    jobs::{Job, Step, Work, by_environment},
};
use crate::fleet::Stacks;

/// The most runs that one matrix may have.
const MATRIX_LIMIT: usize = 256;

pub fn files(jobs: &Jobs, settings: &Settings) -> Vec<File> {
    let workflow = |path, template, choose: &str, steps: &[Step]| {
        let body = body(jobs, settings, choose, steps);
        File { path, text: settings.fill(template, &[("JOBS", &body)]), is_users: false }
    };
    let (action, wrapper) = match settings.engine.as_str() {
        "tofu" => ("opentofu/setup-opentofu@v1", "tofu_wrapper"),
        _ => ("hashicorp/setup-terraform@v3", "terraform_wrapper"),
    };
    let setup = settings.fill(include_str!("templates/github-setup.yml"), &[("ACTION", action), ("WRAPPER", wrapper)]);
    vec![
        workflow(
            ".github/workflows/terrane-plan.yml",
            include_str!("templates/github-plan.yml"),
            "terrane list --paths --locked --changed HEAD^1",
            &[Step::Run(jobs.plan.clone())],
        ),
        workflow(
            ".github/workflows/terrane-promote.yml",
            include_str!("templates/github-promote.yml"),
            include_str!("templates/github-promote-choice.sh").trim_end(),
            &jobs.promotion,
        ),
        workflow(
            ".github/workflows/terrane-drift.yml",
            include_str!("templates/github-drift.yml"),
            "terrane list --paths --locked",
            &[Step::Run(jobs.drift.clone())],
        ),
        File { path: ".github/actions/terrane-setup/action.yml", text: setup, is_users: true },
    ]
}

/// A `name=matrix` line for each job of each workflow, for the stacks in `selected`.
pub fn matrices(jobs: &Jobs, selected: &Stacks) -> String {
    let all = parts(&jobs.plan).into_iter().chain(all_parts(&jobs.promotion)).chain(parts(&jobs.drift));
    let lines = all.map(|job| {
        let stacks = &job.stacks & selected;
        let sizes = by_environment(&stacks);
        let mut per_runner = if job.is_sharded { jobs.stacks_per_runner } else { usize::MAX };
        while sizes.values().map(|size| size.div_ceil(per_runner)).sum::<usize>() > MATRIX_LIMIT {
            per_runner += per_runner.div_ceil(8);
        }
        let cells = sizes.iter().flat_map(|(environment, size)| {
            let shards = size.div_ceil(per_runner);
            (1..=shards).map(move |shard| json!({"environment": environment, "shard": format!("{shard}/{shards}")}))
        });
        format!("{}={}\n", job.name, Value::from_iter(cells))
    });
    lines.collect()
}

/// `job` as however many it takes for each of its environments to have a place in a matrix.
fn parts(job: &Job) -> Vec<Job> {
    let environments: Vec<_> = by_environment(&job.stacks).into_keys().collect();
    let parts = environments.chunks(MATRIX_LIMIT).enumerate().map(|(index, environments)| {
        let is_here = |stack: &&StackPath| environments.binary_search(&stack.environment()).is_ok();
        let name = if index == 0 { job.name.clone() } else { format!("{}-part-{}", job.name, index + 1) };
        Job { name, stacks: job.stacks.iter().filter(is_here).cloned().collect(), ..job.clone() }
    });
    parts.collect()
}

fn all_parts(steps: &[Step]) -> impl Iterator<Item = Job> {
    steps.iter().flat_map(|step| if let Step::Run(job) = step { parts(job) } else { Vec::new() })
}

/// The `jobs` of a workflow, which works on the stacks that the script `choose` prints.
fn body(jobs: &Jobs, settings: &Settings, choose: &str, steps: &[Step]) -> String {
    let output = |Job { name, .. }| format!("\n      {name}: ${{{{ steps.choose.outputs.{name} }}}}");
    let outputs: String = all_parts(steps).map(output).collect();
    let outputs = if outputs.is_empty() { outputs } else { format!("\n    outputs:{outputs}") };
    let (choose, per_runner) = (choose.replace('\n', "\n            "), jobs.stacks_per_runner.to_string());
    let values = [("OUTPUTS", &*outputs), ("CHOOSE", &choose), ("PER_RUNNER", &per_runner)];
    let mut text = settings.fill(include_str!("templates/github-choose.yml"), &values);

    // Each job needs all before it, so that one with nothing to do cannot hide an earlier failure.
    let (mut earlier, mut last) = (vec!["choose".to_owned()], Vec::new());
    for step in steps {
        let needs = earlier.join(", ");
        match step {
            Step::Run(job) => {
                last = parts(job);
                text.extend(last.iter().map(|part| job_text(part, settings, &needs)));
                earlier.extend(last.iter().map(|part| part.name.clone()));
            }
            Step::Gate { name, environment } => {
                let tests = Vec::from_iter(last.iter().map(|job| format!("needs.choose.outputs.{} != '[]'", job.name)));
                let values = [
                    ("NAME", &**name),
                    ("ENVIRONMENT", environment),
                    ("NEEDS", &needs),
                    ("HAS_WORK", &tests.join(" || ")),
                ];
                text += &settings.fill(include_str!("templates/github-gate.yml"), &values);
                earlier.push(name.clone());
            }
        }
    }
    text.trim_end().to_owned()
}

fn job_text(job: &Job, settings: &Settings, needs: &str) -> String {
    let part =
        |is_needed, template| if is_needed { settings.fill(template, &[("NAME", &job.name)]) } else { String::new() };
    let values = [
        ("NAME", &*job.name),
        ("NEEDS", needs),
        ("ACCESS", job.access()),
        ("DOWNLOAD", &part(job.work == Work::ApplyReviewed, include_str!("templates/github-download.yml"))),
        ("APPROVALS", &part(job.applies(), include_str!("templates/approvals.sh")).replace('\n', "\n          ")),
        ("CONTENTS", if job.applies() { "write" } else { "read" }),
        (
            "KEY",
            &part(job.applies() || job.work == Work::Preview, "\n          TERRANE_KEY: ${{ secrets.TERRANE_KEY }}"),
        ),
        ("APPLYING", &part(job.applies(), include_str!("templates/github-applying.yml").trim_end())),
        ("ARGUMENTS", &job.arguments),
    ];
    settings.fill(include_str!("templates/github-job.yml"), &values)
        + &part(job.work == Work::Preview, include_str!("templates/github-upload.yml"))
}
