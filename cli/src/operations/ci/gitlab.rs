//! GitLab pipelines. Promotion is a child pipeline, so that one resource group can cover all its jobs.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    jobs::{Job, Jobs, Step, by_environment},
    settings::{File, Settings},
    template,
};

/// The highest `parallel` that a job may have.
const PARALLEL_LIMIT: usize = 200;

pub fn files(jobs: &Jobs, settings: &Settings) -> Result<Vec<File>> {
    // GitLab gets a job for each environment.
    let run = |job: &Job, stage: &str, base: &str| {
        Vec::from_iter(by_environment(&job.stacks).into_iter().map(|(environment, size)| {
            let runners = if job.is_sharded { size.div_ceil(jobs.stacks_per_runner).min(PARALLEL_LIMIT) } else { 1 };
            json!({
                "template": "gitlab/job.yml",
                "name": job.name,
                "stage": stage,
                "base": base,
                "environment": environment,
                "runners": runners,
                "arguments": job.arguments,
            })
        }))
    };
    let checks = [run(&jobs.plan, "test", "plan"), run(&jobs.drift, "test", "drift")].concat();

    let (mut stages, mut promotion) = (vec!["build"], Vec::new());
    for step in &jobs.promotion {
        match step {
            Step::Run(job) => {
                stages.push(&job.name);
                promotion.extend(run(job, &job.name, job.access()));
            }
            Step::Gate { name, environment } => {
                stages.push(name);
                promotion.push(json!({"template": "gitlab/gate.yml", "name": name, "environment": environment}));
            }
        }
    }

    let file = |path, name, jobs: &[Value], is_user_owned| {
        let text = template::render(name, settings, json!({"stages": stages, "jobs": jobs}))?;
        anyhow::Ok(File { path, text, is_user_owned })
    };
    Ok(vec![
        file(".gitlab/terrane.yml", "gitlab/checks.yml", &checks, false)?,
        file(".gitlab/terrane-promote.yml", "gitlab/promote.yml", &promotion, false)?,
        file(".gitlab/terrane-setup.yml", "gitlab/setup.yml", &[], true)?,
        file(".gitlab-ci.yml", "gitlab/root.yml", &[], true)?,
    ])
}
