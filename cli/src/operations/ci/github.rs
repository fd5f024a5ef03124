//! GitHub Actions workflows.
//!
//! The files list the jobs. A first job builds the programs and works out each later job's matrix, so that only
//! environments with something to do get a runner.

use anyhow::Result;
use serde_json::{Value, json};
use terrane_common::StackPath;

use super::{
    jobs::{Job, JobKind, Jobs, Step, by_environment},
    settings::{File, Settings},
    template,
};
use crate::project::Stacks;

/// The most runs that one matrix may have.
const MATRIX_LIMIT: usize = 256;

pub fn files(jobs: &Jobs, settings: &Settings) -> Result<Vec<File>> {
    let workflow = |path, name, steps: &[Step]| {
        let outputs = Vec::from_iter(all_parts(steps).map(|job| job.name));
        let values =
            json!({"outputs": outputs, "jobs": job_values(steps), "stacks_per_runner": jobs.stacks_per_runner});
        anyhow::Ok(File { path, text: template::render(name, settings, values)?, is_user_owned: false })
    };
    let setup = template::render("github/setup.yml", settings, json!({}))?;
    Ok(vec![
        workflow(".github/workflows/terrane-plan.yml", "github/plan.yml", &[Step::Run(jobs.plan.clone())])?,
        workflow(".github/workflows/terrane-promote.yml", "github/promote.yml", &jobs.promotion)?,
        workflow(".github/workflows/terrane-drift.yml", "github/drift.yml", &[Step::Run(jobs.drift.clone())])?,
        File { path: ".github/actions/terrane-setup/action.yml", text: setup, is_user_owned: true },
    ])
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

/// Splits `job` into as many jobs as its environments need to fit in their matrices.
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

/// The template values of each job that follows the first one, `choose`.
fn job_values(steps: &[Step]) -> Vec<Value> {
    // Each job needs all the jobs before it, so that one with nothing to do cannot hide an earlier failure.
    let (mut values, mut needs, mut previous) = (Vec::new(), vec!["choose".to_owned()], Vec::new());
    for step in steps {
        match step {
            Step::Run(job) => {
                previous = Vec::from_iter(parts(job).into_iter().map(|part| part.name));
                values.extend(previous.iter().map(|name| {
                    json!({
                        "template": "github/job.yml",
                        "name": name,
                        "needs": needs,
                        "access": job.access(),
                        "arguments": job.arguments,
                        "applies": job.applies(),
                        "records_plans": job.work == JobKind::Preview,
                        "reads_records": job.work == JobKind::ApplyReviewed,
                    })
                }));
                needs.extend(previous.clone());
            }
            Step::Gate { name, environment } => {
                values.push(json!({
                    "template": "github/gate.yml",
                    "name": name,
                    "needs": needs,
                    "environment": environment,
                    "plans": previous,
                }));
                needs.push(name.clone());
            }
        }
    }
    values
}
