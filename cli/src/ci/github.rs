//! GitHub Actions workflows.
//!
//! The files list the jobs. A first job builds the programs and works out each later job's matrix, so that only
//! environments with something to do get a runner.

use serde_json::{Value, json};

use super::{File, Jobs, Settings, by_environment};
use crate::fleet::{self, Stacks};

/// The most runs that one matrix may have.
const MATRIX_LIMIT: usize = 256;

/// A job that runs `terrane` once for each environment, or for each shard of one.
struct Job {
    id: String,
    stacks: Stacks,
    /// `read` or `write`.
    access: &'static str,
    is_sharded: bool,
    arguments: String,
}

/// Jobs that run side by side, after those of the step before.
enum Step {
    Run(Vec<Job>),
    /// Waits for a reviewer of the stage with this number, if the given jobs have anything to do.
    Gate(u32, Vec<String>),
}

pub fn files(jobs: &Jobs, settings: &Settings) -> Vec<File> {
    let workflow = |path, template, choose: &str, steps: Vec<Step>| {
        let body = body(jobs, settings, choose, &steps);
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
            planning(jobs),
        ),
        workflow(
            ".github/workflows/terrane-promote.yml",
            include_str!("templates/github-promote.yml"),
            include_str!("templates/github-promote-choice.sh").trim_end(),
            promoting(jobs),
        ),
        workflow(
            ".github/workflows/terrane-drift.yml",
            include_str!("templates/github-drift.yml"),
            "terrane list --paths --locked",
            drifting(jobs),
        ),
        File { path: ".github/actions/terrane-setup/action.yml", text: setup, is_users: true },
    ]
}

/// An `id=matrix` line for each job of each workflow, for the stacks in `selected`.
pub fn matrices(jobs: &Jobs, selected: &Stacks) -> String {
    let steps = [planning(jobs), promoting(jobs), drifting(jobs)];
    let lines = steps.iter().flatten().flat_map(Step::jobs).map(|job| {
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
        format!("{}={}\n", job.id, Value::from_iter(cells))
    });
    lines.collect()
}

impl Step {
    /// As many jobs as it takes for each environment of `stacks` to have a place in a matrix.
    fn run(id: &str, stacks: &Stacks, access: &'static str, is_sharded: bool, arguments: String) -> Self {
        let environments: Vec<_> = by_environment(stacks).into_keys().collect();
        let jobs = environments.chunks(MATRIX_LIMIT).enumerate().map(|(index, environments)| {
            let is_here = |stack: &&String| environments.binary_search(&fleet::environment(stack)).is_ok();
            let id = if index == 0 { id.to_owned() } else { format!("{id}-part-{}", index + 1) };
            let stacks = stacks.iter().filter(is_here).cloned().collect();
            Job { id, stacks, access, is_sharded, arguments: arguments.clone() }
        });
        Self::Run(jobs.collect())
    }

    fn jobs(&self) -> &[Job] {
        match self {
            Self::Run(jobs) => jobs,
            Self::Gate(..) => &[],
        }
    }
}

fn planning(jobs: &Jobs) -> Vec<Step> {
    vec![plan("plan", &jobs.all)]
}

fn drifting(jobs: &Jobs) -> Vec<Step> {
    vec![Step::run("drift", &jobs.all, "read", true, "drift --shard \"$SHARD\"".to_owned())]
}

fn promoting(jobs: &Jobs) -> Vec<Step> {
    let mut steps = Vec::new();
    for stage in &jobs.stages {
        let number = stage.number;
        if stage.is_gated {
            let preview = plan(&format!("plan-{number}"), &stage.stacks);
            let gate = Step::Gate(number, preview.jobs().iter().map(|job| job.id.clone()).collect());
            steps.extend([preview, gate]);
        }
        // Signing in may leave files in the checkout.
        let promote = "promote --allow-dirty";
        let confirm = if stage.is_gated { " --confirm \"$ENVIRONMENT\"" } else { "" };
        for (wave, stacks) in &stage.waves {
            let (id, flags) = stage.applying(*wave);
            let arguments = format!("{promote} {flags} --shard \"$SHARD\"{confirm} \"${{approvals[@]}}\"");
            steps.push(Step::run(&id, stacks, "write", wave.is_some(), arguments));
        }
        let arguments = format!("{promote} --stage {number} --step accept");
        steps.push(Step::run(&format!("accept-{number}"), &stage.accepted, "write", false, arguments));
    }
    steps
}

fn plan(id: &str, stacks: &Stacks) -> Step {
    Step::run(id, stacks, "read", true, "plan --details --shard \"$SHARD\"".to_owned())
}

/// The `jobs` of a workflow, which works on the stacks that the script `choose` prints.
fn body(jobs: &Jobs, settings: &Settings, choose: &str, steps: &[Step]) -> String {
    let ids = steps.iter().flat_map(Step::jobs).map(|job| &job.id);
    let outputs: String = ids.map(|id| format!("\n      {id}: ${{{{ steps.choose.outputs.{id} }}}}")).collect();
    let outputs = if outputs.is_empty() { outputs } else { format!("\n    outputs:{outputs}") };
    let (choose, per_runner) = (choose.replace('\n', "\n            "), jobs.stacks_per_runner.to_string());
    let values = [("OUTPUTS", &*outputs), ("CHOOSE", &choose), ("PER_RUNNER", &per_runner)];
    let mut text = settings.fill(include_str!("templates/github-choose.yml"), &values);

    // Each job needs all before it, so that one with nothing to do cannot hide an earlier failure.
    let mut earlier = vec!["choose".to_owned()];
    for step in steps {
        let needs = earlier.join(", ");
        if let Step::Gate(stage, previews) = step {
            let tests: Vec<_> = previews.iter().map(|id| format!("needs.choose.outputs.{id} != '[]'")).collect();
            let values = [("STAGE", &*stage.to_string()), ("NEEDS", &needs), ("HAS_WORK", &tests.join(" || "))];
            text += &settings.fill(include_str!("templates/github-gate.yml"), &values);
            earlier.push(format!("confirm-{stage}"));
        }
        for job in step.jobs() {
            let approvals = match job.arguments.contains("approvals") {
                true => include_str!("templates/github-approvals.sh"),
                false => "",
            };
            let values = [
                ("ID", &*job.id),
                ("NEEDS", &needs),
                ("ACCESS", job.access),
                ("APPROVALS", &approvals.replace('\n', "\n          ")),
                ("ARGUMENTS", &job.arguments),
            ];
            text += &settings.fill(include_str!("templates/github-job.yml"), &values);
            earlier.push(job.id.clone());
        }
    }
    text.trim_end().to_owned()
}
